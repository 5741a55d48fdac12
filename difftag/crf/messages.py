"""Passing messages between neighbouring words, which every kind of inference does."""

from dataclasses import dataclass
from typing import Self

from difftag.arrays import Array, detach, logsumexp, namespace, peak

# While pair scores span less than this, no sum of their exponentials can underflow in float32.
_SAFE_SPREAD = 40.0


def push(vectors: Array, matrices: Array) -> Array:  # (..., K)
    """Multiply each of `vectors` (..., K) by one shared matrix (K, K), or by its own."""
    if matrices.ndim == 2:
        return vectors @ matrices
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

    Moderate scores are kept as exp(w - offset), which makes that a matrix product. Others
    stay as logarithms, with no offset, and cost K² exponentials a word.
    """

    weights: Array  # (..., K, K)
    offset: float | None

    @classmethod
    def of(cls, pair: Array) -> Self:
        xp = namespace(pair)
        if 0 in pair.shape:
            return cls(pair, None)
        low, high = float(xp.min(detach(pair))), float(xp.max(detach(pair)))
        return cls(xp.exp(pair - high), high) if high - low < _SAFE_SPREAD else cls(pair, None)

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
