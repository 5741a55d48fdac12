import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
import synthetic
import torch

from difftag import cli, recipe
from difftag.training import run
from difftag.training.folder import RunFolder
from difftag.training.listener import Listener

if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"  # read when the kernels are imported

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
    return recipe.load(recipe.find(name), [*files, *SMALL, *settings])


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
