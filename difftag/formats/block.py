"""What every format offers: blocks of whole sentences that can be written back with new tags."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from difftag.arrays import Bools, Ints
from difftag.errors import Fault
from difftag.files import name_of, read_text
from difftag.formats.table import Table
from difftag.text.batches import starts_of
from difftag.text.tokens import Token

MAX_WORDS = 50_000
"""In a sentence."""

MAX_CHARACTERS = 10_000_000
"""In a sentence, and so in a line."""

BLANK = "_"
BLANK_LINE = r"^[ \t]*\n"
_SENTENCE_ID = re.compile(r"#\s*sent_id\s*=\s*(.*?)\s*$")

Cells = Mapping[str, list[str]]
"""For each column, a text for each word."""


class Chunk(NamedTuple):
    """Whole sentences of a file, with the number of their first line."""

    source: str
    line: int
    text: str
    layout: Any = None  # what earlier lines said of how to read these


class Sentences(NamedTuple):
    """Where the sound sentences of a table are."""

    rows: Ints  # of each word
    lengths: Ints
    extents: Ints  # (sentences, 2): the first row, and the one after the last
    dropped: int  # how many faulty sentences there were


def group(rows: Ints, breaks: Bools, complaints: dict[int, str]) -> Sentences:
    """Gather words, by their rows, into the sentences between `breaks`. Faulty sentences are left out."""
    paragraph = np.cumsum(breaks)
    sizes = np.bincount(paragraph[rows], minlength=int(breaks.sum()) + 1)
    for long in np.flatnonzero(sizes > MAX_WORDS):
        row = int(rows[np.searchsorted(paragraph[rows], long)])
        complaints.setdefault(row, too_many_words(sizes[long]))
    faulty = np.unique(paragraph[list(complaints)])
    sizes[faulty] = 0
    edges, kept = np.concatenate([[-1], np.flatnonzero(breaks), [len(breaks)]]), np.flatnonzero(sizes)
    extents = np.stack([edges[kept] + 1, edges[kept + 1]], axis=1)
    return Sentences(rows[sizes[paragraph[rows]] > 0], sizes[kept], extents, len(faulty))


def too_many_words(count: int) -> str:
    return f"this sentence has {count:,} words; the limit is {MAX_WORDS:,}"


@dataclass
class Block(ABC):
    """A chunk, parsed. Its words lie end to end; those of faulty sentences are not among them."""

    source: str
    table: Table
    numbers: Ints  # the line of the user's file that each row came from
    sentences: Sentences
    complaints: dict[int, str]  # by row
    words: list[str]

    separator: ClassVar[str] = "\n"  # goes between two copies of a sentence

    @abstractmethod
    def tags(self, column: str) -> list[str]:
        """Each word's tag in the input, or BLANK."""

    @abstractmethod
    def write(self, tags: Cells, notes: Cells) -> str:
        """The text with `tags` in their cells and `notes` beside them. An empty note is none."""

    @property
    def lengths(self) -> Ints:
        return self.sentences.lengths

    @property
    def lines(self) -> Ints:
        """The line of each word."""
        return self.numbers[self.sentences.rows]

    @property
    def faults(self) -> list[Fault]:
        return [Fault(self.source, int(self.numbers[row]), self.complaints[row]) for row in sorted(self.complaints)]

    def is_misc_key(self, column: str) -> bool:
        """Whether a column is a key that a word may lack, as opposed to a cell of its own."""
        return False

    def without(self, complaints: list[tuple[int, str]]) -> Self:
        """This block, less the sentences of the words complained of."""
        rows, lengths, extents, dropped = self.sentences
        sound = np.ones(len(lengths), bool)
        sound[np.searchsorted(np.cumsum(lengths), [place for place, _ in complaints], "right")] = False
        kept = np.repeat(sound, lengths)
        block = copy(self)
        block.sentences = Sentences(rows[kept], lengths[sound], extents[sound], dropped + int((~sound).sum()))
        block.complaints = self.complaints | {int(rows[place]): why for place, why in reversed(complaints)}
        block.words = list(compress(self.words, kept))
        return block

    def sentence_ids(self) -> list[str]:
        """Each sentence's `sent_id`, or an empty string."""
        ids, extents = [""] * len(self.lengths), self.sentences.extents
        for row, line in self.table.each(self.table.starting("#")):
            i = int(np.searchsorted(extents[:, 1], row))
            if i < len(ids) and extents[i, 0] <= row and (found := _SENTENCE_ID.match(line)):
                ids[i] = found[1]
        return ids

    def tokens(self) -> list[list[Token]]:
        """Each sentence as running text."""
        tokens = [Token(word, (word,)) for word in self.words]
        return [tokens[start : start + n] for start, n in zip(starts_of(self.lengths), self.lengths, strict=True)]

    def labelled(self, lines: list[str], number: int, facts: Mapping[str, str]) -> list[str]:
        """The lines of the `number`th copy of a sentence, with `facts` about that copy."""
        if number > 1:
            lines = [f"{line.rstrip()}.{number}" if _SENTENCE_ID.match(line) else line for line in lines]
        head = next((i for i, line in enumerate(lines) if not line.startswith("# ")), 0)
        return [*lines[:head], *(f"# {key} = {value}" for key, value in facts.items()), *lines[head:]]


