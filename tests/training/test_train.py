"""`train`: what it writes, what it refuses, and that nothing is lost."""

import json
import os
import resource
import signal
import time

import pytest
import torch
from support import CASES, SMALL, Notes, assert_fails, small_recipe, spawn

from difftag.config import loader, packaged
from difftag.errors import DifftagError
from difftag.experiments.folder import RunFolder
from difftag.training import checkpoints, run
from difftag.training.capacity import fitted
from difftag.training.dataset import Dataset
from difftag.training.listener import Listener
from difftag.training.schedule import scheduled
from difftag.training.setup import set_up


def test_a_run_leaves_its_model_recipe_metrics_and_log(difftag, pos, data):
    metrics = json.loads(pos.with_name("metrics.json").read_text())
    log = list(map(json.loads, pos.with_name("log.jsonl").read_text().splitlines()))
    assert (
        metrics["dev"]["scores"]["upos"]["accuracy"]
        == difftag("eval", pos, data / "dev.conllu", "--json").json["scores"]["upos"]["accuracy"]
    )
    assert log[metrics["best_epoch"] - 1]["dev"] == max(record["dev"] for record in log)
    assert len(metrics["files"]["train"]["sha256"]) == 64
    assert loader.load(pos.with_name("recipe.yaml")).columns == ("upos", "xpos", "feats", "lemma")
    assert not pos.with_name("checkpoint.pt").exists()


def test_a_finished_run_is_never_overwritten_unasked(difftag, pos, data):
    before, arguments = pos.read_bytes(), ["train", pos.with_name("recipe.yaml"), "-o", pos.parent]
    refused, resumed = difftag(*arguments), difftag(*arguments, "--resume")
    assert_fails(refused, 1, "--overwrite")
    assert resumed.code == 0
    assert "already finished" in resumed.err
    assert "the dev file" in difftag(*arguments, "--resume", "--dev", data / "train.conllu").err
    assert "corpus.word_column" in difftag(*arguments, "--resume", "--word-column", 3).err
    assert pos.read_bytes() == before


def test_a_killed_and_then_interrupted_run_ends_as_an_unbroken_one(pos, data, tmp_path):
    """The fixture's model, made again: in another process, with two breaks."""
    folder, settings = RunFolder(tmp_path), small_recipe("pos", data, "conllu", "model=diff_mf")
    with spawn("train", pos.with_name("recipe.yaml"), "-o", tmp_path, "--threads", 1, "--device", "cpu") as process:
        while not (folder.log.exists() and folder.log.read_text()):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.005)
        process.kill()

    class Interrupter(Listener):
        def step(self, done, total):
            if done > 0.75 * total:
                os.kill(os.getpid(), signal.SIGTERM)

    with pytest.raises(DifftagError, match="unfinished run"):
        run.train(settings, folder, Listener())
    with pytest.raises(DifftagError, match="have changed: seed"):
        run.train(
            small_recipe("pos", data, "conllu", "model=diff_mf", "seed=2"), folder, Listener(), "cpu", resume=True
        )
    with pytest.raises(DifftagError, match=r"have changed: train\.epochs"):
        run.train(
            small_recipe("pos", data, "conllu", "model=diff_mf", "train.epochs="),
            folder,
            Listener(),
            "cpu",
            resume=True,
        )
    with pytest.raises(DifftagError, match="stopped by SIGTERM"):
        run.train(settings, folder, Interrupter(), "cpu", resume=True)
    assert checkpoints.load(folder)["position"]["step"] > 0
    run.train(settings, folder, Listener(), "cpu", resume=True)
    assert folder.model.read_bytes() == pos.read_bytes()


def test_a_full_disk_is_an_error_that_spares_the_last_checkpoint(tmp_path):
    folder, limits = RunFolder(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    checkpoints.save(folder, {"position": {"log": []}, "weights": torch.ones(3)})
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, limits[1]))
    try:
        with pytest.raises(OSError, match=r"checkpoint\.pt"):
            checkpoints.save(folder, {"position": {"log": []}, "weights": torch.ones(1 << 20)})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert len(checkpoints.load(folder)["weights"]) == 3
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize(
    ("name", "file", "message"),
    [
        ("pos", "untagged.conllu", "upos holds no tags"),
        ("pos", "empty.conllu", "no sentences"),
        ("pos", "bad-columns.conllu", ":11: "),
        ("ner", "ner-bad-labels.bio", ":8: I-LOC cannot follow B-ORG"),
        ("ner", "ner-bare-labels.bio", ":38: "),
        ("pos", "missing.conllu", "No such file"),
    ],
)
def test_bad_data_is_refused_before_anything_is_written(difftag, tmp_path, name, file, message):
    result = difftag("train", name, "--train", CASES / file, "-o", tmp_path / "run")
    assert_fails(result, 1, message)
    assert list(tmp_path.iterdir()) == []


