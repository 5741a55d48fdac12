"""Which tags of different columns go together, such as UPOS `NOUN` and XPOS `NNS`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce
from operator import iadd
from typing import Any

import numpy as np
from numpy.typing import NDArray

from difftag.arrays import Array, Ints, like, rows_of
from difftag.crf import UNKNOWN, Chain

_NEVER = -50  # finite, since given tags may leave no choice that was ever seen
# A pair that makes up less than this share of a tag's occurrences is often an annotator's slip.
# Its penalty is the logarithm of how much rarer it is.
_RARE = 0.02


def combinations(tags: Ints) -> list[list[int]]:
    """The different rows of `tags` (words, C), each followed by its count."""
    return np.column_stack(np.unique(tags, axis=0, return_counts=True)).tolist()


class Agreement:
    """Penalties on the pairs of two columns' tags that training showed rarely or never."""

    def __init__(self, counted: Ints, sizes: Sequence[int]) -> None:
        """From the `combinations` of tags in training."""
        self._counted, self._sizes = counted, sizes
        self._tables: dict[tuple[int, int, Any], Array] = {}  # by two columns, and the device that has it

    def narrow(self, c: int, chain: Chain, others: Iterable[tuple[int, Array]]) -> Chain:
        """Column `c`'s chain, given the tags of some `others`, each a column and its tags (B, N)."""
        penalties = [rows_of(self._table(other, c, tags), tags) for other, tags in others if other != c]
        # The rows are copies, so they can be summed in place.
        return replace(chain, unary=chain.unary + reduce(iadd, penalties)) if penalties else chain

    def _table(self, other: int, c: int, tags: Array) -> Array:
        if (key := (other, c, tags.device)) not in self._tables:
            self._tables[key] = like(self._penalties(other, c), tags)
        return self._tables[key]

    def _penalties(self, other: int, c: int) -> NDArray[np.int16]:  # (tags of `other` and UNKNOWN, tags of `c`)
        known = self._counted[(self._counted[:, [other, c]] != UNKNOWN).all(1)]
        keys, places = np.unique(known[:, other] * self._sizes[c] + known[:, c], return_inverse=True)
        (left, right), counts = np.divmod(keys, self._sizes[c]), np.bincount(places, known[:, -1])
        # A tag that was never seen beside the other column goes with anything. So does UNKNOWN, the last row.
        table = np.zeros((self._sizes[other] + 1, self._sizes[c]), np.int16)
        table[np.ix_(np.flatnonzero(np.bincount(left)), np.flatnonzero(np.bincount(right)))] = _NEVER
        table[left, right] = np.log(counts / np.bincount(right, counts)[right] / _RARE).clip(max=0).round()
        return table
