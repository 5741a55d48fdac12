"""Stopping a run where it can be saved, and not wherever a signal finds it."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from difftag.errors import STOP_SIGNALS


@contextmanager
def deferred_signals() -> Iterator[list[signal.Signals]]:
    """Collect the signals that ask a process to stop. One that is ignored, as under `nohup`, stays so."""
    received: list[signal.Signals] = []
    is_main = threading.current_thread() is threading.main_thread()
    kinds = [kind for kind in STOP_SIGNALS if is_main and signal.getsignal(kind) != signal.SIG_IGN]
    before = {kind: signal.signal(kind, lambda number, _: received.append(signal.Signals(number))) for kind in kinds}
    try:
        yield received
    finally:
        for kind, handler in before.items():
            signal.signal(kind, handler)