def test_unseen_types_and_repeated_sentences_are_warned_of(difftag, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = [f"--{split}={CASES}/ner-unseen.{split}.bio" for split in ("train", "dev")]
    result = difftag("train", "recipes/ner.yaml", *files, *(f"--set={setting}" for setting in SMALL), "--seed", 3)
    assert result.code == 0
    assert result.out == ""
    assert all(
        text in result.err for text in ("IOB2", "train lacks: EVENT", "1 of the 2 dev sentences are also in train")
    )
    assert (tmp_path / "runs/ner-ner-unseen-crf-seed3/model.pt").exists()


def test_without_a_dev_file_a_part_of_train_is_held_out(data):
    dataset = Dataset.read(small_recipe("pos", data, "conllu", "corpus.dev="), Listener()).for_training(Listener())
    train, dev = dataset.splits["train"], dataset.splits["dev"]
    assert len(train.lengths) == 180
    assert len(dev.lengths) == 20
    assert set(train.ids) & set(dev.ids) == set()


def test_columns_get_their_tags_and_an_order_that_they_can_afford(data):
    listener = Notes()
    dataset = Dataset.read(
        small_recipe("pos", data, "conllu", "columns=[xpos, feats, Head]", "head.max_tags=6"), listener
    )
    xpos, feats, head = set_up(dataset, "cpu", listener)[1].spec.columns
    assert xpos.order == 0
    assert head.order == 1
    assert head.tags == ("Yes", "_")
    assert "_" in feats.tags
    assert any("xpos has 7 tags" in note for note in listener.notes)


def test_a_blank_tag_is_unknown_and_not_a_class():
    dataset = Dataset.read(loader.load(None, [f"corpus.train={CASES}/partial.conllu"]), Listener())
    assert set_up(dataset, "cpu", Listener())[1].spec.columns[0].tags == (
        "ADJ",
        "AUX",
        "DET",
        "PUNCT",
        "VERB",
        "X",
    )


def test_a_small_corpus_gets_more_epochs_of_smaller_batches():
    small, large = (scheduled(loader.load(None), words).train for words in (3_000, 300_000))
    assert small.epochs > large.epochs
    assert small.batch_size < large.batch_size


def test_capacity_follows_the_corpus_unless_a_setting_shapes_the_network(tmp_path):
    pos = packaged.find("pos")
    small, large = (fitted(loader.load(pos), ["a"] * words) for words in (3_000, 300_000))
    assert list(small.experts) == ["linear", "recurrent"] and small.encoder.width < large.encoder.width
    assert fitted(loader.load(pos, ["train.epochs=3"]), ["a"]).train.epochs == 3
    assert "first" in set(fitted(loader.load(pos), ["học sinh"]).embedding.features) - set(small.embedding.features)
    for setting in [
        "encoder.width=128",
        "model=feature_crf",
        "model=diff_mask",
        "vectors=a.txt",
        "size=tiny",
        "init=en",
    ]:
        assert fitted(recipe := loader.load(pos, [setting]), ["a"]) == recipe

    folder = RunFolder(tmp_path)
    folder.begin(scheduled(small, 3_000), is_new=True)
    folder.checkpoint.touch()
    assert folder.changes(loader.load(pos)) == folder.changes(loader.load(folder.recipe)) == []
    assert "linear.features" in folder.changes(loader.load(pos, ["capacity=fixed"]))
    folder.begin(loader.load(folder.recipe), is_new=False)
    assert folder.changes(loader.load(pos)) == []
    folder.begin(fitted(loader.load(pos, ["train.learning_rate=0.1"]), ["a"]), is_new=False)
    assert folder.changes(loader.load(pos)) == ["train.learning_rate"]
