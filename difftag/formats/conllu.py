"""CoNLL-U and CoNLL-U Plus. Everything but the predicted cells keeps its bytes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from difftag.arrays import Bools, Ints
from difftag.errors import DifftagError, Fault, InputError, quote
from difftag.formats.block import BLANK, Block, Cells, Chunk, Format, Overflow, group, row_numbers
from difftag.formats.table import Spans, Table
from difftag.text.batches import starts_of
from difftag.text.tokens import Token

FIELDS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")

_HEADER = "# global.columns"
_RANGE = re.compile(r"([1-9][0-9]{0,8})-([1-9][0-9]{0,8})")
_EMPTY_NODE = re.compile(r"[0-9]+\.[0-9]+")
_MAX_DIGITS = 7


@dataclass
class ConlluBlock(Block):
    fields: tuple[str, ...] = FIELDS

    def tags(self, column: str) -> list[str]:
        if self.is_misc_key(column) and "misc" in self.fields:
            return [misc_value(misc, column) for misc in self.tags("misc")]
        if column.lower() in self.fields:
            return self.table.cut(self._spans(column.lower()))
        return [BLANK] * len(self.words)

    def is_misc_key(self, column: str) -> bool:
        return column not in FIELDS and (column.lower() in FIELDS or column.lower() not in self.fields)

    def write(self, tags: Cells, notes: Cells) -> str:
        keyed = {**{key: values for key, values in tags.items() if self.is_misc_key(key)}, **notes}
        cells = {key.lower(): values for key, values in tags.items() if key not in keyed and key.lower() in self.fields}
        # A CoNLL-U Plus file gets those of the standard columns that it has.
        if self.words and ((keyed and "misc" not in self.fields) or (tags and not cells and not keyed)):
            raise DifftagError(f"{self.source}: its global.columns has no column for {', '.join(keyed or tags)}")
        if not self.words or not (cells or keyed):
            return self.table.text
        if keyed:
            cells["misc"] = with_keys(self.tags("misc"), keyed)
        return self.table.spliced([(self._spans(field), cells[field]) for field in self.fields if field in cells])

    def tokens(self) -> list[list[Token]]:
        if self.fields != FIELDS:
            return super().tokens()
        lines, sentences = self.table.text.split("\n"), []
        for start, (first, last) in zip(starts_of(self.lengths), self.sentences.extents, strict=True):
            tokens, covered = [], 0
            for number, form, *_, misc in (line.split("\t") for line in lines[first:last] if line[0] != "#"):
                span = _RANGE.fullmatch(f"{number}-{number}" if number.isdigit() else number)
                if span and int(span[1]) > covered:
                    covered = int(span[2])
                    words = tuple(self.words[start + int(span[1]) - 1 : start + covered])
                    tokens.append(Token(form, words, misc_value(misc, "SpaceAfter") != "No"))
            sentences.append(tokens)
        return sentences

    def _spans(self, field: str) -> Spans:
        return self.table.field(self.sentences.rows, self.fields.index(field))


def misc_value(misc: str, key: str) -> str:
    return f"|{misc}".partition(f"|{key}=")[2].partition("|")[0] or BLANK


def with_keys(miscs: list[str], keyed: Cells) -> list[str]:
    """Set keys in MISC cells: in place, or else at the end. BLANK or an empty value removes its key."""
    for key, values in keyed.items():
        prefix = f"{key}="
        miscs = [
            prefix + value if misc == BLANK and value and value != BLANK else _with_key(misc, prefix, value)
            for misc, value in zip(miscs, values, strict=True)
        ]
    return miscs


def _with_key(misc: str, prefix: str, value: str) -> str:
    new = [prefix + value] if value and value != BLANK else []
    if prefix not in misc:
        return f"{misc}|{new[0]}" if new and misc else new[0] if new else misc
    items = misc.split("|")
    place = next((i for i, item in enumerate(items) if item.startswith(prefix)), len(items))
    return "|".join(items[:place] + new + [item for item in items[place:] if not item.startswith(prefix)]) or BLANK


class Conllu(Format):
    read_size = 1 << 20

    def chunks(self, path: Path) -> Iterator[Chunk | Overflow]:
        """Files joined by `cat` bring their byte order marks and their headers into the middle."""
        fields: tuple[str, ...] = FIELDS
        for chunk in super().chunks(path):
            if isinstance(chunk, Overflow):
                yield chunk
                continue
            line, parts = chunk.line, f"\n{chunk.text}".replace("\n\ufeff", "\n")[1:].split(f"\n{_HEADER}")
            for i, part in enumerate(parts):
                text = _HEADER * (i > 0) + part + "\n" * (i + 1 < len(parts))
                if text.startswith(_HEADER):
                    fields = tuple(text.partition("\n")[0].partition("=")[2].lower().split())
                    if "form" not in fields:
                        raise InputError([Fault(chunk.source, line, "global.columns must name a FORM column")])
                yield Chunk(chunk.source, line, text, fields)
                line += text.count("\n") if i + 1 < len(parts) else 0

    def closed(self, text: str) -> str:
        return super().closed(text) + ("\n" if re.search(r"(?m)^[^#\n]", text) else "")

    def parse(self, chunk: Chunk) -> ConlluBlock:
        table, fields = Table(chunk.text), chunk.layout or FIELDS
        blank = table.blank()
        data = ~blank & ~table.starting("#")
        misshapen = data & (table.counts != len(fields))
        complaints = {row: _misshapen(line, len(fields)) for row, line in table.each(misshapen)}
        rows = np.flatnonzero(data & ~misshapen)
        if "id" in fields:
            rows = _word_rows(table, rows, fields.index("id"), blank, complaints)
        forms = table.field(rows, fields.index("form"))
        complaints |= dict.fromkeys(rows[forms.starts == forms.ends].tolist(), "FORM is empty; expected a word")
        complaints |= table.undecodable()

        sentences = group(rows, blank, complaints)
        words = table.cut(table.field(sentences.rows, fields.index("form")))
        return ConlluBlock(chunk.source, table, row_numbers(chunk, table), sentences, complaints, words, fields)


def _misshapen(line: str, expected: int) -> str:
    found = line.count("\t") + 1
    message = f"{expected} fields expected, {found} found"
    if len(line.split(maxsplit=expected)) == expected > found:
        return f"{message}: fields must be separated by tabs, not spaces"
    if found < expected - 2:
        return (
            f"{message} in {quote(line)}; if this is not CoNLL-U, name its format with --format, such as raw for prose"
        )
    return message


def _word_rows(table: Table, rows: Ints, field: int, blank: Bools, complaints: dict[int, str]) -> Ints:
    """The rows that are words, not ranges or empty nodes. Their ids must run 1, 2, 3."""
    spans = table.field(rows, field)
    numbers = _whole_numbers(table, spans)
    other = numbers == 0
    for row, text in zip(rows[other].tolist(), table.cut(Spans(spans.starts[other], spans.ends[other])), strict=True):
        if not (_RANGE.fullmatch(text) or _EMPTY_NODE.fullmatch(text)):
            complaints[row] = f"found the id {quote(text)}, expected one like 3, 3-4 or 3.1"
    rows, numbers = rows[~other], numbers[~other]

    paragraph = np.cumsum(blank)
    expected = np.where(np.diff(paragraph[rows], prepend=-1) > 0, 1, np.roll(numbers, 1) + 1)
    explained = set(paragraph[list(complaints)].tolist())  # a faulty line leaves a gap in the ids
    for i in np.flatnonzero(numbers != expected).tolist():
        if paragraph[rows[i]] not in explained:
            hint = "; is a blank line missing before this sentence?" if numbers[i] == 1 else ""
            complaints[int(rows[i])] = f"found word id {numbers[i]}, expected {expected[i]}{hint}"
    return rows


def _whole_numbers(table: Table, spans: Spans) -> Ints:
    """The value of each span that is a positive number with no leading zero, else 0."""
    sizes = spans.ends - spans.starts
    values = np.zeros(len(sizes), np.int64)
    sound = (sizes <= _MAX_DIGITS) & (table.codes[spans.starts] != ord("0"))
    for place in range(_MAX_DIGITS):
        live = np.flatnonzero(sound & (sizes > place))
        digits = table.codes[spans.starts[live] + place] - ord("0")  # unsigned: below "0" wraps to a large number
        values[live] = values[live] * 10 + digits
        sound[live[digits > 9]] = False
    return values * sound
