"""The folded lemmas that a word might have: what its rules give, and what the lexicon has for its form."""

from typing import NamedTuple

import numpy as np

from difftag.arrays import Array, Ints
from difftag.lemmatizer.lexicon import Lexicon
from difftag.lemmatizer.tables import SPREAD, distinct, ranges
from difftag.lemmatizer.triggers import IRREGULAR, SAME_FRONT, Triggers
from difftag.lemmatizer.words import Words
from difftag.text.hashing import BASE, Hashes


class Candidates(NamedTuple):
    """A row for each, in the order of their words. A word has no lemma twice, and always has its own form."""

    owners: Ints  # which word
    fronts: Ints  # a row of the triggers
    places: Ints  # of the front
    endings: Ints  # a row of the triggers
    lemma_ids: Ints  # for an irregular lemma, its row in the lexicon's lemmas
    hashes: Hashes  # of the lemma
    seen: Ints  # (C, kinds of context): how often the form had this lemma, in each kind of context


def joined(first: Hashes, length: Ints, second: Hashes) -> Hashes:
    """The hashes of strings put together, from their own hashes and the lengths of the first ones."""
    return first + second * np.uint64(BASE) ** length.view(np.uint64)


def propose(words: Words, triggers: Triggers, lexicon: Lexicon) -> Candidates:
    """No lemma is written out here. Its hash is enough to look it up, and most candidates lose."""
    by_rule = _by_rule(words, triggers)
    known, entries = lexicon.by_form.find(words.hashes)
    zeros = np.zeros(len(known), np.int64)
    by_lexicon = known, zeros + SAME_FRONT, zeros, zeros + IRREGULAR, lexicon.lemma_hashes.take(entries)
    both: list[Array] = [np.concatenate(pair) for pair in zip(by_rule, by_lexicon, strict=True)]
    owners, fronts, places, endings, hashes = both

    # Of several ways to one lemma the first is kept: an ending alone, then a rule with a front, then the lexicon.
    kept, merged = distinct(owners.view(np.uint64) << 44 | hashes * SPREAD >> 20)
    of_entries = merged[len(merged) - len(entries) :]
    lemma_ids = np.zeros(len(kept), np.int64)
    lemma_ids[of_entries] = lexicon.lemma_ids.take(entries)
    seen = lexicon.tally(entries, words.contexts.take(known, axis=0), of_entries, len(kept))
    return Candidates(owners[kept], fronts[kept], places[kept], endings[kept], lemma_ids, hashes[kept], seen)


def write_out(candidates: Candidates, chosen: Ints, words: Words, triggers: Triggers, lexicon: Lexicon) -> list[str]:
    """The folded lemmas of one candidate for each word."""
    fronts, places, endings = candidates.fronts[chosen], candidates.places[chosen], candidates.endings[chosen]
    lemmas = words.forms.copy()
    [edited] = ((fronts > IRREGULAR) | (endings > IRREGULAR)).nonzero()
    for word, place, front_cut, front, ending_cut, ending in zip(
        edited.tolist(),
        places[edited].tolist(),
        triggers.cuts[fronts[edited]].tolist(),
        triggers.pastes.take(fronts[edited]),
        triggers.cuts[endings[edited]].tolist(),
        triggers.pastes.take(endings[edited]),
        strict=True,
    ):
        form = lemmas[word]
        lemmas[word] = form[:place] + front + form[place + front_cut : len(form) - ending_cut] + ending
    [irregular] = (endings == IRREGULAR).nonzero()
    for word, lemma in zip(
        irregular.tolist(), lexicon.lemmas.take(candidates.lemma_ids[chosen[irregular]]), strict=True
    ):
        lemmas[word] = lemma
    return lemmas


def _by_rule(words: Words, triggers: Triggers) -> tuple[Ints, Ints, Ints, Ints, Hashes]:
    """Every front of a word with every ending, where they leave a letter between them."""
    all_fronts, all_endings = triggers.fronts(words), triggers.endings(words)
    sizes = np.bincount(all_endings.owners)
    firsts = sizes.cumsum() - sizes
    which_front, which_ending = ranges(firsts.take(all_fronts.owners), sizes.take(all_fronts.owners))
    owners, places, fronts = (column.take(which_front) for column in all_fronts)
    endings = all_endings.rows.take(which_ending)

    starts = words.starts.take(owners)
    stem_starts = starts + places + triggers.cuts.take(fronts)
    stem_ends = np.maximum(words.ends.take(owners) - triggers.cuts.take(endings), starts)
    hashes = triggers.paste_hashes.take(endings)
    hashes = joined(words.substrings(stem_starts, stem_ends), np.maximum(stem_ends - stem_starts, 0), hashes)
    if len(all_fronts.rows) > len(words):  # some word has a front besides `SAME_FRONT`
        hashes = joined(triggers.paste_hashes.take(fronts), triggers.pastes.lengths.take(fronts), hashes)
        hashes = joined(words.substrings(starts, starts + places), places, hashes)
    [apart] = (stem_starts < stem_ends).nonzero()
    return owners[apart], fronts[apart], places[apart], endings[apart], hashes[apart]
