"""Exact sums over all tag sequences: forward-backward, and what follows from it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from difftag.arrays import Array, arange, draw, logsumexp, namespace, peak, pick, softmax
from difftag.crf import kernels
from difftag.crf.chain import Chain
from difftag.crf.messages import Shift, Transfer, per_step
from difftag.crf.sweeps import in_logarithms, in_probabilities


class Partition(NamedTuple):
    """A log-partition function's value, and its gradient for each kind of score, shaped like those."""

    value: Array  # (B,)
    unary: Array
    pair: Array
    triple: Array | None = None


@dataclass(frozen=True)
class Messages:
    """What the words on either side say of each word's state, as logarithms up to a constant."""

    chain: Chain
    left: Array  # like the chain's states, or 0 if the words are independent
    right: Array
    transfer: Any = None  # a Transfer, or with triples a Shift
    dropped: Array | None = None  # (B, N): what each step forward left out of log Z, if not its peak

    @property
    def logits(self) -> Array:  # (B, N, K)
        """The log-marginals, up to a constant for each word."""
        return self.chain.unary if self.transfer is None else self.left + self.chain.unary + self.right

    def log_z(self) -> Array:  # (B,)
        chain, xp = self.chain, namespace(self.chain.unary)
        if self.transfer is None:
            return chain.total(logsumexp(chain.unary))
        if self.dropped is not None:
            return chain.total(self.dropped)
        # Each step forward dropped its peak, so these and the last word's sum make up Z.
        prefix = self.left + chain.states
        at_end = arange(prefix.shape[1], prefix) == chain.lengths[:, None] - 1
        return chain.total(xp.where(at_end, logsumexp(prefix), peak(prefix)[..., 0]))

    def partition(self) -> Partition:
        """Log Z and the marginals. Shared scores get their expected counts in the whole batch."""
        unary, live = self.chain.unary, self.chain.mask[:, 1:]
        pairs = self.transfer.joint((self.left + unary)[:, :-1], (unary + self.right)[:, 1:], live)
        return Partition(self.log_z(), softmax(self.logits), pairs)

    def previous_given(self, tags: Array) -> Array:  # (B, N-1, K)
        """The distribution of each word's tag, given that the word after it has `tags` (B, N)."""
        rows = _rows(self.chain, tags[:, 1:], transposed=True)
        return softmax((self.left + self.chain.unary)[:, :-1] + rows)

    def next_given(self, tags: Array, earlier: Array) -> Array:  # (B, N-1, K)
        """The distribution of each word's tag, given that the word before it has `tags` (B, N).

        Only triples look back to the word before that, whose tags have the weights `earlier` (B, N-1, K).
        """
        return softmax(_rows(self.chain, tags[:, :-1]) + (self.chain.unary + self.right)[:, 1:])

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


class PairMessages(Messages):
    """The messages of a chain with triples, whose states are pairs of tags."""

    @property
    def logits(self) -> Array:
        return logsumexp(self._square(self.left + self.chain.states + self.right), axis=-2)

    def partition(self) -> Partition:
        chain, xp, prefix = self.chain, namespace(self.left), self.left + self.chain.states
        states = softmax(prefix + self.right)
        pairs = self._square(states * chain.mask[..., None])[:, 1:]
        triples = self.transfer.counts(prefix[:, 1:-1], pairs[:, 1:])
        assert chain.pair is not None
        pairs = xp.sum(pairs, axis=(0, 1)) if chain.pair.ndim == 2 else pairs
        return Partition(self.log_z(), xp.sum(self._square(states), axis=-2), pairs, triples)

    def previous_given(self, tags: Array) -> Array:
        return softmax(pick(self._square(self.left + self.chain.states + self.right), tags[..., None])[:, 1:])

    def next_given(self, tags: Array, earlier: Array) -> Array:
        xp, before = namespace(tags), tags[:, :-1]
        onward = pick(self._square(self.chain.states + self.right)[:, 1:].mT, before[..., None])
        given_both = softmax(xp.permute_dims(self.chain.triple, (1, 0, 2))[before] + onward[..., None, :])
        return (earlier[..., None, :] @ given_both)[..., 0, :]

    def sample(self, uniform: Array) -> Array:
        xp, suffix, triple = namespace(uniform), self._square(self.chain.states + self.right), self.chain.triple
        assert triple is not None
        rows = arange(len(uniform), uniform)
        tags = [xp.zeros_like(rows), draw(softmax(suffix[:, 0, 0]), uniform[:, 0])]
        for i in range(1, uniform.shape[1]):
            tags.append(draw(softmax(triple[tags[-2], tags[-1]] + suffix[rows, i, tags[-1]]), uniform[:, i]))
        return xp.stack(tags[1:], axis=1)

    def _square(self, states: Array) -> Array:  # (B, N, K, K)
        return states.reshape(*self.chain.unary.shape, self.chain.unary.shape[2])


def forward_backward(chain: Chain) -> Messages:
    if kernels.apply_to(chain):
        left, right = kernels.run("sweeps", chain, _sweeps)
        return Messages(chain, left, right, Transfer.of(chain.transitions))
    return without_kernels(chain)


def without_kernels(chain: Chain) -> Messages:
    """Forward-backward in array code, by whichever loop suits the chain."""
    if chain.transitions is None:
        return Messages(chain, 0.0, 0.0)
    transfer: Any = Transfer.of(chain.transitions) if chain.triple is None else Shift.of(chain.triple)
    if chain.triple is not None:
        return PairMessages(chain, *in_logarithms(chain, transfer), transfer)
    if transfer.weights.ndim > 2 or transfer.offset is None:
        return Messages(chain, *in_logarithms(chain, transfer), transfer)
    left, right, dropped = in_probabilities(chain, transfer)
    return Messages(chain, left, right, transfer, dropped)


def _sweeps(chain: Chain) -> tuple[Array, Array]:
    return in_logarithms(chain, Transfer.of(chain.transitions))


def _rows(chain: Chain, tags: Array, transposed: bool = False) -> Array:  # (B, N-1, K)
    pair = chain.transitions
    if pair is None:
        return 0.0
    pair = pair.mT if transposed else pair
    return pair[tags] if pair.ndim == 2 else pick(pair.mT, tags[..., None])
