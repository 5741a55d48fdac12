"""A chunk, parsed: its sentences as a record, what is wrong with it, and any tags that it already has."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from difftag.arrays import Ints
from difftag.errors import Fault
from difftag.text.record import BLANK, Record
from difftag.text.running import Outline

MAX_WORDS = 50_000
"""In a sentence."""

ENTITY_KEYS = ("ner", "NER", "NE")
"""The names that a column of entities goes by."""

LABEL = ""
"""Stands for the name of a cell of tags that has none, and so holds whichever column is wanted."""

Complaints = Sequence[tuple[int, str]]
"""The places of some of a record's words, each with what is wrong there."""


def too_many_words(count: int) -> str:
    return f"this sentence has {count:,} words; the limit is {MAX_WORDS:,}"


def bad_byte(code: int) -> str:
    """The complaint about NUL, or about the lone surrogate that stands for a byte that is not text."""
    if code and not 0xDC80 <= code <= 0xDCFF:
        return f"found U+{code:04X}, half of a character such as an emoji; remove it"
    byte = f"0x{code & 0xFF:02X}"
    return f"found the byte {byte}, expected UTF-8 text; name any other encoding with --encoding, as utf-16 or cp1252"


class Block(ABC):
    """What every reader makes of a chunk. A faulty sentence is no part of its record."""

    source: str
    notes: Sequence[Fault] = ()  # on what was read in spite of a flaw

    @property
    @abstractmethod
    def record(self) -> Record:
        """The sound sentences, with no tags."""

    @property
    @abstractmethod
    def lines(self) -> Ints:
        """The line of each word of the record."""

    @property
    @abstractmethod
    def faults(self) -> list[Fault]:
        """In the order of their lines."""

    @property
    @abstractmethod
    def dropped(self) -> int:
        """How many sentences are faulty."""

    @property
    @abstractmethod
    def outline(self) -> Outline:
        """Of the sentences that `converted` gives."""

    @abstractmethod
    def without(self, complaints: Complaints) -> Self:
        """This block, with the sentences of the words complained of as faulty too."""

    @abstractmethod
    def until_fault(self) -> Self:
        """Only the sentences before the first faulty one."""

    @abstractmethod
    def converted(self, readings: list[Record]) -> Iterator[list[Record]]:
        """The record's `readings` as another format's writer needs them: with their text, in runs of sentences."""

    def rewritten(self, readings: list[Record]) -> str:
        """The chunk in its own format, with nothing changed but its tags."""
        raise NotImplementedError("running text has no cells to write tags in")

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that the file names, and may fill."""
        return ()

    @property
    def has_label(self) -> bool:
        """Whether the file has cells under LABEL."""
        return False

    def cells(self, column: str) -> list[str]:
        """Each word's tag in the input, or BLANK."""
        return [BLANK] * len(self.record.words)

    def is_misc_key(self, column: str) -> bool:
        """Whether a column is a key that a word may lack, as opposed to a cell of its own."""
        return False

    def describe(self, columns: Mapping[str, str]) -> str | None:
        """Which fields were taken for what, if the format leaves that open. `columns` names each one's cells."""
        return None


@dataclass
class TextBlock(Block):
    """A block of running text. Its faulty sentences have words too, so they can be written untagged."""

    source: str
    whole: Record  # with the faulty sentences
    all_lines: Ints  # of each of its words
    complaints: Mapping[int, Fault] = field(default_factory=dict)  # by sentence

    @cached_property
    def sound(self) -> Ints:
        """The sentences that are not faulty."""
        return np.delete(np.arange(len(self.whole.lengths)), list(self.complaints))

    @cached_property
    def record(self) -> Record:
        return self.whole.select(self.sound) if self.complaints else self.whole

    @property
    def lines(self) -> Ints:
        return self.all_lines[self.whole.words_in(self.sound)]

    @property
    def faults(self) -> list[Fault]:
        return sorted(self.complaints.values())

    @property
    def dropped(self) -> int:
        return len(self.complaints)

    @property
    def outline(self) -> Outline:
        return self.whole.running.outline

    def without(self, complaints: Complaints) -> Self:
        lines = self.lines
        found = {
            int(self.sound[self.record.sentence_of(word)]): Fault(self.source, int(lines[word]), message)
            for word, message in reversed(complaints)
        }
        return self._changed(complaints={**self.complaints, **found})

    def until_fault(self) -> Self:
        before = np.arange(min(self.complaints, default=len(self.whole.lengths)))
        lines = self.all_lines[self.whole.words_in(before)]
        return self._changed(whole=self.whole.select(before), all_lines=lines, complaints={})

    def converted(self, readings: list[Record]) -> Iterator[list[Record]]:
        if not self.complaints:
            yield readings
            return
        done = 0
        for earlier, faulty in enumerate(sorted(self.complaints)):
            yield [reading.select(np.arange(done, faulty - earlier)) for reading in readings]
            yield [_untagged(self.whole.select(np.array([faulty])), readings[0])]
            done = faulty - earlier
        yield [reading.select(np.arange(done, len(self.sound))) for reading in readings]

    def _changed(self, **values: object) -> Self:
        block = copy(self)
        vars(block).update(values)
        for cached in ("sound", "record"):
            vars(block).pop(cached, None)
        return block


def _untagged(record: Record, like: Record) -> Record:
    """With blank cells in the columns of another record."""
    size = len(record.words)
    return replace(
        record,
        tags={name: [BLANK] * size for name in like.tags},
        confidence={name: np.full(size, np.nan) for name in like.confidence},
        entity_confidence=None if like.entity_confidence is None else np.full(size, np.nan),
    )
