"""Whole commands on the device of pretend_cuda.py, with the kernels in Triton's interpreter."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
import synthetic
import torch
from tiny_encoders import tiny_roberta

TORCH_VERSION = "2.13.0+cpu"
pytestmark = pytest.mark.skipif(
    torch.__version__ != TORCH_VERSION or not find_spec("triton"), reason=f"needs torch {TORCH_VERSION} and triton"
)

QUICK = "columns=upos tokenizer=tables int8=false embedding.bigrams=false encoder.depth=0"
MODELS = {
    "diffusion": f"model=diff_mf {QUICK} inference.iterations=1 diffusion.steps=2",
    "linear": "model=feature_crf columns=upos,lemma int8=false",  # with a learned tokeniser and a lemmatiser
    "pretrained": f"model=uni {QUICK} encoder.pretrained=roberta",
}


def commands_for(name):
    settings = [f"--set={setting}" for setting in [*MODELS[name].split(), "train.epochs=1"]]
    return [
        ["train", "pos", "--train=train.conllu", "--dev=dev.conllu", f"--output={name}", *settings],
        ["tag", f"{name}/model.pt", "dev.conllu", f"--output={name}/tagged.conllu"],
        ["eval", f"{name}/model.pt", "dev.conllu", "--json"],
    ]


def test_each_kind_of_model_trains_exports_tags_and_scores(difftag, write, tmp_path):
    """One process does them all, since its imports take longer than any command."""
    write("train.conllu", synthetic.treebank(3, 0))
    dev = write("dev.conllu", synthetic.treebank(1, 1))
    tiny_roberta(tmp_path / "roberta")
    commands = [command for name in MODELS for command in commands_for(name)]
    arguments = [word for command in commands for word in [*command, "--device=cuda", "--quiet", "+"]]
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "TRITON_INTERPRET": "1"}
    environment.pop("DIFFTAG_KERNELS", None)
    script = Path(__file__).with_name("pretend_cuda.py")
    done = subprocess.run(
        [sys.executable, script, *arguments], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.stderr == "", "a kernel that is dropped says so here"
    assert done.returncode == 0
    assert done.stdout.count('"upos": {') == len(MODELS)
    for folder in (tmp_path / name for name in MODELS):
        assert json.loads((folder / "metrics.json").read_text())["environment"]["device"] == "cuda"
        assert (folder / "tagged.conllu").read_text() == difftag("tag", folder / "model.pt", dev, "--device=cpu").out
