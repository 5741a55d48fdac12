"""Showing a result in a terminal or a notebook. In both, a user's words stay text."""

import html
import unicodedata
from collections.abc import Mapping, Sequence

from difftag.text.inert import inert

MOST_SENTENCES = 20
"""Of a document, in its `repr` and in a notebook."""

Columns = Mapping[str, Sequence[str]]
Confidence = Mapping[str, Sequence[float]]


def brief(words: Sequence[str], columns: Columns) -> str:
    """`Ana/PROPN swam/VERB`, with the first column."""
    return inert(" ".join(map("/".join, zip(words, *list(columns.values())[:1], strict=True))))


def first_few(lines: Sequence[str], count: int, title: str) -> str:
    rest = [f"… and {count - len(lines):,} more"] if count > len(lines) else []
    return "\n  ".join([f"<{title} of {count:,} sentence{'' if count == 1 else 's'}", *lines, *rest]) + ">"


def as_table(words: Sequence[str], columns: Columns, confidence: Confidence) -> str:
    """A line for each word, under the columns' names."""
    rows = [list(map(inert, row)) for row in _rows(words, columns, confidence)]
    widths = [max(map(_width, cells)) for cells in zip(*rows, strict=True)]
    padded = ((cell + " " * (size - _width(cell)) for cell, size in zip(row, widths, strict=True)) for row in rows)
    return "\n".join("  ".join(cells).rstrip() for cells in padded)


def as_html(words: Sequence[str], columns: Columns, confidence: Confidence) -> str:
    """A table with the words along the top, and a row for each column."""
    lines = []
    for title, *cells in zip(*_rows(words, columns, confidence), strict=True):
        # A notebook would take the text between two dollar signs for a formula.
        texts = (html.escape(cell).replace("$", "<span>$</span>") for cell in cells)
        row = "".join(f'<td style="text-align:left">{text}</td>' for text in texts)
        lines.append(f"<tr><th>{html.escape(title)}</th>{row}</tr>")
    return f'<div class="tex2jax_ignore mathjax_ignore" style="overflow-x:auto"><table>{"".join(lines)}</table></div>'


def html_for_rest(count: int) -> str:
    return f"<p>… and {count - MOST_SENTENCES:,} more sentences</p>" if count > MOST_SENTENCES else ""


def _rows(words: Sequence[str], columns: Columns, confidence: Confidence) -> list[Sequence[str]]:
    cells = {"word": words, **columns}
    cells |= {f"p({name})": [f"{p:.3f}" for p in values] for name, values in confidence.items()}
    return [list(cells), *zip(*cells.values(), strict=True)]


def _width(text: str) -> int:
    """The cells that a text takes in a terminal."""
    visible = (c for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in visible)
