"""From a network's three stages to chains, in the same way for training and for tagging."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from difftag.arrays import Array, namespace
from difftag.crf import Chain
from difftag.data.batches import WINDOW, Batch
from difftag.model import Model

_MARGIN = 64  # words of context on each side of a window


class Scorer(Protocol):
    """A network: in torch, or as exported graphs."""

    def array(self, values: Any) -> Array:
        """NumPy `values` as the network takes them."""

    def embed(self, features: Array, characters: Array) -> Array:  # (types, width)
        """Run once per word type."""

    def encode(self, vectors: Array, bigrams: Array, mask: Array) -> Array:  # (B, N, state)
        """Run once per sentence."""

    def score(self, state: Array, noisy: Array, t: Array, mask: Array) -> Sequence[Array]:
        """Run once per denoising step: each column's unary scores, then any pair scores."""


class Encoded:
    """A batch that has been through the encoder. Calling it is a `Denoiser`."""

    def __init__(self, model: Model, scorer: Scorer, batch: Batch, vectors: Array, heads: Any) -> None:
        """`heads` is each word's first feature (B, N), from which bigrams are found."""
        self.model, self.scorer = model, scorer
        self.mask, self.lengths = scorer.array(batch.mask), scorer.array(batch.lengths)
        bigrams = model.lexicon.bigram_rows(heads * batch.mask) if model.lexicon.bigrams else heads
        [self.state] = _in_windows(lambda *inputs: [scorer.encode(*inputs)], vectors, scorer.array(bigrams), self.mask)

    def __call__(self, noisy: Array, t: Array, rows: Array | None = None) -> list[Chain]:
        state, mask, lengths = (x if rows is None else x[rows] for x in (self.state, self.mask, self.lengths))

        def score(state: Array, noisy: Array, mask: Array) -> Sequence[Array]:
            return self.scorer.score(state, noisy, t, mask)

        scores = iter(_in_windows(score, state, noisy, mask))
        chains = []
        for column in self.model.columns:
            unary, pair = next(scores), next(scores) if column.order else None
            chains.append(Chain(unary, lengths, pair if pair is None or pair.ndim == 2 else pair[:, 1:]))
        return chains

    def once(self) -> list[Chain]:
        """The chains of a one-shot model, which has no noisy tags to see."""
        xp, shape = namespace(self.lengths), (*self.mask.shape, len(self.model.columns))
        return self(xp.zeros(shape, dtype=xp.int64, device=self.mask.device), xp.zeros_like(self.lengths))


def _in_windows(function: Callable[..., Sequence[Array]], *inputs: Array) -> Sequence[Array]:
    """Apply `function` to arrays (B, N, ...). A long sentence, alone in its batch, goes in overlapping windows."""
    length = inputs[0].shape[1]
    if length <= WINDOW:
        return function(*inputs)
    stride, pieces = WINDOW - 2 * _MARGIN, []
    for start in range(0, length, stride):
        left = max(0, start - _MARGIN)
        outputs = function(*(x[:, left : start + stride + _MARGIN] for x in inputs))
        pieces.append([x if x.ndim == 2 else x[:, start - left : start - left + stride] for x in outputs])
    xp = namespace(inputs[0])
    return [parts[0] if parts[0].ndim == 2 else xp.concat(parts, axis=1) for parts in zip(*pieces, strict=True)]
