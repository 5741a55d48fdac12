"""Working on a stream's pieces side by side, with the results in order and as soon as they are ready."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from threading import Semaphore, Thread
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def ordered_map(function: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    """Like `map`. Items are drawn in a thread of their own, so waiting for the next never holds a result back."""
    if threads == 1:
        yield from map(function, items)
        return
    futures: SimpleQueue[Future[R] | BaseException | None] = SimpleQueue()
    pool, room = ThreadPoolExecutor(threads), Semaphore(threads + 1)

    def feed() -> None:
        try:
            for item in items:
                room.acquire()
                futures.put(pool.submit(function, item))
            futures.put(None)
        except BaseException as error:  # from `items`, or from the pool once the results are not wanted
            futures.put(error)

    Thread(target=feed, daemon=True).start()
    try:
        while (future := futures.get()) is not None:
            if isinstance(future, BaseException):
                raise future
            yield future.result()
            room.release()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        room.release()
