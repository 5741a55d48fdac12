"""Learning a lemmatiser, and what it then says. A word here is (form, UPOS, lemma)."""

import json
import pickle
import random
import subprocess
import sys
import time
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from difftag.lemmatizer import cache
from difftag.lemmatizer.candidates import propose, write_out
from difftag.lemmatizer.lemmatizer import Lemmatizer
from difftag.lemmatizer.words import Words
from difftag.training.lemmatizer import Examples, learn_lemmatizer


def examples(sentences, columns=("upos",)):
    words = [word for sentence in sentences for word in sentence]
    tags = {name: [tag for _, tag, _ in words] for name in columns}
    lengths = np.array([len(sentence) for sentence in sentences], np.int64)
    return Examples([form for form, _, _ in words], lengths, tags, [lemma for _, _, lemma in words])


def in_sentences(words):
    return [words[start : start + 5] for start in range(0, len(words), 5)]


def learn(words, dev=(), seed=0):
    return learn_lemmatizer(examples(in_sentences(words)), examples(in_sentences(dev)), seed)


def lemmatize(lemmatizer, words):
    return lemmatizer.lemmatize(*examples([words])[:3])


def lemma_of(lemmatizer, form, tag):
    return lemmatize(lemmatizer, [(form, tag, None)])[0][0]


def stems(count, consonants="bdfklmnprv", vowels="aiou"):
    rng = random.Random(1)
    drawn = ("".join(rng.choice(letters) for letters in (consonants, vowels) * 2 + (consonants,)) for _ in range(count))
    return list(dict.fromkeys(drawn))


def english(stem):
    return [
        (stem, "NOUN", stem),
        (stem + "s", "NOUN", stem),
        (stem + "ies", "NOUN", stem + "y"),
        (stem + "ing", "VERB", stem),
        (stem + "ing", "NOUN", stem + "ing"),
        (stem.title() + "s", "NOUN", stem),
        (stem.title() + "s", "PROPN", stem.title() + "s"),
        ("Mc" + stem.title(), "PROPN", "Mc" + stem.title()),
    ]


def german(stem):
    return [
        (f"ge{stem}t", "VERB", f"{stem}en"),
        (f"aufge{stem}t", "VERB", f"auf{stem}en"),
        (f"zurückge{stem}t", "VERB", f"zurück{stem}en"),
        (f"{stem[0].upper()}ä{stem[2:]}er", "NOUN", f"{stem[0].upper()}a{stem[2:]}"),
    ]


def welsh(stem):
    return [(start + stem + end, "NOUN", "c" + stem) for start in ("c", "g", "ngh") for end in ("", "au")]


def dutch(stem):
    return [(stem + "niveau", "NOUN", stem + "_niveau"), (stem + "huizen", "NOUN", stem + "_huis"), (stem, "X", stem)]


def turkish(stem):
    return [(f"İ{stem}ler", "NOUN", f"i{stem}"), (f"I{stem}lar", "NOUN", f"ı{stem}"), (f"i{stem}", "PROPN", f"İ{stem}")]


def korean(stem):
    syllables = "".join(chr(0xAC00 + 28 * (ord(letter) * 7 % 399)) for letter in stem[:3])  # with no final consonant
    with_n = syllables[:-1] + chr(ord(syllables[-1]) + 4)
    return [(syllables + "를", "NOUN", syllables + "+를"), (with_n, "VERB", syllables + "+ㄴ")]


IRREGULAR = [
    ("saw", "VERB", "see"),
    ("saw", "NOUN", "saw"),
    ("went", "VERB", "go"),
    ("n't", "PART", "not"),
    ("été", "VERB", "être"),
    ("PhDs", "NOUN", "PhD"),
]
ENGLISH = [word for stem in stems(150) for word in english(stem)]
TRAIN, NEW = ENGLISH[:800] + IRREGULAR * 3, ENGLISH[800:]


@pytest.fixture(scope="module")
def lemmatizer():
    return learn(TRAIN)


@pytest.mark.parametrize("paradigm", [english, german, welsh, dutch, turkish, korean])
def test_rules_carry_over_to_new_stems(paradigm):
    train = [word for stem in stems(100)[:80] for word in paradigm(stem)]
    new = [word for stem in stems(100)[80:] for word in paradigm(stem)]
    assert lemmatize(learn(train), new)[0] == [lemma for _, _, lemma in new]


def test_tags_decide_among_irregular_lemmas(lemmatizer):
    assert lemmatize(lemmatizer, IRREGULAR)[0] == [lemma for _, _, lemma in IRREGULAR]


def test_a_single_feature_decides_in_a_bundle_never_seen():
    words = []
    for number, stem in enumerate(stems(200)):
        person = f"Person={number % 3}"
        words.append((stem + "s", f"Number=Plur|{person}", stem) if number % 2 else (stem + "s", person, stem + "s"))
    lemmatizer = learn(words)
    assert lemma_of(lemmatizer, "zezes", "Case=Dat|Number=Plur") == "zeze"
    assert lemma_of(lemmatizer, "zezes", "Case=Dat|Person=1") == "zezes"


