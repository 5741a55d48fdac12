"""32-bit keys for words and features, and a table that finds many of them at once."""

import numpy as np
from numpy.typing import NDArray

from difftag.arrays import Ints
from difftag.text.hashing import Hashes

type Keys = NDArray[np.uint32]


def keys_of(hashes: Hashes) -> Keys:
    """The high half of a product, which depends on every bit of the hash."""
    return (hashes * np.uint64(0xBF58476D1CE4E5B9) >> np.uint64(32)).astype(np.uint32)


class KeyTable:
    """Numbers a set of keys from 1, in rising order. Any other key gets 0.

    It is a binary search with a head start: the high bits of a key nearly always lead straight to its place.
    """

    def __init__(self, keys: Keys) -> None:
        """`keys` are sorted and distinct."""
        self.keys = keys
        self._padded = np.concatenate([np.zeros(1, np.uint32), keys, np.full(1, 2**32 - 1, np.uint32)])
        bits = len(keys).bit_length() + 2
        self._shift = np.uint32(32 - bits)
        sizes = np.diff(self._padded[1:] >> self._shift, prepend=-1)
        self._first = np.repeat(np.arange(1, len(keys) + 2, dtype=np.int32), sizes)  # the first key from each prefix on

    def __len__(self) -> int:
        """The number of rows that a table needs, with row 0."""
        return len(self.keys) + 1

    def rows(self, keys: Keys) -> Ints:
        """The number of each key, in an array of the same shape."""
        wanted = keys.ravel()
        rows = self._first.take(wanted >> self._shift).astype(np.intp)
        rows += self._padded.take(rows) < wanted
        found = self._padded.take(rows)
        [further] = (found < wanted).nonzero()
        rows[further] = places = self._padded.searchsorted(wanted[further])
        found[further] = self._padded[places]
        rows *= (found == wanted) & (rows <= len(self.keys))
        return rows.reshape(keys.shape)
