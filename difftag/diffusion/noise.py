"""The forward process: uniform noise on tags."""

from dataclasses import dataclass

from difftag.arrays import Array, arange, namespace
from difftag.crf import UNKNOWN


@dataclass(frozen=True)
class Noise:
    """After t of T steps a tag survives with probability (1 - t/T)^power, or else is drawn anew."""

    steps: int
    power: float = 1.0

    def survival(self, t: Array) -> Array:
        return (1 - t / self.steps) ** self.power

    def halvings(self) -> list[tuple[int, int]]:
        """The jumps of decoding: T to T // 2, and so on down to 0."""
        return [(self.steps >> i, self.steps >> (i + 1)) for i in range(self.steps.bit_length())]

    def corrupt(self, tags: Array, t: Array, size: int, uniform: Array) -> Array:  # (B, N)
        """Draw y_t from `tags` (B, N), given a number in (0, 1) for each. UNKNOWN never survives."""
        xp = namespace(tags)
        survival = xp.where(tags == UNKNOWN, 0.0, self.survival(t))
        # Above the survival rate, the same number is again uniform and picks the new tag.
        fresh = (uniform - survival) / xp.clip(1 - survival, 1e-9, None) * size
        return xp.where(uniform < survival, tags, xp.clip(xp.astype(fresh, tags.dtype), 0, size - 1))

    def posterior(self, clean: Array, noisy: Array, t: Array, s: Array) -> Array:  # (B, N, K)
        """The distribution of y_s, given y_t = `noisy` (B, N) and a distribution over y_0.

        As in the paper, `clean` (B, N, K) is plugged in and the product is normalised once.
        `t` and `s` < `t` are numbers, or arrays (B, 1, 1).
        """
        xp, size = namespace(clean), clean.shape[-1]
        earlier = self.survival(s)
        ratio = self.survival(t) / earlier
        same = xp.astype(noisy[..., None] == arange(size, noisy), clean.dtype)
        weights = (ratio * same + (1 - ratio) / size) * (earlier * clean + (1 - earlier) / size)
        return weights / xp.sum(weights, axis=-1, keepdims=True)
