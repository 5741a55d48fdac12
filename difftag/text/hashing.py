"""64-bit hashes of a text's substrings, many at a time, so that features need no Python strings."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from difftag.arrays import Ints

type Hashes = NDArray[np.uint64]

BASE = 0x9E3779B97F4A7C15  # odd, and so invertible modulo 2^64
_INVERSE = pow(BASE, -1, 1 << 64)


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def mix(x: NDArray[Any]) -> Hashes:
    """SplitMix64's finaliser: every bit of the result depends on every bit of `x`."""
    x = (x ^ (x >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> 27)) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> 31)


class Substrings:
    """The polynomial hash of any substring, in constant time. Equal substrings of any two texts hash alike.

    The low bits of these hashes are weak. Take a table's row from the high bits of a product, or `mix` them first.
    """

    def __init__(self, codes: NDArray[Any]) -> None:
        """`codes` are the text's code points, or any other numbers that stand for its characters."""
        self._sums = np.zeros(len(codes) + 1, np.uint64)
        np.cumsum(_powers(BASE, len(codes)) * (codes + np.uint64(1)), out=self._sums[1:])
        self._inverses = _powers(_INVERSE, len(codes) + 1)

    def __call__(self, starts: Ints, ends: Ints) -> Hashes:
        """The hash of each `text[start:end]`. That of an empty one is 0."""
        return (self._sums.take(ends) - self._sums.take(starts)) * self._inverses.take(starts)


def _powers(base: int, count: int) -> Hashes:
    """`base` to the powers 1 to `count`, modulo 2^64."""
    return np.cumprod(np.full(count, base, np.uint64), dtype=np.uint64)
