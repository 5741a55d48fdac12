"""What every kind of inference offers."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import NamedTuple

from difftag.arrays import Array, detach, log_softmax, namespace, pick, softmax
from difftag.crf.chain import UNKNOWN, Chain
from difftag.crf.paths import viterbi
from difftag.crf.sums import Partition, forward_backward


class Fit(NamedTuple):
    loss: Array  # (B,)
    log_marginals: Array  # (B, N, K), differentiable


class Inference(ABC):
    """A way to turn a chain's scores into a distribution over tag sequences."""

    @abstractmethod
    def logits(self, chain: Chain) -> Array:  # (B, N, K)
        """Each word's log-marginals, up to a constant, on a chain with pair scores."""

    @abstractmethod
    def structured_loss(self, chain: Chain, gold: Array, partial: bool) -> Array:  # (B,)
        """The loss on a chain with pair scores."""

    def resolve(self, chain: Chain) -> Chain:
        """The chain whose exact distribution is this method's answer.

        An approximation leaves the words independent, bar the illegal pairs. Decoding, sampling
        and n-best lists are then exact algorithms on the result, so none gives an illegal sequence.
        """
        return chain if chain.pair is None else replace(chain, unary=self.logits(chain), pair=None)

    def log_marginals(self, chain: Chain) -> Array:  # (B, N, K)
        return log_softmax(forward_backward(self.resolve(chain)).logits)

    def marginals(self, chain: Chain) -> Array:  # (B, N, K)
        return softmax(forward_backward(self.resolve(chain)).logits)

    def decode(self, chain: Chain) -> Array:  # (B, N)
        return viterbi(self.resolve(chain))

    def loss(self, chain: Chain, gold: Array, partial: bool = True) -> Array:  # (B,)
        """The loss of `gold` (B, N), in which UNKNOWN tags are left free. If it is not `partial`, it has none."""
        if chain.pair is None:
            return cross_entropy(chain, log_softmax(chain.unary), gold)
        return self.structured_loss(chain, gold, partial)

    def fit(self, chain: Chain, gold: Array, partial: bool = True) -> Fit:
        """The loss together with the marginals, as diffusion needs them."""
        return Fit(self.loss(chain, gold, partial), self.log_marginals(chain))


class Variational(Inference):
    """Inference that maximises score plus an entropy. The maximum's gradient is the marginals."""

    @abstractmethod
    def partition(self, chain: Chain) -> Partition:
        """The maximum (log Z, for exact inference) and its gradient."""

    def structured_loss(self, chain: Chain, gold: Array, partial: bool) -> Array:
        return self._maximum(chain) - self._clamped(chain, gold, partial)

    def _clamped(self, chain: Chain, gold: Array, partial: bool) -> Array:  # (B,)
        """The maximum with the known tags fixed. If all are known, that is their score."""
        return self._maximum(chain.given(gold)) if partial else chain.score(gold)

    def _maximum(self, chain: Chain) -> Array:  # (B,)
        """The maximum, with its known gradient attached, so autograd never enters the loop.

        Shared scores get the gradient of the batch's sum: weigh all sentences alike.
        """
        xp = namespace(chain.unary)
        value, unary, *gradients = self.partition(chain.mapped(detach))
        total = value + chain.total(xp.sum(unary * (chain.unary - detach(chain.unary)), axis=-1))
        for scores, gradient in zip((chain.pair, chain.triple), gradients, strict=True):
            if scores is not None:
                moved = gradient * (scores - detach(scores))
                total = total + (xp.sum(moved, axis=(1, 2, 3)) if moved.ndim == 4 else xp.sum(moved) / len(value))
        return total


def cross_entropy(chain: Chain, log_marginals: Array, gold: Array) -> Array:  # (B,)
    xp = namespace(gold)
    chosen = pick(log_marginals, xp.clip(gold, 0, None))
    return -chain.total(xp.where(gold == UNKNOWN, 0.0, chosen))
