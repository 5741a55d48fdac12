"""Lists of strings and look-up tables, held in a few arrays so that they load fast and answer in bulk."""

from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from difftag.arrays import Ints
from difftag.text.hashing import Hashes, Substrings, code_points

type Arrays = dict[str, NDArray[Any]]

SPREAD = np.uint64(0xD6E8FEB86659FD93)
"""A hash times this has good high bits."""


def digest(text: str) -> int:
    """An odd 64-bit hash of one string, the same in every process."""
    return int.from_bytes(blake2b(text.encode("utf-8", "surrogatepass"), digest_size=8).digest(), "little") | 1


def compact(numbers: NDArray[Any]) -> NDArray[Any]:
    """Numbers that are not negative, in the smallest type that holds them."""
    return numbers.astype(np.min_scalar_type(int(numbers.max(initial=0))))


def ranges(starts: NDArray[Any], sizes: NDArray[Any]) -> tuple[Ints, Ints]:
    """Ranges laid end to end: which range each number is from, and the numbers.

    Starts [7, 3] and sizes [2, 3] give [0, 0, 1, 1, 1] and [7, 8, 3, 4, 5].
    """
    owners = np.arange(len(sizes)).repeat(sizes)
    shifts = starts + sizes - sizes.cumsum()
    return owners, np.arange(len(owners)) + shifts.take(owners)


def distinct(keys: Hashes) -> tuple[Ints, Ints]:
    """Where each distinct key first occurs, from the smallest key up, and which of these each key is.

    [9, 4, 9] gives [1, 0] and [1, 0, 1]. It is `np.unique`, with less to pay for a call on a few keys.
    """
    order = keys.argsort(kind="stable")
    ordered = keys.take(order)
    new = np.ones(len(keys), bool)
    new[1:] = ordered[1:] != ordered[:-1]
    numbers = np.empty(len(keys), np.int64)
    numbers[order] = new.cumsum() - 1
    return order[new], numbers


class Strings:
    """A list of strings, as one text and their places in it."""

    def __init__(self, text: str, lengths: NDArray[Any]) -> None:
        self.text = text
        self.lengths: Ints = lengths.astype(np.int64)
        self.ends = self.lengths.cumsum()
        self.starts = self.ends - self.lengths

    @classmethod
    def of(cls, strings: list[str]) -> Self:
        return cls("".join(strings), np.fromiter(map(len, strings), np.int64, len(strings)))

    def __add__(self, other: "Strings") -> "Strings":
        return Strings(self.text + other.text, np.concatenate([self.lengths, other.lengths]))

    def take(self, rows: Ints) -> list[str]:
        places = zip(self.starts.take(rows).tolist(), self.ends.take(rows).tolist(), strict=True)
        return [self.text[start:end] for start, end in places]

    def substrings(self) -> Substrings:
        return Substrings(code_points(self.text))

    def hashes(self) -> Hashes:
        return self.substrings()(self.starts, self.ends)


class Index:
    """Finds the rows of a table that have a key. Many rows may have the same one."""

    def __init__(self, keys: Hashes) -> None:
        # A row's number takes the place of its key's low bits, so that one plain sort orders both.
        self._mask = np.uint64((1 << len(keys).bit_length()) - 1)
        packed = np.sort(keys * SPREAD & ~self._mask | np.arange(len(keys), dtype=np.uint64))
        self._rows = (packed & self._mask).astype(np.int64)
        self._keys = packed | self._mask
        # The high bits of a key name its bucket. There are at least twice as many buckets as rows.
        bits = len(keys).bit_length() + 1
        self._shift = np.uint64(64 - bits)
        sizes = np.bincount((packed >> self._shift).view(np.int64), minlength=1 << bits)
        self._bounds = np.zeros(len(sizes) + 1, np.int32)
        sizes.cumsum(out=self._bounds[1:])

    def find(self, keys: Hashes) -> tuple[Ints, Ints]:
        """Each match, in order: which of `keys` it is for, and the row."""
        keys = keys * SPREAD | self._mask
        buckets = (keys >> self._shift).view(np.int64)
        starts = self._bounds.take(buckets)
        asked, places = ranges(starts, self._bounds[1:].take(buckets) - starts)
        [equal] = (self._keys.take(places) == keys.take(asked)).nonzero()
        return asked.take(equal), self._rows.take(places.take(equal))


@dataclass(eq=False)
class Table:
    """A dataclass whose fields are arrays and `Strings`, which can therefore be stored as numbers."""

    def stored(self, prefix: str) -> Arrays:
        arrays = {}
        for name in self.__dataclass_fields__:
            field = getattr(self, name)
            if isinstance(field, Strings):
                arrays[f"{prefix}.{name}.utf8"] = np.frombuffer(field.text.encode("utf-8", "surrogatepass"), np.uint8)
                arrays[f"{prefix}.{name}.lengths"] = compact(field.lengths)
            else:
                arrays[f"{prefix}.{name}"] = field if field.dtype == np.uint64 else compact(field)
        return arrays

    @classmethod
    def from_stored(cls, prefix: str, arrays: Arrays) -> Self:
        fields: dict[str, Any] = {}
        for name in cls.__dataclass_fields__:
            if f"{prefix}.{name}.utf8" in arrays:
                text = arrays[f"{prefix}.{name}.utf8"].tobytes().decode("utf-8", "surrogatepass")
                fields[name] = Strings(text, arrays[f"{prefix}.{name}.lengths"])
            else:
                field = arrays[f"{prefix}.{name}"]
                fields[name] = field if field.dtype == np.uint64 else field.astype(np.int64)
        return cls(**fields)
