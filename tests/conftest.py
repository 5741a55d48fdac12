import os
import shutil

import filelock
import pytest
import synthetic
import torch
from support import Result, small_recipe

from difftag import cli
from difftag.experiments.folder import RunFolder
from difftag.training import run
from difftag.training.listener import Listener

if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"  # read when the kernels are imported

torch.set_num_threads(1)  # these tensors are too small to share out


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


def _made_once(factory, name, make):
    """A folder that one of pytest's processes fills, and all of them use."""
    base = factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / f"shared-{name}"
    with filelock.FileLock(f"{folder}.lock"):
        if not folder.exists():
            folder.mkdir()
            try:
                make(folder)
            except BaseException:
                shutil.rmtree(folder)
                raise
    return folder


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    def make(folder):
        for suffix, text in [("conllu", synthetic.treebank), ("bio", synthetic.entities), ("txt", synthetic.segmented)]:
            for seed, (split, size) in enumerate([("train", 200), ("dev", 60)]):
                (folder / f"{split}.{suffix}").write_text(text(size, seed), "utf-8")

    return _made_once(tmp_path_factory, "data", make)


def _trained(factory, data, name, suffix, *settings):
    def make(folder):
        run.train(small_recipe(name, data, suffix, *settings), RunFolder(folder), Listener(), "cpu", threads=1)

    return _made_once(factory, name, make) / "model.pt"


@pytest.fixture(scope="session")
def pos(tmp_path_factory, data):
    """Diffusion with mean field, for UPOS, XPOS and FEATS, with lemmas."""
    return _trained(tmp_path_factory, data, "pos", "conllu", "model=diff_mf")


@pytest.fixture(scope="session")
def ner(tmp_path_factory, data):
    """An IOB2 CRF, which writes the key NE in CoNLL-U."""
    return _trained(tmp_path_factory, data, "ner", "bio", "model=crf", "columns=NE")


@pytest.fixture(scope="session")
def segmenter(tmp_path_factory, data):
    return _trained(tmp_path_factory, data, "segment", "txt")
