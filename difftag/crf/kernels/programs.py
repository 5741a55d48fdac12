"""The kernels themselves. One program takes one sentence, and stops at its length.

All tensors are contiguous. N is the padded length, K the number of tags, and BLOCK is K rounded up
to a power of two. Pair scores are one matrix if SHARED, and otherwise one for each two neighbours.
"""

from typing import TypeAlias

import triton
import triton.language as tl

Tile: TypeAlias = tl.tensor  # noqa: UP040  # Triton reads annotations; or a scalar, or a pointer

_ABSENT = tl.constexpr(-1e30)  # the score of the tags that fill a block


@triton.jit
def _route(j: Tile, n: Tile, backwards: Tile) -> tuple[Tile, Tile, Tile]:
    """Step j of a sweep: the word that it leaves, the word that it reaches, and the pair between them."""
    source = j + backwards * (n - 1 - 2 * j)
    return source, source + 1 - 2 * backwards, source - backwards


@triton.jit
def _square(K: Tile, backwards: Tile, BLOCK: tl.constexpr) -> tuple[Tile, Tile]:
    """Where a matrix's scores are, with the sending tag first, and which of them exist."""
    a, b = tl.arange(0, BLOCK)[:, None], tl.arange(0, BLOCK)[None, :]
    return a * (K + backwards * (1 - K)) + b * (1 + backwards * (K - 1)), (a < K) & (b < K)


@triton.jit
def _matrix(pair: Tile, between: Tile, N: Tile, K: Tile, SHARED: tl.constexpr) -> Tile:
    return pair if SHARED else pair + (tl.program_id(0).to(tl.int64) * (N - 1) + between) * K * K


@triton.jit
def _sweep(
    unary: Tile, pair: Tile, messages: Tile, n: Tile, N: Tile, K: Tile, backwards: Tile,
    SHARED: tl.constexpr, BLOCK: tl.constexpr,
) -> tuple[Tile, Tile]:  # fmt: skip
    """Store the messages of one direction. Returns the last, and the sum of the peaks that the steps dropped."""
    tags = tl.arange(0, BLOCK)
    square, real = _square(K, backwards, BLOCK)
    message = tl.zeros([BLOCK], unary.dtype.element_ty)
    dropped, j = tl.sum(message, 0), 0
    while j < n - 1:
        source, target, between = _route(j, n, backwards)
        belief = message + tl.load(unary + source * K + tags, tags < K, _ABSENT)
        peak = tl.max(belief, 0)
        scores = (belief - peak)[:, None] + tl.load(_matrix(pair, between, N, K, SHARED) + square, real, _ABSENT)
        top = tl.max(scores, 0)
        message = tl.where(tags < K, top + tl.log(tl.sum(tl.exp(scores - top[None, :]), 0)), 0.0)
        tl.store(messages + target * K + tags, message, tags < K)
        dropped += peak
        j += 1
    return message, dropped


@triton.jit
def _unwind(
    unary: Tile, pair: Tile, messages: Tile, carried: Tile, incoming: Tile, unary_out: Tile, pair_out: Tile,
    n: Tile, N: Tile, K: Tile, backwards: Tile, INCOMING: tl.constexpr, SHARED: tl.constexpr, BLOCK: tl.constexpr,
) -> None:  # fmt: skip
    """Carry a gradient back through a sweep, from its last message. With INCOMING, every message adds its own."""
    tags = tl.arange(0, BLOCK)
    square, real = _square(K, backwards, BLOCK)
    total = tl.zeros([BLOCK, BLOCK], unary.dtype.element_ty)
    j = n - 2
    while j >= 0:
        source, target, between = _route(j, n, backwards)
        if INCOMING:
            carried += tl.load(incoming + target * K + tags, tags < K, 0.0)
        belief = tl.load(messages + source * K + tags, tags < K, 0.0)
        belief += tl.load(unary + source * K + tags, tags < K, _ABSENT)
        scores = (belief - tl.max(belief, 0))[:, None]
        scores += tl.load(_matrix(pair, between, N, K, SHARED) + square, real, _ABSENT)
        shares = tl.exp(scores - tl.max(scores, 0)[None, :])
        flow = shares * (carried / tl.sum(shares, 0))[None, :]
        if SHARED:
            total += flow
        else:
            tl.store(pair_out + between * K * K + square, flow, real)
        carried = tl.sum(flow, 1)
        tl.store(unary_out + source * K + tags, carried, tags < K)
        j -= 1
    if SHARED:
        tl.store(pair_out + square, total, real)


