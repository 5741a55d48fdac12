"""Decoding one batch: from its scores to readings of its sentences."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from difftag.arrays import Array, arange, like, namespace
from difftag.crf import UNKNOWN, Chain
from difftag.crf.paths import n_best, viterbi
from difftag.crf.sums import forward_backward
from difftag.errors import UsageError
from difftag.model.spec import Model
from difftag.predict.randomness import SentenceNoise
from difftag.predict.scorer import Encoded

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
    in_turn: bool = True  # whether each column was chosen given those before it


def decode(
    model: Model, encoded: Encoded, asked: list[int], given: Array | None, noise: SentenceNoise, how: Decoding
) -> Decoded:
    """Decode the `asked` columns of a batch, around any `given` tags (B, N, C)."""
    if model.diffusion:
        return _by_diffusion(model, encoded, asked, given, noise, how)
    needed = range(max(asked) + 1) if model.agreement and how.decode == "greedy" and how.n_best == 1 else asked
    scored = zip(needed, encoded.once(needed), strict=True)
    chains = {c: model.inference.resolve(_constrained(model, c, chain, given)) for c, chain in scored}
    if how.n_best > 1:
        return _n_best(model, chains, how.n_best)

    def reading(choose: Callable[[int, Chain], Array]) -> Array:
        tags: dict[int, Array] = {}
        for c, chain in chains.items():
            tags[c] = choose(c, agreeing(model, c, chain, tags))
        return namespace(encoded.mask).stack([tags[c] for c in asked], axis=-1)

    def drawn(draw: int) -> Array:
        numbers = like(noise.uniform(draw, 0), encoded.mask)
        return reading(lambda c, chain: forward_backward(model.columns[c].calibrated(chain)).sample(numbers[..., c]))

    if how.decode == "sample":
        return Decoded(list(map(drawn, range(how.draws))), chains)
    return Decoded([reading(lambda _, chain: viterbi(chain))], {c: chains[c] for c in asked})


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
        return _n_best(model, chains, how.n_best)
    return Decoded([tags[..., asked] for tags, _ in found], chains, calls=calls, in_turn=False)


def _constrained(model: Model, c: int, chain: Chain, given: Array | None) -> Chain:
    """Column `c`'s chain, under the given tags and its scheme's rules."""
    if given is not None:
        if model.agreement:
            chain = model.agreement.narrow(c, chain, enumerate(namespace(given).unstack(given, axis=-1)))
        chain = chain.given(given[..., c])
    return chain.under(grammar) if (grammar := model.columns[c].grammar) else chain


def agreeing(model: Model, c: int, chain: Chain, earlier: dict[int, Array]) -> Chain:
    """Column `c`'s chain, once the `earlier` columns' tags (B, N) are chosen."""
    return model.agreement.narrow(c, chain, earlier.items()) if model.agreement else chain


def _n_best(model: Model, chains: dict[int, Chain], count: int) -> Decoded:
    """A beam over the columns, which is exact if they are independent. The greedy reading stays first."""
    some = next(iter(chains.values())).unary
    xp, rows = namespace(some), arange(len(some), some)[:, None]
    total = xp.zeros_like(some[:, :1, 0], dtype=xp.float64)  # (B, readings so far)
    columns: dict[int, Array] = {}  # (B, readings so far, N)
    for c, chain in chains.items():
        earlier = ({other: tags[:, r] for other, tags in columns.items()} for r in range(total.shape[1]))
        narrowed = [agreeing(model, c, chain, tags) for tags in earlier]
        different = [chain] if narrowed[0] is chain else narrowed
        found = [_scored_best(model.columns[c].calibrated(own), count) for own in different]
        paths, scores = (xp.stack(part, axis=1) for part in zip(*found, strict=True))
        sums = (total[..., None] + scores).reshape(len(rows), -1)
        top = xp.argsort(xp.where(arange(sums.shape[1], some) == 0, -xp.inf, -sums), axis=1, stable=True)[:, :count]
        total, parents = sums[rows, top], top // count
        columns = {other: tags[rows, parents] for other, tags in columns.items()}
        columns[c] = paths[rows, parents % len(found), top % count]
    return Decoded(list(xp.unstack(xp.stack(list(columns.values()), axis=-1), axis=1)), chains, total > -xp.inf)


def _scored_best(chain: Chain, count: int) -> tuple[Array, Array]:  # (B, count, N), (B, count)
    """The best sequences, and their log-probabilities: -inf where there are no more."""
    xp, (paths, exists) = namespace(chain.unary), n_best(chain, count)
    precise = replace(chain, unary=xp.astype(chain.unary, xp.float64))
    scores = xp.stack([precise.score(path) for path in xp.unstack(paths, axis=1)], axis=1)
    return paths, xp.where(exists, scores - forward_backward(chain).log_z()[:, None], -xp.inf)
