"""A word on each line: CoNLL-2003, WNUT, Universal NER and spreadsheets."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np

from difftag.arrays import Bools, Ints
from difftag.errors import DifftagError, Fault, InputError, quote
from difftag.files import Input
from difftag.formats import confidence
from difftag.formats.block import LABEL
from difftag.formats.delimited import SPREADSHEET_DELIMITERS, fields_of, quoted, raw_fields, unquoted
from difftag.formats.fields import FieldFinder
from difftag.formats.head import Head
from difftag.formats.layout import Layout, LayoutError, Sample
from difftag.formats.reader import Chunk, Expected, Overflow, Reader
from difftag.formats.table import Ranges, Table
from difftag.formats.tabular import TableBlock, group, table_text
from difftag.text.cells import NO_LEMMA, is_note, is_probability
from difftag.text.record import BLANK, Record
from difftag.text.spans import OUTSIDE

_COMMENT = re.compile(r"# ?(?:[\w.-]+(?: [\w.-]+)? =(?:\s|$)|new(?:doc|par)\s*$)|sep=.$")
_DOCSTART = "-DOCSTART-"
_USERS_CELL = "is no tag of this model's, and would be lost"


@dataclass
class ColumnsBlock(TableBlock):
    """Sentences with a word on each line, and its tags in the fields that the `layout` names."""

    layout: Layout

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.layout.fields)

    @property
    def has_label(self) -> bool:
        return self.layout.label is not None

    @property
    def word_ranges(self) -> Ranges:
        return self._ranges(self.layout.word)

    def field_of(self, column: str) -> int | None:
        return {LABEL: self.layout.label, "upos": self.layout.upos, **self.layout.fields}.get(column)

    def cells(self, column: str) -> list[str]:
        number = self.field_of(column)
        if number is None:
            return super().cells(column)
        blank = BLANK if self.layout.delimiter in SPREADSHEET_DELIMITERS or not self.has_label else ""
        blank = OUTSIDE if number == self.layout.blank_is_outside else blank
        return [BLANK if cell in NO_LEMMA else cell.strip(" ") or blank for cell in self.values(number)]

    def values(self, number: int) -> list[str]:
        """What each word has in one field."""
        return unquoted(self.table.cut(self._ranges(number)), self.layout.delimiter)

    def written(self, values: list[str]) -> list[str]:
        """Values as this format's cells."""
        return quoted(values, self.layout.delimiter)

    def describe(self, columns: Mapping[str, str]) -> str:
        numbers = ((name, self.field_of(held_as)) for name, held_as in columns.items())
        taken = [f"{name} from column {n + 1}" for name, n in numbers if n is not None]
        if self.layout.sentence is not None:
            taken.append(f"sentences from column {self.layout.sentence + 1}")
        under = ", under a header" if self.layout.header else ""
        return ", ".join([f"words from column {self.layout.word + 1}", *taken]) + under

    def marks(self) -> Iterable[tuple[int, str, str]]:
        starts = [(row, "doc", "") for row, line in self.table.each(self.table.starting("-")) if _DOCSTART in line]
        if self.layout.document is not None:
            rows, names = self.sentences.rows.tolist(), self.values(self.layout.document)
            starts += [(rows[i], "doc", names[i]) for i in self.record.firsts.tolist() if names[i].strip()]
        return sorted([*super().marks(), *starts])

    def closes_sentence(self, row: int) -> bool:
        return row < len(self.table.counts) and not self.table.line(row).strip(f" \t{self.layout.delimiter}")

    def spliced(self, reading: Record) -> str:
        layout = self.layout
        in_place = {layout.fields[column]: tags for column, tags in reading.tags.items() if column in layout.fields}
        if layout.chance is not None:
            in_place[layout.chance] = self._chances_after(in_place, layout.chance)
        edits = [(self._ranges(number), self.written(in_place[number])) for number in sorted(in_place)]
        added = {column: tags for column, tags in reading.tags.items() if column not in layout.fields}
        blank = "" if layout.header and layout.delimiter in SPREADSHEET_DELIMITERS else BLANK
        added |= {key: [value or blank for value in values] for key, values in confidence.notes_of(reading).items()}
        kept = layout.width - layout.probabilities
        if added or layout.probabilities:
            cells = zip([""] * len(self.words), *map(self.written, added.values()), strict=True)
            old = Ranges(self._ranges(kept - 1).ends, self._ranges(layout.width - 1).ends)
            edits.append((old, list(map(layout.delimiter.join, cells))))
        text = self.table.spliced(edits)
        if layout.header is None:
            return text
        titles = raw_fields(layout.header, layout.delimiter)
        header = layout.delimiter.join([*titles[:kept], *self.written(list(added)), *titles[layout.width :]])
        return f"\n{text}".replace(f"\n{layout.header}\n", f"\n{header}\n")[1:]

    def _chances_after(self, tags: Mapping[int, list[str]], number: int) -> list[str]:
        """The field of the readings' probabilities, emptied for each sentence that these fields' `tags` change."""
        chances, old = self.values(number), {field: self.values(field) for field in tags}
        for start, end in self.record.bounds:
            if any(tags[field][start:end] != cells[start:end] for field, cells in old.items()):
                chances[start:end] = [""] * (end - start)
        return chances

    def _ranges(self, number: int) -> Ranges:
        return self.table.field(self.sentences.rows, number)


