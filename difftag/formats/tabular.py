"""Blocks of listed words, whose tags are written by splicing them into the chunk's own text."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import compress
from typing import ClassVar, NamedTuple, Self

import numpy as np

from difftag.arrays import Bools, Ints
from difftag.errors import Fault
from difftag.formats import block
from difftag.formats.block import Block, Complaints
from difftag.formats.confidence import facts_of
from difftag.formats.reader import Chunk
from difftag.formats.table import Ranges, Table
from difftag.text.record import Record
from difftag.text.running import Outline, RunningText

_SENTENCE_ID = re.compile(r"#\s*sent_id\s*=\s*(.*)")
_OPENING = re.compile(r"#\s*new(doc|par)(?:\s+id\s*=(.*)|\s*)")
_UNWANTED = re.compile(r"\r(?=\n)|^\ufeff", re.MULTILINE)


def table_text(chunk: Chunk) -> str:
    """A chunk's text with LF for CRLF, and less the byte order marks of files that were joined by `cat`."""
    text = chunk.text.replace("\r\n", "\n") if "\r" in chunk.text else chunk.text
    return f"\n{text}".replace("\n\ufeff", "\n")[1:] if "\ufeff" in text else text


class Sentences(NamedTuple):
    """Where the sound sentences of a table are."""

    rows: Ints  # of each word
    lengths: Ints
    extents: Ints  # (sentences, 2): the first row, and the one after the last
    dropped: int  # how many faulty sentences there were


def group(rows: Ints, breaks: Bools, complaints: dict[int, str], openers: Bools | None = None) -> Sentences:
    """Gather words, by their rows, into sentences. Faulty sentences are left out.

    A row of `breaks` lies between two sentences, and a row of `openers` is the first of one. If rows 0, 1 and 3
    are words and row 2 is a break, the lengths are 2 and 1, and the extents (0, 2) and (3, 4).
    """
    divides = breaks if openers is None else breaks | openers
    sentence_of = np.cumsum(divides)
    sizes = np.bincount(sentence_of[rows], minlength=int(divides.sum()) + 1)
    for long in np.flatnonzero(sizes > block.MAX_WORDS):
        first_row = int(rows[np.searchsorted(sentence_of[rows], long)])
        complaints.setdefault(first_row, block.too_many_words(int(sizes[long])))
    faulty = np.unique(sentence_of[list(complaints)])
    sizes[faulty] = 0
    dividers, kept = np.flatnonzero(divides), np.flatnonzero(sizes)
    firsts, ends = np.append(0, dividers + breaks[dividers]), np.append(dividers, len(breaks))
    extents = np.stack([firsts[kept], ends[kept]], axis=1)
    return Sentences(rows[sizes[sentence_of[rows]] > 0], sizes[kept], extents, len(faulty))


