"""What many tests share. Fixtures are in conftest.py."""

import json
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from difftag.config import loader, packaged
from difftag.model.archive import TAGGER, ModelFile
from difftag.model.spec import ModelSpec
from difftag.nn.export import Graphs
from difftag.nn.storage import load_network
from difftag.predict.predictor import Predictor
from difftag.tagging.pipeline import Pipeline
from difftag.tagging.tagger import Tagger
from difftag.training.dataset import Dataset
from difftag.training.listener import Listener
from difftag.training.loop import Trainer
from difftag.training.objective import Objective
from difftag.training.process_group import ProcessGroup
from difftag.training.setup import set_up
from difftag.training.tuning import dev_score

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


def assert_fails(result, code, *texts):
    """The command ended with this exit code, and its message has each of the texts."""
    assert result.code == code, result.err
    for text in texts:
        assert text in result.err, result.err


class Notes(Listener):
    def __init__(self):
        self.notes = []

    def note(self, message):
        self.notes.append(message)


def spawn(*arguments, **options):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen([*COMMAND, *map(str, arguments)], **pipes | options)


def small_recipe(name, data, suffix, *settings):
    files = [f"corpus.{split}={data}/{split}.{suffix}" for split in ("train", "dev")]
    linear = {f"model={model}" for model in ("hmm", "feature_hmm", "memm", "feature_crf")}
    return loader.load(packaged.find(name), [*files, *SMALL * linear.isdisjoint(settings), *settings])


def build(data, name, suffix, *settings):
    """An untrained model, its network, and its data."""
    torch.manual_seed(0)
    dataset = Dataset.read(small_recipe(name, data, suffix, *settings), Listener())
    network, objective = set_up(dataset, "cpu", Listener())
    network.recipe = objective.recipe  # for `trainer_of`
    return objective.spec, network, dataset


def trainer_of(model, network, train, dev):
    objective = Objective(
        model, network.recipe, train.words, train.lengths, model.tag_ids(train.tags, len(train.words))
    )
    return Trainer(network, objective, lambda: dev_score(model, network, dev), ProcessGroup())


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
    graphs, lengths = Graphs(model, network).scorer(), np.array([1, 600, 2, 33, 9, 1])
    words = [*words[: lengths.sum() - 3], "<s>", "Überraschungseierproduktionsstätte", "\u200b"]
    expected = Predictor(model, network, batch_size=1).predict(words, lengths, confidence=True)
    for scorer, batch_size in [(graphs, 1), (graphs, 4096), (network, 4096)]:
        found = Predictor(model, scorer, batch_size).predict(words, lengths, confidence=True)
        np.testing.assert_allclose(found.tag_scores, expected.tag_scores, atol=1e-3)


def in_torch(path):
    """A model file's description, and its stored weights as a network."""
    with ModelFile(path) as file:
        spec = ModelSpec.from_json(file.description(TAGGER))
        return spec, load_network(spec, file, "cpu")


def tagger_of(spec, network):
    return Tagger(Pipeline(Predictor(spec, network)))
