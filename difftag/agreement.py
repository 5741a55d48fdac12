"""Which tags of different columns go together, such as UPOS `NOUN` and XPOS `NNS`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import permutations
from typing import Any

import numpy as np

from difftag.arrays import Array, Ints, like, rows_of
from difftag.crf import UNKNOWN, Chain

_PENALTY = -50  # finite, since given tags may leave no choice that was ever seen


class Agreement:
    def __init__(self, combinations: Ints, sizes: Sequence[int]) -> None:
        """`combinations` (M, C) are the tags that words had in training."""
        self._tables: dict[tuple[int, int, Any], Array] = {}  # by two columns, and the device that has a copy
        for other, c in permutations(range(len(sizes)), 2):
            pairs = combinations[:, [other, c]]
            left, right = pairs[(pairs != UNKNOWN).all(1)].T
            # A tag that was never seen beside the other column goes with anything. So does UNKNOWN, the last row.
            table = np.zeros((sizes[other] + 1, sizes[c]), np.int16)
            table[np.ix_(np.unique(left), np.unique(right))] = _PENALTY
            table[left, right] = 0
            self._tables[other, c, None] = table

    def narrow(self, c: int, chain: Chain, others: Iterable[tuple[int, Array]]) -> Chain:
        """Column `c`'s chain, without the tags that never went with these `others`, each a column and its (B, N)."""
        penalties = [rows_of(self._table(other, c, tags), tags) for other, tags in others if other != c]
        return replace(chain, unary=chain.unary + sum(penalties)) if penalties else chain

    def _table(self, other: int, c: int, tags: Array) -> Array:
        if (key := (other, c, tags.device)) not in self._tables:
            self._tables[key] = like(self._tables[other, c, None], tags)
        return self._tables[key]
