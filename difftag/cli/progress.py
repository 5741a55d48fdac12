"""Showing a run's progress on standard error: bars on a terminal, plain lines elsewhere."""

import sys
from typing import Any, Self

from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn, TimeRemainingColumn

from difftag.cli.terminal import console, inert, say
from difftag.training.listener import Listener


def new_bars(disable: bool = False, auto_refresh: bool = True) -> Progress:
    """Bars that vanish when they end. Each task has a `rate` to show."""
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TextColumn("{task.fields[rate]}"),
        TimeRemainingColumn(),
        console=console(stderr=True),
        transient=True,
        auto_refresh=auto_refresh,
        refresh_per_second=4,
        redirect_stdout=False,
        disable=disable,
    )


class Display(Listener):
    """Shows what a run tells its listener."""

    def __init__(self, quiet: bool) -> None:
        self.quiet = quiet
        self.bars = new_bars(disable=quiet or not sys.stderr.isatty())
        self.tasks: dict[str, TaskID] = {}
        self.total_words = 0

    def __enter__(self) -> Self:
        if not self.bars.disable:
            self.bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self.bars.disable:
            self.bars.stop()

    def note(self, message: str) -> None:
        if not self.quiet:
            say(message)

    def download(self, name: str, done: int, size: int | None) -> None:
        if name not in self.tasks:
            self.note(f"downloading {name}")
        self._advance(name, done, size, "bytes")

    def teach(self, done: int, total: int) -> None:
        if not done or self.bars.disable:
            self.note(f"the teacher has labelled {done:,} of {total:,} words")
        self._advance("teacher", done, total, "words")

    def step(self, done: int, total: int) -> None:
        self.total_words = total
        self._advance("training", done, total, "words")

    def epoch(self, record: dict[str, Any], epochs: int) -> None:
        epoch, seconds = record["epoch"], record["seconds"]
        rate = self.total_words * epoch / epochs / max(seconds, 0.01)
        minutes, left = divmod(round(seconds * (epochs - epoch) / epoch), 60)
        self.note(
            f"epoch {epoch:>{len(str(epochs))}}/{epochs}  loss {record['loss']:.4f}  dev {record['dev']:.2f}"
            f"  {rate:,.0f} words/s  {minutes}:{left:02} left"
        )

    def _advance(self, name: str, done: int, total: int | None, unit: str) -> None:
        if name not in self.tasks:
            self.tasks[name] = self.bars.add_task(inert(name), total=total, completed=done, rate="")
        speed = self.bars.tasks[self.tasks[name]].speed
        self.bars.update(self.tasks[name], completed=done, visible=done != total, rate=f"{speed or 0:,.0f} {unit}/s")
