"""`eval RECIPE GOLD --suspects`."""

import synthetic
from support import SMALL, assert_fails

from difftag.training import cross_validation

QUICK = [*(f"--set={setting}" for setting in SMALL), "--set=train.epochs=4", "--folds=2", "--threads=1"]


def planted(text, old, new, after):
    """The text with one mistake, and the number of its line."""
    lines = text.split("\n")
    row = next(i for i, line in enumerate(lines) if i > after and old in line)
    lines[row] = lines[row].replace(old, new)
    return "\n".join(lines), row + 1


def test_mistakes_in_a_training_file_come_first_and_no_model_saw_what_it_checks(difftag, write, monkeypatch):
    learned, set_up = [], cross_validation.set_up

    def watched(dataset, *rest):
        learned.append((dataset.recipe.model, set(dataset.splits["train"].ids), set(dataset.splits["dev"].ids)))
        return set_up(dataset, *rest)

    monkeypatch.setattr(cross_validation, "set_up", watched)
    text, first = planted(synthetic.treebank(80, 0), "\tAUX\t", "\tNOUN\t", 50)
    text, second = planted(text, "\tDET\t", "\tVERB\t", 400)
    result = difftag("eval", "pos", write("train.conllu", text), "--suspects=2", "--json", *QUICK)
    assert {(s["line"], s["predicted"]) for s in result.json["suspects"]} == {(first, "AUX"), (second, "DET")}
    assert (result.json["sentences"], list(result.json["scores"])) == (80, ["upos"])
    assert "fold 2/2" in result.err
    assert [model for model, _, _ in learned] == ["feature_crf", "feature_crf", "crf", "crf"]
    assert all(train.isdisjoint(held) and len(train | held) == 80 for _, train, held in learned)


def test_a_wrong_entity_is_found_with_its_sentences_number(difftag, write):
    text, line = planted(synthetic.entities(80, 0), "Norvale\tB-LOC", "Norvale\tB-ORG", 200)
    found = difftag("eval", "ner", write("train.bio", text), "--suspects=3", "--json", *QUICK).json["suspects"]
    number = text.split("\n")[:line].count("") + 1
    assert (line, str(number), "B-ORG") in [(s["line"], s["sentence"], s["given"]) for s in found]


def test_lemmas_are_checked_if_they_are_named(difftag, write):
    text, line = planted(synthetic.treebank(40, 0), "\twill\twill\t", "\twill\twil\t", 50)
    options = ["--suspects=99", "--json", "--columns=upos,lemma", *QUICK]
    found = difftag("eval", "pos", write("train.conllu", text), *options).json["suspects"]
    assert (line, "lemma", "will") in [(s["line"], s["column"], s["predicted"]) for s in found]


def test_wrong_calls(difftag, pos, write):
    gold = write("gold.conllu", synthetic.treebank(3, 0))
    assert_fails(difftag("eval", "pos", gold), 2, "add --suspects")
    assert_fails(difftag("eval", "pos", gold, "--suspects=1"), 1, "at least 5 sentences")
    assert_fails(difftag("eval", pos, gold, "--set=seed=2"), 2, "--set is for a recipe")


def test_a_model_on_its_own_training_file_points_to_cross_validation(difftag, pos, data, write):
    assert "cross-validate" in difftag("eval", pos, data / "train.conllu", "--suspects=1").err
    other = write("other.conllu", synthetic.treebank(9, 0).replace("will", "shall"))
    assert difftag("eval", pos, other, "--suspects=1").err == ""
