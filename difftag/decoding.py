"""Decoding one batch: readings of its sentences, and how probable each tag and span is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from difftag.arrays import Array, arange, like, log_softmax, namespace, pick
from difftag.crf import UNKNOWN, Chain
from difftag.crf.paths import n_best, viterbi
from difftag.crf.sums import Messages, forward_backward
from difftag.data.spans import OUTSIDE
from difftag.errors import UsageError
from difftag.model import Column, Model
from difftag.randomness import SentenceNoise
from difftag.scorer import Encoded

MAX_READINGS = 100


@dataclass(frozen=True)
class Decoding:
    """How to get tags from scores."""

    decode: Literal["greedy", "sample"] = "greedy"
    seed: int = 0
    n_best: int = 1
    draws: int = 1

    def __post_init__(self) -> None:
        if self.decode not in ("greedy", "sample"):
            raise UsageError(f"decode must be greedy or sample, not {self.decode}")
        if not (1 <= self.n_best <= MAX_READINGS and 1 <= self.draws <= MAX_READINGS):
            raise UsageError(f"--n-best and --draws must be between 1 and {MAX_READINGS}")
        if self.draws > 1 and self.decode != "sample":
            raise UsageError("--draws needs --decode sample")
        if self.n_best > 1 and self.decode == "sample":
            raise UsageError("--n-best cannot go with --decode sample; --draws gives several samples")
        if not 0 <= self.seed < 2**64:
            raise UsageError("the seed must be between 0 and 2^64 - 1")

    @property
    def readings(self) -> int:
        return max(self.n_best, self.draws)


class Decoded(NamedTuple):
    """Of the columns that were asked for."""

    readings: list[Array]  # (B, N, columns) each
    chains: dict[int, Chain]  # resolved; under diffusion, from the first call
    exists: Array | None = None  # (B, readings): a short sentence may have fewer than n best
    calls: Sequence[tuple[Array, Array | None, list[Chain]]] = ()  # of the denoiser: its input, rows and chains


def decode(
    model: Model, encoded: Encoded, asked: list[int], given: Array | None, noise: SentenceNoise, how: Decoding
) -> Decoded:
    """Decode the `asked` columns of a batch, around any `given` tags (B, N, C)."""
    if model.diffusion:
        return _by_diffusion(model, encoded, asked, given, noise, how)
    needed = range(max(asked) + 1) if model.agreement else asked
    scored = zip(needed, encoded.once(needed), strict=True)
    chains = {c: model.inference.resolve(_constrained(model, c, chain, given)) for c, chain in scored}
    own = {c: chains[c] for c in asked}

    def in_turn(chains: dict[int, Chain], choose: Callable[[int, Chain], Array]) -> tuple[Array, dict[int, Chain]]:
        """Each column agrees with those before it. Returns the asked ones' tags, and what they were chosen from."""
        tags: dict[int, Array] = {}
        narrowed = {}
        for c, chain in chains.items():
            narrowed[c] = model.agreement.narrow(c, chain, tags.items()) if model.agreement else chain
            tags[c] = choose(c, narrowed[c])
        return namespace(encoded.mask).stack([tags[c] for c in asked], axis=-1), {c: narrowed[c] for c in asked}

    def drawn(draw: int) -> Array:
        numbers = like(noise.uniform(draw, 0), encoded.mask)
        return in_turn(calibrated(model, chains), lambda c, chain: forward_backward(chain).sample(numbers[..., c]))[0]

    if how.decode == "sample":
        return Decoded(list(map(drawn, range(how.draws))), own)
    best, narrowed = in_turn(chains, lambda _, chain: viterbi(chain))
    if how.n_best == 1:
        return Decoded([best], own)
    readings, exists = _joint_best(list(calibrated(model, narrowed).values()), how.n_best)
    return Decoded(readings, own, exists)


def _by_diffusion(
    model: Model, encoded: Encoded, asked: list[int], given: Array | None, noise: SentenceNoise, how: Decoding
) -> Decoded:
    """The denoiser needs all columns, whichever are asked for."""
    assert model.diffusion
    calls: list[tuple[Array, Array | None, list[Chain]]] = []

    def denoise(noisy: Array, t: Array, rows: Array | None = None) -> list[Chain]:
        own = given if given is None or rows is None else given[rows]
        chains = [_constrained(model, c, chain, own) for c, chain in enumerate(encoded(noisy, t, rows))]
        if how.draws == 1:
            calls.append((noisy, rows, chains))
        return chains

    def uniform(step: int, draw: int = 0) -> Array:
        return like(noise.uniform(draw, step), encoded.mask)

    known = like(np.full((*encoded.mask.shape, len(model.columns)), UNKNOWN), encoded.mask) if given is None else given
    if how.decode == "sample":
        found = [model.diffusion.sample(denoise, known, partial(uniform, draw=d)) for d in range(how.draws)]
    else:
        found = [model.diffusion.greedy(denoise, known, uniform, model.threshold if how.n_best == 1 else 0.0)]
    chains = {c: found[0][1][c] for c in asked}
    if how.n_best > 1:
        readings, exists = _joint_best(list(calibrated(model, chains).values()), how.n_best)
        return Decoded(readings, chains, exists)
    return Decoded([tags[..., asked] for tags, _ in found], chains, calls=calls)


