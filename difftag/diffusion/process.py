"""What every kind of diffusion offers. Tags come as (B, N, C), for C columns denoised together."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar, Protocol

import numpy as np

from difftag.arrays import Array, namespace, softmax
from difftag.crf import Chain
from difftag.crf.sums import forward_backward

type Uniform = Callable[[int], Array]
"""Gives the i-th set of random numbers in (0, 1), one for each word and column: (B, N, C)."""


class Denoiser(Protocol):
    def __call__(self, noisy: Array, t: Array, rows: Array | None = None) -> list[Chain]:
        """One chain per column, from tags (R, N, C) at steps (R,), for these rows or else all."""


class Diffusion(ABC):
    """A noise process, its loss and its decoding. In decoding, the denoiser must condition on the `given` tags."""

    hides_tags: ClassVar[bool] = False  # whether the denoiser may be shown UNKNOWN

    @property
    @abstractmethod
    def steps(self) -> Sequence[int]:
        """Those at which decoding calls the denoiser."""

    @property
    @abstractmethod
    def told_steps(self) -> int:
        """How many different steps the denoiser can be told."""

    @abstractmethod
    def shown(self, noisy: Array) -> Array:  # (B, N, C)
        """Those of the `noisy` tags that are sure to be right, and so are not to be learned. The rest are UNKNOWN."""

    @abstractmethod
    def revises(self, columns: int) -> bool:
        """Whether greedy decoding of so many columns can make more than one call."""

    @abstractmethod
    def noised(self, gold: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """What the denoiser is trained on: noisy tags, and their steps (B,)."""

    @abstractmethod
    def loss(self, chains: list[Chain], gold: Array, noisy: Array, t: Array, partial: bool = True) -> Array:  # (B,)
        """The loss of the `chains` that the denoiser gave for `noisy` and `t`."""

    @abstractmethod
    def resolved(self, chains: list[Chain], noisy: Array) -> list[Chain]:
        """The answer of a call that saw `noisy` and gave `chains`."""

    @abstractmethod
    def greedy(self, denoise: Denoiser, given: Array, uniform: Uniform, threshold: float) -> tuple[Array, list[Chain]]:
        """The best tags, and the first call's answer. Only tags less sure than `threshold` lead to further calls."""

    @abstractmethod
    def sample(self, denoise: Denoiser, given: Array, uniform: Uniform) -> tuple[Array, list[Chain]]:
        """Drawn tags, and the first call's answer."""


def sureness(chains: list[Chain]) -> Array:  # (B, N, C)
    """The probability of each word's likeliest tag in each column."""
    xp = namespace(chains[0].unary)
    return xp.stack([xp.max(softmax(forward_backward(chain).logits), axis=-1) for chain in chains], axis=-1)