class Columns(Reader):
    """A file whose first words decide its layout, which is each chunk's context."""

    block: ClassVar[type[ColumnsBlock]] = ColumnsBlock
    blanks_are_tags: ClassVar[bool] = True  # whether a field that is all `_` waits to be filled

    def __init__(self, word: int | None = None, label: int | None = None, expected: Expected | None = None) -> None:
        """`word` and `label` are the user's choices of fields, which count from 1."""
        self.word, self.label = (None if number is None else number - 1 for number in (word, label))
        self.expected, self.layout = expected, Layout()

    def chunks(self, file: Input) -> Iterator[Chunk | Overflow]:
        head = Head(self.structure, not file.can_be_read_again, None not in (self.word, self.label))
        begun = file.peek(self.read_size, head.add)
        head.end()
        self._use(self._layout(file, head))
        for chunk in super().chunks(begun):
            yield chunk._replace(context=self.layout) if isinstance(chunk, Chunk) else chunk

    def closed(self, text: str) -> str:
        return super().closed(text) + ("\n" if self.layout.sentence is None else "")

    def last_boundary(self, text: str) -> int:
        layout = self.layout
        if layout.sentence is None:
            return super().last_boundary(text)
        end, later = len(text), None
        for line in reversed(text.split("\n")[:-1]):
            fields = dict(enumerate(fields_of(line.rstrip("\r"), layout.delimiter)))
            keys = None if line.startswith("#") else [fields.get(number, "").strip(" ") for number in layout.keys]
            if keys and later and any(map(layout.opens_sentence, layout.keys, keys, later)):
                return end
            end, later = end - len(line) - 1, keys
        return 0

    def parse(self, chunk: Chunk) -> ColumnsBlock:
        layout: Layout = chunk.context
        table = Table(table_text(chunk), layout.delimiter)
        breaks, other = self.structure(table, layout)
        is_word = ~breaks & ~other
        complaints = {}
        for row, line in table.each(is_word & (table.counts != layout.width)):
            if table.counts[row] < layout.width or fields_of(line, layout.delimiter)[layout.width :]:
                complaints[row] = f"{layout.width} fields expected, {table.counts[row]} found in {quote(line)}"
        rows = np.flatnonzero(is_word & (table.counts >= layout.width))
        complaints |= table.undecodable()
        complaints |= _open_cells(table, layout)
        sentences = group(rows, breaks, complaints, _openers(table, rows, layout))
        block = self.block(chunk, table, sentences, complaints, [], len(breaks), layout)
        block.words = block.values(layout.word)
        if " " in table.text:
            block.words = [word.strip(" ") for word in block.words]
        faults = list(self._users_cells(block))
        if "" in block.words:
            faults += [(i, "the word's field is empty") for i, word in enumerate(block.words) if not word]
        return block.without(faults) if faults else block

    def structure(self, table: Table, layout: Layout) -> tuple[Bools, Bools]:
        """The lines that end a sentence, and the other lines that are not words."""
        is_sheet = layout.delimiter in SPREADSHEET_DELIMITERS
        breaks, other = table.blank(f" \t{layout.delimiter}"), np.zeros(len(table.counts), bool)
        doubtful = table.starting(f'#-" {layout.delimiter}' if is_sheet else "#-")
        doubtful[:1] |= table.text.startswith("sep=")  # Excel's hint
        if layout.header:
            doubtful |= table.lines.ends - table.lines.starts == len(layout.header)
        for row, line in table.each(doubtful):
            breaks[row] |= line.startswith(_DOCSTART) or (is_sheet and not fields_of(line, layout.delimiter))
            other[row] = line == layout.header or _is_comment(line, layout)
        return breaks, other

    def _use(self, layout: Layout) -> None:
        self.layout = layout
        if layout.delimiter in SPREADSHEET_DELIMITERS:  # whose empty rows keep their delimiters
            self.boundary = rf'^(?:[ \t\r{layout.delimiter}]|(?<!")""(?!"))*+\n'

    def _layout(self, file: Input, head: Head) -> Layout:
        lines, opens, first_line = head.words()
        if not lines:
            return Layout()
        sample = Sample(lines, opens)
        try:
            finder = FieldFinder(sample, sample.layout(self.word, self.label))
        except LayoutError as error:
            raise InputError([Fault(file.name, first_line, str(error))]) from None
        if self.expected is None:
            return finder.for_learning(self.label)
        layout = finder.for_tagging(self.expected, self.label, self.blanks_are_tags)
        if self.expected.keeps and not layout.fields and layout.width > layout.word + 1:
            raise DifftagError(
                f"{file.name}: --keep finds no {self.expected.written[0]} tags; name their field with "
                "--label-column, or their kind with --columns"
            )
        is_doubtful = layout.fields and not finder.for_tagging(self.expected, self.label, False).fields
        if is_doubtful and file.can_be_read_again and self._has_users_cells(replace(file, on_read=None), layout):
            return replace(layout, fields={}, probabilities=0)
        return layout

    def _has_users_cells(self, file: Input, layout: Layout) -> bool:
        """Whether a field that starts out blank holds something other than tags, anywhere in the file."""
        self._use(layout)
        chunks = (c for c in self.cut_up(file.name, file.pieces(self.read_size)) if isinstance(c, Chunk))
        blocks = (self.parse(chunk._replace(context=layout)) for chunk in chunks)
        return any(_USERS_CELL in message for block in blocks for message in block.complaints.values())

    def _users_cells(self, block: ColumnsBlock) -> Iterator[tuple[int, str]]:
        """The cells that would be written over, but hold something of the user's."""
        expected, layout = self.expected, block.layout
        if expected is None:
            return
        for number in range(layout.width - layout.probabilities, layout.width):
            for i, cell in enumerate(block.values(number)):
                if cell not in (BLANK, "") and not is_probability(cell):
                    yield i, f"{quote(cell)} in column {number + 1} is no probability, and would be lost"
        for column, number in layout.fields.items():
            is_titled = column in expected.free_text and layout.header is not None
            if column not in expected.written or expected.keeps or number == self.label or is_titled:
                continue
            cells = block.cells(column)
            if column in expected.free_text:
                others = {cell for cell, word in set(zip(cells, block.words, strict=True)) if is_note(cell, word)}
            else:
                others = {cell for cell in set(cells) - {BLANK} if not expected.recognisers[column](cell, "")}
            advice = f"--label-column {number + 1} writes over it"
            for i, cell in enumerate(cells if others else ()):
                if cell in others:
                    yield i, f"{quote(cell)} in column {number + 1} {_USERS_CELL}; {advice}"


