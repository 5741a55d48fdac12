"""A recipe's data: read, checked, and split."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from difftag.columns import Kind, Tags, kind_of
from difftag.config.names import UD_COLUMNS
from difftag.config.settings import Recipe
from difftag.corpus import datasets, segmentation
from difftag.corpus.corpus import Corpus
from difftag.corpus.labelled import LabelledFile
from difftag.errors import DifftagError, Fault, InputError
from difftag.files import joint_hash, sha256
from difftag.formats.options import FileOptions
from difftag.model.archive import Component
from difftag.text.record import BLANK
from difftag.training.entities import entity_component
from difftag.training.listener import Listener
from difftag.training.tokenizer.word_list import read_word_list

_HELD_OUT = 0.1
_MOST_HELD_OUT = 25_000  # words
_MOST_NOTES = 5  # on one file


@dataclass(frozen=True)
class Dataset:
    """The splits that a recipe names."""

    recipe: Recipe  # with its columns and scheme settled
    splits: dict[str, Corpus]  # of words, whatever the task
    files: dict[str, list[Path]]
    hashes: dict[str, str]  # of each split, and of the other local files that the run learns from
    # These two are needed only after training, but are read before it, so that no fault in them waits that long.
    word_list: Sequence[str] = ()
    entities: Component | None = None

    @classmethod
    def read(cls, recipe: Recipe, listener: Listener) -> "Dataset":
        """Read every split, and report the faults of all of them together."""
        paths = datasets.locate(recipe.corpus, listener.download)
        if not paths:
            raise DifftagError("the recipe names no data: give it --train FILE, or --set data=NAME")
        if credit := datasets.credit(recipe.corpus, paths):
            listener.note(credit)
        faults: list[Fault] = []
        files = {split: list(_opened(of_split, recipe, faults)) for split, of_split in paths.items()}
        first = next(iter(files.values()))
        columns = recipe.columns or _default_columns(first, recipe)
        kinds = kinds_of(replace(recipe, columns=columns))
        parts = {
            split: list(_corpora(of_split, kinds, split == "train", listener, faults))
            for split, of_split in files.items()
        }
        if faults:
            raise InputError(faults)

        splits = {split: Corpus.joined(corpora).only(kinds) for split, corpora in parts.items()}
        leading = next(iter(splits.values()))
        if lacking := [name for name in kinds if name not in leading.tags]:
            raise DifftagError(f"{leading.source}: the column {lacking[0]} holds no tags")
        splits = {split: _written_like(corpus, leading) for split, corpus in splits.items()}
        schemes = {kind.scheme for corpora in parts.values() for corpus in corpora for kind in corpus.kinds.values()}
        [scheme] = schemes if len(schemes) == 1 else [None]
        settings = replace(recipe.corpus, scheme=scheme.name if scheme else recipe.corpus.scheme)
        hashes = {split: joint_hash([file.sha256 for file in of_split]) for split, of_split in files.items()}
        models = {"teacher": recipe.distill.teacher, "init": recipe.init, "entities": recipe.entities}
        for role, name in {"vectors": recipe.vectors, "word list": recipe.word_list, **models}.items():
            if name and Path(name).is_file():
                hashes[role] = sha256(Path(name))
        return cls(replace(recipe, columns=columns, corpus=settings), splits, paths, hashes)

    def for_training(self, listener: Listener) -> "Dataset":
        """With a dev split, and with the other files that go into the model."""
        listed = read_word_list(Path(self.recipe.word_list)) if self.recipe.word_list else ()
        return replace(self._with_dev(listener), word_list=listed, entities=entity_component(self.recipe))

    def _with_dev(self, listener: Listener) -> "Dataset":
        """It is cut from train if need be. Which sentences go does not depend on the seed."""
        if "train" not in self.splits:
            raise DifftagError(f"{self.recipe.data or 'the recipe'} has no training file: give one with --train")
        if "dev" in self.splits:
            for warning in self.warnings():
                listener.note(warning)
            return self
        train = self.splits["train"]
        if len(train.lengths) < 2:
            raise DifftagError(f"{train.source}: one sentence is too few to hold some out; give --dev too")
        share = min(_HELD_OUT, _MOST_HELD_OUT / len(train.words))
        order = np.random.default_rng(0).permutation(len(train.lengths))
        held, kept = map(np.sort, np.split(order, [max(1, round(share * len(order)))]))
        listener.note(f"there is no dev file, so {len(held):,} of the {len(order):,} training sentences are held out")
        return replace(self, splits=self.splits | {"train": train.select(kept), "dev": train.select(held)})

    @property
    def of_graphemes(self) -> bool:
        """Whether the network is to find the words, and not to tag them."""
        return kind_of("", self.recipe.task).tags_graphemes

    def tagged(self, split: str) -> Corpus:
        """A split as the network learns it."""
        return self._tagged[split]

    def scored(self, split: str) -> Corpus:
        """A split as the whole model is scored on it."""
        return self._tagged[split] if self.of_graphemes else self.splits[split]

    @cached_property
    def _tagged(self) -> dict[str, Corpus]:
        if self.of_graphemes:
            return {split: segmentation.as_graphemes(corpus) for split, corpus in self.splits.items()}
        of_network = [name for name, kind in kinds_of(self.recipe).items() if kind.is_tag]
        return {split: corpus.only(of_network) for split, corpus in self.splits.items()}

    def warnings(self) -> Iterator[str]:
        """What would make the scores of the other splits misleading."""
        if not (train := self.splits.get("train")):
            return
        seen = set(train.sentences())
        for split, corpus in self.splits.items():
            if corpus is train:
                continue
            if repeats := sum(sentence in seen for sentence in corpus.sentences()):
                yield f"{repeats:,} of the {len(corpus.lengths):,} {split} sentences are also in train"
            for name, kind in train.kinds.items():
                if name not in corpus.tags:
                    yield f"{split} has no {name}, so that column is not scored there"
                elif kind.is_tag and (
                    new := sorted(kind.classes(corpus.tags[name]).keys() - kind.classes(train.tags[name]))
                ):
                    shown = ", ".join(new[:3]) + (f" and {len(new) - 3} more" if len(new) > 3 else "")
                    yield f"{split} has {name} {kind.classes_are} that train lacks: {shown}"


def kinds_of(recipe: Recipe) -> dict[str, Kind]:
    """The kind of each of a recipe's columns."""
    kinds = {name: kind_of(name, recipe.task, recipe.corpus.scheme) for name in recipe.columns}
    return {name: kind if kind.is_tag or recipe.lemmas == "rules" else Tags() for name, kind in kinds.items()}


