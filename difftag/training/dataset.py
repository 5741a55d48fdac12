"""A recipe's data: read, checked, and summed up."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from difftag.config.settings import Recipe, Task
from difftag.corpus import datasets, segmentation
from difftag.corpus.corpus import Corpus, Document
from difftag.errors import DifftagError, Fault, InputError
from difftag.files import sha256
from difftag.formats import FileOptions
from difftag.text.spans import OUTSIDE, spans_in
from difftag.text.tokens import Token
from difftag.training.listener import Listener

_HELD_OUT = 0.1
_MOST_HELD_OUT = 25_000  # words


@dataclass(frozen=True)
class Dataset:
    recipe: Recipe  # with its columns and scheme settled
    splits: dict[str, Corpus]  # of words, whatever the task
    files: dict[str, Path]

    @classmethod
    def read(cls, recipe: Recipe, listener: Listener) -> "Dataset":
        """Read every split, and report the faults of all of them together."""
        settings = recipe.corpus
        files = datasets.locate(settings, listener.download)
        if not files:
            raise DifftagError("the recipe names no data: give it --train FILE, or --set data=NAME")
        options = FileOptions(settings.format, settings.word_column, settings.label_column)
        splits: dict[str, Corpus] = {}
        faults: list[Fault] = []
        columns, scheme = recipe.columns, settings.scheme
        for split, path in files.items():
            try:
                document = Document(path, options)
                columns = columns or document.default_columns(recipe.task)
                splits[split] = corpus = document.corpus(recipe.task, columns, scheme, legal=split == "train")
            except InputError as error:
                faults += error.faults
                continue
            if corpus.scheme and not scheme:
                scheme = corpus.scheme.name
                listener.note(f"{corpus.source}: the span scheme is {corpus.scheme}")
            if split == "train" or recipe.task == "segment":
                splits[split] = replace(corpus, text=document.text())
        if faults:
            raise InputError(faults)
        return cls(replace(recipe, columns=columns, corpus=replace(settings, scheme=scheme)), splits, files)

    def for_training(self, listener: Listener) -> "Dataset":
        """With a dev split, cut from train if need be. Which sentences go does not depend on the seed."""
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

    def tagged(self, split: str) -> Corpus:
        """A split as the network learns it."""
        corpus = self.splits[split]
        return segmentation.as_graphemes(corpus) if self.recipe.task == "segment" else corpus

    @property
    def text(self) -> list[list[Token]]:
        return self.splits["train"].text

    def hashes(self) -> dict[str, str]:
        """Of each split, and of the other local files that the run learns from."""
        recipe = self.recipe
        others = {"vectors": recipe.vectors, "teacher": recipe.distill.teacher}
        others |= {f"untagged {i}": name for i, name in enumerate(recipe.distill.text, 1)}
        files = self.files | {role: Path(name) for role, name in others.items() if name}
        return {role: sha256(path) for role, path in files.items() if path.is_file()}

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
            for column in corpus.tags:
                if unseen := sorted(_classes(corpus, column) - _classes(train, column)):
                    shown = ", ".join(unseen[:3]) + f" and {len(unseen) - 3} more" * (len(unseen) > 3)
                    yield f"{split} has {column} {'types' if corpus.scheme else 'tags'} that train lacks: {shown}"

    def statistics(self) -> dict[str, dict[str, Any]]:
        known = set(self.splits["train"].words) if "train" in self.splits else None
        return {split: statistics(corpus, None if split == "train" else known) for split, corpus in self.splits.items()}


def survey(path: Path, recipe: Recipe, task: Task | None, listener: Listener) -> dict[str, Any]:
    """The statistics of any one file, tagged or not, or an error that lists its faults."""
    settings = recipe.corpus
    document = Document(path, FileOptions(settings.format, settings.word_column, settings.label_column))
    task = task or ("ner" if settings.scheme else document.guess_task())
    columns = recipe.columns or tuple(filter(document.fills, document.default_columns(task)))
    corpus = document.corpus(task, columns, settings.scheme)
    if corpus.scheme:
        listener.note(f"{corpus.source}: the span scheme is {corpus.scheme}")
    return statistics(corpus)


def statistics(corpus: Corpus, known: set[str] | None = None) -> dict[str, Any]:
    facts: dict[str, Any] = {
        "file": corpus.source,
        "sentences": len(corpus.lengths),
        "words": len(corpus.words),
        "types": len(set(corpus.words)),
        "longest_sentence": int(corpus.lengths.max()),
        "tags": {column: dict(Counter(filter(None, tags)).most_common()) for column, tags in corpus.tags.items()},
    }
    if known is not None:
        facts["unknown_words"] = sum(word not in known for word in corpus.words)
    if corpus.scheme:
        [tags] = corpus.tags.values()
        spans = spans_in([tag or OUTSIDE for tag in tags], corpus.lengths)
        facts |= {"scheme": str(corpus.scheme), "entities": dict(Counter(span.type for span in spans).most_common())}
    return facts


def _classes(corpus: Corpus, column: str) -> set[str]:
    tags = set(filter(None, corpus.tags[column]))
    return {tag[2:] for tag in tags - {OUTSIDE}} if corpus.scheme else tags
