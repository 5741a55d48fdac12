"""Diffusion whose noise hides tags instead of changing them, so that the denoiser can trust every tag it sees."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from difftag.arrays import Array, arange, like, namespace
from difftag.crf import UNKNOWN, Chain, Inference
from difftag.crf.paths import viterbi
from difftag.crf.sums import forward_backward
from difftag.diffusion.process import Denoiser, Diffusion, Uniform, sureness

_ALL_HIDDEN = 0.3  # the share of training sentences that are shown as the first call sees them


@dataclass(frozen=True)
class MaskingDiffusion(Diffusion):
    """A hidden tag is UNKNOWN. How many are hidden is plain to see, so the denoiser is told no step."""

    calls: int
    inference: Inference

    hides_tags = True

    @property
    def steps(self) -> Sequence[int]:
        return range(self.calls, 0, -1)

    @property
    def told_steps(self) -> int:
        return 1

    def shown(self, noisy: Array) -> Array:
        return noisy

    def revises(self, columns: int) -> bool:
        return columns > 1

    def noised(self, gold: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """Each column of a sentence has its own rate. A quarter are wholly hidden and a quarter wholly shown."""
        size, _, columns = gold.shape
        rates = np.where(rng.random((size, 1, 1)) < _ALL_HIDDEN, 1, rng.uniform(-0.5, 1.5, (size, 1, columns)))
        hidden = like(rng.random(gold.shape, np.float32) < rates, gold)
        return namespace(gold).where(hidden, UNKNOWN, gold), _no_step(gold)

    def loss(self, chains: list[Chain], gold: Array, noisy: Array, t: Array, partial: bool = True) -> Array:  # (B,)
        """The loss of the hidden tags, given those shown."""
        return sum(
            self.inference.loss(chain.given(noisy[..., c]), gold[..., c], partial) for c, chain in enumerate(chains)
        )

    def resolved(self, chains: list[Chain], noisy: Array) -> list[Chain]:
        return [self.inference.resolve(chain.given(noisy[..., c])) for c, chain in enumerate(chains)]

    def greedy(self, denoise: Denoiser, given: Array, uniform: Uniform, threshold: float) -> tuple[Array, list[Chain]]:
        """Each call settles each word's surest open tag, and any that reaches `threshold`. The last settles all."""
        xp = namespace(given)
        tags, rows, first = xp.asarray(given, copy=True), arange(given.shape[0], given), None
        for step in self.steps:
            shown = tags[rows]
            chains = self.resolved(denoise(shown, _no_step(shown), None if first is None else rows), shown)
            first, best = first or chains, xp.stack([viterbi(chain) for chain in chains], axis=-1)
            if step == 1 or threshold == 0 or len(chains) == 1:
                tags[rows] = best
                break
            sure = xp.where(shown == UNKNOWN, sureness(chains), 0.0)
            waiting = (shown == UNKNOWN) & (sure < threshold) & (sure < xp.max(sure, axis=-1, keepdims=True))
            waiting = waiting & chains[0].mask[..., None]
            tags[rows] = xp.where(waiting, UNKNOWN, best)
            if not len(rows := rows[xp.any(waiting, axis=(1, 2))]):
                break
        assert first is not None
        return tags, first

    def sample(self, denoise: Denoiser, given: Array, uniform: Uniform) -> tuple[Array, list[Chain]]:
        """Each call draws whole sequences, and settles an equal share of the tags, chosen at random."""
        xp = namespace(given)
        tags, first, turns = given, None, uniform(0) * self.calls
        for step in self.steps:
            chains, numbers = self.resolved(denoise(tags, _no_step(tags)), tags), uniform(step)
            first = first or chains
            drawn = [forward_backward(chain).sample(numbers[..., c]) for c, chain in enumerate(chains)]
            tags = xp.where(turns >= step - 1, xp.stack(drawn, axis=-1), tags)
        assert first is not None
        return tags, first


def _no_step(tags: Array) -> Array:  # (B,)
    return namespace(tags).zeros_like(tags[:, 0, 0])
