"""Word vectors, computed once per word type and kept within a fixed amount of memory."""

import os
import zlib
from itertools import repeat
from threading import Lock
from typing import NamedTuple
from weakref import WeakSet

import numpy as np
from numpy.typing import NDArray

from difftag.arrays import Array, Ints, namespace
from difftag.model.lexicon import normalise
from difftag.model.pieces import word_costs
from difftag.model.spec import ModelSpec
from difftag.predict.scorer import Scorer

_BYTES = 40 << 20  # of vectors
_TYPES = 200_000
_CHARACTERS = 4 << 20  # of the words themselves
_STEP = 512  # new words embedded at once


class Types(NamedTuple):
    """Tables with a row for each cached word."""

    vectors: Array
    ids: Ints  # the row of the first feature
    pieces: Ints  # for a pretrained encoder
    costs: Ints
    hashes: NDArray[np.uint64]


class WordCache:
    """A table of the words seen so far. When it is full it is emptied, and frequent words are soon back."""

    def __init__(self, spec: ModelSpec, scorer: Scorer) -> None:
        self.spec, self.scorer = spec, scorer
        self._sample = self._embed(["a"])
        self._capacity = min(_BYTES // (4 * self._sample.vectors.shape[1]), _TYPES)
        self._lock = Lock()
        self._reset(0)
        _CACHES.add(self)

    def after_fork(self) -> None:
        """A thread that was adding words is not in the child, and would hold the lock for good."""
        if self._lock.locked():
            self._lock = Lock()
            self._reset(0)

    def look_up(self, words: list[str]) -> tuple[Types, Ints]:
        """Tables, and the row of each word in them. Later calls never change those rows."""
        with self._lock:
            rows = np.fromiter(map(self._rows.get, words, repeat(-1)), np.int64, len(words))
            missing = np.flatnonzero(rows < 0)
            lacking = list(map(words.__getitem__, missing.tolist()))
            new = list(dict.fromkeys(lacking))
            if len(self._rows) + len(new) > len(self._types.ids) or self._characters > _CHARACTERS:
                missing, lacking, new = np.arange(len(words)), words, list(dict.fromkeys(words))
                self._reset(len(new))
            for start in range(0, len(new), _STEP):
                self._add(new[start : start + _STEP])
            rows[missing] = list(map(self._rows.__getitem__, lacking))
            return self._types, rows

    def _reset(self, needed: int) -> None:
        size = max(self._capacity, needed)
        empty = (namespace(x).empty((size, *x.shape[1:]), dtype=x.dtype, device=x.device) for x in self._sample)
        self._types = Types(*empty)
        self._rows: dict[str, int] = {}
        self._characters = 0

    def _add(self, words: list[str]) -> None:
        start, end = len(self._rows), len(self._rows) + len(words)
        for table, values in zip(self._types, self._embed(words), strict=True):
            table[start:end] = values
        self._rows.update(zip(words, range(start, end), strict=True))
        self._characters += sum(map(len, words))

    def _embed(self, words: list[str]) -> Types:
        forms = list(map(normalise, words))
        rows = self.spec.lexicon.encode(forms)
        vectors = self.scorer.embed(*map(self.scorer.array, rows))
        hashes = [zlib.crc32(word.encode("utf-8", "surrogatepass")) for word in forms]
        pieces = self.spec.encoder_pieces(rows)
        return Types(vectors, rows.features[:, 0], pieces, word_costs(pieces), np.array(hashes, np.uint64))


_CACHES: WeakSet[WordCache] = WeakSet()


def _after_fork() -> None:
    for cache in _CACHES:
        cache.after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
