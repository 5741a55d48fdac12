"""Sentences lie end to end in flat arrays. A batch is an index into those."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from difftag.arrays import Bools, Ints

WINDOW = 512
"""The most words that a network sees at once, which keeps attention's cost linear."""

_MOST_PADDING = 0.2  # of a tight batch
_SMALL_BATCH = 2048  # words with padding; up to here, a GPU gains more from fewer batches than from less padding


def starts_of(lengths: Ints) -> Ints:
    return np.cumsum(lengths) - lengths


def positions_of(lengths: Ints) -> Ints:
    """Each word's place in its sentence, from 0."""
    return np.arange(lengths.sum()) - np.repeat(starts_of(lengths), lengths)


@dataclass(frozen=True)
class Batch:
    """Some sentences, padded to one length."""

    sentences: Ints  # (B,)
    lengths: Ints  # (B,)
    index: Ints  # (B, N): where each word is in the flat arrays; padding repeats the last word
    mask: Bools  # (B, N)

    @classmethod
    def of(cls, sentences: Ints, starts: Ints, lengths: Ints) -> "Batch":
        chosen = lengths[sentences]
        position = np.arange(chosen.max())
        index = starts[sentences, None] + np.minimum(position, chosen[:, None] - 1)
        return cls(sentences, chosen, index, position < chosen[:, None])

    def select(self, rows: slice) -> "Batch":
        longest = self.lengths[rows].max()
        return Batch(self.sentences[rows], self.lengths[rows], self.index[rows, :longest], self.mask[rows, :longest])

    def parts(self, count: int) -> list["Batch"]:
        """The sentences dealt out to `count` batches, or to fewer if there are not enough."""
        return [self.select(slice(i, None, count)) for i in range(min(count, len(self.lengths)))]

    def scatter(self, values: NDArray[Any], flat: NDArray[Any]) -> None:
        """Put padded `values` (B, N, ...) in their places in `flat`."""
        flat[self.index[self.mask]] = values[self.mask]


def batches(
    lengths: Ints, size: int, rng: np.random.Generator | None = None, costs: Ints | None = None, tight: bool = False
) -> list[Batch]:
    """Group sentences of like length, `size` words to a batch with padding. `rng` shuffles.

    With the `costs` of the words, such as their numbers of pieces, it groups sentences of like cost.
    A `tight` batch also ends before much of it is padding, which matters if `size` is near that of the whole text.
    """
    starts = starts_of(lengths)
    keys = lengths if costs is None or not len(lengths) else np.add.reduceat(costs, starts)
    order = np.argsort(keys if rng is None else keys * rng.uniform(0.9, 1.1, len(lengths)), kind="stable")
    cuts, count, words, longest = [], 0, 0, 0
    for i, length in enumerate(lengths[order].tolist()):
        longest = max(longest, length)
        padded = (count + 1) * longest
        is_loose = tight and padded > _SMALL_BATCH and words + length < (1 - _MOST_PADDING) * padded
        if count and (padded > size or longest > WINDOW or is_loose):
            cuts.append(i)
            count, words, longest = 0, 0, length
        count += 1
        words += length
    groups = np.split(order, cuts) if len(order) else []
    if rng is not None:
        groups = [groups[i] for i in rng.permutation(len(groups))]
    return [Batch.of(group, starts, lengths) for group in groups]
