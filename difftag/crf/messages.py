"""Passing messages between neighbouring words, which every kind of inference does."""

from dataclasses import dataclass, replace
from typing import Self

from difftag.arrays import Array, detach, logsumexp, namespace, on_host, peak, softmax

# While pair scores span less than this, no sum of their exponentials can underflow in float32.
_SAFE_SPREAD = 30.0


def push(vectors: Array, matrices: Array) -> Array:  # (..., K)
    """Multiply each of `vectors` (..., K) by one shared matrix (K, K), or by its own."""
    if matrices.ndim == 2:
        return vectors @ matrices
    if vectors.ndim == 3 and matrices.shape[1] == 1:  # one matrix for each group of vectors
        return vectors @ matrices[:, 0]
    return (vectors[..., None, :] @ matrices)[..., 0, :]


def per_step(pair: Array, steps: int) -> list[Array]:
    """The pair scores between each two neighbours: (K, K) or (B, K, K) each."""
    return [pair] * steps if pair.ndim == 2 else list(namespace(pair).unstack(pair, axis=1))


def to_words(rightward: Array, leftward: Array, mask: Array) -> tuple[Array, Array]:
    """Deliver messages (B, N-1, K) to words (B, N, K). Padding and sentence edges send zero."""
    xp = namespace(rightward)
    edge = xp.zeros((mask.shape[0], 1, rightward.shape[2]), dtype=rightward.dtype, device=mask.device)
    leftward = xp.where(mask[:, 1:, None], leftward, 0.0)
    return xp.concat([edge, rightward], axis=1), xp.concat([leftward, edge], axis=1)


@dataclass(frozen=True)
class Transfer:
    """Pair scores w, ready to carry log-messages: out(b) = logsumexp_a(in(a) + w(a, b)).

    Moderate scores are kept as exp(w - offset), which makes that a matrix product. Others, and
    all on a GPU, stay as logarithms, with no offset, and cost K² exponentials a word.
    """

    weights: Array  # (..., K, K)
    offset: float | None

    @classmethod
    def of(cls, pair: Array, spread: float = _SAFE_SPREAD) -> Self:
        xp = namespace(pair)
        if 0 in pair.shape or not on_host(pair):
            return cls(pair, None)
        low, high = float(xp.min(detach(pair))), float(xp.max(detach(pair)))
        return cls(xp.exp(pair - high), high) if high - low < spread else cls(pair, None)

    def __call__(self, incoming: Array) -> Array:  # (..., K)
        if self.offset is None:
            return logsumexp(incoming[..., None] + self.weights, axis=-2)
        xp, top = namespace(incoming), peak(incoming)
        return xp.log(push(xp.exp(incoming - top), self.weights)) + (top + self.offset)

    def reversed(self) -> Self:
        return type(self)(self.weights.mT, self.offset)

    def steps(self, count: int) -> list[Self]:
        return [type(self)(weights, self.offset) for weights in per_step(self.weights, count)]

    def joint(self, left: Array, right: Array, live: Array) -> Array:
        """Normalise exp(left(a) + w(a, b) + right(b)) at each `live` (B, N-1) step.

        The result has the shape of the pair scores: for a shared matrix, the sum over all steps.
        """
        xp = namespace(left)
        left, right = left - peak(left), right - peak(right)
        if self.offset is None:
            scores = left[..., None] + self.weights + right[..., None, :]
            joint = xp.exp(scores - peak(peak(scores), axis=-2))
            joint = joint * (live / xp.sum(joint, axis=(-2, -1)))[..., None, None]
            return xp.sum(joint, axis=(0, 1)) if self.weights.ndim == 2 else joint
        left, right, size = xp.exp(left), xp.exp(right), left.shape[-1]
        left = left * (live / xp.sum(push(left, self.weights) * right, axis=-1))[..., None]
        if self.weights.ndim == 2:
            return self.weights * (left.reshape(-1, size).mT @ right.reshape(-1, size))
        return left[..., None] * self.weights * right[..., None, :]


@dataclass(frozen=True)
class Shift:
    """A `Transfer` between pairs of tags: out(b, c) = logsumexp_a(in(a, b) + w(a, b, c)).

    That is one ordinary transfer for each middle tag b, so it costs K³ a word and not K⁴.
    """

    by_middle: Transfer  # (K, 1, K, K)
    backwards: bool = False

    @classmethod
    def of(cls, triple: Array) -> Self:
        return cls(Transfer.of(namespace(triple).permute_dims(triple, (1, 0, 2))[:, None]))

    def __call__(self, incoming: Array) -> Array:  # (B, K²)
        outgoing = self.by_middle(self._middle_first(incoming, self.backwards))
        order = (1, 2, 0) if self.backwards else (1, 0, 2)
        return namespace(incoming).permute_dims(outgoing, order).reshape(incoming.shape)

    def reversed(self) -> Self:
        return replace(self, by_middle=self.by_middle.reversed(), backwards=not self.backwards)

    def steps(self, count: int) -> list[Self]:
        return [self] * count

    def counts(self, incoming: Array, reached: Array) -> Array:  # (K, K, K)
        """The expected count of each triple, from messages into some steps and the marginals after them."""
        xp, weights = namespace(incoming), self.by_middle.weights
        left, right = self._middle_first(incoming, False), self._middle_first(reached, True)
        if self.by_middle.offset is None:
            counts = xp.sum(softmax(left[..., None, :] + weights.mT) * right[..., None], axis=1).mT
        else:
            left = xp.exp(left - peak(left))
            counts = weights[:, 0] * (left.mT @ (right / push(left, weights)))
        return xp.permute_dims(counts, (1, 0, 2))

    def _middle_first(self, states: Array, middle_leads: bool) -> Array:  # (K, all rows, K)
        tags = self.by_middle.weights.shape[0]
        return namespace(states).permute_dims(states.reshape(-1, tags, tags), (1, 0, 2) if middle_leads else (2, 0, 1))
