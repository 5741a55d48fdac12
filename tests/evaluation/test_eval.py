"""`eval`, against udeval and seqeval."""

from html.parser import HTMLParser
from random import Random

import numpy as np
import pytest
import synthetic
from seqeval import scheme as seqeval_schemes
from seqeval.metrics import classification_report
from support import CASES, assert_fails
from udtools import udeval

from difftag.columns import metrics
from difftag.text.spans import Scheme


def test_tag_scores_equal_udevals(difftag, write):
    rng = Random(0)
    bundles = ["_", "Case=Nom", "Case=Nom|Typo=Yes", "Typo=Yes", "Number=Sing|Case=Nom", "Case=Nom|Number=Sing"]

    def random_file(name):
        words = [
            [("w", rng.choice("AB"), rng.choice("CD"), rng.choice(bundles), "_") for _ in range(9)] for _ in range(40)
        ]
        return write(name, synthetic.conllu(words))

    gold, predicted = random_file("gold.conllu"), random_file("predicted.conllu")
    theirs = udeval.evaluate(*(udeval.load_conllu_file(str(path)) for path in (gold, predicted)))
    ours = difftag("eval", gold, predicted, "--json").json
    found = [*(ours["scores"][column]["accuracy"] for column in ("upos", "xpos", "feats")), ours["all_tags"]]
    assert found == pytest.approx([100 * theirs[name].f1 for name in ("UPOS", "XPOS", "UFeats", "AllTags")])


@pytest.mark.parametrize(("name", "theirs"), [("iob1", "IOB1"), ("iob2", "IOB2"), ("bioes", "IOBES")])
def test_span_scores_equal_seqevals_in_both_modes(difftag, write, name, theirs):
    rng, tags = Random(0), Scheme(name).tagset(["X", "Y-z"])
    gold = [rng.choices(tags, k=rng.randrange(1, 7)) for _ in range(400)]
    predicted = [[tag if rng.random() < 0.8 else rng.choice(tags) for tag in sentence] for sentence in gold]
    files = [
        write(f"{i}.bio", "".join("".join(f"w\t{tag}\n" for tag in sentence) + "\n" for sentence in side))
        for i, side in enumerate((gold, predicted))
    ]
    ours = difftag("eval", *files, "--scheme", name, "--json").json["scores"]["ner"]
    for scores, mode in [(ours, {}), (ours["strict"], {"mode": "strict", "scheme": getattr(seqeval_schemes, theirs)})]:
        report = classification_report(gold, predicted, output_dict=True, zero_division=0, **mode)
        for kind, own in [("micro avg", scores), *scores["per_type"].items()]:
            expected = [100 * report[kind][key] for key in ("precision", "recall", "f1-score")]
            assert [own["precision"], own["recall"], own["f1"]] == pytest.approx(expected)


def test_the_known_answers(difftag):
    def scores(name, suffix):
        return difftag("eval", CASES / f"{name}.gold.{suffix}", CASES / f"{name}.pred.{suffix}", "--json").json[
            "scores"
        ]

    upos = scores("eval-pos", "conllu")["upos"]
    assert upos["accuracy"] == 80
    assert upos["sentence_accuracy"] == 0
    assert "unknown_word_accuracy" not in upos
    assert upos["confusions"] == [{"gold": "NOUN", "predicted": "ADJ", "count": 1}]
    assert upos["per_tag"]["ADJ"]["precision"] == 50
    assert upos["per_tag"]["NOUN"]["recall"] == 50
    ner = scores("eval-illformed", "bio")["ner"]
    assert ner["precision"] == 60
    assert ner["recall"] == 75
    assert ner["strict"]["precision"] == 50
    assert ner["strict"]["recall"] == 25
    words = scores("seg-eval", "txt")["words"]
    assert words["gold"] == 8
    assert words["predicted"] == 8
    assert words["right"] == 4
    assert words["f1"] == 50


def test_files_that_differ_in_their_words_are_refused(difftag):
    gold, truncated = CASES / "eval-pos.gold.conllu", CASES / "eval-pos.truncated.conllu"
    for files in [(gold, truncated), (truncated, gold)]:
        result = difftag("eval", *files)
        assert_fails(result, 1, "sentence v1, word 4")


