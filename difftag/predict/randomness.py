"""Random numbers that depend on the seed and a sentence's words, never on its place in a stream."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from difftag.arrays import Bools, Floats
from difftag.text.hashing import mix

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class SentenceRandom:
    """The random numbers of one batch."""

    hashes: NDArray[np.uint64]  # (B, N), which identify the words
    mask: Bools
    columns: int
    seed: int

    def uniform(self, draw: int, step: int) -> Floats:  # (B, N, columns)
        """Numbers strictly between 0 and 1, different for every `draw` and `step`."""
        bits = mix(self._keys ^ mix(np.array([(draw << 32) + step + 1], np.uint64))) >> 41
        return (bits.astype(np.float32) + 0.5) * np.float32(2**-23)

    @cached_property
    def _keys(self) -> NDArray[np.uint64]:
        places = (
            np.arange(1, self.mask.shape[1] * self.columns + 1, dtype=np.uint64).reshape(-1, self.columns) * _GOLDEN
        )
        sentences = (mix(self.hashes + places[:, 0]) * self.mask).sum(1, dtype=np.uint64)
        return mix(sentences + np.uint64(self.seed))[:, None, None] + places
