"""Decoding one batch: from its scores to readings of its sentences."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from typing import Literal, NamedTuple

import numpy as np

from difftag.arrays import Array, arange, like, namespace
from difftag.crf import UNKNOWN, Chain
from difftag.crf.paths import n_best, viterbi
from difftag.crf.sums import forward_backward
from difftag.errors import OptionError
from difftag.model.spec import ModelSpec
from difftag.predict.posterior import Posterior
from difftag.predict.randomness import SentenceRandom
from difftag.predict.scorer import Encoded

MAX_READINGS = 100

_LEAST_BEAM = 4  # the best reading need not start with the first column's best tags


@dataclass(frozen=True)
class Decoding:
    """How to get tags from scores."""

    decode: Literal["greedy", "sample"] = "greedy"
    seed: int = 0
    n_best: int = 1
    draws: int = 1

    def __post_init__(self) -> None:
        if self.decode not in ("greedy", "sample"):
            raise OptionError(f"`decode` must be greedy or sample, not {self.decode}")
        if not all(isinstance(count, int) and 1 <= count <= MAX_READINGS for count in (self.n_best, self.draws)):
            raise OptionError(f"`n_best` and `draws` must be between 1 and {MAX_READINGS}")
        if self.draws > 1 and self.decode != "sample":
            raise OptionError("`draws` needs `decode` sample")
        if self.n_best > 1 and self.decode == "sample":
            raise OptionError("`n_best` cannot go with `decode` sample; `draws` gives several samples")
        if not isinstance(self.seed, Integral) or not 0 <= self.seed < 2**64:
            raise OptionError("`seed` must be between 0 and 2^64 - 1")

    @property
    def readings(self) -> int:
        return max(self.n_best, self.draws)


class Decoded(NamedTuple):
    """The readings of one batch, in the columns that were asked for."""

    readings: list[Array]  # (B, N, columns) each
    chains: dict[int, Chain]  # resolved; under diffusion, from the first call
    scores: Array | None = None  # (B, readings), if there are several: log-probabilities, or -inf for no such reading
    calls: Sequence[tuple[Array, Array | None, list[Chain]]] = ()  # of the denoiser: its input, rows and chains


def decode(
    spec: ModelSpec, encoded: Encoded, asked: list[int], given: Array | None, random: SentenceRandom, how: Decoding
) -> Decoded:
    """Decode the `asked` columns of a batch, around any `given` tags (B, N, C)."""
    if spec.diffusion:
        return _by_diffusion(spec, encoded, asked, given, random, how)
    is_greedy = how.decode == "greedy" and how.n_best == 1
    needed = range(max(asked) + 1) if spec.agreement and is_greedy else asked
    scored = zip(needed, encoded.chains(needed), strict=True)
    chains = {c: spec.inference.resolve(_constrained(spec, c, chain, given)) for c, chain in scored}
    if how.n_best > 1:
        return _n_best(spec, chains, how.n_best)
    xp = namespace(encoded.mask)
    if how.decode == "sample":
        draws = [_drawn(spec, chains, like(random.uniform(draw, 0), encoded.mask)) for draw in range(how.draws)]
        scores = xp.stack([score for _, score in draws], axis=1) if how.draws > 1 else None
        return Decoded([tags for tags, _ in draws], chains, scores)
    best: dict[int, Array] = {}
    for c, chain in chains.items():
        best[c] = viterbi(_agreeing(spec, c, chain, best))
    return Decoded([xp.stack([best[c] for c in asked], axis=-1)], {c: chains[c] for c in asked})


def _drawn(spec: ModelSpec, chains: dict[int, Chain], uniform: Array) -> tuple[Array, Array]:  # (B, N, columns), (B,)
    """One draw, each column given those before it, and its log-probability."""
    tags: dict[int, Array] = {}
    score: Array = 0.0
    for c, chain in chains.items():
        messages = forward_backward(spec.columns[c].calibrated(_agreeing(spec, c, chain, tags)))
        tags[c] = messages.sample(uniform[..., c])
        score = score + messages.chain.score(tags[c]) - messages.log_z()
    return namespace(uniform).stack(list(tags.values()), axis=-1), score


def _by_diffusion(
    spec: ModelSpec, encoded: Encoded, asked: list[int], given: Array | None, random: SentenceRandom, how: Decoding
) -> Decoded:
    """The denoiser needs all columns, whichever are asked for."""
    assert spec.diffusion
    calls: list[tuple[Array, Array | None, list[Chain]]] = []

    def denoise(noisy: Array, t: Array, rows: Array | None = None) -> list[Chain]:
        of_rows = given if given is None or rows is None else given[rows]
        chains = [_constrained(spec, c, chain, of_rows) for c, chain in enumerate(encoded(noisy, t, rows))]
        if how.draws == 1:
            calls.append((noisy, rows, chains))
        return chains

    def uniform(step: int, draw: int = 0) -> Array:
        return like(random.uniform(draw, step), encoded.mask)

    known = like(np.full((*encoded.mask.shape, len(spec.columns)), UNKNOWN), encoded.mask) if given is None else given
    if how.decode == "sample":
        found = [spec.diffusion.sample(denoise, known, partial(uniform, draw=d)) for d in range(how.draws)]
    else:
        found = [spec.diffusion.greedy(denoise, known, uniform, spec.threshold if how.n_best == 1 else 0.0)]
    chains = {c: found[0][1][c] for c in asked}
    if how.n_best > 1:
        return _n_best(spec, chains, how.n_best)
    scores = None
    if how.draws > 1:
        posteriors = {c: Posterior(spec.columns[c].calibrated(chain)) for c, chain in chains.items()}
        of_draws = [sum(posteriors[c].of_sequence(tags[..., c]) for c in asked) for tags, _ in found]
        scores = namespace(known).stack(of_draws, axis=1)
    return Decoded([tags[..., asked] for tags, _ in found], chains, scores, calls)


def _constrained(spec: ModelSpec, c: int, chain: Chain, given: Array | None) -> Chain:
    """Column `c`'s chain, under the given tags and its scheme's rules."""
    if given is not None:
        if spec.agreement:
            chain = spec.agreement.narrow(c, chain, enumerate(namespace(given).unstack(given, axis=-1)))
        chain = chain.given(given[..., c])
    return chain.constrained_by(grammar) if (grammar := spec.columns[c].grammar) else chain


def _agreeing(spec: ModelSpec, c: int, chain: Chain, earlier: dict[int, Array]) -> Chain:
    """Column `c`'s chain, once the `earlier` columns' tags (B, N) are chosen."""
    return spec.agreement.narrow(c, chain, earlier.items()) if spec.agreement else chain


def _n_best(spec: ModelSpec, chains: dict[int, Chain], count: int) -> Decoded:
    """A beam search over the columns, likeliest reading first. It is exact if the columns are independent."""
    some = next(iter(chains.values())).unary
    xp, rows = namespace(some), arange(len(some), some)[:, None]
    total = xp.zeros_like(some[:, :1, 0], dtype=xp.float64)  # (B, readings so far)
    columns: dict[int, Array] = {}  # (B, readings so far, N)
    for c, chain in chains.items():
        is_last = len(columns) + 1 == len(chains)
        width = count if is_last or not spec.agreement else max(count, _LEAST_BEAM)
        earlier = ({other: tags[:, r] for other, tags in columns.items()} for r in range(total.shape[1]))
        narrowed = [_agreeing(spec, c, chain, tags) for tags in earlier]
        different = [chain] if narrowed[0] is chain else narrowed
        found = [_scored_best(spec.columns[c].calibrated(each), width) for each in different]
        paths, scores = (xp.stack(part, axis=1) for part in zip(*found, strict=True))
        sums = (total[..., None] + scores).reshape(len(rows), -1)
        top = xp.argsort(-sums, axis=1, stable=True)[:, :width]
        total, parents = sums[rows, top], top // width
        columns = {other: tags[rows, parents] for other, tags in columns.items()}
        columns[c] = paths[rows, parents % len(found), top % width]
    return Decoded(list(xp.unstack(xp.stack(list(columns.values()), axis=-1), axis=1)), chains, total)


def _scored_best(chain: Chain, count: int) -> tuple[Array, Array]:  # (B, count, N), (B, count)
    """The best sequences, and their log-probabilities: -inf where there are no more."""
    xp, (paths, exists) = namespace(chain.unary), n_best(chain, count)
    precise = replace(chain, unary=xp.astype(chain.unary, xp.float64))
    scores = xp.stack([precise.score(path) for path in xp.unstack(paths, axis=1)], axis=1)
    return paths, xp.where(exists, scores - forward_backward(chain).log_z()[:, None], -xp.inf)
