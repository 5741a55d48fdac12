"""CoNLL-U and CoNLL-U Plus. Everything but the predicted cells keeps its bytes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from difftag.arrays import Bools, Ints
from difftag.config.names import UD_COLUMNS
from difftag.errors import DifftagError, Fault, InputError, quote
from difftag.files import Input
from difftag.formats import confidence, misc
from difftag.formats.block import ENTITY_KEYS
from difftag.formats.reader import Chunk, Overflow, Reader
from difftag.formats.table import Ranges, Table
from difftag.formats.tabular import TableBlock, group, table_text
from difftag.text.batches import starts_of
from difftag.text.record import Record
from difftag.text.running import RunningText

FIELDS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")

_HEADER = re.compile(r"^\ufeff?# global\.columns.*", re.MULTILINE)
_TEXT = "# text = "
_RANGE = re.compile(r"([1-9][0-9]{0,8})-([1-9][0-9]{0,8})")
_EMPTY_NODE = re.compile(r"[0-9]+\.[0-9]+")
_MAX_DIGITS = 7


@dataclass
class ConlluBlock(TableBlock):
    """Sentences of CoNLL-U. A column that is no field is a key in MISC."""

    fields: tuple[str, ...]
    token_rows: Ints  # the lines of multiword tokens and empty nodes

    @property
    def columns(self) -> tuple[str, ...]:
        return (*UD_COLUMNS, *ENTITY_KEYS)

    @property
    def word_ranges(self) -> Ranges:
        return self._ranges("form")

    def cells(self, column: str) -> list[str]:
        if self.is_misc_key(column) and "misc" in self.fields:
            return [misc.value_in(cell, column) for cell in self.cells("misc")]
        if column.lower() in self.fields:
            return self.table.cut(self._ranges(column.lower()))
        return super().cells(column)

    def is_misc_key(self, column: str) -> bool:
        return column not in FIELDS and (column.lower() in FIELDS or column.lower() not in self.fields)

    def spliced(self, reading: Record) -> str:
        if not self.words:
            return self.table.text
        tags = reading.tags
        keyed = {key: values for key, values in tags.items() if self.is_misc_key(key)} | confidence.notes_of(reading)
        cells = {key.lower(): values for key, values in tags.items() if key not in keyed and key.lower() in self.fields}
        # A CoNLL-U Plus file gets those of the standard columns that it has.
        if (keyed and "misc" not in self.fields) or not (cells or keyed):
            raise DifftagError(f"{self.source}: its global.columns has no column for {', '.join(keyed or tags)}")
        if "misc" in self.fields and "Prob=" in self.table.text:
            outdated = (key for key in confidence.outdated_by(reading) if key not in keyed)
            keyed |= {key: [""] * len(self.words) for key in outdated}
        if keyed:
            cells["misc"] = misc.with_keys(self.cells("misc"), keyed)
        return self.table.spliced([(self._ranges(field), cells[field]) for field in self.fields if field in cells])

    def running_text(self) -> RunningText:
        """The tokens, spaced as MISC says, or else as their sentence's `# text` shows."""
        rows, opens_token = self._tokens()
        ranges = self.table.field(rows, self.fields.index("form"))
        forms, spaced = self.table.cut(ranges), np.ones(len(rows), bool)
        if "misc" in self.fields:
            cells = self.table.cut(self.table.field(rows, self.fields.index("misc")))
            spaced = np.array(["SpaceAfter=No" not in cell for cell in cells], bool)
        owners = np.cumsum(opens_token) - 1
        bounds = np.append(owners[starts_of(self.sentences.lengths)], len(rows)).tolist()
        for sentence, text in self._texts():
            first, end = bounds[sentence], bounds[sentence + 1]
            if text.count(" ") < end - first - 1 and spaced[first:end].all():
                spaced[first:end] = _spacing_in(text, forms[first:end])
        return RunningText.of_tokens(forms, spaced, owners, self.outline, self.in_file(ranges))

    def _tokens(self) -> tuple[Ints, Bools]:
        """The row of each token, and whether each word is the first of one."""
        rows, opens_token = self.sentences.rows.copy(), np.ones(len(self.words), bool)
        ids = self.table.cut(self.table.field(self.token_rows, self.fields.index("id"))) if len(self.token_rows) else []
        word_ends = np.cumsum(self.sentences.lengths)
        firsts = np.searchsorted(rows, self.token_rows).tolist()
        for row, text, first in zip(self.token_rows.tolist(), ids, firsts, strict=True):
            found = _RANGE.fullmatch(text)
            if found and first < len(rows) and rows[first] == row + 1 and opens_token[first]:
                end = min(first + int(found[2]) - int(found[1]) + 1, word_ends[word_ends.searchsorted(first, "right")])
                if end > first + 1 and self.table.line(row).split("\t")[self.fields.index("form")]:
                    rows[first], opens_token[first + 1 : end] = row, False
        return rows[opens_token], opens_token

    def _texts(self) -> Iterator[tuple[int, str]]:
        """Each `# text` comment, with the number of its sentence."""
        comments = [(row, line) for row, line in self.table.each(self.table.starting("#")) if line.startswith(_TEXT)]
        starts, ends = self.sentences.extents.T
        owners = np.searchsorted(ends, [row for row, _ in comments], "right").tolist()
        for sentence, (row, line) in zip(owners, comments, strict=True):
            if sentence < len(starts) and starts[sentence] <= row:
                yield sentence, line.removeprefix(_TEXT)

    def _ranges(self, field: str) -> Ranges:
        return self.table.field(self.sentences.rows, self.fields.index(field))


