"""Random numbers that depend on the seed and a sentence's words, never on its place in a stream."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from difftag.arrays import Bools, Floats

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def _mix(x: NDArray[Any]) -> NDArray[np.uint64]:
    """SplitMix64's finaliser."""
    x = (x ^ (x >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> 27)) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> 31)


class SentenceNoise:
    def __init__(self, hashes: NDArray[np.uint64], mask: Bools, columns: int, seed: int) -> None:
        """`hashes` (B, N) identify the words."""
        places = np.arange(1, mask.shape[1] * columns + 1, dtype=np.uint64).reshape(-1, columns) * _GOLDEN
        sentences = (_mix(hashes + places[:, 0]) * mask).sum(1, dtype=np.uint64)
        self._keys = _mix(sentences + np.uint64(seed))[:, None, None] + places

    def uniform(self, draw: int, step: int) -> Floats:  # (B, N, columns)
        """Numbers strictly between 0 and 1, different for every `draw` and `step`."""
        bits = _mix(self._keys ^ _mix(np.array([(draw << 32) + step + 1], np.uint64))) >> 41
        return (bits.astype(np.float32) + 0.5) * np.float32(2**-23)
