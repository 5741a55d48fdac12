"""Choosing a device, and setting it up. The GPU here is a mock."""

import warnings
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from support import Notes, assert_fails, small_recipe

from difftag import devices, load
from difftag.nn.layers import BiLSTM
from difftag.nn.network import Network
from difftag.predict import predictor
from difftag.text.batches import batches
from difftag.training import run
from difftag.training.dataset import Dataset
from difftag.training.process_group import joined
from difftag.training.setup import set_up

TOO_OLD = RuntimeError("CUDA error: no kernel image is available for execution on the device\nSearch for it")
LARGE = ["model=diff_mf", "denoiser.width=512", "denoiser.depth=3", "denoiser.hidden=3072"]


@pytest.fixture
def gpu(monkeypatch):
    """Two GPUs, of which only the second has bfloat16. Networks stay on the CPU, and `moved` hears where they go."""
    gpu = Mock()
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: (9, 0) if device == "cuda:1" else (7, 5))
    monkeypatch.setattr(torch.cuda, "set_device", gpu.set_device)
    monkeypatch.setattr(devices, "_try_out", gpu.try_out)
    monkeypatch.setattr(Network, "to", lambda network, device: (gpu.moved(device), network)[1])
    return gpu


def test_auto_passes_over_a_gpu_that_does_not_work(gpu, capsys):
    gpu.try_out.side_effect = TOO_OLD
    assert devices.choose("auto") == "cpu"
    [line] = capsys.readouterr().err.splitlines()
    assert "no kernel image" in line


@pytest.mark.parametrize("command", [["tag", "en", "-"], ["train", "sample", "-o", "run"]])
def test_asking_for_a_gpu_that_does_not_work_gives_the_cause(gpu, difftag, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    gpu.try_out.side_effect = TOO_OLD
    assert_fails(difftag(*command, "--device", "cuda"), 1, "--device cuda: the GPU cannot be used: CUDA error: no")


def test_a_grid_leaves_the_gpu_to_its_jobs(gpu, difftag, tmp_path, monkeypatch):
    monkeypatch.setattr("difftag.experiments.launch.run_locally", lambda *_: ())
    assert difftag("train", "sample", "--set", "grid.seed=[1,2]", "-o", tmp_path, "--device", "cuda").code == 0
    gpu.try_out.assert_not_called()


@pytest.mark.parametrize(
    ("asked", "settings", "expected"),
    [("auto", ["model=memm"], "cpu"), ("auto", [], "cpu"), ("auto", LARGE, "cuda"), ("cuda", ["model=memm"], "cuda")],
)
def test_training_takes_a_gpu_for_a_large_model_or_when_asked(gpu, data, asked, settings, expected):
    dataset = Dataset.read(small_recipe("pos", data, "conllu", *settings), listener := Notes())
    set_up(dataset, asked, listener)
    gpu.moved.assert_called_once_with(expected)
    assert any("--device cuda takes the GPU" in note for note in listener.notes) == (expected == "cpu")


def test_a_numbered_gpu_becomes_the_current_one(gpu):
    with joined("cuda:1"):
        gpu.set_device.assert_called_once_with("cuda:1")


@pytest.mark.parametrize(("device", "expected"), [("cuda:0", False), ("cuda:1", True)])
def test_bfloat16_depends_on_the_gpu_that_is_used(gpu, device, expected):
    assert devices.mixed_precision(device, None, devices.LARGE_MODEL) == expected


@pytest.mark.parametrize("start", [lambda: run.configure(1, 0), lambda: load("en", "cuda")], ids=["train", "tag"])
def test_cudnn_does_no_attention_and_no_tf32(gpu, start):
    torch.backends.cuda.enable_cudnn_sdp(True)
    torch.backends.cudnn.allow_tf32 = True
    start()
    assert not torch.backends.cuda.cudnn_sdp_enabled()
    assert not torch.backends.cudnn.allow_tf32


def test_an_lstm_on_a_gpu_runs_outside_autocast():
    class OnGpu(torch.Tensor):
        is_cuda = True

    layer, seen = BiLSTM(4, 4), set()
    for lstm in layer.directions:
        lstm.register_forward_pre_hook(lambda _, inputs: seen.add((torch.is_autocast_enabled("cuda"), inputs[0].dtype)))
    torch.set_autocast_enabled("cuda", True)
    try:
        layer(torch.ones(1, 3, 4, dtype=torch.bfloat16).as_subclass(OnGpu), torch.tensor([3]))
    finally:
        torch.set_autocast_enabled("cuda", False)
    assert seen == {(False, torch.float32)}


def test_training_does_not_warn_of_attentions_rounding():
    with warnings.catch_warnings(record=True, action="always") as shown:
        run.configure(1, 0)
        warnings.warn("Memory Efficient attention defaults to a non-deterministic algorithm. To", stacklevel=1)
    assert shown == []


@pytest.mark.parametrize(("width", "words"), [(128, 16_384), (50 * 512, 10_485), (50 * 2432, 2207)])
def test_a_wider_state_gets_a_smaller_batch(width, words):
    assert devices.gpu_batch_size(width) == words


@pytest.mark.parametrize(("asked", "expected"), [(None, 100), (7, 7)])
def test_tagging_on_a_gpu_sizes_its_batch_by_the_denoisers_state(gpu, pos, monkeypatch, asked, expected):
    monkeypatch.setattr(devices, "_MOST_STATE", 100 * 8 * 32)  # one block has 8 modulations of its width
    assert load(pos, "cuda", batch_size=asked).pipeline.predictor.batch_size == expected


@pytest.fixture
def lengths():
    """Those of the sentences in one chunk of a web treebank."""
    return 1 + np.random.default_rng(0).gamma(1.8, 9, 900).astype(int)


def padded(groups):
    return sum(batch.mask.size for batch in groups)


def test_tight_batches_hold_little_padding(lengths):
    assert padded(batches(lengths, 16_384)) > 1.7 * lengths.sum()
    assert padded(batches(lengths, 16_384, tight=True)) < 1.35 * lengths.sum()


def test_tight_batches_hold_every_sentence_once(lengths):
    sentences = np.concatenate([batch.sentences for batch in batches(lengths, 16_384, tight=True)])
    assert sorted(sentences) == list(range(900))


def test_tight_batches_are_full_if_the_lengths_are_alike():
    assert len(batches(np.full(1024, 16), 16_384, tight=True)) == 1


@pytest.mark.parametrize("on_host", [True, False])
def test_only_a_gpu_gets_tight_batches(lengths, monkeypatch, on_host):
    monkeypatch.setattr(predictor, "on_host", lambda _: on_host)
    monkeypatch.setattr(predictor, "decode", Mock())
    tagger = load("en", "cpu", threads=1, batch_size=16_384).pipeline.predictor
    found = tagger.each_batch(["a"] * lengths.sum(), lengths, lambda batch, _: batch)
    assert padded(found) == padded(batches(lengths, 16_384, tight=not on_host))
