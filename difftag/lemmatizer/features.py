"""What the features of both choices are made with. A feature is a hash, and a count enters it by its bucket."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from difftag.arrays import Ints
from difftag.text.hashing import Hashes, mix

_SALTS = mix(np.arange(1, 65, dtype=np.uint64)) | np.uint64(1)
_BUCKETS = np.searchsorted([1, 2, 3, 5, 9, 20, 60, 250], np.arange(251), side="right").astype(np.uint64)


def bucket(counts: Ints) -> Hashes:
    """0 to 8, growing as the logarithm."""
    return _BUCKETS.take(counts, mode="clip")


def votes(counts: Ints, owners: Ints, firsts: Ints) -> Hashes:
    """For each count of a candidate, one number below 256: its bucket, and that of the word's other candidates."""
    others = np.add.reduceat(counts, firsts).take(owners, axis=0) - counts
    return bucket(counts) * 16 + bucket(others)


def hashed(*rows: NDArray[Any]) -> Hashes:  # (F, C)
    """Features, from rows or blocks of rows with a value for each candidate. Each row has features of its own.

    A value is a hash, a small number, or a sum of such that joins them into one feature.
    """
    values = np.concatenate([row[None] if row.ndim == 1 else row for row in rows])
    salts = _SALTS[: len(values), None]
    values += salts
    values *= salts
    return values


def with_tags(keys: Hashes, tags: Hashes) -> Hashes:  # (1 + parts, C)
    """Features that join an odd key to all of a word's tags, and to each part of them, wherever that part stands."""
    return keys * tags.T[1:]
