"""`pos_distilled`: a teacher and its student in one run."""

import os
import signal

import pytest
import synthetic
from support import Notes, assert_fails, small_recipe
from tiny_encoders import tiny_roberta

from difftag import load
from difftag.config import packaged
from difftag.errors import DifftagError
from difftag.experiments.folder import RunFolder
from difftag.training import finish, run, teacher
from difftag.training.teacher_run import teacher_recipe


class Interrupting(Notes):
    """Stops the run after the first epoch that it hears of."""

    def epoch(self, record, epochs):
        os.kill(os.getpid(), signal.SIGTERM)


def test_a_run_goes_on_from_any_stage(data, write, tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / name)
    monkeypatch.setattr(finish, "export", lambda spec, network, *_: (None, network.pretrained, {}))  # which is slow
    roberta = tiny_roberta(tmp_path / "roberta", layers=2)
    own = packaged.find("pos_best").read_text().replace("FacebookAI/xlm-roberta-base", str(roberta))
    own = write("own.yaml", own.replace("train: {", "train: {epochs: 2, "))
    text = write("text.conllu", synthetic.treebank(60, 5))
    settings = [f"vectors={roberta}", "embedding.max_pieces=1", f"distill.teacher={own}", f"distill.text={text}"]
    settings += ["columns=upos", "tokenizer=tables", "train.epochs=3"]
    recipe, folder = small_recipe("pos_distilled", data, "conllu", *settings), RunFolder(tmp_path / "run")

    def train(listener, resume=True):
        return run.train(recipe, folder, listener, "cpu", threads=1, resume=resume)

    with pytest.raises(DifftagError, match="stopped by SIGTERM"):
        train(Interrupting(), resume=False)
    assert (folder.state, folder.teacher.settings()["encoder.layers"]) == ("unfinished", 1)

    monkeypatch.setattr(run, "useful_layers", None)  # the choice is not made again
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(teacher.Teacher, "_label", lambda *_: 1 / 0)
        train(listener := Notes())
    assert "resuming after 1 of 2 epochs" in listener.notes and folder.teacher.finished
    with pytest.raises(DifftagError, match="unfinished run: add --resume"):
        train(Notes(), resume=False)

    with pytest.raises(DifftagError, match="stopped by SIGTERM"):
        train(Interrupting())
    metrics = train(listener := Notes())
    assert {f"{folder.teacher.path} is already finished", "resuming after 1 of 3 epochs"} <= set(listener.notes)
    assert metrics["dev"]["scores"]["upos"]["accuracy"] > 90
    assert next(load(folder.model).tag([["the", "собака", "猫"]])).tags[0] == "DET"

    folder.forget()
    assert folder.state == "new"


def test_a_teacher_learns_its_students_columns_from_its_files(data):
    student = small_recipe("pos_distilled", data, "conllu", "distill.text=a.txt", "columns=xpos", "seed=7")
    recipe = teacher_recipe(student)
    assert (recipe.corpus, recipe.columns, recipe.seed) == (student.corpus, ("xpos",), 7)
    assert recipe.encoder.pretrained and not recipe.vectors and recipe.train.epochs is None


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ([], "distill.text is missing"),
        (["distill.text=[absent.txt]"], "absent.txt"),
        (["distill.text=[empty.txt]"], "empty.txt: holds no sentences"),
        (["distill.text=[empty.txt]", "distill.teacher=bundled_fr"], "cannot have a teacher of its own"),
    ],
)
def test_faults_are_found_before_the_teacher_is_trained(difftag, data, write, tmp_path, monkeypatch, settings, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(run, "useful_layers", None)
    write("empty.txt", "\n")
    options = [f"--set={setting}" for setting in settings]
    assert_fails(difftag("train", "pos_distilled", "--train", data / "train.conllu", *options), 1, message)
