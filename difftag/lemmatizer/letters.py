"""The first choice: the features by which a word's folded lemmas are ranked."""

import numpy as np

from difftag.arrays import Ints
from difftag.lemmatizer.candidates import Candidates, joined
from difftag.lemmatizer.features import bucket, hashed, votes, with_tags
from difftag.lemmatizer.lexicon import Lexicon
from difftag.lemmatizer.ranker import Choices
from difftag.lemmatizer.tables import SPREAD, Index
from difftag.lemmatizer.triggers import IRREGULAR, SAME_ENDING, SAME_FRONT, Triggers
from difftag.lemmatizer.words import ALL_TAGS, ANY, FIRST_TAG, Words
from difftag.text.hashing import Hashes

_SIZES = np.arange(1, 6)[:, None]  # of the strings of letters in features
_FEW = np.array([0, 1, 2, 2, 2, 3], np.uint64)  # a count as: never, once, a few times or often
_TRUST = np.array([2.0, 1.0, 1.0, 0.0, 0.0])  # the prior score for having been seen, in each kind of context


def letter_choices(candidates: Candidates, words: Words, triggers: Triggers, lexicon: Lexicon) -> Choices:
    """Before any learning, a lemma that the form was seen with comes first, and then the form itself."""
    owners = candidates.owners
    firsts = owners.searchsorted(np.arange(len(words)))
    tags = words.tags.take(owners, axis=0)
    starts, ends = words.starts.take(owners), words.ends.take(owners)
    stem_ends = ends - triggers.cuts.take(candidates.endings)
    # 0 for the form itself, 1 for a new ending, 2 for a new front, 3 for both, and 4 for an irregular lemma
    change = (candidates.endings != SAME_ENDING) + 2 * (candidates.fronts != SAME_FRONT)
    change[candidates.endings == IRREGULAR] = 4

    shared = hashed(
        *_of_ending(candidates, words, triggers, tags, starts, stem_ends, ends),
        *_of_lexicon(candidates, words, triggers, lexicon, firsts, change.view(np.uint64), starts, stem_ends),
    )
    of_tags = with_tags(triggers.edits.take(candidates.endings), tags)
    features = np.concatenate([shared, of_tags, _of_front(candidates, words, triggers, tags)])
    return Choices(owners, firsts, features, (candidates.seen > 0) @ _TRUST + (change == 0))


def _of_ending(
    candidates: Candidates, words: Words, triggers: Triggers, tags: Hashes, starts: Ints, stem_ends: Ints, ends: Ints
) -> list[Hashes]:
    """For `tried` → `try`: the edit with `d`, `ed`...; `y` in place of `i...`, `ie...`; and a verb in `ry`, `try`."""
    endings = candidates.endings
    edit, pasted = triggers.edits.take(endings), triggers.paste_hashes.take(endings)
    suffixes = words.substrings(np.maximum(ends - _SIZES, starts), ends)
    removed = words.substrings(stem_ends, np.minimum(stem_ends + _SIZES[:4], ends)) + pasted * SPREAD
    kept = np.minimum(np.maximum(_SIZES[1:4] - triggers.pastes.lengths.take(endings), 0), stem_ends - starts)
    lemma_ends = joined(words.substrings(stem_ends - kept, stem_ends), kept, pasted)
    marks = triggers.marks.take(endings) + triggers.marks.take(candidates.fronts)
    return [
        edit,
        edit + suffixes,
        removed,
        removed[:2] + tags[:, 0],
        removed[:2] + lemma_ends[0] * SPREAD,
        lemma_ends + tags[:, 0],
        lemma_ends[0] + tags[:, 1],
        marks.view(np.uint64) + tags[:, 1],
    ]


def _of_lexicon(
    candidates: Candidates,
    words: Words,
    triggers: Triggers,
    lexicon: Lexicon,
    firsts: Ints,
    change: Hashes,
    starts: Ints,
    stem_ends: Ints,
) -> list[Hashes]:
    """How often the form had this lemma and others, and whether the lemma and its stem are known from any form."""
    contexts = words.contexts.take(candidates.owners, axis=0)

    def known(index: Index, keys: Hashes) -> Hashes:
        found, entries = index.find(keys)
        return _FEW.take(lexicon.tally(entries, contexts.take(found, axis=0), found, len(keys)).T, mode="clip")

    as_lemma = known(lexicon.by_lemma, candidates.hashes)
    first_change = np.where(candidates.places > 0, starts + candidates.places, stem_ends)
    as_stem = known(lexicon.by_stem, words.substrings(starts, first_change))
    lemma = as_lemma[ANY] * 4 + as_lemma[FIRST_TAG]  # below 16
    stem = as_stem[ANY] * 4 + as_stem[FIRST_TAG]
    seen = votes(candidates.seen, candidates.owners, firsts).T
    case = 16 * change + 128 * np.minimum(seen[ANY], 1)  # the kind of change, and whether the form is known
    length = 256 * bucket(stem_ends - starts)
    return [
        seen,
        seen[1:3] * 256 + seen[:2],
        lemma + case,
        lemma + case + 256 * as_lemma[ALL_TAGS],
        lemma + case + length,
        lemma + case + contexts[:, FIRST_TAG],
        np.minimum(lemma, 1) + triggers.edits.take(candidates.endings),
        stem + case,
        stem + length,
    ]


def _of_front(candidates: Candidates, words: Words, triggers: Triggers, tags: Hashes) -> Hashes:
    """The edit with the letters around it, the ending and the tags. A candidate with no front has none of these."""
    features = np.zeros((8 + tags.shape[1] - 1, len(tags)), np.uint64)
    [rows] = (candidates.fronts != SAME_FRONT).nonzero()
    if len(rows):
        owners, edit = candidates.owners[rows], triggers.edits[candidates.fronts[rows]]
        starts, ends = words.starts[owners], words.ends[owners]
        places = starts + candidates.places[rows]
        features[:8, rows] = hashed(
            edit,
            edit + triggers.edits[candidates.endings[rows]],
            edit + words.substrings(places, np.minimum(places + _SIZES[:4], ends)),
            edit + words.substrings(np.maximum(places - _SIZES[:2], starts), places),
        )
        features[8:, rows] = with_tags(edit, tags[rows])
    return features
