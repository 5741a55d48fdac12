"""Training on GPUs and in several processes, grids, and the executors."""

import json
import os
import subprocess
import sys

import pytest
import torch
from support import CASES, assert_fails, build, fit, small_recipe, trainer_of

from difftag import load
from difftag.config import loader
from difftag.errors import DifftagError
from difftag.experiments import grid
from difftag.experiments.executors import Job, run_on_slurm
from difftag.experiments.folder import RunFolder
from difftag.training import checkpoints, run
from difftag.training.listener import Listener
from difftag.training.methods import Position

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
STEADY = [f"embedding.{kind}_dropout=0" for kind in ("word", "rare", "feature", "bigram", "token")]


@pytest.mark.parametrize("device", ["meta", pytest.param("cuda", marks=needs_gpu)])
@pytest.mark.parametrize("name", ["crf", "diff_crf", "diff_mf", "diff_bregman", "memm order=2"])
def test_a_step_never_waits_for_the_device(data, name, device, monkeypatch):
    """On the meta device, tensors have no values, so reading one is an error."""
    model, network, dataset = build(data, "pos", "conllu", *f"model={name}".split(), "columns=upos")
    if device == "meta":
        adam = torch.optim.AdamW
        monkeypatch.setattr(torch.optim, "AdamW", lambda groups, **_: adam(groups))
    method = trainer_of(model, network.to(device), *dataset.splits.values()).method
    batch = method.objective.batches(16)[0]
    if device == "cuda":
        method.step(batch, Position())
        torch.cuda.set_sync_debug_mode("error")
    try:
        assert method.step(batch, Position()).device.type == device
    finally:
        if device == "cuda":
            torch.cuda.set_sync_debug_mode("default")


@pytest.mark.parametrize("setting", ["train.accumulation=40", "train.checkpointing=true"])
def test_saving_memory_changes_no_weight(data, setting):
    def weights(*settings):
        steady = [*STEADY, "encoder.dropout=0"] * ("accumulation" in setting)
        model, network, dataset = build(data, "pos", "conllu", "columns=upos", "train.epochs=1", *steady, *settings)
        fit(model, network, dataset.splits["train"].first(200), dataset.splits["dev"])
        return network.state_dict()

    torch.testing.assert_close(weights(setting), weights(), atol=2e-3, rtol=0)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_bfloat16_learns_and_gives_float32_scores(data, device):
    settings = ["model=diff_crf", "columns=upos", "train.epochs=3", "train.precision=bfloat16"]
    model, network, dataset = build(data, "pos", "conllu", *settings)
    seen = set()
    for layer in (network.denoiser.condition, network.heads[0].unary):
        layer.register_forward_hook(
            lambda layer, _, output: seen.add((layer is network.denoiser.condition, output.dtype))
        )
    assert fit(model, network.to(device), *dataset.splits.values()) > 95
    assert seen == {(True, torch.bfloat16), (False, torch.float32)}


@needs_gpu
def test_a_model_tags_alike_on_either_device(data, pos, tmp_path):
    run.train(small_recipe("pos", data, "conllu", "model=diff_crf"), RunFolder(tmp_path), Listener(), "cuda")
    sentences = [["the", "old", "fish", "will", "walk", "the", "can", "."], ["the", "owls", "will", "fish", "."]]
    for model in (pos, tmp_path / "model.pt"):
        assert list(load(model, "cuda").tag(sentences)) == list(load(model, "cpu").tag(sentences))


def test_running_out_of_memory_says_what_to_lower(difftag, data, tmp_path, monkeypatch):
    def fail(*_):
        raise torch.OutOfMemoryError("CUDA out of memory.")

    monkeypatch.setattr(run, "set_up", fail)
    result = difftag("train", "pos", "--train", data / "train.conllu", "-o", tmp_path, "--quiet")
    assert_fails(result, 1, "train.accumulation")
    assert result.err.count("\n") == 1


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


