import numpy as np
import pytest

import difftag
from difftag.config.settings import EmbeddingSettings
from difftag.model.casing import Casing
from difftag.model.lexicon import Lexicon

TEXT = """The ferry left for Askel at noon .
We saw NATO and McCoy near the ferry .
A man from Tarnel met one from Norvel and a weaver .
Tomorrow the baker will see the miller ."""


def flat(text):
    sentences = [line.split() for line in text.split("\n")]
    return [word for sentence in sentences for word in sentence], np.array(list(map(len, sentences)))


def restored(text, training=TEXT, lower_too=True):
    words, lengths = flat(training)
    lexicon = Lexicon.learn(words, lengths, EmbeddingSettings())
    return " ".join(Casing.learn(words, lengths).restored(*flat(text), lexicon, lower_too))


@pytest.mark.parametrize("case", [str.upper, str.lower, str.title])
def test_known_and_new_words_get_their_usual_case(case):
    sentence = "The miller saw NATO near Brindel and a potter tomorrow ."
    assert restored(case(sentence)) == sentence


@pytest.mark.parametrize("sentence", ["We saw the Ferry at NOON .", "Ask Quinn Orr Voss", "FERRY !", "saw Askel go"])
def test_ordinary_sentences_and_lists_of_names_stay(sentence):
    assert restored(f"{sentence}\nTHE FERRY\n{sentence}") == f"{sentence} The ferry {sentence}"


def test_no_capital_is_added_unasked_or_where_training_had_none():
    assert restored("we saw askel", lower_too=False) == "we saw askel"
    assert restored("WE SAW ASKEL", TEXT.lower()) == "we saw askel"


def test_turkish_has_two_kinds_of_i():
    training = "Bir kız geldi .\nO bir kız , sakın gelme ."
    assert restored("İKİ KIZ GELDİ\niki sakin kız", training) == "İki kız geldi İki sakin kız"


def test_a_sentence_may_open_with_a_mark_or_be_empty():
    words, lengths = flat(TEXT)
    casing, lexicon = Casing.learn(words, lengths), Lexicon.learn(words, lengths, EmbeddingSettings())
    assert casing.restored(['"', "we", "saw", "nato"], np.array([0, 4, 0]), lexicon, True) == ['"', "we", "saw", "NATO"]


def test_a_script_without_case_has_no_casing():
    assert Casing.learn(*flat("我们 在 屋顶 上 用 USB")) is None


@pytest.mark.parametrize("case", [str.upper, str.lower, str.title])
def test_a_bundled_model_tags_any_case_alike(case):
    tagger, words = difftag.load("fr"), "Le maire de Lyon a visité les nouvelles écoles du quartier .".split()
    [plain], [recased] = (tagger.tag([each]) for each in (words, list(map(case, words))))
    assert recased.columns["upos"] == plain.columns["upos"]
    assert recased.columns["lemma"][-4:] == plain.columns["lemma"][-4:]
    assert recased.words == list(map(case, words))