def _constrained(model: Model, c: int, chain: Chain, given: Array | None) -> Chain:
    """Column `c`'s chain, under the given tags and its scheme's rules."""
    if given is not None:
        if model.agreement:
            chain = model.agreement.narrow(c, chain, enumerate(namespace(given).unstack(given, axis=-1)))
        chain = chain.given(given[..., c])
    return chain.under(grammar) if (grammar := model.columns[c].grammar) else chain


def calibrated(model: Model, chains: dict[int, Chain]) -> dict[int, Chain]:
    return {c: chain.scaled(1 / model.columns[c].temperature) for c, chain in chains.items()}


def _joint_best(chains: list[Chain], count: int) -> tuple[list[Array], Array]:
    """The best readings of independent columns are among the combinations of each one's best."""
    xp = namespace(chains[0].unary)
    rows = arange(len(chains[0].lengths), chains[0].unary)[:, None]
    total = xp.zeros_like(chains[0].unary[:, :1, 0], dtype=xp.float64)
    columns: list[Array] = []
    for chain in chains:
        paths, exists = n_best(chain, count)
        precise = replace(chain, unary=xp.astype(chain.unary, xp.float64))
        scores = xp.where(
            exists, xp.stack([precise.score(path) for path in xp.unstack(paths, axis=1)], axis=1), -xp.inf
        )
        sums = (total[..., None] + scores[:, None]).reshape(len(rows), -1)
        top = xp.argsort(-sums, axis=1, stable=True)[:, :count]
        total, columns = sums[rows, top], [*(old[rows, top // count] for old in columns), paths[rows, top % count]]
    return list(xp.unstack(xp.stack(columns, axis=-1), axis=1)), total > -xp.inf


class Belief:
    """One column's distribution over a batch. All results are logarithms."""

    def __init__(self, chain: Chain) -> None:
        self.messages: Messages = forward_backward(chain)
        self.marginals = log_softmax(self.messages.logits)

    def of_tags(self, tags: Array) -> Array:  # (B, N)
        return pick(self.marginals, tags)

    def of_sequence(self, tags: Array) -> Array:  # (B,)
        return self.messages.chain.score(tags) - self.messages.log_z()

    def span_terms(self, tags: Array, column: Column) -> Array:  # (B, N)
        """Terms that sum, over a span's words, to the probability of just that span: no more, no less.

        By the Markov property it is the first tag's marginal, times each later tag given those
        before, times the chance at either end that the neighbour is not part of the span.
        """
        xp, joins = namespace(tags), like(column.joins, tags)
        before, after = tags[:, :-1], tags[:, 1:]
        live = self.messages.chain.mask[:, 1:]
        joined = joins[before, after] & live
        outside = self.messages.previous_given(tags) * ~joins.mT[after]
        opens = xp.sum(outside, axis=-1)
        # The tag before each word is known within a span, and at its start is any that does not join.
        ids = arange(len(column.tags), tags)
        earlier = xp.where(joined[..., None], xp.astype(before[..., None] == ids, opens.dtype), outside)
        earlier = xp.concat([xp.astype(tags[:, :1, None] * 0 == ids, opens.dtype), earlier], axis=1)[:, :-1]
        following = self.messages.next_given(tags, earlier / (xp.sum(earlier, axis=-1, keepdims=True) + 1e-30))
        closes = xp.where(live & ~joined, xp.sum(following * ~joins[before], axis=-1), 1.0)

        marginal = xp.exp(self.of_tags(tags))
        entering = xp.where(joined, pick(following, after), marginal[:, 1:] * opens)
        terms = xp.concat([marginal[:, :1], entering], axis=1) * xp.concat(
            [closes, xp.ones_like(marginal[:, :1])], axis=1
        )
        return xp.where(tags == column.ids.get(OUTSIDE, -1), 0.0, xp.log(terms + 1e-30))
