"""Working on a stream's pieces in forked processes, with the results in order and as soon as they are ready.

Threads would spend much of their time waiting for one another, since reading and writing text holds Python's lock.
"""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, cycle
from queue import SimpleQueue
from threading import Thread
from typing import Any, NoReturn

from difftag.errors import DifftagError

CAN_FORK = sys.platform == "linux"  # on macOS, system libraries do not survive it


class _Worker:
    """A forked process, with a pipe of its own each way.

    No other process holds their far ends, so if either side dies, the other reads the end of its pipe at once.
    """

    def __init__(self, function: Callable[[Any], Any], others: list["_Worker"]) -> None:
        from multiprocessing.connection import Pipe

        (items, self.items), (self.results, results) = Pipe(duplex=False), Pipe(duplex=False)
        self.process = os.fork()
        if self.process == 0:
            for worker in [*others, self]:
                worker.items.close()
                worker.results.close()
            _serve(function, items, results)
        items.close()
        results.close()

    def result(self) -> Any:
        try:
            succeeded, value = self.results.recv()
        except (EOFError, OSError) as error:
            raise DifftagError("a worker process was killed; if memory ran out, lower --threads") from error
        if not succeeded:
            raise value
        return value

    def stop(self) -> None:
        with suppress(OSError):
            os.kill(self.process, signal.SIGKILL)
            os.waitpid(self.process, 0)
        self.results.close()


def _serve(function: Callable[[Any], Any], items: Any, results: Any) -> NoReturn:
    """A worker's whole life. It leaves signals from the terminal to its parent."""
    try:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        while True:
            item = items.recv()
            try:
                outcome = True, function(item)
            except Exception as error:
                outcome = False, error
            results.send(outcome)
    finally:
        os._exit(0)


def forked_map[T, R](function: Callable[[T], R], first: T, rest: Iterator[T], count: int) -> Iterator[R]:
    """Like `map`. The `rest` are drawn in a thread of their own, so waiting for one never holds a result back."""
    workers: list[_Worker] = []
    turns: SimpleQueue[_Worker | BaseException | None] = SimpleQueue()

    def feed() -> None:
        try:
            for item, worker in zip(chain([first], rest), cycle(workers)):
                turns.put(worker)
                worker.items.send(item)  # which waits until the worker has handed in its last result
            turns.put(None)
        except BaseException as error:  # from `rest`, or from a worker that is gone
            turns.put(error)

    try:
        for _ in range(count):
            workers.append(_Worker(function, workers))
        Thread(target=feed, daemon=True).start()
        while (turn := turns.get()) is not None:
            if isinstance(turn, BaseException):
                raise turn
            yield turn.result()
    finally:
        for worker in workers:
            worker.stop()