def _is_comment(line: str, layout: Layout) -> bool:
    """A `#` starts a word if the line has a word's fields, and no running number is due."""
    if _COMMENT.match(line):
        return True
    if not line.startswith("#"):
        return False
    fields = fields_of(line, layout.delimiter)
    if layout.width == 1:
        return line.startswith("# ") and bool(line[2:].strip())
    if layout.delimiter == " ":
        return layout.word > 0 or (fields[0] == "#" and len(fields) > layout.width)
    return layout.word > 0 or " " in fields[0].strip() or len(fields) == 1


def _open_cells(table: Table, layout: Layout) -> dict[int, str]:
    """A complaint for each line of a spreadsheet on which a quoted cell after the word does not end."""
    mark = layout.delimiter
    if '"' not in table.text or not (mark in SPREADSHEET_DELIMITERS or (mark == "\t" and layout.header)):
        return {}
    complaints = {}
    for found in re.finditer(rf'{mark}"(?![{mark}\n])(?:[^"\n]|"")*+\n', table.text):
        row = int(np.searchsorted(table.lines.ends, found.start()))
        before = table.text[table.lines.starts[row] : found.start()]
        if (number := len(raw_fields(before, mark))) > layout.word and not before.startswith("#"):
            complaints[row] = f"the quoted cell in column {number + 1} holds a line break; take the break out"
    return complaints


def _openers(table: Table, rows: Ints, layout: Layout) -> Bools | None:
    """The rows at which one of the layout's `keys` starts a sentence."""
    if not layout.keys:
        return None
    openers = np.zeros(len(table.counts), bool)
    for number in layout.keys:
        keys = [key.strip(" ") for key in unquoted(table.cut(table.field(rows, number)), layout.delimiter)]
        openers[rows] |= np.fromiter(map(partial(layout.opens_sentence, number), ["", *keys], keys), bool, len(keys))
    return openers
