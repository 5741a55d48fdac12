"""The settings that save memory in training."""

import pytest
import torch
from support import assert_fails, build, fit, trainer_of

from difftag.training import run
from difftag.training.listener import Listener
from difftag.training.objective import Objective

STEADY = [f"embedding.{kind}_dropout=0" for kind in ("word", "rare", "feature", "bigram", "token")]


@pytest.mark.parametrize("setting", ["train.accumulation=40", "train.checkpointing=true"])
def test_saving_memory_changes_no_weight(data, setting):
    def weights(*settings):
        steady = [*STEADY, "encoder.dropout=0"] * ("accumulation" in setting)
        model, network, dataset = build(data, "pos", "conllu", "columns=upos", "train.epochs=1", *steady, *settings)
        fit(model, network, dataset.splits["train"].first(200), dataset.splits["dev"])
        return network.state_dict()

    torch.testing.assert_close(weights(setting), weights(), atol=2e-3, rtol=0)


def test_running_out_of_memory_says_what_to_lower(difftag, data, tmp_path, monkeypatch):
    def fail(*_):
        raise torch.OutOfMemoryError("CUDA out of memory.")

    monkeypatch.setattr(run, "set_up", fail)
    result = difftag("train", "pos", "--train", data / "train.conllu", "-o", tmp_path, "--quiet")
    assert_fails(result, 1, "train.accumulation")
    assert result.err.count("\n") == 1


def linear_trainer(data, *settings):
    model, network, dataset = build(data, "pos", "conllu", "columns=upos", "train.epochs=1", *settings)
    return trainer_of(model, network, *dataset.splits.values())


@pytest.mark.parametrize("model", ["feature_hmm", "hmm"])  # by L-BFGS, and by counts
def test_a_sum_over_the_corpus_is_the_same_in_parts(data, model, monkeypatch):
    sizes, loss_of = [], Objective.__call__

    def counting(objective, network, batch, rng):
        sizes.append(len(batch.lengths))
        return loss_of(objective, network, batch, rng)

    def first_step(parts):
        sizes.clear()
        trainer = linear_trainer(data, f"model={model}", f"train.accumulation={parts}")
        next(trainer.run(Listener()))
        return trainer.position.loss, max(sizes)

    monkeypatch.setattr(Objective, "__call__", counting)
    loss, sentences = first_step(1)
    assert sentences == 200
    assert first_step(4) == (pytest.approx(loss, rel=1e-4), 50)


def test_lbfgs_resumed_in_more_parts_forgets_the_loss_under_the_old_dropout(data):
    before, after = (
        linear_trainer(data, "model=memm", "train.method=lbfgs", f"train.accumulation={parts}") for parts in (1, 4)
    )
    next(before.run(Listener()))
    before.method.search.value = 0.0  # which no step could improve on
    after.restore(before.state())
    next(after.run(Listener()))
    assert not after.method.search.converged
