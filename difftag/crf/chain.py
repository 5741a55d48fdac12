"""Scores over tag sequences: the boundary between networks and inference.

Shapes throughout the package: B sentences, padded to N words, with K tags.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

from difftag.arrays import Array, Bools, arange, like, namespace, pick

BANNED = -1e9
"""The score of what must not happen. Finite, since -inf minus -inf is NaN."""

UNKNOWN = -1
"""In an array of tags: this word's tag is not given."""


class Grammar(NamedTuple):
    """Which tag sequences are legal."""

    first: Bools  # (K,)
    pairs: Bools  # (K, K)
    last: Bools  # (K,)


@dataclass(frozen=True)
class Chain:
    """A sequence y scores the sum of `unary[i, y_i]`, `pair[i, y_i, y_i+1]` and `triple[y_i, y_i+1, y_i+2]`.

    Padding may hold any finite values. `legal` stays apart from `pair`, because hard bans break
    approximate inference, which applies them only afterwards.
    """

    unary: Array  # (B, N, K)
    lengths: Array  # (B,), each at least 1
    pair: Array | None = None  # (K, K) shared, or (B, N-1, K, K) per position
    legal: Array | None = None  # (K, K), boolean
    triple: Array | None = None  # (K, K, K), only beside pair scores

    @cached_property
    def mask(self) -> Array:  # (B, N)
        """True at words, false at padding."""
        return arange(self.unary.shape[1], self.unary) < self.lengths[:, None]

    @cached_property
    def transitions(self) -> Array | None:
        """The pair scores with illegal pairs banned, or None if the words are independent."""
        if self.legal is None:
            return self.pair
        xp = namespace(self.unary)
        pair = xp.zeros_like(self.legal, dtype=self.unary.dtype) if self.pair is None else self.pair
        return xp.where(self.legal, pair, BANNED)

    @cached_property
    def states(self) -> Array:  # (B, N, K), or (B, N, K²)
        """The score of each state that exact inference walks through: a tag, or with triples a pair of tags.

        Pair (a, b) is state aK + b, and moves on to (b, c) at the cost of a triple. Tag 0 stands
        in before the first word, and the triple that it would add is taken out again.
        """
        if self.triple is None:
            return self.unary
        xp, (size, length, tags) = namespace(self.unary), self.unary.shape
        first = xp.where(arange(tags, self.unary)[:, None] == 0, self.unary[:, :1, None], BANNED)
        later = self.unary[:, 1:, None] + self.transitions
        states = xp.concat([first, later[:, :1] - self.triple[0], later[:, 1:]], axis=1)
        return states.reshape(size, length, tags * tags)

    def given(self, tags: Array) -> Self:
        """Condition on `tags` (B, N), except where they are UNKNOWN."""
        tags = tags[..., None]
        return self._allow((tags == UNKNOWN) | (tags == arange(self.unary.shape[2], tags)))

    def constrained_by(self, grammar: Grammar) -> Self:
        """Keep only the sequences that `grammar` allows."""
        first, pairs, last = (like(part, self.unary) for part in grammar)
        position = arange(self.unary.shape[1], self.unary)[:, None]
        at_end = position == self.lengths[:, None, None] - 1
        return replace(self._allow((first | (position > 0)) & (last | ~at_end)), legal=pairs)

    def _allow(self, allowed: Array) -> Self:
        return replace(self, unary=namespace(self.unary).where(allowed, self.unary, BANNED))

    def scaled(self, factor: float) -> Self:
        return self.mapped(lambda scores: scores * factor)

    def mapped(self, function: Callable[[Array], Array]) -> Self:
        """With `function` applied to each kind of score."""
        pair, triple = (None if scores is None else function(scores) for scores in (self.pair, self.triple))
        return replace(self, unary=function(self.unary), pair=pair, triple=triple)

    def total(self, values: Array) -> Array:  # (B,)
        """Sum values per word (B, N), per pair (B, N-1) or per triple (B, N-2) over each sentence."""
        xp = namespace(values)
        live = self.mask[:, self.mask.shape[1] - values.shape[1] :]
        return xp.sum(xp.where(live, values, 0.0), axis=1)

    def pair_scores(self, tags: Array) -> Array:  # (B, N-1)
        """The transition score of each two neighbours in `tags` (B, N)."""
        pair, left, right = self.transitions, tags[:, :-1], tags[:, 1:]
        if pair is None:
            return namespace(tags).zeros_like(left, dtype=self.unary.dtype)
        if pair.ndim == 2:
            return pair[left, right]
        size = pair.shape[-1]
        return pick(pair.reshape(*left.shape, size * size), left * size + right)

    def score(self, tags: Array) -> Array:  # (B,)
        """The score of one sequence per sentence."""
        total = self.total(pick(self.unary, tags)) + self.total(self.pair_scores(tags))
        if self.triple is None:
            return total
        return total + self.total(self.triple[tags[:, :-2], tags[:, 1:-1], tags[:, 2:]])
