"""The fields of one line, between tabs, spaces, commas or semicolons, and quoted as spreadsheets quote them."""

import re
from collections import Counter
from collections.abc import Sequence

SPREADSHEET_DELIMITERS = ";,"

_QUOTED = re.compile(r'"((?:[^"]|"")+)"')
_FORMULA = re.compile(r"'*[=+@\t\r-]")
_FIELD = {mark: re.compile(rf'(?:^|{mark})((?:"[^"]*"|[^{mark}"])*)') for mark in SPREADSHEET_DELIMITERS}


def guess_delimiter(lines: Sequence[str]) -> str:
    """The mark that splits most lines into equally many fields. Failing that a tab if there is any, or a space."""
    tabbed = sum("\t" in line for line in lines)
    for mark in SPREADSHEET_DELIMITERS if 2 * tabbed < len(lines) else "":
        rows = [raw_fields(line, mark) for line in lines if line.strip(f' {mark}"')]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        are_numbers = all(re.fullmatch(r"[\d,.]+", line) for line in lines)
        if widths and 2 * max(widths.values()) > len(rows) and not are_numbers:
            return mark
    if tabbed:
        return "\t"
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
    while fields and not fields[-1].strip(" "):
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
