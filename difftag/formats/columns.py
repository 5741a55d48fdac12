"""A word per line: CoNLL-2003, WNUT and Universal NER columns, and vertical files with markup."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np

from difftag.arrays import Bools, Ints
from difftag.errors import Fault, InputError, quote
from difftag.formats.block import BLANK, BLANK_LINE, Block, Cells, Chunk, Format, Overflow, group, row_numbers
from difftag.formats.conllu import FIELDS
from difftag.formats.table import Spans, Table
from difftag.text import spans
from difftag.text.batches import positions_of

_COMMENT = re.compile(r"# ?(?:[\w.-]+(?: [\w.-]+)? =(?:\s|$)|new(?:doc|par)\s*$)")
_SAMPLE = 200  # words
_CONLLU_ID = re.compile(r"[0-9]+([-.][0-9]+)?")
_DOCSTART = "-DOCSTART-"
_MARKUP = re.compile(r"<(?:/?[^\W\d][\w:.-]*(?:\s[^\t]*)?/?|[!?].*)>[ \t]*")
_STRUCTURE = r"</?(?:s|p|text|doc)(?:[ \t][^\n]*)?>[ \t]*"
_ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'"}
_ENTITY = re.compile("|".join(_ENTITIES))


class Layout(NamedTuple):
    at_spaces: bool
    width: int
    word: int
    label: int | None  # None: tags go in new columns at the end


@dataclass
class ColumnsBlock(Block):
    layout: Layout

    def tags(self, column: str) -> list[str]:
        if self.layout.label is None:
            return [BLANK] * len(self.words)
        return [cell.strip(" ") for cell in self.table.cut(self.table.field(self.sentences.rows, self.layout.label))]

    def write(self, tags: Cells, notes: Cells) -> str:
        rows, edits, added = self.sentences.rows, [], list(tags.values())
        if self.layout.label is not None:
            edits.append((self.table.field(rows, self.layout.label), added.pop(0)))
        end = self.table.field(rows, self.layout.width - 1).ends
        gap = " " if self.layout.at_spaces and self.layout.width > 1 else "\t"
        edits += [(Spans(end, end), [gap + (v or BLANK) for v in values]) for values in [*added, *notes.values()]]
        return self.table.spliced(edits)


class Columns(Format):
    """The file's first words decide how fields are split, and which hold the word and the label.

    `is_label` says whether their values in a column are tags that may be overwritten.
    """

    block: ClassVar[type[ColumnsBlock]] = ColumnsBlock

    def __init__(
        self, word: int | None = None, label: int | None = None, is_label: Callable[[list[str]], bool] = bool
    ) -> None:
        self.word, self.label, self.is_label = word, label, is_label

    def chunks(self, path: Path) -> Iterator[Chunk | Overflow]:
        layout = None
        for chunk in super().chunks(path):
            if layout is None and isinstance(chunk, Chunk):
                breaks, other = self._structure(table := Table(chunk.text))
                if len(rows := np.flatnonzero(~breaks & ~other)[:_SAMPLE]):
                    layout = self._layout(chunk, table, rows, np.cumsum(breaks, dtype=int)[rows])
            yield chunk._replace(layout=layout) if isinstance(chunk, Chunk) else chunk

    def closed(self, text: str) -> str:
        return super().closed(text) + "\n"

    def parse(self, chunk: Chunk) -> ColumnsBlock:
        table = Table(chunk.text)
        breaks, other = self._structure(table)
        rows = np.flatnonzero(~breaks & ~other)
        layout = chunk.layout or Layout(False, 1, 0, None)
        table = Table(chunk.text, at_spaces=True) if layout.at_spaces else table

        complaints = {}
        for row, line in table.each(~breaks & ~other & (table.counts != layout.width)):
            if table.counts[row] < layout.width or _fields(line, layout.at_spaces)[layout.width :]:
                complaints[row] = f"{layout.width} fields expected, {table.counts[row]} found in {quote(line)}"
        rows = rows[table.counts[rows] >= layout.width]
        forms = table.field(rows, layout.word)
        complaints |= dict.fromkeys(rows[forms.starts == forms.ends].tolist(), "the word's field is empty")
        complaints |= table.undecodable()

        sentences = group(rows, breaks, complaints)
        words = table.cut(table.field(sentences.rows, layout.word))
        return self.block(chunk.source, table, row_numbers(chunk, table), sentences, complaints, words, layout)

    def _structure(self, table: Table) -> tuple[Bools, Bools]:
        """The lines that end a sentence, and the other lines that are not words."""
        breaks, other = table.blank(), np.zeros(len(table.counts), bool)
        for row, line in table.each(table.starting("#-")):
            breaks[row], other[row] = line.startswith(_DOCSTART), bool(_COMMENT.match(line))
        return breaks, other

    def _layout(self, chunk: Chunk, table: Table, rows: Ints, paragraphs: Ints) -> Layout:
        lines = [table.line(row) for row in rows]
        # One line with a space may be a word that holds one; most lines means columns.
        at_spaces = not any("\t" in line for line in lines) and 2 * sum(" " in x.strip() for x in lines) > len(lines)
        fields = [_fields(line, at_spaces) for line in lines]
        widths = [len(line) for line in fields]
        width = max(sorted(set(widths), reverse=True), key=widths.count)
        places = positions_of(np.bincount(paragraphs)) + 1
        counted = sum(line[0] == str(place) for line, place in zip(fields, places, strict=True))
        numbered = width > 1 + (len(lines) == 1) and counted > 0.9 * len(lines)
        numbered &= width > 2 or not all(spans.is_label(line[-1]) for line in fields)  # else the numbers are words
        if width == len(FIELDS) and not self.word and all(_CONLLU_ID.fullmatch(line[0]) for line in fields):
            message = "ten numbered fields look like CoNLL-U: add --format conllu, or else name the --word-column"
            raise InputError([Fault(chunk.source, chunk.line + int(rows[0]), message)])
        for chosen in (self.word, self.label):
            if chosen and chosen > width:
                message = f"column {chosen} was asked for, but this line has {width}"
                raise InputError([Fault(chunk.source, chunk.line + int(rows[0]), message)])

        word = self.word - 1 if self.word else int(numbered)
        if self.label:
            return Layout(at_spaces, width, word, self.label - 1)
        # Universal NER puts the label after the word, and notes after that. Others put it last.
        labels = [column for column in ([word + 1] * numbered + [width - 1]) if word < column < width]
        fitting = (c for c in labels if self.is_label([line[c].strip(" ") for line in fields if len(line) > c]))
        return Layout(at_spaces, width, word, next(fitting, None))


def _fields(line: str, at_spaces: bool) -> list[str]:
    """A line's fields, less the empty ones that spreadsheets add at the end."""
    return re.findall(r"[^ \t]+", line) if at_spaces else line.rstrip("\t").split("\t")


