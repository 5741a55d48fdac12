"""What a model learns beside a few new sentences, so that it does not forget the data that it was made from.

That data is not at hand. In its place come sentences made up of the model's words, with the tags that it gives them.
"""

from typing import NamedTuple

import numpy as np

from difftag.arrays import Ints
from difftag.corpus.corpus import Corpus
from difftag.crf import UNKNOWN
from difftag.model.spec import ModelSpec
from difftag.training.parent import Parent

_WORDS = 4000


class Lesson(NamedTuple):
    """Sentences end to end, with their tag ids (words, C)."""

    words: list[str]
    lengths: Ints
    tags: Ints


def with_rehearsal(parent: Parent, spec: ModelSpec, gold: Corpus, seed: int) -> Lesson:
    """The gold sentences, and then the made-up ones. Those leave out any word whose tags the gold ones correct."""
    tags = _completed(parent, spec, gold)
    continued = [column.name for column in spec.columns if parent.continues(column)]
    if not continued:
        return Lesson(gold.words, gold.lengths, tags)

    def of_parent(words: list[str], lengths: Ints) -> Ints:
        found = parent.tags(words, lengths, spec)
        return spec.tag_ids({name: found[name] for name in continued}, len(words))

    before = of_parent(gold.words, gold.lengths)
    differs = ((before != tags) & (before != UNKNOWN) & (tags != UNKNOWN)).any(1)
    corrected = {gold.words[i] for i in np.flatnonzero(differs)}
    words, lengths = parent.spec.lexicon.made_up_sentences(_WORDS, seed)
    rehearsed = np.where(np.array([word in corrected for word in words])[:, None], UNKNOWN, of_parent(words, lengths))
    return Lesson(gold.words + words, np.concatenate([gold.lengths, lengths]), np.concatenate([tags, rehearsed]))


def _completed(parent: Parent, spec: ModelSpec, gold: Corpus) -> Ints:  # (words, C)
    """The gold tags, and the parent's own in the columns that they lack."""
    if all(column.name in gold.tags for column in spec.columns):
        return spec.tag_ids(gold.tags, len(gold.words))
    given = {c.name: gold.tags[c.name] for c in spec.columns if c.name in gold.tags and parent.continues(c)}
    return spec.tag_ids({**parent.tags(gold.words, gold.lengths, spec, given), **gold.tags}, len(gold.words))
