"""Word vectors, computed once per word type and kept within a fixed amount of memory."""

import zlib
from itertools import repeat
from threading import Lock
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from difftag.arrays import Array, Ints, namespace
from difftag.model.lexicon import Lexicon, view
from difftag.predict.scorer import Scorer

_BYTES = 40 << 20  # of vectors
_TYPES = 200_000
_CHARACTERS = 4 << 20  # of the words themselves
_STEP = 512  # new words embedded at once


class Types(NamedTuple):
    """Tables with a row for each cached word."""

    vectors: Array
    heads: Ints  # the first feature
    pieces: Ints
    hashes: NDArray[np.uint64]


class WordCache:
    """When it is full it starts again, and frequent words are soon back."""

    def __init__(self, lexicon: Lexicon, scorer: Scorer) -> None:
        self.lexicon, self.scorer = lexicon, scorer
        self._sample = self._embed(["a"])
        self._capacity = min(_BYTES // (4 * self._sample.vectors.shape[1]), _TYPES)
        self._lock = Lock()
        self._reset(0)

    def look_up(self, words: list[str]) -> tuple[Types, Ints]:
        """Tables, and the row of each word in them. Later calls never change those rows."""
        with self._lock:
            rows = np.fromiter(map(self._rows.get, words, repeat(-1)), np.int64, len(words))
            missing = np.flatnonzero(rows < 0)
            lacking = list(map(words.__getitem__, missing.tolist()))
            new = list(dict.fromkeys(lacking))
            if len(self._rows) + len(new) > len(self._types.heads) or self._characters > _CHARACTERS:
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
        views = list(map(view, words))
        rows = self.lexicon.encode(views)
        vectors = self.scorer.embed(*map(self.scorer.array, rows))
        hashes = [zlib.crc32(word.encode("utf-8", "surrogatepass")) for word in views]
        return Types(vectors, rows.features[:, 0], rows.pieces, np.array(hashes, np.uint64))
