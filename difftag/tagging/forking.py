"""Working on a stream's pieces in forked processes, with the results in order and as soon as they are ready.

Threads would spend much of their time waiting for one another, since reading and writing text holds Python's lock.
"""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from queue import SimpleQueue
from threading import Semaphore, Thread
from typing import Any, TypeVar

from difftag.errors import DifftagError

T = TypeVar("T")
R = TypeVar("R")

CAN_FORK = sys.platform == "linux"  # on macOS, system libraries do not survive it

_function: Callable[[Any], Any]  # in a worker, which inherits it and so need not unpickle it


def forked_map(function: Callable[[T], R], first: T, rest: Iterator[T], workers: int) -> Iterator[R]:
    """Like `map`. The `rest` are drawn in a thread of their own, so waiting for one never holds a result back."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(workers, get_context("fork"), _start, (function,))
    futures: SimpleQueue[Future[R] | BaseException | None] = SimpleQueue()
    futures.put(pool.submit(_call, first))  # which forks, from this thread
    room = Semaphore(workers + 1)

    def feed() -> None:
        try:
            for item in rest:
                room.acquire()
                futures.put(pool.submit(_call, item))
            futures.put(None)
        except BaseException as error:  # from `rest`, or from the pool once the results are not wanted
            futures.put(error)

    Thread(target=feed, daemon=True).start()
    try:
        while (future := futures.get()) is not None:
            if isinstance(future, BaseException):
                raise future
            yield future.result()
            room.release()
    except BrokenExecutor as error:
        raise DifftagError("a worker process was killed; if memory ran out, lower --threads") from error
    finally:
        pool.shutdown(cancel_futures=True)
        room.release()


def _start(function: Callable[[Any], Any]) -> None:
    """A worker leaves Ctrl-C to its parent, and never outlives it."""
    from multiprocessing import parent_process

    global _function
    _function = function
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def watch(parent: Any) -> None:
        parent.join()
        os._exit(1)

    Thread(target=watch, args=(parent_process(),), daemon=True).start()


def _call(item: Any) -> Any:
    return _function(item)
