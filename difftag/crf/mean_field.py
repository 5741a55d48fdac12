"""Parallel mean field (Wang et al. 2020)."""

from dataclasses import dataclass, replace

from difftag.arrays import Array, softmax
from difftag.crf import kernels
from difftag.crf.chain import Chain
from difftag.crf.inference import Fit, Inference, cross_entropy
from difftag.crf.messages import push, to_words


@dataclass(frozen=True)
class MeanField(Inference):
    """Update every word at once from its neighbours' beliefs, and train through the updates."""

    iterations: int

    def logits(self, chain: Chain) -> Array:
        if kernels.apply_to(chain):
            return kernels.run("mean_field", chain, _updated, self.iterations)
        return _updated(chain, self.iterations)

    def structured_loss(self, chain: Chain, gold: Array, partial: bool) -> Array:
        return self.fit(chain, gold).loss

    def fit(self, chain: Chain, gold: Array, partial: bool = True) -> Fit:
        log_marginals = self.log_marginals(replace(chain, legal=None))
        return Fit(cross_entropy(chain, log_marginals, gold), log_marginals)


def _updated(chain: Chain, iterations: int) -> Array:  # (B, N, K)
    """The logits after so many updates."""
    assert chain.pair is not None
    logits = chain.unary
    for _ in range(iterations):
        q = softmax(logits)
        left, right = to_words(push(q[:, :-1], chain.pair), push(q[:, 1:], chain.pair.mT), chain.mask)
        logits = chain.unary + left + right
    return logits
