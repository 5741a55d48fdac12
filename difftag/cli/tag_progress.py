"""A progress bar for `tag`. It appears only once a run has proved long, so a short one never loads Rich."""

import os
import stat
from collections.abc import Sequence
from pathlib import Path
from time import monotonic
from typing import Any, Self

from difftag.files import STANDARD
from difftag.tagging.stream import Tally

_PATIENCE = 1.0  # seconds before the bar appears
_INTERVAL = 0.2


class TagProgress:
    """Shows the share of the inputs' bytes that has been read, and the words so far."""

    def __init__(self, sources: Sequence[Path], tally: Tally, is_shown: bool) -> None:
        self.sources, self.tally, self.is_shown = sources, tally, is_shown
        self.started = monotonic()
        self.due = self.started + _PATIENCE
        self.bars: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.bars is not None:
            self.bars.stop()

    def update(self) -> None:
        if not self.is_shown or (now := monotonic()) < self.due:
            return
        if self.bars is None:
            from difftag.cli.progress import new_bars

            self.bars = new_bars(auto_refresh=False)  # a thread of its own could hold a lock when the workers fork
            self.bars.add_task("tagging", total=self._size(), rate="")
            self.bars.start()
        self.due, words = now + _INTERVAL, self.tally.words
        rate = f"{words:,} words, {words / (now - self.started):,.0f} a second"
        self.bars.update(self.bars.task_ids[0], completed=self.tally.bytes, rate=rate, refresh=True)

    def _size(self) -> int | None:
        """That of all the inputs, if none is a pipe."""
        found = [os.stat(0 if path == STANDARD else path) for path in self.sources]
        return sum(status.st_size for status in found) if all(stat.S_ISREG(x.st_mode) for x in found) else None
