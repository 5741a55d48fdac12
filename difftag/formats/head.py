"""Gathering the first words of a file of columns, which decide its layout."""

import re
from collections.abc import Callable

from difftag.arrays import Bools
from difftag.formats.layout import SAMPLE, Layout
from difftag.formats.reader import MAX_CHARACTERS
from difftag.formats.table import Table

Structure = Callable[[Table, Layout], tuple[Bools, Bools]]
"""Finds the lines that end a sentence, and the other lines that are not words."""

_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n)")


class Head:
    """The start of a file, gathered until it decides the layout. How the file is cut into reads makes no difference."""

    def __init__(self, structure: Structure, is_slow: bool, is_told: bool) -> None:
        """A file that `is_slow` comes through a pipe. `is_told` is whether the user named the fields."""
        self.structure, self.is_slow, self.is_told = structure, is_slow, is_told
        self.partial, self.count, self.size, self.after_break = "", 0, 0, True
        self.is_enough = False
        self.found: list[tuple[str, bool, int]] = []  # each word's line, whether it opens a sentence, and its number

    def add(self, piece: str) -> bool:
        """Take more text, and say whether there is now enough."""
        self.is_enough = self._add(piece)
        return self.is_enough

    def end(self) -> None:
        """There is no more text to take, so a last line counts even if nothing ends it."""
        if not self.is_enough:
            self._add("\n")

    def _add(self, piece: str) -> bool:
        text, self.size = self.partial + piece, self.size + len(piece)
        whole = max(text.rfind("\n"), text.rfind("\r")) + 1
        self.partial = text[whole:]
        for match in _LINE.finditer(text, 0, whole):
            line, self.count = match[1].removeprefix("\ufeff"), self.count + 1
            breaks, other = self.structure(Table(line + "\n"), Layout())
            if breaks[0] and self.found and self.is_slow and self._is_plain():
                return True
            if not breaks[0] and not other[0]:
                self.found.append((line, self.after_break, self.count))
            self.after_break = bool(breaks[0] or (other[0] and self.after_break))
            if len(self.found) == SAMPLE:
                return True
        return self.size > MAX_CHARACTERS

    def words(self) -> tuple[list[str], list[bool], int]:
        """The lines that are surely words, whether each opens a sentence, and the number of the first."""
        found: list[tuple[str, bool, int]] = []
        opens = False
        for line, starts, number in self.found:
            opens |= starts
            if not line.startswith("#"):
                found.append((line, opens, number))
                opens = False
        found = found or self.found
        return [line for line, _, _ in found], [starts for _, starts, _ in found], found[0][2] if found else 1

    def _is_plain(self) -> bool:
        """Whether the first sentence leaves nothing to wait for: it is bare words, or the user named the fields."""
        are_bare = not any(re.search(r"\t|.[ ,;].", line.strip()) for line, _, _ in self.found)
        return are_bare or self.is_told