def read_corpus(file: LabelledFile, kinds: Mapping[str, Kind], strict: bool, listener: Listener) -> Corpus:
    """One file's gold data, with a word to the user on how it was read."""
    corpus = file.corpus(kinds, needed=(), strict=strict)
    if sum(word == BLANK for word in corpus.words) > 0.9 * len(corpus.words):
        raise DifftagError(
            f"{file.source}: has no text: nearly every word is {BLANK}. Some treebanks are published so, because "
            "their text is licensed; see its README for how to get the words"
        )
    detected = [kind.scheme for name, kind in corpus.kinds.items() if kind != kinds[name]]
    told = [file.describe(kinds), *(f"{file.source}: the span scheme is {scheme}" for scheme in detected)]
    rest = [f"{file.source}: and {len(file.notes) - _MOST_NOTES:,} more such"] if file.notes[_MOST_NOTES:] else []
    for note in [*filter(None, told), *(f"warning: {note}" for note in file.notes[:_MOST_NOTES]), *rest]:
        listener.note(note)
    return corpus


def _opened(paths: list[Path], recipe: Recipe, faults: list[Fault]) -> Iterator[LabelledFile]:
    for path in paths:
        try:
            yield LabelledFile(path, FileOptions.of(recipe.corpus))
        except InputError as error:
            faults += error.faults


def _default_columns(files: list[LabelledFile], recipe: Recipe) -> tuple[str, ...]:
    """Those that any of the files fills. Entities are one column, whatever each file calls it."""
    names = dict.fromkeys(name for file in files for name in file.default_columns(recipe.task))
    return tuple(name for name in UD_COLUMNS if name in names) or tuple(names)[:1]


def _corpora(
    files: list[LabelledFile], kinds: Mapping[str, Kind], strict: bool, listener: Listener, faults: list[Fault]
) -> Iterator[Corpus]:
    for file in files:
        try:
            yield file.with_text(read_corpus(file, kinds, strict, listener))
        except InputError as error:
            faults += error.faults


def _written_like(corpus: Corpus, other: Corpus) -> Corpus:
    """With its spans in the scheme of the `other`."""
    if not any(kind.is_tag for kind in corpus.kinds.values()) and other.kinds:
        raise DifftagError(f"{corpus.source}: the column {next(iter(other.kinds))} holds no tags")
    kinds = {name: other.kinds[name] for name in corpus.kinds}
    return replace(corpus, tags={name: corpus.written_as(name, kind) for name, kind in kinds.items()}, kinds=kinds)
