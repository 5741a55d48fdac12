"""The second choice: the casings of a folded lemma, and the features by which they are ranked."""

import numpy as np

from difftag.arrays import Ints
from difftag.lemmatizer.features import bucket, hashed, votes, with_tags
from difftag.lemmatizer.lexicon import Lexicon
from difftag.lemmatizer.ranker import Choices
from difftag.lemmatizer.spelling import CASINGS, COPIED, LISTED, Orthography
from difftag.lemmatizer.words import ANY, FIRST_TAG, SHAPE, SHAPE_AND_TAG, Words
from difftag.text.hashing import Hashes, mix

_NAMES = mix(np.arange(1, CASINGS + 1, dtype=np.uint64)) | np.uint64(1)
_TRUST = np.array([0.0, 0.0, 0.0, 1.0, 2.0])  # the prior score for having been seen, in each kind of context


def casing_choices(
    lemmas: list[str], hashes: Hashes, words: Words, lexicon: Lexicon, orthography: Orthography
) -> tuple[Choices, list[str]]:
    """The distinct casings of one folded lemma for each word, and those strings. `hashes` are the lemmas'.

    Before any learning, a casing that the word was seen with comes first, then the lemma's, then the word's own.
    """

    def count(found: Ints, entries: Ints) -> Ints:  # (words * CASINGS, kinds of context)
        groups = found * CASINGS + lexicon.casings.take(entries)
        return lexicon.tally(entries, words.contexts.take(found, axis=0), groups, len(words) * CASINGS)

    found, entries = lexicon.by_lemma.find(hashes)
    of_lemma = count(found, entries)
    same_form = lexicon.form_hashes.take(entries) == words.hashes.take(found)
    of_form = count(found[same_form], entries[same_form])

    listed = _listed(found, entries, lexicon, len(words))
    strings = np.array(list(map(orthography.casings, words.written, words.forms, lemmas, listed)), object)
    equal = strings[:, :, None] == strings[:, None, :]
    owners, casings = (equal.argmax(2) == np.arange(CASINGS)).nonzero()  # the first of equal strings
    rows = owners * CASINGS + casings
    firsts = owners.searchsorted(np.arange(len(words)))

    copied = equal[owners, casings, COPIED]
    seen, known = of_form.take(rows, axis=0), of_lemma.take(rows, axis=0)
    form_votes = votes(seen, owners, firsts).T
    lemma_votes = votes(known, owners, firsts).T
    casing, contexts = _NAMES.take(casings), words.contexts.take(owners, axis=0).T
    shaped, tagged = casing + 2 * contexts[SHAPE], casing + contexts[SHAPE_AND_TAG]
    initial = words.initial.take(owners) * np.uint64(16)
    features = hashed(
        copied + 2 * contexts[SHAPE:],
        tagged,
        tagged + initial,
        tagged + (hashes != words.hashes).take(owners) * np.uint64(16),
        tagged + 16 * bucket(words.lengths).take(owners),
        tagged + 16 * lemma_votes[ANY],
        shaped + initial,
        shaped + initial + 32 * lemma_votes[ANY],
        shaped + 16 * lemma_votes[:2],
        form_votes[2:],
        lemma_votes[:3],
        lemma_votes[ANY] * 256 + lemma_votes[FIRST_TAG],
    )
    features = np.concatenate([features, with_tags(shaped, words.tags.take(owners, axis=0))])
    priors = (seen > 0) @ _TRUST + 1.5 * (known[:, FIRST_TAG] > 0) + copied
    return Choices(owners, firsts, features, priors), strings.take(rows).tolist()


def _listed(found: Ints, entries: Ints, lexicon: Lexicon, size: int) -> list[str]:
    """For each word, the unusual spelling that the entries found for it give its lemma, or nothing."""
    listed = [""] * size
    [unusual] = (lexicon.casings.take(entries) == LISTED).nonzero()
    if len(unusual):
        spellings = lexicon.listed.take(lexicon.lemma_ids[entries[unusual]])
        for word, spelling in zip(found[unusual].tolist(), spellings, strict=True):
            listed[word] = spelling
    return listed