class Format(ABC):
    """Reads one file. Chunks come in turn, and each can then be parsed alone."""

    boundary: ClassVar[str] = BLANK_LINE  # matches a line after which a file can be cut
    read_size: ClassVar[int] = 1 << 18

    @abstractmethod
    def parse(self, chunk: Chunk) -> Block: ...

    def closed(self, text: str) -> str:
        """The last chunk of a file, ended so that another file can follow it."""
        return text if text.endswith("\n") else text + "\n"

    def skipped(self, text: str) -> str:
        """How to copy text that is too long to parse."""
        return text

    def cut(self, text: str) -> int:
        """Where the last whole sentence ends in `text`, which starts at the start of a line."""
        found = re.match(f"(?s:.*)(?:{self.boundary})", text, re.MULTILINE)
        return found.end() if found else 0

    def chunks(self, path: Path) -> Iterator["Chunk | Overflow"]:
        """Cut a file into chunks, each as soon as its sentences are complete."""
        source, line = name_of(path), 1
        held: list[str] = []  # whole lines that end no sentence
        partial, size, overflowing = "", 0, False
        for piece in read_text(path, self.read_size):
            text = partial + piece
            whole = text.rfind("\n") + 1
            if overflowing:
                found = re.compile(self.boundary, re.MULTILINE).search(text, 0, whole)
                end = found.end() if found else whole or len(text)
                yield Overflow(text[:end], None)
                line, overflowing = line + text.count("\n", 0, end), not found
                text, whole = text[end:], max(0, whole - end)
            if end := self.cut(text[:whole]):
                chunk = Chunk(source, line, "".join([*held, text[:end]]))
                yield chunk
                line, held, size = line + chunk.text.count("\n"), [], 0
            held.append(text[end:whole])
            partial, size = text[whole:], size + whole - end
            if size + len(partial) > MAX_CHARACTERS:
                message = f"no end of sentence within {MAX_CHARACTERS:,} characters, the limit; is --format right?"
                text = "".join([*held, partial[:-1]])  # the last character keeps the line from seeming blank
                yield Overflow(text, Fault(source, line, message))
                line, held, partial, size, overflowing = line + text.count("\n"), [], partial[-1:], 0, True
        if text := "".join([*held, partial]):
            yield Overflow(self.closed(text), None) if overflowing else Chunk(source, line, self.closed(text))


class Overflow(NamedTuple):
    """Part of a sentence that is past the limit. The first part carries the fault."""

    text: str
    fault: Fault | None


def row_numbers(chunk: Chunk, table: Table) -> Ints:
    return chunk.line + np.arange(len(table.counts))
