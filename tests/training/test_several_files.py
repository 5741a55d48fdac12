"""Splits of several files, which fill different columns."""

import re
from itertools import chain

import pytest
import synthetic
from support import Notes

from difftag.config import loader, packaged
from difftag.evaluation.of_model import compare
from difftag.predict.predictor import Predictor
from difftag.tagging.pipeline import Pipeline
from difftag.tokenizer.characters import Kind
from difftag.training import components
from difftag.training.dataset import Dataset
from difftag.training.loop import Trainer
from difftag.training.process_group import ProcessGroup
from difftag.training.setup import set_up
from difftag.training.tokenizer.spacing import unspaced_scripts


def read(name, files, *settings):
    lists = [f"corpus.{split}={list(map(str, paths))}".replace("'", '"') for split, paths in files.items()]
    return Dataset.read(loader.load(packaged.find(name), [*lists, *settings]), Notes()).for_training(Notes())


def test_a_column_that_a_file_lacks_is_neither_learned_nor_scored_there(write):
    full = write("full.conllu", synthetic.treebank(40, 0))
    only_upos = write("upos.tsv", "the\tDET\ncats\tNOUN\noh\tINTJ\n\n" * 50)
    blanks = write("blanks.conllu", synthetic.conllu([[("dogs", "NOUN", "_", "_", "_")]] * 50))
    files = [only_upos, blanks, full]
    dataset = read("pos", {"train": files, "dev": files[:2], "test": files}, "model=hmm", "tokenizer=tables")
    network, objective = set_up(dataset, "cpu", Notes())
    list(Trainer(network, objective, lambda: 0.0, ProcessGroup()).run(Notes()))
    predictor = Predictor(objective.spec, network.frozen())
    pipeline = Pipeline(predictor, components.components_for(dataset, predictor, Notes()))

    assert list(compare(pipeline, dataset.scored("dev")).summary()["scores"]) == ["upos"]
    test = compare(pipeline, dataset.scored("test"))
    scored, size = {name: s["scored_words"] for name, s in test.summary()["scores"].items()}, len(test.gold.words)
    assert scored == {"upos": size, "xpos": size - 200, "feats": size - 200, "lemma": size - 200}
    cats, oh, dogs = ([answers.predicted[i] for answers in test.answers.values()] for i in (1, 2, 150))
    assert (cats, oh[0]) == (["NOUN", "NNS", "Number=Plur", "cat"], "INTJ")
    assert dogs[2:] == ["Number=Plur", "dog"]


@pytest.fixture
def chinese(write):
    """A little real text, and more that shows only its words."""
    sentences = [line.split() for line in synthetic.segmented(60, 0).splitlines()]
    real = synthetic.conllu([[(word, "X", "_", "_", "SpaceAfter=No") for word in words] for words in sentences[:8]])
    bare = re.sub(r"(\S+) ?", r"\1\tX\n", "".join(" ".join(words) + "\n" for words in sentences))
    return {"train": [write("real.conllu", real), write("bare.tsv", bare)], "dev": [write("dev.conllu", real)]}


def test_bare_words_beside_real_text_do_not_teach_the_tokeniser_to_expect_spaces(chinese, monkeypatch):
    monkeypatch.setattr(components, "learn_tokenizer", lambda train, *_: unspaced_scripts(list(chain(*train))))
    assert components.tokenizer_for(read("pos", chinese)) == {Kind.CJK}


def test_nor_are_their_spaces_real_to_a_segmenter(chinese):
    dataset = read("segment", chinese)
    assert len(dataset.tagged("train").lengths) == len(dataset.splits["train"].lengths)