@triton.jit(do_not_specialize=["N", "K"])
def sweeps(
    unary: Tile, pair: Tile, lengths: Tile, messages: Tile, N: Tile, K: Tile, SHARED: tl.constexpr, BLOCK: tl.constexpr
) -> None:
    """The grid is (B, 2), for the two directions, and `messages` is (B, 2, N, K)."""
    b, backwards = tl.program_id(0).to(tl.int64), tl.program_id(1)
    n, own = tl.load(lengths + b).to(tl.int32), (2 * b + backwards) * N * K
    _sweep(unary + b * N * K, pair, messages + own, n, N, K, backwards, SHARED, BLOCK)


@triton.jit(do_not_specialize=["N", "K"])
def sweeps_gradient(
    unary: Tile, pair: Tile, lengths: Tile, messages: Tile, incoming: Tile, unary_out: Tile, pair_out: Tile,
    N: Tile, K: Tile, SHARED: tl.constexpr, BLOCK: tl.constexpr,
) -> None:  # fmt: skip
    """Each sentence and direction writes a gradient of its own, so the sums are the same in every run."""
    b, backwards = tl.program_id(0).to(tl.int64), tl.program_id(1)
    n, own = tl.load(lengths + b).to(tl.int32), (2 * b + backwards) * N * K
    pair_out += (2 * b + backwards) * K * K * (1 if SHARED else N - 1)
    _unwind(
        unary + b * N * K, pair, messages + own, tl.zeros([BLOCK], unary.dtype.element_ty), incoming + own,
        unary_out + own, pair_out, n, N, K, backwards, True, SHARED, BLOCK,
    )  # fmt: skip


@triton.jit(do_not_specialize=["N", "K"])
def partition(
    unary: Tile, pair: Tile, lengths: Tile, messages: Tile, log_z: Tile, unary_out: Tile, pair_out: Tile,
    N: Tile, K: Tile, SHARED: tl.constexpr, BLOCK: tl.constexpr,
) -> None:  # fmt: skip
    """Log Z by one sweep, and the marginals as its gradient."""
    b, tags = tl.program_id(0).to(tl.int64), tl.arange(0, BLOCK)
    n, own = tl.load(lengths + b).to(tl.int32), b * N * K
    message, dropped = _sweep(unary + own, pair, messages + own, n, N, K, n * 0, SHARED, BLOCK)
    belief = message + tl.load(unary + own + (n - 1) * K + tags, tags < K, _ABSENT)
    peak = tl.max(belief, 0)
    weights = tl.exp(belief - peak)
    total = tl.sum(weights, 0)
    tl.store(log_z + b, dropped + peak + tl.log(total))
    tl.store(unary_out + own + (n - 1) * K + tags, weights / total, tags < K)
    tl.debug_barrier()  # the messages are read by other threads than those that stored them
    pair_out += b * K * K * (1 if SHARED else N - 1)
    _unwind(
        unary + own, pair, messages + own, weights / total, messages, unary_out + own, pair_out,
        n, N, K, n * 0, False, SHARED, BLOCK,
    )  # fmt: skip


@triton.jit(do_not_specialize=["N", "K"])
def viterbi(
    unary: Tile, pair: Tile, lengths: Tile, pointers: Tile, path: Tile,
    N: Tile, K: Tile, SHARED: tl.constexpr, BLOCK: tl.constexpr,
) -> None:  # fmt: skip
    b, tags = tl.program_id(0).to(tl.int64), tl.arange(0, BLOCK)
    n, own = tl.load(lengths + b).to(tl.int32), b * N * K
    square, real = _square(K, n * 0, BLOCK)
    best, i = tl.load(unary + own + tags, tags < K, _ABSENT), 1
    while i < n:
        scores = (best - tl.max(best, 0))[:, None]
        scores += tl.load(_matrix(pair, i - 1, N, K, SHARED) + square, real, _ABSENT)
        top, before = tl.max(scores, 0, return_indices=True)
        tl.store(pointers + own + i * K + tags, before, tags < K)
        best = top + tl.load(unary + own + i * K + tags, tags < K, _ABSENT)
        i += 1
    tl.debug_barrier()
    tag = tl.argmax(best, 0).to(tl.int64)
    while i > 0:
        i -= 1
        tl.store(path + b * N + i, tag)
        tag = tl.load(pointers + own + i * K + tag)


