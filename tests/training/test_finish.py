"""From the last epoch to a model file: its export, its components, and the files that it learned from."""

import json
import os
import signal
from contextlib import nullcontext
from threading import Thread

import numpy as np
import pytest
import synthetic
from support import Notes, assert_fails, in_torch, small_recipe

from difftag import load
from difftag.columns import Answers, Tags
from difftag.corpus.corpus import Corpus
from difftag.errors import DifftagError
from difftag.evaluation.comparison import Comparison
from difftag.experiments.folder import RunFolder
from difftag.nn.int8_layers import Int8Linear
from difftag.training import checkpoints, finish, precision, run
from difftag.training.dataset import Dataset
from difftag.training.listener import Listener


@pytest.mark.parametrize("name", ["pos", "ner", "segmenter"])
def test_the_fixtures_run_in_int8_and_are_not_perfect(request, name):
    report = json.loads(request.getfixturevalue(name).with_name("metrics.json").read_text())["export"]
    assert report["precision"] == "int8"
    assert 0 < report["drift"] < 0.01
    assert 85 < report["torch"] < 100


def test_wrong_int8_scales_are_noticed_and_told(ner, data, monkeypatch):
    build = Int8Linear.__init__
    monkeypatch.setattr(Int8Linear, "__init__", lambda self, weight, *rest: build(self, weight * -2, *rest))
    spec, network = in_torch(ner)
    dev = Dataset.read(small_recipe("ner", data, "bio", "columns=NE"), Listener()).tagged("dev")
    assert precision.export(spec, network, dev, True, listener := Notes()).report["precision"] == "float32"
    assert "not exporting in int8" in listener.notes[0] and "exported in float32" in listener.notes[1]


def _comparison(size, wrong, probability=0.9):
    """Sentences of one word each, of which those at the places `wrong` have the wrong tag."""
    words, lengths, gold, kind = ["a"] * size, np.ones(size, np.int64), ["X"] * size, Tags()
    predicted = ["Y" if i in wrong else "X" for i in range(size)]
    answers = Answers(gold, predicted, kind, words, lengths, [], gold_probability=np.full(size, probability))
    return Comparison(Corpus(words, lengths, lengths, words, words, {"pos": gold}, {"pos": kind}), {"pos": answers})


@pytest.mark.parametrize(
    ("size", "wrong", "probability", "refusal"),
    [
        (400, range(4, 26), 0.9, None),  # half a point, from six new errors and four fewer
        (400, range(32), 0.9, "chance explains only 1.73"),
        (400, range(19), 0.5, None),
        (400, range(20), 0.5, "probabilities differ"),
        (400, range(19), np.nan, "probabilities differ"),
        (20_000, range(28), 0.9, None),
        (20_000, range(120), 0.9, "chance explains only 0.10"),  # half a point again
    ],
)
def test_int8_may_lose_what_chance_explains_and_may_always_gain(size, wrong, probability, refusal):
    with pytest.raises(DifftagError, match=refusal) if refusal else nullcontext():
        precision.check(_comparison(size, wrong, probability), _comparison(size, range(20)), "int8")


def test_a_failed_or_stopped_export_loses_nothing(data, tmp_path, monkeypatch):
    folder, settings = RunFolder(tmp_path), ["model=hmm", "columns=upos,lemma", "int8=true"]

    def fail(*_):
        raise RuntimeError("no such operator")

    with monkeypatch.context() as patch:
        patch.setattr(precision, "Graphs", fail)
        with pytest.raises(DifftagError, match=r"no such operator\n.*model\.pt is saved"):
            run.train(small_recipe("pos", data, "conllu", *settings), folder, Listener(), "cpu")
        assert load(folder.model)("the owls").sentences[0].columns == {"upos": ["DET", "NOUN"], "lemma": ["the", "owl"]}
        patch.setattr(finish, "export", lambda *_: os.kill(os.getpid(), signal.SIGTERM) or fail())
        with pytest.raises(DifftagError, match="stopped by SIGTERM"):
            run.train(small_recipe("pos", data, "conllu", *settings), folder, Listener(), "cpu", resume=True)
    metrics = run.train(small_recipe("pos", data, "conllu", *settings[:2]), folder, Listener(), "cpu", resume=True)
    assert metrics["export"]["precision"] == "float32"
    assert metrics["dev"]["scores"]["lemma"]["accuracy"] > 99


