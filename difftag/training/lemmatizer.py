"""Learning a lemmatiser from words with their tags and lemmas.

The lexicon and the rules are read off the corpus. The rankers then learn how far to trust them, by jackknifing: each
tenth of the corpus is lemmatised with the lexicon and rules of the rest, so that it has new words as a test does.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from difftag.arrays import Floats, Ints
from difftag.lemmatizer.induction import Evidence
from difftag.lemmatizer.lemmatizer import Lemmatizer
from difftag.lemmatizer.ranker import Lesson, Ranker
from difftag.lemmatizer.spelling import LONGEST, Orthography
from difftag.lemmatizer.words import Key, hash_tags, key_columns, parts_of

_FOLDS = 10
_MOST_TAG_PARTS = 8
_MOST_TYPES = 80_000  # that the rankers learn from, in all folds
_MOST_DEV_TYPES = 8_000
_STEP = 2048  # words whose features are made at once
_LETTER_BITS, _CASING_BITS = 18, 16  # a ranker has at most 2^bits weights

# Predicted tags are sometimes wrong, so a share of the words is learnt from a second time, with other tags.
_CONFUSED = 0.15  # with those of a similar word
_HIDDEN = 0.03  # with none
_NEIGHBOURS = 4  # similar words on each side

_REMEMBERED = 0.2  # the share of a fold's forms that stay in the lexicon
_FEW_NEW = 0.05  # if a smaller share of its words has new lemmas,
_FORGOTTEN = 0.3  # this share of all lemmas is taken out of it


class Examples(NamedTuple):
    """Sentences laid end to end. None is an unknown tag or lemma."""

    words: list[str]
    lengths: Ints
    tags: Mapping[str, list[str | None]]
    lemmas: list[str | None]


class _Types(NamedTuple):
    """The distinct pairs of a key and a lemma in a corpus, in the order that they first occur."""

    keys: list[Key]
    lemmas: list[str]
    tokens: Ints  # the corpus, as numbers of types


def learn_lemmatizer(train: Examples, dev: Examples, seed: int) -> Lemmatizer:
    """`train` has gold tags. `dev` has the tagger's own, and serves only to calibrate the probabilities."""
    random = np.random.default_rng(seed)
    columns = tuple(sorted(train.tags, key=lambda name: name != "upos"))
    types = _types_of(train, columns)
    words, counts = [key[0] for key in types.keys], np.bincount(types.tokens)
    orthography = Orthography.of(zip(words, types.lemmas, strict=True))
    all_tags = {key[2:] for key in types.keys}
    tag_parts = min(max((len(parts_of(tags)) for tags in all_tags), default=0), _MOST_TAG_PARTS)
    evidence = Evidence(words, hash_tags(types.keys, tag_parts), types.lemmas, counts, orthography)
    triggers, lexicon = evidence.triggers(counts), evidence.lexicon(counts)
    untrained = Lemmatizer(columns, tag_parts, orthography, triggers, lexicon, Ranker.blank(), Ranker.blank())

    letter_lessons, casing_lessons = [], []
    for of_rest, keys, lemmas, weights in _jackknife(untrained, types, evidence, random):
        letters, casings = of_rest.against(keys, lemmas)
        letter_lessons.append(Lesson.of(*letters, weights))
        casing_lessons.append(Lesson.of(*casings, weights))
    trained = replace(
        untrained,
        letter_ranker=Ranker.fit(letter_lessons, _LETTER_BITS, random),
        casing_ranker=Ranker.fit(casing_lessons, _CASING_BITS, random),
    )
    return _calibrated(trained, _types_of(dev, columns))


def corrected(lemmatizer: Lemmatizer, examples: Examples) -> Lemmatizer:
    """A trained lemmatiser, whose lexicon also has the examples. Where the two disagree, the examples hold."""
    types = _types_of(examples, lemmatizer.columns)
    if not types.keys:
        return lemmatizer
    words, counts = [key[0] for key in types.keys], np.bincount(types.tokens)
    evidence = Evidence(
        words, hash_tags(types.keys, lemmatizer.tag_parts), types.lemmas, counts, lemmatizer.orthography
    )
    return replace(lemmatizer, lexicon=lemmatizer.lexicon.corrected(evidence.lexicon(counts)))


