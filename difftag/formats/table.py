"""Text as lines and fields, located by NumPy so that Python touches only the cells it needs."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from difftag.arrays import Bools, Ints
from difftag.formats.block import bad_byte

_TAB, _NEWLINE, _QUOTE = 9, 10, 34


class Ranges(NamedTuple):
    """Some stretches of a table's text."""

    starts: Ints
    ends: Ints


class Table:
    """The lines and fields of a text that ends in a newline.

    Fields are split at each `delimiter`. A space stands for any run of tabs and spaces, and a comma or a
    semicolon does not count between quotes.
    """

    def __init__(self, text: str, delimiter: str = "\t") -> None:
        self.text = text
        self._encoding, kind = ("ascii", np.uint8) if text.isascii() else ("utf-32-le", np.uint32)
        codes: NDArray[Any] = np.frombuffer(text.encode(self._encoding, "surrogatepass"), kind)
        self.codes = codes
        separators = (codes == _NEWLINE) | (codes == ord(delimiter))
        if delimiter in ",;" and '"' in text:
            separators &= ~_between_quotes(codes)
        if delimiter == " ":
            edges = np.flatnonzero(np.diff(separators | (codes == _TAB), prepend=True))
            self.fields = Ranges(edges[::2], edges[1::2])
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
        return zip(rows.tolist(), self.cut(Ranges(self.lines.starts[rows], self.lines.ends[rows])), strict=True)

    def starting(self, characters: str) -> Bools:
        """The lines that start with one of `characters`."""
        return np.logical_or.reduce([self.initials == ord(character) for character in characters])

    def blank(self, fillers: str = " \t") -> Bools:
        """The lines that hold nothing but `fillers`."""
        blank = self.starting("\n")
        for row, line in self.each(self.starting(fillers)):
            blank[row] = not line.strip(fillers)
        return blank

    def field(self, rows: Ints, number: int) -> Ranges:
        index = self.firsts[rows] + number
        return Ranges(self.fields.starts.take(index), self.fields.ends.take(index))

    def cut(self, ranges: Ranges) -> list[str]:
        """The text of ranges that each lie within a line."""
        sizes = ranges.ends - ranges.starts + 1  # with room for a newline, at which one call splits them all
        ends = np.cumsum(sizes)
        codes = self.codes.take(np.repeat(ranges.ends + 1 - ends, sizes) + np.arange(sizes.sum()))
        codes[ends - 1] = _NEWLINE
        return str(codes.data, self._encoding, "surrogatepass").split("\n")[:-1]

    def spliced(self, edits: Sequence[tuple[Ranges, list[str]]]) -> str:
        """The text with ranges replaced. Each edit has one range for each word, and comes in line order."""
        starts = np.stack([ranges.starts for ranges, _ in edits], axis=1).ravel().tolist()
        ends, text = np.stack([ranges.ends for ranges, _ in edits], axis=1).ravel().tolist(), self.text
        pieces = [""] * (2 * len(starts) + 1)
        pieces[::2] = [text[end:start] for end, start in zip([0, *ends], [*starts, len(text)], strict=True)]
        for i, (_, values) in enumerate(edits):
            pieces[2 * i + 1 :: 2 * len(edits)] = values
        return "".join(pieces)

    def undecodable(self) -> dict[int, str]:
        """A complaint for each line that holds NUL or bytes that are not text."""
        places = np.flatnonzero(
            self.codes == 0 if self.text.isascii() else (self.codes >> 8 == 0xDC) | (self.codes == 0)
        )
        rows, first = np.unique(np.searchsorted(self.lines.ends, places), return_index=True)
        return dict(zip(rows.tolist(), map(bad_byte, self.codes[places[first]].tolist()), strict=True))


def _between_quotes(codes: NDArray[Any]) -> Bools:
    """The characters after an odd number of their line's quotes. A line with a stray quote has none."""
    newlines, quotes = codes == _NEWLINE, np.cumsum(codes == _QUOTE)
    row = np.cumsum(newlines) - newlines
    before = np.append(0, quotes[newlines])  # each line, and after the last
    return ((quotes - before[row]) % 2 == 1) & (np.diff(before) % 2 == 0)[row]


def _ending_at(ends: Ints) -> Ranges:
    starts = np.zeros_like(ends)
    np.add(ends[:-1], 1, out=starts[1:])
    return Ranges(starts, ends)
