"""Vertical files, as the Corpus Workbench and Sketch Engine read them: a word on each line, among markup."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from difftag.arrays import Bools
from difftag.files import Input
from difftag.formats import markup
from difftag.formats.columns import Columns, ColumnsBlock
from difftag.formats.head import Head
from difftag.formats.layout import Layout
from difftag.formats.reader import BLANK_LINE, Reader
from difftag.formats.table import Table

_STRUCTURE = r"</?(?:s|p|text|doc)(?:[ \t][^\n]*)?>[ \t\r]*"


@dataclass
class VerticalBlock(ColumnsBlock):
    """Words among lines of markup, with `&`, `<` and `>` escaped."""

    separator = "</s>\n<s>\n"
    facts = re.compile(r'^<reading (?:rank|draw)="[0-9]+" probability="[0-9.e-]+"/>\n', re.MULTILINE)

    def values(self, number: int) -> list[str]:
        return markup.unescaped(self.table.cut(self._ranges(number)))

    def written(self, values: list[str]) -> list[str]:
        return markup.escaped(super().written(values))

    def marks(self) -> Iterator[tuple[int, str, str]]:
        meanings = {"text": "doc", "doc": "doc", "p": "par", "s": "id"}
        for row, line in self.table.each(self.table.starting("<")):
            if (name := markup.opened_by(line)) in meanings:
                yield row + (name == "s"), meanings[name], markup.id_in(line)

    def closes_sentence(self, row: int) -> bool:
        return super().closes_sentence(row) or self.table.line(row).startswith("</")

    def labelled(self, lines: list[str], number: int, facts: Mapping[str, str]) -> list[str]:
        return [markup.reading_element(facts), *self.without_facts(lines)]


class Vertical(Columns):
    """A file whose tags go in new columns, unless one is named or holds tags."""

    block = VerticalBlock
    boundary = rf"{BLANK_LINE}|^{_STRUCTURE}\n"
    blanks_are_tags = False  # an attribute that starts out blank may be one that few words have

    def closed(self, text: str) -> str:
        return Reader.closed(self, text)

    def structure(self, table: Table, layout: Layout) -> tuple[Bools, Bools]:
        breaks, other = table.blank(), np.zeros(len(table.counts), bool)
        for row, line in table.each(table.starting("<")):
            breaks[row], other[row] = bool(re.fullmatch(_STRUCTURE, line)), markup.is_markup_line(line)
        return breaks, other

    def _layout(self, file: Input, head: Head) -> Layout:
        if head.found and "\t" not in head.found[0][0].rstrip("\t") and self.word is None and self.label is None:
            return Layout()
        layout = super()._layout(file, head)
        sentence = layout.sentence if layout.final else None
        return replace(layout, header=None, sentence=sentence, document=None, reading=None, chance=None)
