"""Text as lines and fields, located by NumPy so that Python touches only the cells it needs."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from difftag.arrays import Bools, Ints

_TAB, _NEWLINE, _SPACE = 9, 10, 32


class Spans(NamedTuple):
    starts: Ints
    ends: Ints


class Table:
    """`text` ends in a newline. Fields are split at each tab, or at runs of tabs and spaces."""

    def __init__(self, text: str, at_spaces: bool = False) -> None:
        self.text = text
        self._encoding, kind = ("ascii", np.uint8) if text.isascii() else ("utf-32-le", np.uint32)
        codes: NDArray[Any] = np.frombuffer(text.encode(self._encoding, "surrogatepass"), kind)
        self.codes = codes
        separators = (codes == _NEWLINE) | (codes == _TAB)
        if at_spaces:
            edges = np.flatnonzero(np.diff(separators | (codes == _SPACE), prepend=True))
            self.fields = Spans(edges[::2], edges[1::2])
            self.lines = _ending_at(np.flatnonzero(codes == _NEWLINE))
            bounds = np.searchsorted(self.fields.starts, self.lines.ends)
        else:
            self.fields = _ending_at(np.flatnonzero(separators))
            bounds = np.flatnonzero(codes[self.fields.ends] == _NEWLINE) + 1
            self.lines = _ending_at(self.fields.ends[bounds - 1])
        self.counts: Ints = np.diff(bounds, prepend=0)  # of fields, on each line
        self.firsts: Ints = bounds - self.counts
        self.initials = codes[self.lines.starts]

    def line(self, row: int) -> str:
        return self.text[self.lines.starts[row] : self.lines.ends[row]]

    def each(self, chosen: Bools) -> Iterator[tuple[int, str]]:
        """The chosen lines, with their rows."""
        rows = np.flatnonzero(chosen)
        return zip(rows.tolist(), self.cut(Spans(self.lines.starts[rows], self.lines.ends[rows])), strict=True)

    def starting(self, characters: str) -> Bools:
        """The lines that start with one of `characters`."""
        return np.logical_or.reduce([self.initials == ord(character) for character in characters])

    def blank(self) -> Bools:
        blank = self.starting("\n")
        for row, line in self.each(self.starting(" \t")):
            blank[row] = not line.strip(" \t")
        return blank

    def field(self, rows: Ints, number: int) -> Spans:
        index = self.firsts[rows] + number
        return Spans(self.fields.starts.take(index), self.fields.ends.take(index))

    def cut(self, spans: Spans) -> list[str]:
        """The text of spans that each lie within a line."""
        sizes = spans.ends - spans.starts + 1  # with room for a newline, at which one call splits them all
        ends = np.cumsum(sizes)
        codes = self.codes.take(np.repeat(spans.ends + 1 - ends, sizes) + np.arange(sizes.sum()))
        codes[ends - 1] = _NEWLINE
        return str(codes.data, self._encoding, "surrogatepass").split("\n")[:-1]

    def spliced(self, edits: Sequence[tuple[Spans, list[str]]]) -> str:
        """The text with spans replaced. Each edit has one span for each word, and comes in line order."""
        starts = np.stack([spans.starts for spans, _ in edits], axis=1).ravel().tolist()
        ends, text = np.stack([spans.ends for spans, _ in edits], axis=1).ravel().tolist(), self.text
        pieces = [""] * (2 * len(starts) + 1)
        pieces[::2] = [text[end:start] for end, start in zip([0, *ends], [*starts, len(text)], strict=True)]
        for i, (_, values) in enumerate(edits):
            pieces[2 * i + 1 :: 2 * len(edits)] = values
        return "".join(pieces)

    def undecodable(self) -> dict[int, str]:
        """A complaint for each line that holds NUL or bytes that are not UTF-8."""
        places = np.flatnonzero(
            self.codes == 0 if self.text.isascii() else (self.codes >> 8 == 0xDC) | (self.codes == 0)
        )
        rows, first = np.unique(np.searchsorted(self.lines.ends, places), return_index=True)
        return {
            row: f"found the byte 0x{code & 0xFF:02X}, expected UTF-8 text; save the file as UTF-8"
            for row, code in zip(rows.tolist(), self.codes[places[first]].tolist(), strict=True)
        }


def _ending_at(ends: Ints) -> Spans:
    starts = np.zeros_like(ends)
    np.add(ends[:-1], 1, out=starts[1:])
    return Spans(starts, ends)