def test_a_failure_in_learning_the_tokeniser_keeps_the_weights(data, tmp_path, monkeypatch):
    monkeypatch.setattr(finish, "components_for", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        run.train(small_recipe("pos", data, "conllu", "model=hmm"), folder := RunFolder(tmp_path), Listener(), "cpu")
    assert next(load(folder.model).tag([["the", "owls"]])).tags == ["DET", "NOUN"]


def test_a_segmenter_is_scored_on_the_real_spaces_of_words_that_hold_some(difftag, write, tmp_path):
    rows = "".join(f"{i}\t{word}" + "\t_" * 8 + "\n" for i, word in enumerate(["học sinh", "đi"], 1))
    path = write("vi.conllu", f"{rows}\n" * 9)
    difftag("train", "segment", "--train", path, "--dev", path, "--set", "model=hmm", "-o", tmp_path / "run")
    assert json.loads((tmp_path / "run/metrics.json").read_text())["dev"]["scores"]["words"]["recall"] == 50


def test_a_checkpoint_that_fails_its_checksum_is_refused(tmp_path):
    import torch

    checkpoints.save(folder := RunFolder(tmp_path), {"weights": torch.ones(10_000)})
    data = bytearray(folder.checkpoint.read_bytes())
    data[20_000:24_096] = bytes(4096)
    folder.checkpoint.write_bytes(data)
    with pytest.raises(DifftagError, match="damaged one; --overwrite"):
        checkpoints.load(folder)


def test_several_files_are_all_learned_from_and_a_pipe_is_known_by_what_it_held(difftag, write, tmp_path):
    first = write("a,1.conllu", synthetic.treebank(20, 0))
    os.mkfifo(pipe := tmp_path / "b.tsv")

    def train(text, *options):
        Thread(target=pipe.write_text, args=[text], daemon=True).start()
        files = ["--train", first, "--train", pipe, "--dev", first]
        return difftag("train", "pos", "--set=model=hmm", *files, "-o", tmp_path / "run", *options)

    assert train("oh\tINTJ\nzebras\tNOUN\n\n" * 9).code == 0
    tagger = load(tmp_path / "run/model.pt")
    assert {"INTJ", "AUX"} <= set(tagger.tagsets["upos"])
    assert next(tagger.tag([["the", "zebras"]])).columns["feats"][1] != "_"  # which that file does not say
    assert "already finished" in train("oh\tINTJ\nzebras\tNOUN\n\n" * 9, "--resume").err
    assert_fails(train("ah\tINTJ\n\n", "--resume"), 1, "the train file")


def test_entity_files_in_different_schemes_are_learned_in_the_firsts(data, write):
    other = write("other.bio", "see\tO\nPort\tB-LOC\nAskel\tL-LOC\nTarn\tU-ORG\n\n")
    files = json.dumps([str(data / "train.bio"), str(other)])
    dataset = Dataset.read(small_recipe("ner", data, "bio", f"corpus.train={files}"), Listener())
    assert dataset.splits["train"].tags["ner"][-3:] == ["B-LOC", "I-LOC", "B-ORG"]


def test_a_treebank_without_text_is_refused(difftag, write):
    path = write("in.conllu", synthetic.conllu([[("_", "NOUN", "_", "_", "_")] * 5] * 9))
    for command in (["prepare"], ["train", "pos", "--train"]):
        assert_fails(difftag(*command, path), 1, "has no text")
