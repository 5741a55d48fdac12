"""The three ways to read a head's scores as a chain: as a CRF, an MEMM or an HMM."""

from collections.abc import Callable, Sequence

from difftag.arrays import Array
from difftag.crf import Chain
from difftag.crf.directed import hidden_markov, locally_normalised


def _random_field(scores: Sequence[Array], lengths: Array, order: int) -> Chain:
    """Scores that all words share come as matrices, whatever their order."""
    unary, tags = scores[0], scores[0].shape[-1]
    pair = scores[1] if order > 0 else None
    triple = scores[2].reshape(tags, tags, tags) if order > 1 else None
    return Chain(unary, lengths, pair if pair is None or pair.ndim == 2 else pair[:, 1:], triple=triple)


def _maximum_entropy(scores: Sequence[Array], lengths: Array, order: int) -> Chain:
    return locally_normalised(_random_field(scores, lengths, order))


def _hidden_markov(scores: Sequence[Array], lengths: Array, order: int) -> Chain:
    emissions, transitions = scores
    return hidden_markov(emissions, lengths, transitions.reshape((emissions.shape[-1] + 1,) * (order + 1)))


CHAINS: dict[str, Callable[[Sequence[Array], Array, int], Chain]] = {
    "crf": _random_field,
    "memm": _maximum_entropy,
    "hmm": _hidden_markov,
}
"""For each `head.kind`, a function from one column's scores, the sentences' lengths and the column's order."""