def _types_of(examples: Examples, columns: tuple[str, ...]) -> _Types:
    """Words with no usable lemma are left out."""
    keys = zip(*key_columns(examples.words, examples.lengths, examples.tags, columns), strict=True)
    numbers: dict[tuple[Key, str], int] = {}
    tokens = []
    for key, lemma in zip(keys, examples.lemmas, strict=True):
        word = key[0]
        if word == "_":
            lemma = lemma or "_"
        if word and lemma and max(len(word), len(lemma)) <= LONGEST and _fits_a_cell(lemma):
            tokens.append(numbers.setdefault((key, lemma), len(numbers)))
    return _Types([key for key, _ in numbers], [lemma for _, lemma in numbers], np.array(tokens, np.int64))


def _fits_a_cell(lemma: str) -> bool:
    return "\t" not in lemma and lemma.splitlines() == [lemma]


def _jackknife(
    lemmatizer: Lemmatizer, types: _Types, evidence: Evidence, random: np.random.Generator
) -> Iterator[tuple[Lemmatizer, list[Key], list[str], Floats]]:
    """A lemmatiser that has not seen one fold of the corpus, and words of that fold with their lemmas and weights."""
    # In order of their shapes and then of their last letters, neighbours are words that a tagger might confuse.
    similarity = list(zip(evidence.shapes.tolist(), (form[::-1] for form in evidence.forms), strict=True))
    order = np.array(sorted(range(len(similarity)), key=similarity.__getitem__), np.int64)
    ranks = order.argsort()
    all_counts = np.bincount(types.tokens)
    no_tags = (None,) * len(lemmatizer.columns)

    for fold in np.array_split(types.tokens, _FOLDS):
        counts = np.bincount(fold, minlength=len(all_counts))
        rest = _rest_of(all_counts, counts, evidence, random)
        of_rest = replace(lemmatizer, triggers=evidence.triggers(rest), lexicon=evidence.lexicon(rest))

        plain = random.permutation(np.flatnonzero(counts))[: _MOST_TYPES // _FOLDS]
        confused = plain[random.random(len(plain)) < _CONFUSED]
        hidden = plain[random.random(len(plain)) < _HIDDEN]
        steps = random.integers(1, _NEIGHBOURS + 1, len(confused)) * random.choice([-1, 1], len(confused))
        neighbours = order.take(ranks[confused] + steps, mode="wrap")
        numbers = np.concatenate([plain, confused, hidden]).tolist()
        tags = [types.keys[number][2:] for number in [*plain, *neighbours]] + [no_tags] * len(hidden)

        keys = [types.keys[number][:2] + each for number, each in zip(numbers, tags, strict=True)]
        lemmas = [types.lemmas[number] for number in numbers]
        weights = np.concatenate([np.sqrt(counts[plain]), np.ones(len(confused) + len(hidden))])
        for start in range(0, len(keys), _STEP):
            some = slice(start, start + _STEP)
            yield of_rest, keys[some], lemmas[some], weights[some]


def _rest_of(all_counts: Ints, counts: Ints, evidence: Evidence, random: np.random.Generator) -> Ints:
    """The counts of types outside a fold, amended so that the fold has both known words and new ones.

    In a word list, where nothing recurs, it would have no known words. In sentences made from a small vocabulary it
    would have no new ones.
    """
    form_ids, lemma_ids = evidence.form_ids, evidence.lemma_ids
    rest = np.where(random.random(len(counts))[form_ids] < _REMEMBERED, all_counts, all_counts - counts)
    is_new = np.bincount(lemma_ids, rest)[lemma_ids] == 0
    if np.count_nonzero(counts[is_new]) < _FEW_NEW * np.count_nonzero(counts):
        rest[random.random(len(rest))[lemma_ids] < _FORGOTTEN] = 0
    return rest


def _calibrated(lemmatizer: Lemmatizer, dev: _Types) -> Lemmatizer:
    if not dev.keys:
        return lemmatizer
    # A long dev set is read only until it has shown enough types.
    counts = np.bincount(dev.tokens[np.maximum.accumulate(dev.tokens) < _MOST_DEV_TYPES]).astype(float)
    letters, casings = lemmatizer.against(dev.keys[: len(counts)], dev.lemmas[: len(counts)])
    return replace(
        lemmatizer,
        letter_ranker=lemmatizer.letter_ranker.calibrated(*letters, counts),
        casing_ranker=lemmatizer.casing_ranker.calibrated(*casings, counts),
    )