@triton.jit
def _from_neighbours(
    values: Tile, pair: Tile, words: Tile, n: Tile, N: Tile, K: Tile, SHARED: tl.constexpr, BLOCK: tl.constexpr
) -> Tile:
    """For some words, what the `values` of the word on each side send through the pair scores."""
    i, a, b = words[:, None, None], tl.arange(0, BLOCK)[None, :, None], tl.arange(0, BLOCK)[None, None, :]
    before, after = (i > 0) & (i < n) & (a < K), (i < n - 1) & (b < K)
    entering = tl.load(_matrix(pair + i * 0, i - 1, N, K, SHARED) + a * K + b, before & (b < K), 0.0)
    leaving = tl.load(_matrix(pair + i * 0, i, N, K, SHARED) + a * K + b, after & (a < K), 0.0)
    left = tl.sum(entering * tl.load(values + (i - 1) * K + a, before, 0.0), 1)
    return left + tl.sum(leaving * tl.load(values + (i + 1) * K + b, after, 0.0), 2)


@triton.jit(do_not_specialize=["N", "K", "T"])
def mean_field(
    unary: Tile, pair: Tile, lengths: Tile, beliefs: Tile, logits: Tile,
    T: Tile, N: Tile, K: Tile, SHARED: tl.constexpr, BLOCK: tl.constexpr, WORDS: tl.constexpr,
) -> None:  # fmt: skip
    """T updates, WORDS words at a time. `beliefs` (B, T, N, K) keeps what each one started from."""
    b, tags, t = tl.program_id(0).to(tl.int64), tl.arange(0, BLOCK)[None, :], 0
    n = tl.load(lengths + b).to(tl.int32)
    while t <= T:
        start = 0
        while start < n:
            words = start + tl.arange(0, WORDS)
            places, real = words[:, None] * K + tags, (words[:, None] < n) & (tags < K)
            scores = tl.load(unary + b * N * K + places, real, _ABSENT)
            if t > 0:
                scores += _from_neighbours(beliefs + (b * T + t - 1) * N * K, pair, words, n, N, K, SHARED, BLOCK)
            if t < T:
                weights = tl.exp(scores - tl.max(scores, 1)[:, None])
                tl.store(beliefs + (b * T + t) * N * K + places, weights / tl.sum(weights, 1)[:, None], real)
            else:
                tl.store(logits + b * N * K + places, scores, real)
            start += WORDS
        tl.debug_barrier()
        t += 1


@triton.jit(do_not_specialize=["N", "K", "T"])
def mean_field_gradient(
    beliefs: Tile, pair: Tile, lengths: Tile, gradients: Tile,
    T: Tile, N: Tile, K: Tile, SHARED: tl.constexpr, BLOCK: tl.constexpr, WORDS: tl.constexpr,
) -> None:  # fmt: skip
    """`gradients` (B, T + 1, N, K) comes with that of the last logits, and gets those of the earlier ones."""
    b, tags, t = tl.program_id(0).to(tl.int64), tl.arange(0, BLOCK)[None, :], T - 1
    n = tl.load(lengths + b).to(tl.int32)
    while t >= 0:
        start, own = 0, gradients + (b * (T + 1) + t) * N * K
        while start < n:
            words = start + tl.arange(0, WORDS)
            places, real = words[:, None] * K + tags, (words[:, None] < n) & (tags < K)
            sent = _from_neighbours(own + N * K, pair, words, n, N, K, SHARED, BLOCK)
            belief = tl.load(beliefs + (b * T + t) * N * K + places, real, 0.0)
            tl.store(own + places, belief * (sent - tl.sum(belief * sent, 1)[:, None]), real)
            start += WORDS
        tl.debug_barrier()
        t -= 1
