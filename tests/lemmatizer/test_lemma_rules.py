"""Folding, edit rules and look-up tables, each against a plain way to do the same."""

import random
import unicodedata
from collections import Counter

import numpy as np
import pytest

from difftag.lemmatizer.candidates import propose, write_out
from difftag.lemmatizer.edits import ENDING, INFIX, PREFIX, Edit, Rule, rules_between
from difftag.lemmatizer.induction import Evidence, triggers_of
from difftag.lemmatizer.spelling import Orthography
from difftag.lemmatizer.tables import Index, Strings, distinct
from difftag.lemmatizer.words import Words, hash_tags

PLAIN = Orthography(dotless_i=False, normal_form="NFC")
TURKISH = Orthography(dotless_i=True, normal_form="NFC")
LETTERS = "abgeAGéÖçЖжलाि한국語😀+_ '"


def related_pairs(seed, count):
    """Random words, each with a lemma that differs from it in any of its start, middle and end."""
    rng = random.Random(seed)

    def letters(least, most):
        return "".join(rng.choices(LETTERS, k=rng.randint(least, most)))

    changes = [(letters(0, 2), letters(0, 2)) for _ in range(4)] + [("", "")] * 4
    for _ in range(count):
        left, right = letters(1, 3), letters(0, 4)
        start, middle, end = rng.choices(changes, k=3)
        yield tuple(start[side] + left + middle[side] + right + end[side] for side in (0, 1))


def test_every_rule_gives_the_lemma_that_it_came_from():
    kinds = Counter()
    for form, lemma in related_pairs(0, 3000):
        for front, place, ending in rules_between(form, lemma):
            assert form.startswith(front.old, place) and form.endswith(ending.old)
            stem = form[place + len(front.old) : len(form) - len(ending.old)]
            assert stem and form[:place] + front.new + stem + ending.new == lemma
            kinds[front.kind, front.old != front.new] += 1
    assert min(kinds[PREFIX, False], kinds[PREFIX, True], kinds[INFIX, True]) > 100


@pytest.mark.parametrize(
    ("form", "lemma", "front", "place", "ending"),
    [
        ("geachtet", "achten", Edit(PREFIX, "ge", ""), 0, ("t", "n")),
        ("gegeben", "geben", Edit(PREFIX, "ge", ""), 0, ("", "")),
        ("aufgemacht", "aufmachen", Edit(INFIX, "ge", ""), 3, ("t", "en")),
        ("eingegraben", "eingraben", Edit(INFIX, "ge", ""), 3, ("", "")),
        ("nghathod", "cath", Edit(PREFIX, "ngh", "c"), 0, ("od", "")),
        ("basisniveau", "basis_niveau", Edit(INFIX, "", "_"), 5, ("", "")),
    ],
)
def test_the_rule_with_a_front(form, lemma, front, place, ending):
    assert rules_between(form, lemma)[-1] == Rule(front, place, Edit(ENDING, *ending))


def test_a_suppletive_form_has_no_rule():
    assert rules_between("went", "go") == []


def test_a_rare_edit_is_triggered_by_more_letters():
    pairs = [(f"{number}at", f"{number}at") for number in range(300)] + [("sent", "send"), ("cats", "cat")]
    assert [[trigger.letters for trigger in taught] for taught in triggers_of(pairs)[-2:]] == [["nt"], ["s"]]


def test_candidates_are_distinct_hashed_as_written_and_hold_the_lemma():
    written, lemmas = map(list, zip(*related_pairs(1, 300), strict=True))
    keys, counts = [(word, False) for word in written], np.ones(len(written), np.int64)
    evidence = Evidence(written, hash_tags(keys, 0), lemmas, counts, PLAIN)
    triggers, lexicon, words = evidence.triggers(counts), evidence.lexicon(counts), Words(keys, 0, PLAIN)
    assert set(triggers.kinds.tolist()) == {ENDING, PREFIX, INFIX}

    candidates = propose(words, triggers, lexicon)
    sizes = np.bincount(candidates.owners)
    found = [[] for _ in written]
    for rank in range(sizes.max()):
        chosen = sizes.cumsum() - sizes + np.minimum(rank, sizes - 1)
        strings = write_out(candidates, chosen, words, triggers, lexicon)
        assert (Strings.of(strings).hashes() == candidates.hashes[chosen]).all()
        for number in np.flatnonzero(rank < sizes):
            found[number].append(strings[number])
    for form, lemma, strings in zip(words.forms, lemmas, found, strict=True):
        assert len(set(strings)) == len(strings) and all(strings)
        assert {form, PLAIN.fold(lemma)} <= set(strings)


@pytest.mark.parametrize("orthography", [PLAIN, TURKISH])
def test_a_word_is_a_casing_of_its_own_folded_form(orthography):
    rng = random.Random(2)
    for _ in range(3000):
        word = "".join(chr(rng.randrange(rng.choice([0x80, 0x600, 0x3000, 0x20000]))) for _ in range(rng.randint(1, 6)))
        form = orthography.fold(word)
        assert word in [orthography.compose(cased, word) for cased in orthography.casings(word, form, form, "")]


def test_casings():
    assert PLAIN.casings("iPods", "ipods", "ipod", "IPod") == ("ipod", "Ipod", "IPOD", "IPod", "iPod")
    assert PLAIN.casings("straße", "straße", "straße", "")[1:3] == ("Straße", "STRAßE")
    assert TURKISH.casings("izmir", "izmir", "izmir", "")[1:3] == ("İzmir", "İZMİR")


def test_a_corpus_shows_its_orthography():
    assert Orthography.of([("Işık", "ışık"), ("İyi", "iyi")]) == TURKISH
    assert Orthography.of([("It", "it"), ("cafés", "café")]) == PLAIN
    assert Orthography.of([("cafés", unicodedata.normalize("NFD", "café"))]).normal_form == "NFD"


@pytest.mark.parametrize("size", [0, 1, 64, 500])
def test_an_index_finds_every_row_with_a_key(size):
    keys = np.random.default_rng(3).integers(0, 200, size).astype(np.uint64)
    asked = np.arange(250, dtype=np.uint64)
    assert np.array_equal(Index(keys).find(asked), (asked[:, None] == keys).nonzero())


def test_distinct_agrees_with_numpy():
    keys = np.random.default_rng(4).integers(0, 50, 200).astype(np.uint64)
    _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
    assert [found.tolist() for found in distinct(keys)] == [firsts.tolist(), numbers.tolist()]