@dataclass
class VerticalBlock(ColumnsBlock):
    separator = "</s>\n<s>\n"

    def __post_init__(self) -> None:
        self.words = [_ENTITY.sub(lambda found: _ENTITIES[found[0]], w) if "&" in w else w for w in self.words]

    def labelled(self, lines: list[str], number: int, facts: Mapping[str, str]) -> list[str]:
        attributes = " ".join(f'{key}="{value}"' for key, value in facts.items())
        return [f"<reading {attributes}/>", *lines]


class Vertical(Columns):
    """The Corpus Workbench's and Sketch Engine's format. Tags go in new columns, unless one is named or holds tags."""

    block = VerticalBlock
    boundary = rf"{BLANK_LINE}|^{_STRUCTURE}\n"

    def closed(self, text: str) -> str:
        return Format.closed(self, text)

    def _structure(self, table: Table) -> tuple[Bools, Bools]:
        breaks, other = table.blank(), np.zeros(len(table.counts), bool)
        for row, line in table.each(table.starting("<")):
            breaks[row], other[row] = bool(re.fullmatch(_STRUCTURE, line)), bool(_MARKUP.fullmatch(line))
        return breaks, other

    def _layout(self, chunk: Chunk, table: Table, rows: Ints, paragraphs: Ints) -> Layout:
        if len(_fields(table.line(rows[0]), at_spaces=False)) == 1 and not self.word and not self.label:
            return Layout(False, 1, 0, None)
        layout = super()._layout(chunk, table, rows, paragraphs)
        if self.label or layout.label is None:
            return layout
        # An attribute that starts out blank may be one that few words have.
        cells = (_fields(table.line(row), layout.at_spaces)[layout.label :][:1] for row in rows)
        return layout._replace(label=None) if all(cell in ([], [BLANK]) for cell in cells) else layout
