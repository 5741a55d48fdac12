"""The Bregman CRF, or mean regularisation (Corro, Lacroix and Le Roux 2025)."""

from dataclasses import dataclass
from typing import NamedTuple

from difftag.arrays import Array, arange, logsumexp, namespace, softmax
from difftag.crf.chain import Chain
from difftag.crf.inference import Variational
from difftag.crf.messages import Transfer, to_words
from difftag.crf.sums import Partition

# Messages go one step before they are logarithms again, so pair scores may span more than in exact inference.
_SAFE_SPREAD = 60.0


class _Dual(NamedTuple):
    """Each word's unary score, split between the pair that it ends and the pair that it starts."""

    ending: Array  # (B, N, K)
    starting: Array  # (B, N, K)
    logits: Array  # (B, N, K)
    transfer: Transfer


@dataclass(frozen=True)
class Bregman(Variational):
    """Maximise <w, q> + τH(q) over pair marginals q that agree on the words they share.

    Making the two pairs around a word agree only moves score between them, so the projections
    are kept as that split, K numbers a word, and not as the K² pair marginals themselves.
    The loss is the Fenchel-Young loss.
    """

    iterations: int
    temperature: float = 1.0

    def logits(self, chain: Chain) -> Array:
        return self._solve(chain).logits

    def partition(self, chain: Chain) -> Partition:
        xp, dual = namespace(chain.unary), self._solve(chain)
        left, right = dual.starting[:, :-1], dual.ending[:, 1:]
        alone = xp.where(chain.lengths == 1, logsumexp(dual.logits[:, 0]), 0.0)
        value = chain.total(logsumexp(dual.transfer(left) + right)) + alone
        pairs = dual.transfer.joint(left, right, chain.mask[:, 1:])
        return Partition(self.temperature * value, softmax(dual.logits), pairs)

    def _solve(self, chain: Chain) -> _Dual:
        chain = chain.scaled(1 / self.temperature)
        xp, unary = namespace(chain.unary), chain.unary
        rightward = Transfer.of(chain.pair, _SAFE_SPREAD)
        leftward = rightward.reversed()
        position = arange(unary.shape[1], unary)[:, None]
        inner = (position > 0) & (position < chain.lengths[:, None, None] - 1)  # in two pairs
        share = xp.astype(xp.where(inner, 0.5, 1.0), unary.dtype)

        ending = starting = unary * share
        for sweep in range(2 * self.iterations + 1):
            left, right = to_words(rightward(starting[:, :-1]), leftward(ending[:, 1:]), chain.mask)
            logits = (left + unary + right) * share
            moving = inner & (position % 2 == sweep % 2)
            ending = xp.where(moving, logits - left, ending)
            starting = xp.where(moving, logits - right, starting)
        return _Dual(ending, starting, logits, rightward)