def test_a_grid_is_the_product_of_its_axes(write, tmp_path):
    text = (
        "seed: 9\ngrid:\n  model: [crf, diff_mf]\n  size: [xs, s]\n  encoder: {depth: [1]}\n  vectors: [null, v.txt]\n"
    )
    path = write("g.yaml", text + "except: {size: xs, model: [diff_mf]}\n")
    points = grid.expand(path, [])
    assert [p.name for p in points[:2]] == [f"model=crf,size=xs,encoder.depth=1,vectors={v}" for v in ("", "v.txt")]
    assert len(points) == 6
    assert points[1].recipe.vectors == str(tmp_path / "v.txt")
    assert points[0].recipe.seed == 9
    assert all(loader.load(path, p.overrides) == p.recipe and not grid.expand(path, p.overrides) for p in points)
    assert {p.recipe.model for p in grid.expand(path, ["model=uni", "grid.seed=[1, 2]"])} == {"uni"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("grid: {sede: [1]}", "did you mean seed"),
        ("grid: {model: [crf, difmf]}", "did you mean diff_mf"),
        ("grid: {seed: []}", "has no values"),
        ("grid: {seed: [1]}\nexcept: {size: s}", "not in the grid"),
        ("grid: {vectors: [a/v.txt, b/v.txt]}", "share the folder"),
        (f"grid: {{seed: {list(range(101))}, train.epochs: {list(range(1, 101))}}}", "the limit is"),
    ],
)
def test_a_faulty_grid_is_refused_before_any_run(write, text, message):
    with pytest.raises(DifftagError, match=message):
        grid.expand(write("g.yaml", text), [])


def test_a_grid_skips_finished_runs_and_outlives_a_failed_one(difftag, write, data, tmp_path):
    path = write(
        "g.yaml", f"model: hmm\ncolumns: upos\ngrid:\n  corpus.train: [{CASES}/untagged.conllu, {data}/dev.conllu]\n"
    )
    call, good = ["train", path, "-o", tmp_path / "runs"], tmp_path / "runs/corpus.train=dev.conllu"
    result = difftag(*call, "--jobs", 2)
    assert_fails(result, 1, "upos holds no tags", "1 of 2 failed")
    assert [line.split("\t")[0] for line in difftag(*call, "--dry-run").out.splitlines()] == ["new", "finished"]
    written = (good / "model.pt").stat().st_mtime_ns
    assert "1 to run, 1 already done" in difftag(*call).err
    assert "have changed: order" in difftag(*call, "--set", "order=2").err
    assert "changed\t" in difftag(*call, "--set", "order=2", "--dry-run").out
    assert (good / "model.pt").stat().st_mtime_ns == written


def test_tagging_many_files_repeats_only_what_is_not_done(difftag, pos, data, write, tmp_path):
    files = [write("a.conllu", (data / "dev.conllu").read_bytes()), write("b.conllu", "1\tbroken\n")]
    call = ["tag", pos, *files, "-o", f"{tmp_path}/out/", "--jobs", 2, "--columns", "upos", "--device", "cpu"]
    result = difftag(*call)
    assert_fails(result, 1, "b.conllu:1: ")
    assert not (tmp_path / "out/b.conllu").exists()
    assert (tmp_path / "out/a.conllu").read_text() == difftag("tag", pos, files[0], "--columns", "upos").out
    write("b.conllu", (CASES / "mwt.conllu").read_bytes())
    assert difftag(*call).err.startswith("1 to run, 1 already done")
    assert difftag(*call).err == "0 to run, 2 already done\n"
    assert difftag(*call, "--confidence").err.startswith("2 to run")


def test_submitit_runs_jobs_and_reports_the_one_that_fails(pos, tmp_path):
    jobs = [
        Job(name, ["tag", str(pos), str(CASES / name), f"--output={tmp_path / name}"], tmp_path / f"{name}.log")
        for name in ("mwt.conllu", "bad-columns.conllu")
    ]
    outcomes = {job.name: failure for job, failure in run_on_slurm(jobs, 2, {}, tmp_path / "slurm", "local")}
    assert outcomes["mwt.conllu"] is None
    assert ":11: " in outcomes["bad-columns.conllu"]
    assert (tmp_path / "mwt.conllu").exists()


def test_a_job_that_fails_in_silence_has_still_failed(write):
    job = Job("a", [], write("a.log", ""))
    assert [job.failure(code) for code in (0, 1, -9)] == [None, "stopped with exit code 1", "killed by SIGKILL"]
