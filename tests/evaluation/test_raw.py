"""Scores for two ways of cutting one text, against udeval."""

from random import Random

import pytest
import synthetic
from support import CASES, assert_fails
from udtools import udeval

NAMES = {
    "tokens": "Tokens", "sentences": "Sentences", "words": "Words",
    "upos": "UPOS", "xpos": "XPOS", "feats": "UFeats", "lemma": "Lemmas",
}  # fmt: skip


def cut_at_random(text, rng):
    """CoNLL-U of `text`, with tokens, multiword tokens, sentences and tags drawn at random."""
    lines, number, place = [], 0, 0
    while place < len(text):
        form, place = text[place : place + (size := rng.choice([1, 2, 2, 2, 3]))], place + size
        words = rng.choices(["a", "B", "b", "ab"], k=rng.choice([2, 3])) if rng.random() < 0.25 else [form]
        lines += [f"{number + 1}-{number + len(words)}\t{form}" + "\t_" * 8] if words[1:] else []
        for word in words:
            tags = "\t".join(map(rng.choice, ["x_y", "AB", "CD", ["_", "Case=Nom", "Typo=Yes"]]))
            lines.append(f"{number + 1}\t{word}\t{tags}\t{number}\t{'dep' if number else 'root'}\t_\t_")
            number += 1
        if rng.random() < 0.3 or place >= len(text):
            lines, number = [*lines, ""], 0
    return "\n".join(lines) + "\n"


def assert_equals_udeval(ours, gold, predicted):
    theirs = udeval.evaluate(*(udeval.load_conllu_file(str(path)) for path in (gold, predicted)))
    found = {name: scores["f1"] for name, scores in ours["scores"].items()} | {"all": ours["all_tags"]}
    assert found == pytest.approx({name: 100 * theirs[key].f1 for name, key in (NAMES | {"all": "AllTags"}).items()})


@pytest.mark.parametrize("seed", range(4))
def test_two_files_with_different_tokens(difftag, write, seed):
    rng = Random(seed)
    text = "".join(rng.choices("ab", k=900))
    files = [write(f"{name}.conllu", cut_at_random(text, rng)) for name in ("gold", "predicted")]
    assert_equals_udeval(difftag("eval", *files, "--json").json, *files)


def test_a_model_from_raw_text(difftag, data, write):
    gold = data / "dev.conllu"
    words = [row.split("\t")[1] for row in gold.read_text().split("\n") if row[:1].isdigit()]
    lines = difftag("tag", "en", write("in.txt", " ".join(words))).out.split("\n")
    rows = [line.split("\t") for line in lines]
    with_tree = [
        [*r[:6], str(int(r[0]) - 1), "dep" if r[0] != "1" else "root", *r[8:]] if r[0].isdigit() else r for r in rows
    ]
    predicted = write("predicted.conllu", "\n".join(map("\t".join, with_tree)))
    assert_equals_udeval(difftag("eval", "en", gold, "--raw", "--json").json, gold, predicted)
    assert "sentences" in difftag("eval", "en", gold, "--raw").out


def test_a_word_that_holds_a_space_is_one_that_a_segmenter_misses(difftag, segmenter, write):
    rows = [[(word, "_", "_", "_", "_") for word in ("在", "屋 顶", "上")]]
    words = difftag("eval", segmenter, write("gold.conllu", synthetic.conllu(rows)), "--json").json["scores"]["words"]
    assert words["gold"] == 3
    assert words["recall"] == pytest.approx(200 / 3)


def test_a_column_that_the_other_file_lacks_is_never_dropped_in_silence(difftag, write):
    gold, predicted = (
        write(f"{i}.conllu", synthetic.conllu([[("a", "DET", "_", feats, "_")]]))
        for i, feats in enumerate(["A=B", "_"])
    )
    assert_fails(difftag("eval", gold, predicted, "--columns=upos,feats"), 1, "feats holds no tags")
    assert "has no feats to score" in difftag("eval", gold, predicted).err


@pytest.mark.parametrize("option", ["--task=ner", "--split=dev", "--table=csv"])
def test_an_option_of_another_mode_is_refused(difftag, pos, option):
    assert_fails(difftag("eval", pos, CASES / "mwt.conllu", option), 2, option.partition("=")[0])