@pytest.mark.parametrize(
    ("name", "message"), [("untagged", "holds no tags"), ("empty", "no sentences"), ("comments-only", "no sentences")]
)
def test_a_file_with_nothing_to_score_is_an_error(difftag, pos, name, message):
    result = difftag("eval", pos, CASES / f"{name}.conllu")
    assert_fails(result, 1, message)


def test_entities_in_no_complete_sentence_are_not_scored_as_zero(difftag, ner, write):
    gold = write("gold.bio", "see\tO\nAskel\tB-LOC\nfish\t_\n\n")
    for first in (ner, gold):
        assert_fails(difftag("eval", first, gold), 1, "no word can be scored")


def test_a_partly_tagged_file_is_scored_where_it_is_tagged(difftag, pos):
    assert "scored 7 of 18 words" in difftag("eval", pos, CASES / "partial.conllu").out


@pytest.mark.parametrize(
    ("model", "suffix", "key"), [("pos", "conllu", "accuracy"), ("ner", "bio", "f1"), ("segmenter", "txt", "f1")]
)
def test_a_model_scores_as_its_output_does(difftag, request, data, write, model, suffix, key):
    model, gold = request.getfixturevalue(model), data / f"dev.{suffix}"
    source = write("raw.txt", gold.read_text().replace(" ", "")) if suffix == "txt" else gold
    tagged = write("out.conllu" if suffix == "txt" else f"out.{suffix}", difftag("tag", model, source).out)
    direct, indirect = difftag("eval", model, gold, "--json").json, difftag("eval", gold, tagged, "--json").json
    assert direct["sentences"] == 60
    assert direct["words"] == indirect["words"]
    for column, scores in direct["scores"].items():
        assert scores[key] == indirect["scores"][column][key] > 85
        assert scores["calibration_error"] < 10


def test_unknown_words_are_those_that_training_lacked(difftag, pos, write):
    gold = write("gold.conllu", synthetic.conllu([[("the", "X", "_", "_", "_"), ("zebras", "NOUN", "_", "_", "_")]]))
    scores = difftag("eval", pos, gold, "--json").json["scores"]["upos"]
    assert scores["accuracy"] == 50
    assert scores["unknown_word_accuracy"] == 100
    assert scores["unknown_words"] == 1


def test_an_unseen_entity_type_is_a_miss(difftag, ner):
    scores = difftag("eval", ner, CASES / "ner-unseen.dev.bio", "--json").json["scores"]["ner"]
    assert scores["gold"] == 3
    assert scores["per_type"]["EVENT"]["recall"] == 0


def test_a_planted_error_is_the_first_suspect(difftag, pos, data, write):
    lines = (data / "dev.conllu").read_text().split("\n")
    row = next(i for i, line in enumerate(lines) if i > 100 and "\tAUX\t" in line)
    lines[row] = lines[row].replace("AUX", "NOUN")
    [first, *_] = difftag("eval", pos, write("gold.conllu", "\n".join(lines)), "--suspects", 5, "--json").json[
        "suspects"
    ]
    assert first["line"] == row + 1
    assert first["word"] == "will"
    assert first["given"] == "NOUN"
    assert first["predicted"] == "AUX"
    assert first["sentence"] == [line for line in lines[:row] if line.startswith("#")][-1].split()[-1]


def test_calibration_error_weighs_each_bin_by_its_size():
    confidence, right = np.array([0.95] * 8 + [0.55] * 2), np.array([True] * 8 + [False] * 2)
    assert metrics.calibration(confidence, right)["calibration_error"] == pytest.approx(0.8 * 5 + 0.2 * 55)


def test_corpus_text_stays_text_in_the_report(difftag, pos, write, tmp_path):
    attack = '"><script>alert(1)</script>{{7*7}}'
    gold = write("gold.conllu", synthetic.conllu([[("the", attack, "_", "_", "_"), (attack, "X", "_", "_", "_")]]))
    assert difftag("eval", pos, gold, "--report", tmp_path / "out.html").code == 0
    tags, text = set(), []
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), text.append
    parser.feed((tmp_path / "out.html").read_text())
    assert attack in text
    assert {"table", "svg", "mark"} <= tags
    assert not tags & {"script", "link", "img"}
