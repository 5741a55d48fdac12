"""Lemmas, decided once for each word with its tags, and kept within a fixed amount of memory."""

from collections.abc import Callable, Sequence
from itertools import repeat
from threading import Lock
from typing import Any

import numpy as np

from difftag.arrays import Floats
from difftag.lemmatizer.words import Key

_KEYS = 80_000
_CHARACTERS = 1 << 20  # of the lemmas, which are about as long as the words


class Cache:
    """When it is full it starts again, and frequent words are soon back."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._reset()

    def look_up(
        self, columns: list[Sequence[Any]], decide: Callable[[list[Key]], tuple[list[str], Floats]]
    ) -> tuple[list[str], Floats]:
        """The lemma and probability of each key. `columns` are the keys' fields, and `decide` is given the new keys."""
        with self._lock:
            keys = zip(*columns, strict=True)
            rows = np.fromiter(map(self._rows.get, keys, repeat(-1)), np.int64)
            [missing] = (rows < 0).nonzero()
            if len(missing):
                places = missing.tolist()
                lacking = list(zip(*[map(column.__getitem__, places) for column in columns], strict=True))
                new = list(dict.fromkeys(lacking))
                self._add(new, *decide(new))
                rows[missing] = list(map(self._rows.__getitem__, lacking))
            answer = self._lemmas.take(rows).tolist(), self._probabilities.take(rows)
            if len(self._rows) > _KEYS or self._characters > _CHARACTERS:
                self._reset()
            return answer

    def _reset(self) -> None:
        self._rows: dict[Key, int] = {}
        self._lemmas = np.empty(0, object)
        self._probabilities = np.empty(0)
        self._characters = 0

    def _add(self, keys: list[Key], lemmas: list[str], probabilities: Floats) -> None:
        start, end = len(self._rows), len(self._rows) + len(keys)
        if end > len(self._lemmas):
            self._lemmas = np.concatenate([self._lemmas, np.empty(end, object)])
            self._probabilities = np.concatenate([self._probabilities, np.empty(end)])
        self._lemmas[start:end] = lemmas
        self._probabilities[start:end] = probabilities
        self._rows.update(zip(keys, range(start, end), strict=True))
        self._characters += sum(map(len, lemmas))
