"""Keeping a job from running on after the command that started it was killed."""

import os
import signal
import time
from threading import Thread

PARENT = "DIFFTAG_PARENT"
"""In a job's environment: the process that waits for it."""


def end_with_parent() -> None:
    """If this process is a job, have it stop as on SIGTERM once its parent is gone."""
    parent = os.environ.pop(PARENT, None)
    if parent is None or os.name != "posix":
        return

    def watch() -> None:
        while str(os.getppid()) == parent:
            time.sleep(0.25)
        os.kill(os.getpid(), signal.SIGTERM)

    Thread(target=watch, daemon=True).start()
