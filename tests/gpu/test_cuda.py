"""Training and tagging on a GPU. Without one, the cases that can run elsewhere do."""

import pytest
import torch
from support import build, fit, small_recipe, trainer_of
from tiny_encoders import tiny_roberta

from difftag import load
from difftag.crf.kernels import guard
from difftag.experiments.folder import RunFolder
from difftag.nn.layers import BiLSTM
from difftag.training import run
from difftag.training.listener import Listener
from difftag.training.methods import Position

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.fixture(autouse=True)
def kernels_are_kept():
    """Or else torch would take over from a faulty one, and the test would pass."""
    yield
    assert guard.dropped == set()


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


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_experts_learn_in_bfloat16(data, device):
    experts = ["linear.features=[lower]", "recurrent.features=[lower]", "recurrent.width=16", "recurrent.hidden=16"]
    settings = [*experts, "embedding.adversarial=0.1", "columns=upos", "train.epochs=3", "train.precision=bfloat16"]
    model, network, dataset = build(data, "pos", "conllu", *settings)
    assert fit(model, network.to(device), *dataset.splits.values()) > 90


@needs_gpu
def test_a_model_tags_alike_on_either_device(data, pos, tmp_path):
    run.train(small_recipe("pos", data, "conllu", "model=diff_crf"), RunFolder(tmp_path), Listener(), "cuda")
    sentences = [["the", "old", "fish", "will", "walk", "the", "can", "."], ["the", "owls", "will", "fish", "."]]
    for model in (pos, tmp_path / "model.pt"):
        assert list(load(model, "cuda").tag(sentences)) == list(load(model, "cpu").tag(sentences))


@needs_gpu
def test_a_pretrained_encoder_trains_on_cuda_and_exports(data, tmp_path):
    settings = [f"encoder.pretrained={tiny_roberta(tmp_path / 'roberta')}", "columns=upos", "train.epochs=3"]
    recipe = small_recipe("pos", data, "conllu", *settings, "train.pretrained_learning_rate=3e-3")
    metrics = run.train(recipe, RunFolder(tmp_path / "run"), Listener(), "cuda")
    assert metrics["export"]["graphs"] > 90


@needs_gpu
def test_an_lstm_stays_in_float32_under_autocast_on_cuda():
    words, lengths = torch.ones(2, 3, 4, device="cuda", dtype=torch.bfloat16), torch.tensor([3, 2], device="cuda")
    with torch.autocast("cuda", torch.bfloat16):
        assert BiLSTM(4, 4).cuda()(words, lengths).dtype == torch.float32
