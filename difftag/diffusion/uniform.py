"""The paper's diffusion, whose noise replaces tags with random ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from difftag.arrays import Array, arange, draw, like, namespace, softmax
from difftag.crf import UNKNOWN, Chain, Inference
from difftag.crf.chain import BANNED
from difftag.crf.paths import viterbi
from difftag.crf.sums import forward_backward
from difftag.diffusion.noise import Noise
from difftag.diffusion.process import Denoiser, Diffusion, Uniform, sureness

_TINY = 1e-30  # keeps the logarithm of a zero probability finite


@dataclass(frozen=True)
class UniformDiffusion(Diffusion):
    noise: Noise
    inference: Inference
    sizes: Sequence[int]  # the number of tags in each column

    @property
    def steps(self) -> Sequence[int]:
        return [t for t, _ in self.noise.halvings()]

    @property
    def told_steps(self) -> int:
        return self.noise.steps + 1

    def shown(self, noisy: Array) -> Array:
        return namespace(noisy).full_like(noisy, UNKNOWN)

    def revises(self, columns: int) -> bool:
        return True

    def noised(self, gold: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        t = like(rng.integers(1, self.noise.steps, len(gold), endpoint=True), gold)
        return self.corrupt(gold, t, like(rng.random(gold.shape, np.float32), gold)), t

    def corrupt(self, tags: Array, t: Array, uniform: Array) -> Array:  # (B, N, C)
        """Draw the noisy tags at steps `t` (B,), given a number in (0, 1) for each."""
        columns = [
            self.noise.corrupt(tags[..., c], t[:, None], size, uniform[..., c]) for c, size in enumerate(self.sizes)
        ]
        return namespace(tags).stack(columns, axis=-1)

    def loss(self, chains: list[Chain], gold: Array, noisy: Array, t: Array, partial: bool = True) -> Array:  # (B,)
        """KL between the true posterior and that of the denoiser's `chains`, plus their own loss."""
        xp, step = namespace(gold), t[:, None, None]
        total = 0.0
        for c, chain in enumerate(chains):
            tags = gold[..., c]
            loss, log_marginals = self.inference.fit(chain, tags, partial)
            truth = xp.astype(tags[..., None] == arange(self.sizes[c], tags), log_marginals.dtype)
            truth = xp.where(tags[..., None] == UNKNOWN, 1 / self.sizes[c], truth)
            target = self.noise.posterior(truth, noisy[..., c], step, step - 1)
            predicted = self.noise.posterior(xp.exp(log_marginals), noisy[..., c], step, step - 1)
            kl = xp.sum(target * (xp.log(target + _TINY) - xp.log(predicted + _TINY)), axis=-1)
            total = total + loss + chain.total(xp.where(tags == UNKNOWN, 0.0, kl))
        return total

    def resolved(self, chains: list[Chain], noisy: Array) -> list[Chain]:
        return [self.inference.resolve(chain) for chain in chains]

    def greedy(self, denoise: Denoiser, given: Array, uniform: Uniform, threshold: float) -> tuple[Array, list[Chain]]:
        """Feed back each call's best tags, until they repeat or the sentence's least sure reaches `threshold`."""
        xp = namespace(given)
        tags, rows, first = self._start(given, uniform), arange(given.shape[0], given), None
        for t, s in self.noise.halvings():
            noisy = tags[rows]
            chains = self.resolved(denoise(noisy, xp.full_like(rows, t), None if first is None else rows), noisy)
            first, words = first or chains, chains[0].mask[..., None]
            tags[rows] = best = xp.stack([viterbi(chain) for chain in chains], axis=-1)
            if s == 0 or threshold == 0:
                break
            going = xp.any((sureness(chains) < threshold) & words, axis=(1, 2))
            if chains is not first:
                going = going & xp.any((best != noisy) & words, axis=(1, 2))
            if not len(rows := rows[going]):
                break
        assert first is not None
        return tags, first

    def sample(self, denoise: Denoiser, given: Array, uniform: Uniform) -> tuple[Array, list[Chain]]:
        """The paper's decoding: draw every jump from the posterior."""
        xp = namespace(given)
        tags, first = self._start(given, uniform), None
        for t, s in self.noise.halvings():
            chains = self.resolved(denoise(tags, xp.full_like(given[:, 0, 0], t)), tags)
            first = first or chains
            numbers = uniform(t)
            columns = [self._jump(chain, tags[..., c], t, s, numbers[..., c]) for c, chain in enumerate(chains)]
            tags = xp.where(given == UNKNOWN, xp.stack(columns, axis=-1), given)
        assert first is not None
        return tags, first

    def _jump(self, chain: Chain, noisy: Array, t: int, s: int, uniform: Array) -> Array:  # (B, N)
        xp = namespace(noisy)
        posterior = self.noise.posterior(softmax(forward_backward(chain).logits), noisy, t, s)
        if s > 0 or chain.legal is None:
            return draw(posterior, uniform)
        # The last jump is the answer, so its words are drawn jointly, from the legal sequences.
        scores = xp.where(chain.unary > BANNED / 10, xp.log(posterior + _TINY), BANNED)
        return forward_backward(Chain(scores, chain.lengths, legal=chain.legal)).sample(uniform)

    def _start(self, given: Array, uniform: Uniform) -> Array:
        """Pure noise, except for the given tags."""
        return self.corrupt(given, namespace(given).zeros_like(given[:, 0, 0]), uniform(0))
