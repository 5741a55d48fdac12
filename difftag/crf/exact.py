"""Exact inference: the conditional random field itself."""

from dataclasses import dataclass

from difftag.arrays import Array
from difftag.crf import kernels
from difftag.crf.chain import Chain
from difftag.crf.inference import Variational
from difftag.crf.sums import Partition, forward_backward, without_kernels


@dataclass(frozen=True)
class Exact(Variational):
    """Forward-backward for marginals, Viterbi for decoding, the log-likelihood as the loss."""

    def resolve(self, chain: Chain) -> Chain:
        return chain

    def logits(self, chain: Chain) -> Array:
        return forward_backward(chain).logits

    def partition(self, chain: Chain) -> Partition:
        if kernels.apply_to(chain):
            return Partition(*kernels.run("partition", chain, _partition))
        return _partition(chain)


def _partition(chain: Chain) -> Partition:
    return without_kernels(chain).partition()
