"""Labelled sentences in memory, for training and scoring."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, groupby

import numpy as np

from difftag.arrays import Ints
from difftag.columns import Kind
from difftag.errors import Fault
from difftag.text.batches import positions_of, starts_of
from difftag.text.tokens import Token


@dataclass(frozen=True)
class Corpus:
    """Sentences end to end, with each column's gold tags. None is a tag that is not known."""

    words: list[str]
    lengths: Ints
    lines: Ints  # of each word
    sources: list[str]  # each sentence's file
    ids: list[str]  # each sentence's own, or empty
    tags: dict[str, list[str | None]]
    kinds: dict[str, Kind]
    text: list[list[Token]] = field(default_factory=list)  # each sentence as running text
    paragraphs: list[int] = field(default_factory=list)  # for each of those, a number that its paragraph shares

    @classmethod
    def joined(cls, parts: Sequence["Corpus"]) -> "Corpus":
        """One after another. A column that a part lacks is unknown there, and spans take the first part's scheme."""
        kinds: dict[str, Kind] = {}
        for part in parts:
            kinds = kinds | part.kinds | kinds
        offsets = np.cumsum([0, *(max(part.paragraphs, default=0) + 1 for part in parts)]).tolist()
        return cls(
            list(chain.from_iterable(part.words for part in parts)),
            np.concatenate([part.lengths for part in parts]),
            np.concatenate([part.lines for part in parts]),
            list(chain.from_iterable(part.sources for part in parts)),
            list(chain.from_iterable(part.ids for part in parts)),
            {name: [tag for part in parts for tag in part.written_as(name, kind)] for name, kind in kinds.items()},
            kinds,
            list(chain.from_iterable(part.text for part in parts)),
            [number + offset for part, offset in zip(parts, offsets, strict=False) for number in part.paragraphs],
        )

    @property
    def source(self) -> str:
        """Its files, for a message."""
        return ", ".join(dict.fromkeys(self.sources))

    def written_as(self, column: str, kind: Kind) -> list[str | None]:
        """A column's tags, as another of its kind would write them."""
        if column not in self.tags:
            return [None] * len(self.words)
        return self.kinds[column].rewritten(self.tags[column], self.lengths, kind)

    def only(self, columns: Iterable[str]) -> "Corpus":
        """With those of these columns that it has."""
        names = [name for name in columns if name in self.tags]
        return replace(self, tags={n: self.tags[n] for n in names}, kinds={n: self.kinds[n] for n in names})

    def select(self, sentences: Ints) -> "Corpus":
        """Only these sentences, which are in order."""
        lengths, chosen = self.lengths[sentences], sentences.tolist()
        places = (np.repeat(starts_of(self.lengths)[sentences], lengths) + positions_of(lengths)).tolist()
        has_text = len(self.text) == len(self.lengths)
        return Corpus(
            [self.words[i] for i in places],
            lengths,
            self.lines[places],
            [self.sources[i] for i in chosen],
            [self.ids[i] for i in chosen],
            {column: [tags[i] for i in places] for column, tags in self.tags.items()},
            self.kinds,
            [self.text[i] for i in chosen] if has_text else [],
            [self.paragraphs[i] for i in chosen] if has_text else [],
        )

    def first(self, words: int) -> "Corpus":
        """The sentences that start within so many words."""
        return self.select(np.flatnonzero(starts_of(self.lengths) < words))

    def sentences(self) -> list[tuple[str, ...]]:
        return [tuple(self.words[a : a + n]) for a, n in zip(starts_of(self.lengths), self.lengths, strict=True)]

    def in_paragraphs(self) -> list[list[list[Token]]]:
        """The running text, as paragraphs of sentences of tokens."""
        groups = groupby(zip(self.paragraphs, self.text, strict=True), key=lambda pair: pair[0])
        return [[sentence for _, sentence in group] for _, group in groups]

    def untokenised(self) -> str:
        """The running text as prose, with a blank line after each paragraph."""
        paragraphs = (chain.from_iterable(paragraph) for paragraph in self.in_paragraphs())
        texts = ("".join(form + " " if spaced else form for form, _, spaced in tokens) for tokens in paragraphs)
        return "".join(text.rstrip(" ") + "\n\n" for text in texts)

    def faults(self, complaints: Iterable[tuple[int, str]]) -> list[Fault]:
        """Complaints about words, as faults at their lines."""
        ends = np.cumsum(self.lengths)
        return [Fault(self.sources[ends.searchsorted(i, "right")], int(self.lines[i]), why) for i, why in complaints]
