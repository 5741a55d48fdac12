"""Writing to the terminal. Text from users' files is never markup, and never a control sequence."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from difftag.text.inert import inert

if TYPE_CHECKING:
    from rich.console import Console

__all__ = ["cell", "console", "inert", "print_json", "print_table", "say"]


def say(message: str) -> None:
    print(inert(message), file=sys.stderr, flush=True)


def print_json(data: Any) -> None:
    print(json.dumps(data, indent=2), flush=True)


def console(stderr: bool = False) -> "Console":
    from rich.console import Console

    on_screen = (sys.stderr if stderr else sys.stdout).isatty()
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=None if on_screen else 1000)


def cell(value: object) -> str:
    if value is None:
        return "-"
    return f"{value:.2f}" if isinstance(value, float) else f"{value:,}" if isinstance(value, int) else inert(str(value))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], stderr: bool = False) -> None:
    """Numbers to the right, text to the left, and a blank line after."""
    from rich import box
    from rich.table import Table

    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for i, title in enumerate(header):
        numeric = any(isinstance(row[i], int | float) for row in rows)
        table.add_column(inert(title), justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(cell, row))
    console(stderr).print(table, "")
