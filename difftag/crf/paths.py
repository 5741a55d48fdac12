"""The best tag sequences of a chain.

A state is a tag a and the M values of any tag m after it, so M is K with triples and else 1.
State (a, m) moves on to state (m, c).
"""

from difftag.arrays import Array, arange, namespace, peak, pick
from difftag.crf import kernels
from difftag.crf.chain import BANNED, Chain

_FEW = 8  # scores, which are found sooner one by one than by sorting them all
_LEVEL_EVERY = 8  # words; dropping the peak keeps float32 precise in a long sentence


def viterbi(chain: Chain) -> Array:  # (B, N)
    """The highest-scoring sequence of each sentence."""
    if kernels.apply_to(chain):
        return kernels.run("viterbi", chain, _viterbi)
    return _viterbi(chain)


def _viterbi(chain: Chain) -> Array:
    xp = namespace(chain.unary)
    if chain.transitions is None:
        return xp.argmax(chain.unary, axis=-1)
    # Sentences go on the last axis: reducing over a few tags is fast only with long inner rows.
    size, length, tags = chain.unary.shape
    states, moves = _contiguous(xp.permute_dims(chain.states, (1, 2, 0))), _moves(chain)  # (N, K M, B)
    middle, rows = states.shape[1] // tags, arange(size, states)

    best = [states[0]]
    for i, move in enumerate(moves, start=1):
        level = best[-1] if i % _LEVEL_EVERY else best[-1] - peak(best[-1], axis=0)
        best.append(xp.max(level.reshape(tags, middle, 1, size) + move, axis=0).reshape(-1, size) + states[i])

    # Finding each predecessor again costs K a word, where storing them all would cost K².
    path = [xp.argmax(xp.stack(best)[chain.lengths - 1, :, rows], axis=-1)]
    for i in range(length - 1, 0, -1):
        move, own = moves[i - 1], rows if moves[i - 1].shape[-1] > 1 else 0
        if middle == 1:
            before = (best[i - 1] + move[:, 0, path[-1], own]).argmax(0)
        else:
            m, c = path[-1] // tags, path[-1] % tags
            before = (best[i - 1].reshape(tags, tags, size)[:, m, rows] + move[:, m, c, own]).argmax(0) * tags + m
        path.append(xp.where(chain.mask[:, i], before, path[-1]))
    return xp.stack(path[::-1], axis=1) % tags


def n_best(chain: Chain, count: int) -> tuple[Array, Array]:  # (B, count, N), (B, count)
    """Each sentence's `count` best sequences, best first, and whether each one exists."""
    return (_n_best_of_independent if chain.transitions is None else _n_best)(chain, count)


def _n_best_of_independent(chain: Chain, count: int) -> tuple[Array, Array]:
    """Only the `count` words that are most in doubt can change, and only among their own `count` best tags."""
    xp = namespace(chain.unary)
    tags = _highest(chain.unary, count)
    scores = xp.take_along_axis(chain.unary, tags, axis=-1)
    leads = xp.where(chain.mask, scores[..., 0] - scores[..., :2][..., -1], xp.inf)
    by_doubt = xp.argsort(leads, axis=1, stable=True)
    doubtful = xp.take_along_axis(scores, by_doubt[:, :count, None], axis=1)
    ranks, exists = _n_best(Chain(doubtful, xp.clip(chain.lengths, None, count)), count)
    ranks = xp.concat([ranks, xp.zeros_like(ranks[..., :1])], axis=-1)  # the last stands for every other word
    places = xp.clip(xp.argsort(by_doubt, axis=1), None, doubtful.shape[1])
    of_words = xp.take_along_axis(ranks, places[:, None], axis=-1)
    return xp.take_along_axis(tags, of_words.mT, axis=-1).mT, exists


def _n_best(chain: Chain, count: int) -> tuple[Array, Array]:
    xp, (size, _, tags) = namespace(chain.unary), chain.unary.shape
    middle = chain.states.shape[2] // tags
    # An entry is a state and a rank among the paths that end in it: state * count + rank.
    entries = arange(tags * middle * count, chain.unary)
    sources = xp.permute_dims(entries.reshape(tags, middle, count), (1, 0, 2)).reshape(middle, 1, -1)
    best = xp.where(entries % count == 0, chain.states[:, 0, entries // count], BANNED)
    pointers, groups = [], arange(middle, entries)[:, None, None]
    for i, move in enumerate(_moves(chain), start=1):
        into = xp.permute_dims(move, (3, 1, 2, 0))[..., arange(tags * count, entries) // count]
        options = (best - peak(best))[:, sources] + into  # (B, M, K, K count)
        chosen = _highest(options, count)
        scores = xp.take_along_axis(options, chosen, axis=-1).reshape(size, -1, count) + chain.states[:, i, :, None]
        live = chain.mask[:, i, None]
        best = xp.where(live, scores.reshape(size, -1), best)
        pointers.append(xp.where(live, sources[groups, 0, chosen].reshape(size, -1), entries))

    path = [_highest(best, count)]
    exists = pick(best[:, None, :], path[0]) > BANNED / 10
    for pointer in reversed(pointers):
        path.append(xp.take_along_axis(pointer, path[-1], axis=-1))
    return xp.stack(path[::-1], axis=-1) // count % tags, exists


def _highest(scores: Array, count: int) -> Array:
    """The places of the `count` highest scores on the last axis, best first. A tie goes to the earlier."""
    xp, size = namespace(scores), scores.shape[-1]
    if count > _FEW or size <= 2 * count:
        return xp.argsort(-scores, axis=-1, stable=True)[..., :count]
    left = xp.asarray(scores.reshape(-1, size), copy=True)
    rows, places = arange(len(left), left), []
    for _ in range(count):
        places.append(xp.argmax(left, axis=-1))
        left[rows, places[-1]] = -xp.inf
    return xp.stack(places, axis=-1).reshape(*scores.shape[:-1], count)


def _moves(chain: Chain) -> list[Array]:  # (K, M, K, B or 1) each
    """The score of each move between states, for each two neighbours."""
    xp, (_, length, tags), pair = namespace(chain.unary), chain.unary.shape, chain.transitions
    if chain.triple is not None:
        return [chain.triple[..., None]] * (length - 1)
    if pair is None:
        pair = xp.zeros((tags, tags), dtype=chain.unary.dtype, device=chain.unary.device)
    if pair.ndim == 2:
        return [pair[:, None, :, None]] * (length - 1)
    return list(_contiguous(xp.permute_dims(pair, (1, 2, 3, 0)))[:, :, None])


def _contiguous(array: Array) -> Array:
    return array.reshape(-1).reshape(array.shape)