def test_a_known_lemma_decides_between_rules():
    lemmas = [stem + "e" * (number % 2) for number, stem in enumerate(stems(240))]
    pasts = [(lemma.removesuffix("e") + "ed", "VERB", lemma) for lemma in lemmas]
    lemmatizer = learn([(lemma, "VERB", lemma) for lemma in lemmas] + pasts[:200])
    assert lemmatize(lemmatizer, pasts[200:])[0] == lemmas[200:]


def test_an_ending_never_seen_is_cut_from_a_known_stem():
    rng = random.Random(2)
    words = [(stem + "".join(rng.choices("cegjstyz", k=5)), "NOUN", stem) for stem in stems(40) * 8]
    assert lemma_of(learn(words), stems(40)[0] + "xwxwx", "NOUN") == stems(40)[0]


@pytest.mark.parametrize("tag", ["NOUN", "never seen", None])
def test_a_known_word_survives_a_wrong_tag(lemmatizer, tag):
    assert lemma_of(lemmatizer, "went", tag) == "go"


def test_missing_columns_are_unknown_tags(lemmatizer):
    assert lemmatizer.lemmatize(["went"], np.array([1]), {})[0] == ["go"]


def test_other_spellings_find_the_entry(lemmatizer):
    assert lemma_of(lemmatizer, "n’t", "PART") == "not"
    assert lemma_of(lemmatizer, unicodedata.normalize("NFD", "été"), "VERB") == "être"
    assert lemma_of(lemmatizer, "WENT", "VERB") == "go"


def test_the_lexicon_restores_an_unusual_casing():
    names = ["Mc" + stem.title() for stem in stems(60)]
    careless = [(name.lower(), "PROPN", name) for name in names]
    lemmatizer = learn([(name, "PROPN", name) for name in names] * 2 + careless[:50])
    assert lemmatize(lemmatizer, careless[50:])[0] == names[50:]


def test_a_word_list_in_which_nothing_recurs_is_reproduced():
    assert lemmatize(learn(NEW), NEW)[0] == [lemma for _, _, lemma in NEW]


def test_a_small_vocabulary_often_repeated_still_teaches_rules():
    train = [word for stem in stems(40)[:20] for word in english(stem)]
    new = [word for stem in stems(40)[20:] for word in english(stem)]
    assert lemmatize(learn(train * 30), new)[0] == [lemma for _, _, lemma in new]


@pytest.mark.parametrize(
    "word", ["_", "...", "日本語", "ｆｕｌｌ", "ﬁx", "cafe\u0301", "\uf900", "a\tb", "\ud800", " "]
)
def test_a_word_that_no_rule_fits_is_its_own_lemma(lemmatizer, word):
    assert lemma_of(lemmatizer, word, "NOUN") == word


def test_no_lemma_is_empty_or_breaks_a_line():
    faulty = [("s", "X", ""), ("as", "X", "a\tb"), ("bs", "X", "b\n"), ("cs", "X", None), ("_", "X", None)]
    lemmatizer = learn(faulty * 5 + [(stem + "s", "X", stem) for stem in stems(30)])
    assert lemmatize(lemmatizer, [*faulty, ("", "X", None)])[0] == ["s", "a", "b", "c", "_", "_"]


def test_the_start_of_a_sentence_tells_on_case():
    first, second = stems(120)[:60], stems(120)[60:]
    sentences = [[(a.title(), "X", a), (b.title(), "X", b.title())] for a, b in zip(first, second, strict=False)]
    lemmatizer = learn_lemmatizer(examples(sentences), examples([]), 0)
    assert lemmatizer.lemmatize(["Zezez"] * 3, np.array([2, 0, 1]), {"upos": ["X"] * 3})[0] == [
        "zezez",
        "Zezez",
        "zezez",
    ]


@pytest.mark.parametrize("columns", [(), ("upos",), ("feats", "upos")])
def test_three_sentences_are_enough(columns):
    sentences = [
        [("We", "PRON", "we"), ("went", "VERB", "go"), ("home", "ADV", "home")],
        [("Mice", "NOUN", "mouse"), ("like", "VERB", "like"), ("Paris", "PROPN", "Paris")],
        [("It", "PRON", "it"), ("rains", None, "rain")],
    ]
    train = examples(sentences, columns)
    lemmatizer = learn_lemmatizer(train, train._replace(lemmas=[None] * 8), 0)
    assert sorted(lemmatizer.columns) == sorted(columns)
    assert lemmatizer.lemmatize(*train[:3])[0] == train.lemmas


def test_with_no_lemmas_to_learn_from_words_stay_as_they_are():
    lemmatizer = Lemmatizer.from_stored(*learn([("Cats", "NOUN", None)]).stored())
    assert lemma_of(lemmatizer, "Cats", "NOUN") == "Cats"


