"""Untagged text for a teacher to label, less whatever would give away a dev or test sentence."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path

from difftag.corpus.labelled import LabelledFile
from difftag.formats.options import FileOptions
from difftag.model.lexicon import normalise
from difftag.text.graphemes import graphemes
from difftag.text.tokens import Tokenizer
from difftag.tokenizer.plain import Spaces
from difftag.training.dataset import Dataset
from difftag.training.listener import Listener

Sentence = tuple[str, ...]

_RUN = 8  # words in a row that show two sentences to be the same text


class HeldOut:
    """Recognises sentences whatever their case and punctuation, and however they were cut."""

    def __init__(self, sentences: Iterable[Sentence]) -> None:
        self.marks = set(chain.from_iterable(map(self._marks, sentences)))

    def __contains__(self, sentence: Sentence) -> bool:
        return not self.marks.isdisjoint(self._marks(sentence))

    @staticmethod
    def _marks(sentence: Sentence) -> Iterator[str]:
        words = [normalise(word).casefold() for word in sentence]
        plain = list(filter(None, (word if word.isalnum() else "".join(filter(str.isalnum, word)) for word in words)))
        yield "".join(plain or words)
        yield from ("".join(plain[i : i + _RUN]) for i in range(len(plain) - _RUN + 1))


def check_readable(dataset: Dataset) -> None:
    """Refuse text that `untagged` would fail on for certain, before a teacher is trained for it."""
    for path in map(Path, dataset.recipe.distill.text):
        if not path.is_fifo():  # which gives its text only once
            _opened(path, dataset, Spaces)


def untagged(dataset: Dataset, tokenizer: Callable[[], Tokenizer], listener: Listener) -> Iterator[list[Sentence]]:
    """Each file's sentences, in the units that the model tags, without repeats. Raw text goes through `tokenizer`."""
    held_out = HeldOut(s for split in dataset.splits if split != "train" for s in dataset.tagged(split).sentences())
    seen = set(dataset.tagged("train").sentences())
    for number, path in enumerate(map(Path, dataset.recipe.distill.text), 1):
        file = _opened(path, dataset, tokenizer)
        dataset.hashes[f"untagged {number}"] = file.sha256
        sentences = file.corpus({}).sentences()
        if dataset.of_graphemes:  # each stretch between spaces is then a sentence
            sentences = [tuple(graphemes([stretch])[0]) for stretch in file.words]
        new = [sentence for sentence in dict.fromkeys(sentences) if sentence not in seen]
        kept = [sentence for sentence in new if sentence not in held_out]
        seen.update(kept)
        listener.note(
            f"{path.name}: {sum(map(len, kept)):,} words; left out {len(sentences) - len(new):,} repeated"
            f" sentences, and {len(new) - len(kept):,} that overlap dev or test"
        )
        yield kept


def _opened(path: Path, dataset: Dataset, tokenizer: Callable[[], Tokenizer]) -> LabelledFile:
    options = FileOptions(dataset.recipe.distill.format, encoding=dataset.recipe.corpus.encoding)
    needs_cutting = options.format_of(path) in ("raw", "xml", "jsonl") and not dataset.of_graphemes
    return LabelledFile(path, options, options.reader(path, tokenizer) if needs_cutting else None)