def _spacing_in(text: str, forms: list[str]) -> list[bool]:
    """Whether each token has white space after it in `text`. All have, if they are not what the text is made of."""
    spaced, place = [], 0
    for form in forms:
        if not text.startswith(form, place):
            return [True] * len(forms)
        place = end = place + len(form)
        while text[place : place + 1].isspace():
            place += 1
        spaced.append(place > end or place == len(text))
    return spaced


class Conllu(Reader):
    """CoNLL-U, or CoNLL-U Plus after its `# global.columns`. A chunk's context is its fields."""

    read_size = 1 << 20

    def chunks(self, file: Input) -> Iterator[Chunk | Overflow]:
        """Files joined by `cat` bring their headers into the middle, so a chunk is cut again at each."""
        fields: tuple[str, ...] = FIELDS
        for chunk in super().chunks(file):
            if isinstance(chunk, Overflow):
                yield chunk
                continue
            text, line, done = chunk.text, chunk.line, 0
            for header in _HEADER.finditer(text) if "# global.columns" in text else ():
                yield Chunk(chunk.source, line, chunk.offset + done, text[done : header.start()], fields)
                line, done = line + text.count("\n", done, header.start()), header.start()
                fields = tuple(header[0].partition("=")[2].lower().split())
                if "form" not in fields:
                    raise InputError([Fault(chunk.source, line, "global.columns must name a FORM column")])
            yield Chunk(chunk.source, line, chunk.offset + done, text[done:], fields)

    def closed(self, text: str) -> str:
        return super().closed(text) + ("\n" if re.search(r"(?m)^[^#\r\n]", text) else "")

    def parse(self, chunk: Chunk) -> ConlluBlock:
        table, fields = Table(table_text(chunk)), chunk.context or FIELDS
        blank = table.blank()
        data = ~blank & ~table.starting("#")
        misshapen = data & (table.counts != len(fields))
        complaints = _misshapen_lines(table, misshapen, len(fields)) if misshapen.any() else {}
        rows = np.flatnonzero(data & ~misshapen)
        token_rows = rows[:0]
        if "id" in fields:
            rows, token_rows = _word_rows(table, rows, fields.index("id"), blank, complaints)
        forms = table.field(rows, fields.index("form"))
        complaints |= dict.fromkeys(rows[forms.starts == forms.ends].tolist(), "FORM is empty; expected a word")
        complaints |= table.undecodable()

        sentences = group(rows, blank, complaints)
        words = table.cut(table.field(sentences.rows, fields.index("form")))
        return ConlluBlock(chunk, table, sentences, complaints, words, len(blank), fields, token_rows)


def _misshapen_lines(table: Table, misshapen: Bools, expected: int) -> dict[int, str]:
    from difftag.formats.advice import likely_format

    likely = likely_format(table.text)
    return {row: _misshapen(line, expected, likely) for row, line in table.each(misshapen)}


def _misshapen(line: str, expected: int, likely: str) -> str:
    """`likely` is the format that the whole chunk looks like."""
    found = line.count("\t") + 1
    message = f"{expected} fields expected, {found} found"
    if len(line.split(maxsplit=expected)) == expected > found and line[0].isdigit():
        return f"{message}: fields must be separated by tabs, not spaces"
    if likely != "conllu" and found < expected - 2:
        return f"{message} in {quote(line)}; if this is not CoNLL-U, name its format, such as --format {likely}"
    return message


def _word_rows(table: Table, rows: Ints, field: int, blank: Bools, complaints: dict[int, str]) -> tuple[Ints, Ints]:
    """The rows that are words, whose ids must run 1, 2, 3; and the other rows, of ranges and empty nodes."""
    ranges = table.field(rows, field)
    numbers = _whole_numbers(table, ranges)
    other = numbers == 0
    for row, text in zip(
        rows[other].tolist(), table.cut(Ranges(ranges.starts[other], ranges.ends[other])), strict=True
    ):
        if not (_RANGE.fullmatch(text) or _EMPTY_NODE.fullmatch(text)):
            complaints[row] = f"found the id {quote(text)}, expected one like 3, 3-4 or 3.1"
    rows, others, numbers = rows[~other], rows[other], numbers[~other]

    paragraph = np.cumsum(blank)
    expected = np.where(np.diff(paragraph[rows], prepend=-1) > 0, 1, np.roll(numbers, 1) + 1)
    explained = set(paragraph[list(complaints)].tolist())  # a faulty line leaves a gap in the ids
    for i in np.flatnonzero(numbers != expected).tolist():
        if paragraph[rows[i]] not in explained:
            hint = "; is a blank line missing before this sentence?" if numbers[i] == 1 else ""
            complaints[int(rows[i])] = f"found word id {numbers[i]}, expected {expected[i]}{hint}"
    return rows, others


def _whole_numbers(table: Table, ranges: Ranges) -> Ints:
    """The value of each range that is a positive number with no leading zero, else 0."""
    sizes = ranges.ends - ranges.starts
    values = np.zeros(len(sizes), np.int64)
    sound = (sizes <= _MAX_DIGITS) & (table.codes[ranges.starts] != ord("0"))
    for place in range(_MAX_DIGITS):
        live = np.flatnonzero(sound & (sizes > place))
        digits = table.codes[ranges.starts[live] + place] - ord("0")  # unsigned: below "0" wraps to a large number
        values[live] = values[live] * 10 + digits
        sound[live[digits > 9]] = False
    return values * sound
