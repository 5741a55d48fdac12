"""The best tag sequences of a chain."""

from difftag.arrays import Array, arange, namespace, peak, pick
from difftag.crf.chain import BANNED, Chain
from difftag.crf.messages import per_step


def viterbi(chain: Chain) -> Array:  # (B, N)
    """The highest-scoring sequence of each sentence."""
    xp, pair = namespace(chain.unary), chain.transitions
    if pair is None:
        return xp.argmax(chain.unary, axis=-1)
    # Sentences go on the last axis: reducing over a few tags is fast only with long inner rows.
    size, length, _ = chain.unary.shape
    unary = _contiguous(xp.permute_dims(chain.unary, (1, 2, 0)))  # (N, K, B)
    if pair.ndim == 2:
        steps = [pair[..., None]] * (length - 1)  # (K, K, 1)
    else:
        steps = list(_contiguous(xp.permute_dims(pair, (1, 2, 3, 0))))  # (K, K, B)

    best = [unary[0]]
    for i, step in enumerate(steps, start=1):
        level = best[-1] - peak(best[-1], axis=0)
        best.append(xp.max(level[:, None] + step, axis=0) + unary[i])

    # Finding each predecessor again costs K a word, where storing them all would cost K².
    rows = arange(size, unary) if pair.ndim > 2 else 0
    path = [xp.argmax(best[-1], axis=0)]
    for i in range(length - 1, 0, -1):
        onward = xp.where(chain.mask[:, i], steps[i - 1][:, path[-1], rows], 0.0)
        path.append(xp.argmax(best[i - 1] + onward, axis=0))
    return xp.stack(path[::-1], axis=1)


def n_best(chain: Chain, count: int) -> tuple[Array, Array]:  # (B, count, N), (B, count)
    """Each sentence's `count` best sequences, best first, and whether each one exists."""
    xp, (size, length, tags) = namespace(chain.unary), chain.unary.shape
    pair = chain.transitions
    if pair is None:
        pair = xp.zeros((tags, tags), dtype=chain.unary.dtype, device=chain.unary.device)
    # A state is a tag and a rank among the paths that end in it: tag * count + rank.
    states = arange(tags * count, chain.unary)
    best = xp.where(states % count == 0, chain.unary[:, 0, states // count], BANNED)
    pointers = []
    for i, step in enumerate(per_step(pair, length - 1), start=1):
        options = (best - peak(best))[:, None, :] + step.mT[..., states // count]  # (B, K, states)
        chosen = xp.argsort(-options, axis=-1, stable=True)[..., :count]
        scores = xp.take_along_axis(options, chosen, axis=-1) + chain.unary[:, i, :, None]
        live = chain.mask[:, i, None]
        best = xp.where(live, scores.reshape(size, -1), best)
        pointers.append(xp.where(live, chosen.reshape(size, -1), states))

    path = [xp.argsort(-best, axis=-1, stable=True)[:, :count]]
    exists = pick(best[:, None, :], path[0]) > BANNED / 10
    for pointer in reversed(pointers):
        path.append(xp.take_along_axis(pointer, path[-1], axis=-1))
    return xp.stack(path[::-1], axis=-1) // count, exists


def _contiguous(array: Array) -> Array:
    return array.reshape(-1).reshape(array.shape)