def test_no_words(lemmatizer):
    lemmas, probabilities = lemmatize(lemmatizer, [])
    assert (lemmas, probabilities.shape, lemmatizer.probabilities(*examples([])).shape) == ([], (0,), (0,))


def test_long_words_take_linear_time():
    long = [("ab" * 50_000 + "s", "NOUN", "ab" * 50_000), ("a" + "\u0301\u0323" * 50_000, "NOUN", None)]
    started = time.process_time()
    lemmatizer = learn(TRAIN[:200] + long)
    assert lemmatize(lemmatizer, long)[0] == [long[0][2], long[1][0]]
    assert lemmatizer.probabilities(*examples([long]))[0] > 0.5
    assert time.process_time() - started < 2


@pytest.mark.parametrize(("word", "tag"), [("saw", "VERB"), ("McZezies", "NOUN"), ("PHDS", "X"), ("Étés", "NOUN")])
def test_probabilities_sum_to_one(lemmatizer, word, tag):
    orthography, tables = lemmatizer.orthography, (lemmatizer.triggers, lemmatizer.lexicon)
    words = Words([(word, True, tag)], lemmatizer.tag_parts, orthography)
    candidates = propose(words, *tables)
    folded = [write_out(candidates, np.array([row]), words, *tables)[0] for row in range(len(candidates.owners))]
    cased = {each for lemma in folded for each in orthography.casings(word, words.forms[0], lemma, "PhD")}
    lemmas = {orthography.compose(each, word) for each in cased}
    probabilities = lemmatizer.probabilities(*examples([[(word, tag, lemma)] for lemma in lemmas]))
    assert len(folded) > 1 and probabilities.sum() == pytest.approx(1)


def test_the_probability_of_a_given_lemma(lemmatizer):
    lemmas, probabilities = lemmatize(lemmatizer, NEW)
    assert lemmatizer.probabilities(*examples([NEW])[:3], lemmas) == pytest.approx(probabilities)
    impossible = [("saw", "VERB", lemma) for lemma in ("go", "sEe", "", None)]
    assert lemmatizer.probabilities(*examples([impossible])).tolist() == [0, 0, 0, 0]


def test_errors_on_dev_make_it_less_sure():
    noisy = [(form, tag, form if number % 3 == 0 else lemma) for number, (form, tag, lemma) in enumerate(NEW)]
    (lemmas, sure), (same, unsure) = (lemmatize(learn(TRAIN, dev), NEW) for dev in (NEW, noisy))
    assert lemmas == same and unsure.mean() < sure.mean() - 0.05


def test_batching_threads_and_the_cache_change_nothing(monkeypatch):
    words = [word for stem in stems(60) for word in german(stem) + english(stem)]
    lemmatizer = learn(words[:400])
    sentences = in_sentences(words[300:] * 2)
    lemmas, probabilities = lemmatizer.lemmatize(*examples(sentences)[:3])

    monkeypatch.setattr(cache, "_KEYS", 12)
    fresh = Lemmatizer.from_stored(*lemmatizer.stored())
    with ThreadPoolExecutor(4) as pool:
        singly = list(pool.map(lambda sentence: lemmatize(fresh, sentence), sentences))
    assert [lemma for some, _ in singly for lemma in some] == lemmas
    assert np.array_equal(np.concatenate([some for _, some in singly]), probabilities)
    assert len(fresh._cache._rows) <= 12


def test_it_is_stored_as_json_and_numbers(lemmatizer, tmp_path):
    description, arrays = lemmatizer.stored()
    assert all(array.dtype.kind in "iu" for array in arrays.values())
    np.savez(tmp_path / "arrays.npz", **arrays)
    with np.load(tmp_path / "arrays.npz") as saved:
        loaded = Lemmatizer.from_stored(json.loads(json.dumps(description)), dict(saved))
    lemmas, probabilities = lemmatize(lemmatizer, NEW + IRREGULAR)
    for copy in (loaded, pickle.loads(pickle.dumps(lemmatizer))):
        again = lemmatize(copy, NEW + IRREGULAR)
        assert again[0] == lemmas and np.array_equal(again[1], probabilities)


def test_a_seed_gives_one_model_in_any_process_and_torch_is_not_needed():
    script = (
        "import pickle, sys; from difftag.training.lemmatizer import learn_lemmatizer;"
        "model = learn_lemmatizer(*pickle.load(sys.stdin.buffer)); assert 'torch' not in sys.modules;"
        "pickle.dump(model, sys.stdout.buffer)"
    )
    arguments = examples(in_sentences(TRAIN)), examples([NEW]), 7
    done = subprocess.run(
        [sys.executable, "-c", script], input=pickle.dumps(arguments), capture_output=True, check=True
    )
    theirs, ours = pickle.loads(done.stdout).stored(), learn_lemmatizer(*arguments).stored()
    np.testing.assert_equal(theirs, ours)
    assert learn_lemmatizer(*arguments[:2], 8).stored()[0] != ours[0]
