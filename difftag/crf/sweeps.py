"""The loops of forward-backward. Each gives the log-messages into every word, from its left and from its right."""

from typing import Any

from difftag.arrays import Array, arange, like, namespace, peak, plain
from difftag.crf.chain import Chain
from difftag.crf.messages import Transfer


def in_logarithms(chain: Chain, transfer: Any) -> tuple[Array, Array]:
    """For any chain, by a Transfer or a Shift. Each step drops its peak, so float32 stays precise at any length."""
    xp, steps = namespace(chain.unary), chain.unary.shape[1] - 1
    states, live = xp.unstack(chain.states, axis=1), xp.unstack(chain.mask[..., None], axis=1)
    left = [xp.zeros_like(states[0])]
    for i, step in enumerate(transfer.steps(steps)):
        left.append(step(_level(left[-1] + states[i])))
    right = [left[0]]
    for i, step in reversed(list(enumerate(transfer.reversed().steps(steps), start=1))):
        right.append(xp.where(live[i], step(_level(right[-1] + states[i])), 0.0))
    return xp.stack(left, axis=1), xp.stack(right[::-1], axis=1)


def in_probabilities(chain: Chain, transfer: Transfer) -> tuple[Array, Array, Array]:
    """For one shared matrix of moderate scores, with a quarter of the operations. Also gives log Z's terms.

    The backward pass is a forward pass over mirrored sentences, so one loop makes both.
    """
    xp, top, position = namespace(chain.unary), peak(chain.unary), arange(chain.unary.shape[1], chain.unary)
    mirror = arange(len(chain.lengths), position)[:, None], (chain.lengths[:, None] - 1 - position) % len(position)
    weights = xp.exp(chain.unary - top)
    both = xp.stack([xp.permute_dims(x, (1, 0, 2)) for x in (weights, weights[mirror])], axis=1)  # (N, 2, B, K)
    both, matrices = plain(both, xp.stack([transfer.weights, transfer.weights.mT]))

    loop = namespace(both)
    messages, ones = [loop.ones_like(both[0])], loop.ones_like(matrices[0, :, :1])
    for own in loop.unstack(both[:-1]):
        belief = messages[-1] * own
        messages.append((belief / (belief @ ones)) @ matrices)
    left, right = xp.unstack(xp.permute_dims(like(loop.stack(messages), top), (1, 2, 0, 3)))
    dropped = xp.log(xp.sum(left * weights, axis=-1)) + top[..., 0]
    return xp.log(left), xp.log(right[mirror]), xp.where(position > 0, dropped + transfer.offset, dropped)


def _level(scores: Array) -> Array:
    return scores - peak(scores)
