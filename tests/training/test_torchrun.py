"""Training one model in several processes."""

import json
import os
import subprocess
import sys

import pytest
import torch
from support import build, small_recipe, trainer_of

from difftag.errors import DifftagError
from difftag.experiments.folder import RunFolder
from difftag.training import checkpoints, run
from difftag.training.listener import Listener

LISTS_ITS_THREADS = """
import atexit, pathlib, runpy
atexit.register(lambda: print("threads:", [p.read_text() for p in pathlib.Path("/proc/self/task").glob("*/comm")]))
runpy.run_module("difftag")
"""


def test_torchrun_resumes_a_run_and_ends_as_one_process_would(data, tmp_path):
    """Two processes take the two parts that one process takes in turn."""
    settings = small_recipe(
        "pos", data, "conllu", "columns=upos", "train.epochs=2", "train.accumulation=2", "int8=false"
    )
    model, network, dataset = build(data, "pos", "conllu", "columns=upos", "train.epochs=2", "train.accumulation=2")

    class Interrupter(Listener):
        def step(self, done, total):
            if done > total / 4:
                os.kill(os.getpid(), 15)

    with pytest.raises(DifftagError, match="stopped by SIGTERM"):
        run.train(settings, folder := RunFolder(tmp_path), Interrupter(), "cpu", threads=1)
    alone = trainer_of(model, network, *dataset.splits.values())
    alone.restore(checkpoints.load(folder))
    list(alone.run(Listener()))

    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    (script := tmp_path / "script.py").write_text(LISTS_ITS_THREADS)
    train = [script, "train", folder.recipe, "-o", tmp_path, "--resume", "--set=train.accumulation=1"]
    done = subprocess.run(
        [*torchrun, f"--master-port={20000 + os.getpid() % 9000}", *train, "--device=cpu"],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("epoch 2/2") == 1
    assert done.stderr.count("resuming") == 1
    assert done.stdout.count("threads:") == 2, "these can abort a process as it exits"
    assert "gloo" not in done.stdout
    assert json.loads(folder.metrics.read_text())["environment"]["processes"] == 2
    weights = torch.load(folder.model, weights_only=True)["weights"]
    torch.testing.assert_close(weights["heads.0.unary.weight"], alone.best["heads.0.unary.weight"], atol=1e-3, rtol=0)
