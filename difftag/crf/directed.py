"""Models whose scores are log-probabilities from the start: the HMM and the MEMM. Each is a function to a Chain."""

from dataclasses import dataclass, replace

from difftag.arrays import Array, arange, logsumexp, namespace
from difftag.crf.chain import Chain
from difftag.crf.exact import Exact
from difftag.crf.messages import Shift, Transfer


@dataclass(frozen=True)
class Directed(Exact):
    """Exact inference, with a loss that has no partition function to subtract."""

    def structured_loss(self, chain: Chain, gold: Array, partial: bool) -> Array:
        return -self._clamped(chain, gold, partial)


def hidden_markov(emissions: Array, lengths: Array, table: Array) -> Chain:
    """The joint log-probability of words and tags.

    `table` holds log p(tag | up to two tags before it), with an axis of K + 1 for each tag. The
    last index is the sentence's edge: the start on the first axes, and the end on the last.
    """
    xp, position = namespace(emissions), arange(emissions.shape[1], emissions)[:, None]
    if table.ndim == 1:
        return Chain(emissions + table[:-1], lengths)
    first, last = position == 0, position == lengths[:, None, None] - 1
    if table.ndim == 2:
        edges = xp.where(first, table[-1, :-1], 0.0) + xp.where(last, table[:-1, -1], 0.0)
        return Chain(emissions + edges, lengths, table[:-1, :-1])
    edges = xp.where(first, table[-1, -1, :-1], 0.0) + xp.where(first & last, table[-1, :-1, -1], 0.0)
    pair = xp.where(first[:-1, :, None], table[-1, :-1, :-1], 0.0)
    pair = pair + xp.where(last[:, 1:, :, None], table[:-1, :-1, -1], 0.0)
    return Chain(emissions + edges, lengths, pair, triple=table[:-1, :-1, :-1])


def locally_normalised(chain: Chain) -> Chain:
    """Make each tag's scores a distribution, given the tags before it, so that log Z is 0.

    A word's normaliser depends only on those earlier tags, so it is subtracted from their scores.
    """
    xp, unary, pair = namespace(chain.unary), chain.unary, chain.pair
    if pair is None:
        return replace(chain, unary=unary - logsumexp(unary)[..., None])
    position, live = arange(unary.shape[1], unary)[:, None], chain.mask[:, 1:, None]
    after_one = live if chain.triple is None else live & (position[:-1] == 0)
    normalisers = xp.where(after_one, Transfer.of(pair).reversed()(unary[:, 1:]), 0.0)
    normalisers = xp.concat([normalisers, xp.zeros_like(unary[:, :1])], axis=1)
    normalised = unary - normalisers - xp.where(position == 0, logsumexp(unary[:, :1])[..., None], 0.0)
    if chain.triple is None:
        return replace(chain, unary=normalised)

    onward = pair + unary[:, 1:, None]  # (B, N-1, K, K)
    after_two = Shift.of(chain.triple).reversed()(onward.reshape(-1, unary.shape[2] ** 2)).reshape(onward.shape)
    after_two = xp.where(live[..., None], after_two, 0.0)
    after_two = xp.concat([after_two[:, 1:], xp.zeros_like(after_two[:, :1])], axis=1)
    return replace(chain, unary=normalised, pair=pair - after_two)
