"""Exact inference: the conditional random field itself."""

from dataclasses import dataclass

from difftag.arrays import Array
from difftag.crf import kernels
from difftag.crf.chain import Chain
from difftag.crf.inference import Variational
from difftag.crf.sums import Partition, forward_backward


@dataclass(frozen=True)
class Exact(Variational):
    """Forward-backward for marginals, Viterbi for decoding, the log-likelihood as the loss."""

    def resolve(self, chain: Chain) -> Chain:
        return chain

    def logits(self, chain: Chain) -> Array:
        return forward_backward(chain).logits

    def partition(self, chain: Chain) -> Partition:
        if fused := kernels.for_chain(chain):
            return Partition(*fused.partition(chain.unary, chain.transitions, chain.lengths))
        return forward_backward(chain).partition()
