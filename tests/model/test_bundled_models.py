"""The models that come with difftag, and their cards."""

import json

import pytest
from support import assert_fails

import difftag as api

SAMPLES = {
    "en": ("They can't swim.", "They/PRON/they ca/AUX/can n't/PART/not swim/VERB/swim ./PUNCT/."),
    "fr": ("Paul va aux champs.", "Paul/PROPN/Paul va/VERB/aller à/ADP/à les/DET/le champs/NOUN/champ ./PUNCT/."),
    "ja": ("猫が魚を食べた。", "猫/NOUN/猫 が/ADP/が 魚/NOUN/魚 を/ADP/を 食べ/VERB/食べる た/AUX/た 。/PUNCT/。"),
    "nl": ("De kinderen zwommen.", "De/DET/de kinderen/NOUN/kind zwommen/VERB/zwemmen ./PUNCT/."),
    "pt": ("Ela mora nas ilhas.", "Ela/PRON/ela mora/VERB/morar em/ADP/em as/DET/o ilhas/NOUN/ilha ./PUNCT/."),
    "zh": ("他出生于北京。", "他/PRON/他 出生/VERB/出生 于/ADP/于 北京/PROPN/北京 。/PUNCT/。"),
}


@pytest.mark.parametrize("model", api.models(), ids=lambda model: model.name)
def test_from_raw_text_to_lemmas(model):
    text, expected = SAMPLES[model.name]
    [sentence] = api.load(model.name, threads=1)(text, columns=["upos", "lemma"])
    assert " ".join(map("/".join, sentence)) == expected
    assert model.card.with_suffix(".pt").stat().st_size <= (16e6 if model.name == "en" else 10e6)
    assert "CC BY-SA 4.0" in model.card.read_text("utf-8")


def test_english_entities():
    found = api.load("en", threads=1)("Maria Lopez left Chicago to work for Microsoft.", columns=["ner"]).entities
    assert [(e.text, e.type) for e in found] == [("Maria Lopez", "PER"), ("Chicago", "LOC"), ("Microsoft", "ORG")]


def test_an_entity_ends_before_a_possessive(difftag, write):
    text = "Google's lawyers met O'Brien's son."
    found = api.load("en", threads=1)(text, columns=["ner"]).entities
    assert [(e.text, e.start_char, e.end_char) for e in found] == [("Google", 0, 6), ("O'Brien", 21, 28)]
    written = difftag("tag", "en", write("in.txt", text), "--columns=ner", "--to=jsonl").json["entities"]
    assert [(e["text"], e["start"], e["end"]) for e in written] == [("Google", 0, 6), ("O'Brien", 21, 28)]

    given = write("in.jsonl", json.dumps({"text": text, "spans": [{"start": 0, "end": 6, "label": "PER"}]}))
    kept = difftag("tag", "en", given, "--columns=ner", "--keep", "--to=columns")
    assert [line.split() for line in kept.out.splitlines()[:2]] == [["Google", "B-PER"], ["'s", "O"]]
    assert not kept.err


def test_a_contraction_is_not_found_in_a_verb_with_a_clitic():
    [sentence] = api.load("pt", threads=1)("Dar-lhe-ia tudo daquele dia.")
    assert sentence.words == ["Daria", "lhe", "tudo", "de", "aquele", "dia", "."]


def test_a_model_goes_by_its_language_too(difftag, write):
    assert api.load("French").pipeline.path == api.load("fr").pipeline.path
    assert_fails(difftag("tag", write("novel.txt", "Oui."), "fr"), 1, "name the model before the text")


def test_the_list_and_the_help_name_them_all(difftag):
    listed = [line.split()[0] for line in difftag("--models").out.split("\n\n")[0].splitlines() if line[0] != " "]
    assert listed == list(SAMPLES)
    assert ", ".join(SAMPLES) in " ".join(difftag("tag", "--help").out.split())


def test_another_language_gets_the_command_that_trains_it(difftag):
    assert_fails(difftag("tag", "fi"), 1, ", ".join(SAMPLES), "`difftag train fi`")
