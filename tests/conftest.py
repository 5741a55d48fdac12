import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
import synthetic
import torch

from difftag import cli
from difftag.config import loader as recipe
from difftag.experiments.folder import RunFolder
from difftag.nn.export import Graphs
from difftag.predict.onnx_scorer import GraphScorer
from difftag.predict.predictor import Predictor
from difftag.training import run
from difftag.training.dataset import Dataset
from difftag.training.listener import Listener
from difftag.training.loop import Trainer
from difftag.training.objective import Objective
from difftag.training.process_group import Team
from difftag.training.setup import set_up
from difftag.training.tuning import dev_score

if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"  # read when the kernels are imported

torch.set_num_threads(1)  # these tensors are too small to share out

CASES = Path(__file__).parent / "cases"
COMMAND = [sys.executable, "-m", "difftag"]
SMALL = [
    *("encoder.width=32", "encoder.hidden=32", "encoder.depth=2", "encoder.dropout=0.1", "embedding.width=16"),
    *("denoiser.width=32", "denoiser.hidden=32", "train.epochs=6", "train.learning_rate=0.01"),
]


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)

    @property
    def rows(self):
        """The fields of each CoNLL-U word line."""
        assert self.code == 0, self.err
        return [line.split("\t") for line in self.out.split("\n") if line.partition("\t")[0].isdigit()]


@pytest.fixture
def difftag(capfdbinary):
    """Run a command in this process. A traceback fails the test."""

    def call(*arguments):
        with pytest.raises(SystemExit) as end:
            cli.run(list(map(str, arguments)))
        return Result(
            end.value.code or 0, *(text.decode("utf-8", "surrogateescape") for text in capfdbinary.readouterr())
        )

    return call


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


def spawn(*arguments, **options):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen([*COMMAND, *map(str, arguments)], **pipes | options)


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for suffix, make in [("conllu", synthetic.treebank), ("bio", synthetic.entities), ("txt", synthetic.segmented)]:
        for seed, (split, size) in enumerate([("train", 200), ("dev", 60)]):
            (folder / f"{split}.{suffix}").write_text(make(size, seed), "utf-8")
    return folder


def small_recipe(name, data, suffix, *settings):
    files = [f"corpus.{split}={data}/{split}.{suffix}" for split in ("train", "dev")]
    linear = {f"model={model}" for model in ("hmm", "feature_hmm", "memm", "feature_crf")}
    return recipe.load(recipe.find(name), [*files, *SMALL * linear.isdisjoint(settings), *settings])


def build(data, name, suffix, *settings):
    """An untrained model, its network, and its data."""
    torch.manual_seed(0)
    dataset = Dataset.read(small_recipe(name, data, suffix, *settings), Listener())
    network, objective = set_up(dataset, "cpu", Listener())
    return objective.model, network, dataset


def trainer_of(model, network, train, dev):
    objective = Objective(model, train.words, train.lengths, model.tag_ids(train.tags, len(train.words)))
    return Trainer(network, objective, lambda: dev_score(model, network, dev), Team())


def fit(model, network, train, dev):
    """Train with no files and no export. Returns the last score on dev."""
    trainer = trainer_of(model, network, train, dev)
    list(trainer.run(Listener()))
    return trainer.position.log[-1]["dev"]


def shaken(network):
    """Untrained, but with no weight at zero to hide a mistake."""
    for parameter in network.frozen().parameters():
        parameter += 0.1 * torch.randn_like(parameter)
    return network


def agree_at_any_length(model, network, words):
    """Torch and the exported graphs give the same probabilities, at unseen lengths and with any padding."""
    graphs, lengths = GraphScorer(Graphs(model, network).reader()), np.array([1, 600, 2, 33, 9, 1])
    words = [*words[: lengths.sum() - 3], "<s>", "Überraschungseierproduktionsstätte", "\u200b"]
    expected = Predictor(model, network, batch_size=1).predict(words, lengths, confidence=True)
    for scorer, batch_size in [(graphs, 1), (graphs, 4096), (network, 4096)]:
        found = Predictor(model, scorer, batch_size).predict(words, lengths, confidence=True)
        np.testing.assert_allclose(found.tag_scores, expected.tag_scores, atol=1e-3)


def _trained(factory, data, name, suffix, *settings):
    folder = RunFolder(factory.mktemp(name))
    run.train(small_recipe(name, data, suffix, *settings), folder, Listener(), threads=1)
    return folder.model


@pytest.fixture(scope="session")
def pos(tmp_path_factory, data):
    """Diffusion with mean field, for UPOS, XPOS and FEATS."""
    return _trained(tmp_path_factory, data, "pos", "conllu", "model=diff_mf")


@pytest.fixture(scope="session")
def ner(tmp_path_factory, data):
    """An IOB2 CRF, which writes the key NE in CoNLL-U."""
    return _trained(tmp_path_factory, data, "ner", "bio", "model=crf", "columns=NE")


@pytest.fixture(scope="session")
def segmenter(tmp_path_factory, data):
    return _trained(tmp_path_factory, data, "segment", "txt")
