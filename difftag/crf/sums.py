"""Exact sums over all tag sequences: forward-backward, and what follows from it."""

from dataclasses import dataclass
from typing import NamedTuple

from difftag.arrays import Array, arange, draw, logsumexp, namespace, peak, pick, softmax
from difftag.crf.chain import Chain
from difftag.crf.messages import Transfer, per_step


class Partition(NamedTuple):
    """A log-partition function's value, and its gradient for each kind of score."""

    value: Array  # (B,)
    unary: Array  # (B, N, K)
    pair: Array  # shaped like the chain's pair scores


@dataclass(frozen=True)
class Messages:
    """What the words on either side say of each word's tag, as logarithms up to a constant."""

    chain: Chain
    left: Array  # (B, N, K), or 0 if the words are independent
    right: Array
    transfer: Transfer | None = None

    @property
    def logits(self) -> Array:  # (B, N, K)
        """The log-marginals, up to a constant for each word."""
        return self.chain.unary if self.transfer is None else self.left + self.chain.unary + self.right

    def log_z(self) -> Array:  # (B,)
        chain, xp = self.chain, namespace(self.chain.unary)
        if self.transfer is None:
            return chain.total(logsumexp(chain.unary))
        # Each step forward dropped its peak, so these and the last word's sum make up Z.
        prefix = self.left + chain.unary
        at_end = arange(prefix.shape[1], prefix) == chain.lengths[:, None] - 1
        return chain.total(xp.where(at_end, logsumexp(prefix), peak(prefix)[..., 0]))

    def pair_marginals(self) -> Array:
        """Shaped like the transitions: for a shared matrix, the expected counts in the batch."""
        assert self.transfer is not None
        unary, live = self.chain.unary, self.chain.mask[:, 1:]
        return self.transfer.joint((self.left + unary)[:, :-1], (unary + self.right)[:, 1:], live)

    def next_given(self, tags: Array) -> Array:  # (B, N-1, K)
        """The distribution of each word's tag, given that the word before it has `tags` (B, N)."""
        return softmax(_rows(self.chain, tags[:, :-1]) + (self.chain.unary + self.right)[:, 1:])

    def previous_given(self, tags: Array) -> Array:  # (B, N-1, K)
        """The distribution of each word's tag, given that the word after it has `tags` (B, N)."""
        rows = _rows(self.chain, tags[:, 1:], transposed=True)
        return softmax((self.left + self.chain.unary)[:, :-1] + rows)

    def sample(self, uniform: Array) -> Array:  # (B, N)
        """Draw one sequence per sentence, given a number in (0, 1) for each word."""
        xp, pair = namespace(uniform), self.chain.transitions
        if pair is None:
            return draw(softmax(self.chain.unary), uniform)
        suffix = self.chain.unary + self.right
        tags = [draw(softmax(suffix[:, 0]), uniform[:, 0])]
        for i, step in enumerate(per_step(pair, uniform.shape[1] - 1), start=1):
            row = step[tags[-1]] if step.ndim == 2 else pick(step.mT, tags[-1][:, None])
            tags.append(draw(softmax(row + suffix[:, i]), uniform[:, i]))
        return xp.stack(tags, axis=1)


def forward_backward(chain: Chain) -> Messages:
    if chain.transitions is None:
        return Messages(chain, 0.0, 0.0)
    xp, steps = namespace(chain.unary), chain.unary.shape[1] - 1
    transfer = Transfer.of(chain.transitions)
    unary, live = xp.unstack(chain.unary, axis=1), xp.unstack(chain.mask[..., None], axis=1)

    left = [xp.zeros_like(unary[0])]
    for i, step in enumerate(transfer.steps(steps)):
        left.append(step(_level(left[-1] + unary[i])))
    right = [left[0]]
    for i, step in reversed(list(enumerate(transfer.reversed().steps(steps), start=1))):
        right.append(xp.where(live[i], step(_level(right[-1] + unary[i])), 0.0))
    return Messages(chain, xp.stack(left, axis=1), xp.stack(right[::-1], axis=1), transfer)


def _level(scores: Array) -> Array:
    """Drop the peak at every step, so that float32 is as precise at word 5,000 as at word 5."""
    return scores - peak(scores)


def _rows(chain: Chain, tags: Array, transposed: bool = False) -> Array:  # (B, N-1, K)
    pair = chain.transitions
    if pair is None:
        return 0.0
    pair = pair.mT if transposed else pair
    return pair[tags] if pair.ndim == 2 else pick(pair.mT, tags[..., None])
