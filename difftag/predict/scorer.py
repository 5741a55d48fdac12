"""From a network's stages to chains, in the same way for training and for tagging."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, Protocol

from difftag.arrays import Array, Bools, Ints, namespace
from difftag.crf import Chain
from difftag.model.families import CHAINS
from difftag.model.pieces import Subwords
from difftag.model.spec import ModelSpec
from difftag.text.batches import WINDOW, Batch

_MARGIN = 64  # words of context on each side of a window


class Scorer(Protocol):
    """A network: in torch, or as exported graphs."""

    def array(self, values: Any) -> Array:
        """NumPy `values` as the network takes them."""

    def embed(self, features: Array, characters: Array, pieces: Array) -> Array:  # (types, width)
        """Run once per word type."""

    def contextualise(self, sequences: Array) -> Array:  # (W, L, width)
        """Run once per sentence, on its pieces, if there is a pretrained encoder."""

    def encode(self, vectors: Array, bigrams: Array, mask: Array) -> Array:  # (B, N, state)
        """Run once per sentence."""

    def denoise(self, state: Array, noisy: Array, t: Array, mask: Array) -> Array:  # (B, N, width)
        """Run once per denoising step, under diffusion."""

    def score(self, column: int, state: Array) -> Sequence[Array]:
        """One column's unary scores, then those of its transitions."""


class Words(NamedTuple):
    """What is known of each word alone, in a batch (B, N, ...)."""

    vectors: Array
    ids: Ints  # the row of the first feature, from which bigrams are found
    pieces: Ints  # see `ModelSpec.encoder_pieces`


class Encoded:
    """A batch that has been through the encoder. Calling it is a `Denoiser`."""

    def __init__(self, spec: ModelSpec, scorer: Scorer, batch: Batch, words: Words) -> None:
        self.spec, self.scorer = spec, scorer
        self.mask, self.lengths = scorer.array(batch.mask), scorer.array(batch.lengths)
        bigrams = spec.lexicon.bigram_rows(words.ids * batch.mask) if spec.lexicon.bigrams else words.ids
        self.state = _in_windows(self._encode, words.vectors, bigrams, words.pieces, batch.mask)

    def __call__(self, noisy: Array, t: Array, rows: Array | None = None) -> list[Chain]:
        state, mask, lengths = (x if rows is None else x[rows] for x in (self.state, self.mask, self.lengths))
        state = _in_windows(lambda state, noisy, mask: self.scorer.denoise(state, noisy, t, mask), state, noisy, mask)
        return [self._chain(c, state, lengths) for c in range(len(self.spec.columns))]

    def chains(self, columns: Iterable[int]) -> list[Chain]:
        """Some columns' chains, from a one-shot model."""
        return [self._chain(c, self.state, self.lengths) for c in columns]

    def _encode(self, vectors: Array, bigrams: Ints, pieces: Ints, mask: Bools) -> Array:
        scorer, subwords = self.scorer, self.spec.lexicon.pieces
        if pieces.size:
            assert isinstance(subwords, Subwords)
            sequences, places = map(scorer.array, subwords.sequences(pieces, mask))
            states = scorer.contextualise(sequences).reshape(-1, vectors.shape[-1])[places]
            vectors = vectors + states.mean(2)
        return scorer.encode(vectors, scorer.array(bigrams), scorer.array(mask))

    def _chain(self, c: int, state: Array, lengths: Array) -> Chain:
        as_chain = CHAINS[self.spec.architecture.head.kind]
        return as_chain(self.scorer.score(c, state), lengths, self.spec.columns[c].order)


def _in_windows(function: Callable[..., Array], *inputs: Array) -> Array:
    """Apply `function` to arrays (B, N, ...). A long sentence, alone in its batch, goes in overlapping windows."""
    length = inputs[0].shape[1]
    if length <= WINDOW:
        return function(*inputs)
    stride, pieces = WINDOW - 2 * _MARGIN, []
    for start in range(0, length, stride):
        left = max(0, start - _MARGIN)
        output = function(*(x[:, left : start + stride + _MARGIN] for x in inputs))
        pieces.append(output[:, start - left : start - left + stride])
    return namespace(inputs[0]).concat(pieces, axis=1)