@dataclass
class TableBlock(Block):
    """A block whose words are cells of a table. In another format, its faulty sentences are left out."""

    chunk: Chunk
    table: Table
    sentences: Sentences
    complaints: dict[int, str]  # by row
    words: list[str]
    end_row: int  # the rows from here on are not to be written

    separator: ClassVar[str] = "\n"  # goes between two copies of a sentence
    facts: ClassVar = re.compile(r"^# (?:rank|draw) = [0-9]+\n# probability = [0-9.e-]+\n", re.MULTILINE)  # of a copy

    @property
    @abstractmethod
    def word_ranges(self) -> Ranges:
        """Where each word is in the table's text."""

    @abstractmethod
    def spliced(self, reading: Record) -> str:
        """The table's text with one reading's tags in their cells."""

    @property
    def source(self) -> str:  # type: ignore[override]
        return self.chunk.source

    @property
    def record(self) -> Record:
        return Record(self.words, self.sentences.lengths)

    @property
    def lines(self) -> Ints:
        return self.chunk.line + self.sentences.rows

    @property
    def faults(self) -> list[Fault]:
        return [Fault(self.source, self.chunk.line + row, self.complaints[row]) for row in sorted(self.complaints)]

    @property
    def dropped(self) -> int:
        return self.sentences.dropped

    @property
    def outline(self) -> Outline:
        """From the lines before each sentence. Those after the last one are for the next chunk's first."""
        count, ends = len(self.sentences.lengths), self.sentences.extents[:, 1]
        outline = Outline.flat(count + 1)
        marks = list(self.marks())
        owners = np.searchsorted(ends, [row for row, _, _ in marks], "right").tolist()
        for i, (row, what, name) in zip(owners, marks, strict=True):
            if what == "par":
                outline.paragraphs[i] = True
            elif what == "doc":
                outline.documents[i] = name
            elif i < count and self.sentences.extents[i, 0] <= row:
                outline.ids[i] = name
        return outline.with_last_as_next()

    def marks(self) -> Iterable[tuple[int, str, str]]:
        """The row of each line that opens a `doc` or a `par`, or gives a sentence its `id`, with that name."""
        for row, line in self.table.each(self.table.starting("#")):
            if found := _SENTENCE_ID.match(line):
                yield row, "id", found[1].strip()
            elif found := _OPENING.fullmatch(line):
                yield row, found[1], (found[2] or "").strip()

    def running_text(self) -> RunningText:
        """The words, with a space after each."""
        size = len(self.words)
        in_file = self.in_file(self.word_ranges)
        return RunningText.of_tokens(self.words, np.ones(size, bool), np.arange(size), self.outline, in_file)

    def in_file(self, ranges: Ranges) -> tuple[Ints, Ints]:
        """Ranges of the table's text, as ranges of the user's file."""
        starts, ends = ranges
        if len(self.table.text) < len(self.chunk.text):
            removed = np.array([found.start() for found in _UNWANTED.finditer(self.chunk.text)])
            before = removed - np.arange(len(removed))  # the place in the table that each was in front of
            starts, ends = starts + np.searchsorted(before, starts, "right"), ends + np.searchsorted(before, ends)
        return starts + self.chunk.offset, ends + self.chunk.offset

    def without(self, complaints: Complaints) -> Self:
        rows, lengths = self.sentences.rows, self.sentences.lengths
        sound = np.ones(len(lengths), bool)
        sound[np.searchsorted(np.cumsum(lengths), [place for place, _ in complaints], "right")] = False
        found = {int(rows[place]): message for place, message in reversed(complaints)}
        return replace(self._only(sound, self.dropped + int((~sound).sum())), complaints=self.complaints | found)

    def until_fault(self) -> Self:
        ends = self.sentences.extents[:, 1]
        before = ends <= min(self.complaints)
        end_row = int(ends[before][-1]) if before.any() else 0
        if end_row and self.separator:  # with the line that closes that sentence
            end_row += 1 if self.closes_sentence(end_row) else 0
        return replace(self._only(before, 0), complaints={}, end_row=end_row)

    def closes_sentence(self, row: int) -> bool:
        """Whether the row after a sentence belongs with it, as a blank line does."""
        return not self.table.line(row).strip()

    def converted(self, readings: list[Record]) -> Iterator[list[Record]]:
        text = self.running_text()
        yield [replace(reading, text=text) for reading in readings]

    def rewritten(self, readings: list[Record]) -> str:
        texts = [self.spliced(reading) for reading in readings]
        if self.end_row < len(self.table.counts):
            texts = ["".join(line + "\n" for line in text.split("\n")[: self.end_row]) for text in texts]
        return self._without_stale_facts(texts[0]) if len(texts) == 1 else self._interleaved(readings, texts)

    def labelled(self, lines: list[str], number: int, facts: Mapping[str, str]) -> list[str]:
        """The lines of the `number`th copy of a sentence, with `facts` about that copy."""
        lines = self.without_facts(lines)
        if number > 1:
            lines = [f"{line.rstrip()}.{number}" if _SENTENCE_ID.match(line) else line for line in lines]
            lines = [line for line in lines if not _OPENING.fullmatch(line)]
        head = next((i for i, line in enumerate(lines) if not line.startswith("# ")), 0)
        return [*lines[:head], *(f"# {key} = {value}" for key, value in facts.items()), *lines[head:]]

    def without_facts(self, lines: list[str]) -> list[str]:
        """A sentence's lines, less the rank and probability of an earlier tagging."""
        return self.facts.sub("", "\n".join(lines)).split("\n")

    def _without_stale_facts(self, text: str) -> str:
        """A sentence whose tags have changed loses the rank and probability of an earlier tagging."""
        if " probability" not in text or not self.facts.search(text):
            return text
        new, old = text.split("\n"), self.table.text.split("\n")
        for start, end in reversed(self.sentences.extents.tolist()):
            if new[start:end] != old[start:end]:
                new[start:end] = self.without_facts(new[start:end])
        return "\n".join(new)

    def _interleaved(self, readings: list[Record], texts: list[str]) -> str:
        """Each sentence followed by its other readings, each under its number and probability."""
        lines = [text.split("\n") for text in texts]
        pieces, done = [], 0
        for i, (start, end) in enumerate(self.sentences.extents.tolist()):
            copies = [
                "\n".join(self.labelled(lines[r][start:end], r + 1, facts))
                for r, reading in enumerate(readings)
                if (facts := facts_of(reading, r + 1, i))
            ]
            pieces += [*lines[0][done:start], f"\n{self.separator}".join(copies)]
            done = end
        return "\n".join(pieces + lines[0][done:])

    def _only(self, chosen: Bools, dropped: int) -> Self:
        rows, lengths, extents, _ = self.sentences
        kept = np.repeat(chosen, lengths)
        sentences = Sentences(rows[kept], lengths[chosen], extents[chosen], dropped)
        return replace(self, sentences=sentences, words=list(compress(self.words, kept)))
