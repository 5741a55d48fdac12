"""The fields of one line, between tabs, spaces, commas or semicolons, and quoted as spreadsheets quote them."""

import re
from collections import Counter
from collections.abc import Sequence

SPREADSHEET_DELIMITERS = ";,"

_QUOTED = re.compile(r'"((?:[^"]|"")+)"')
_FORMULA = re.compile(r"'*[=+@\t\r-]")
_FIELD = {mark: re.compile(rf'(?:^|{mark})((?:"[^"]*"|[^{mark}"])*)') for mark in SPREADSHEET_DELIMITERS}


def guess_delimiter(lines: Sequence[str]) -> str:
    """A tab if there is any. Else a mark that nearly all lines have equally often, or a space if most have one."""
    if any("\t" in line for line in lines):
        return "\t"
    for mark in SPREADSHEET_DELIMITERS:
        rows = [raw_fields(line, mark) for line in lines]
        widths = Counter(len(row) for row in rows if len(row) > 1 and any(row) and not row[1].startswith(" "))
        is_number = all(re.fullmatch(r"[\d,.]+", line) for line in lines)
        if widths and max(widths.values()) >= 0.8 * len(lines) and not is_number:
            return mark
    # One line with a space may be a word that holds one; most lines means columns.
    return " " if 2 * sum(" " in line.strip() for line in lines) > len(lines) else "\t"


def raw_fields(line: str, delimiter: str) -> list[str]:
    """A line's fields, as `Table` splits them."""
    if delimiter == " ":
        return re.findall(r"[^ \t]+", line)
    if delimiter in SPREADSHEET_DELIMITERS and '"' in line and line.count('"') % 2 == 0:
        return _FIELD[delimiter].findall(f"{delimiter}{line}")[1:]
    return line.split(delimiter)


def fields_of(line: str, delimiter: str) -> list[str]:
    """A line's values, less the empty ones that spreadsheets add at the end."""
    fields = unquoted(raw_fields(line, delimiter), delimiter)
    while fields and not fields[-1]:
        fields.pop()
    return fields


def unquoted(cells: list[str], delimiter: str) -> list[str]:
    """The values that cells stand for."""
    joined = "".join(cells)
    if '"' in joined and delimiter != " ":
        is_empty = delimiter in SPREADSHEET_DELIMITERS
        cells = [_unquoted(cell, is_empty) if cell.startswith('"') else cell for cell in cells]
    if "'" in joined and delimiter in SPREADSHEET_DELIMITERS:
        cells = [cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell for cell in cells]
    return cells


def _unquoted(cell: str, may_be_empty: bool) -> str:
    found = _QUOTED.fullmatch(cell)
    return found[1].replace('""', '"') if found else "" if may_be_empty and cell == '""' else cell


def as_text(value: str) -> str:
    """A value that no spreadsheet takes for a formula: if need be, it starts with an apostrophe."""
    return f"'{value}" if _FORMULA.match(value) else value


def quoted(values: list[str], delimiter: str) -> list[str]:
    """The cells that stand for `values`."""
    if delimiter not in SPREADSHEET_DELIMITERS:
        return [value.replace(" ", "\xa0") for value in values] if delimiter == " " else values
    cells = {}
    for value in set(values):
        cell = value if value.isalnum() else as_text(value)
        needs_quotes = not cell.isalnum() and any(mark in cell for mark in ',;"\t\r\n')
        cells[value] = '"' + cell.replace('"', '""') + '"' if needs_quotes else cell
    return list(map(cells.__getitem__, values))
