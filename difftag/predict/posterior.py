"""How probable each tag, sequence and span is."""

from difftag.arrays import Array, arange, like, log_softmax, namespace, pick
from difftag.crf import Chain
from difftag.crf.sums import Messages, forward_backward
from difftag.model.column import Column
from difftag.text.spans import OUTSIDE


class Posterior:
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
        For `Port Askel` tagged B-LOC I-LOC, the term of `Port` is p(B-LOC) p(the tag before does not join it),
        and that of `Askel` is p(I-LOC | B-LOC) p(the next tag is no I-LOC | I-LOC).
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
