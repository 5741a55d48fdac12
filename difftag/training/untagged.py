"""Untagged text for a teacher to label, less whatever would give away a dev or test sentence."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from difftag.corpus import segmentation
from difftag.corpus.corpus import Corpus, Document
from difftag.formats import FileOptions
from difftag.formats.raw import Prose
from difftag.model.lexicon import view
from difftag.tokenizer.tables import Tokenizer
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
        words = [view(word).casefold() for word in sentence]
        plain = list(filter(None, (word if word.isalnum() else "".join(filter(str.isalnum, word)) for word in words)))
        yield "".join(plain or words)
        yield from ("".join(plain[i : i + _RUN]) for i in range(len(plain) - _RUN + 1))


def untagged(dataset: Dataset, listener: Listener) -> Iterator[list[Sentence]]:
    """Each file's sentences, in the units that the model tags, without repeats."""
    settings, segment = dataset.recipe.distill, dataset.recipe.task == "segment"
    held_out = HeldOut(s for split in dataset.splits if split != "train" for s in dataset.tagged(split).sentences())
    seen = set(dataset.tagged("train").sentences())
    for path in map(Path, settings.text):
        options = FileOptions(settings.format)
        prose = Prose(Tokenizer.learn(dataset.text)) if options.format_of(path) == "raw" and not segment else None
        corpus = Document(path, options, prose).corpus("tag", ())
        new = [s for s in dict.fromkeys(_units(corpus, segment).sentences()) if s not in seen]
        kept = [sentence for sentence in new if sentence not in held_out]
        seen.update(kept)
        listener.note(
            f"{path.name}: {sum(map(len, kept)):,} words; left out {len(corpus.lengths) - len(new):,} repeated"
            f" sentences, and {len(new) - len(kept):,} that overlap dev or test"
        )
        yield kept


def _units(corpus: Corpus, segment: bool) -> Corpus:
    """For a segmenter, each stretch between spaces is a sentence of graphemes."""
    if not segment:
        return corpus
    units, lengths = segmentation.graphemes(corpus.words)
    return Corpus(corpus.source, units, lengths, np.zeros(len(units), np.int64), [], {})
