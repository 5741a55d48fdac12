"""One run, from its recipe to its folder."""

import json
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from time import monotonic
from typing import Any

import torch

from difftag import __version__, devices
from difftag.config.settings import Recipe
from difftag.corpus.corpus import Corpus
from difftag.errors import DifftagError
from difftag.evaluation.comparison import Comparison
from difftag.experiments.folder import RunFolder
from difftag.files import write_text
from difftag.model.spec import Model
from difftag.nn.export import save_model
from difftag.nn.network import Network
from difftag.predict.decoding import Decoding
from difftag.predict.onnx_scorer import GraphScorer
from difftag.predict.predictor import Predictor
from difftag.training.dataset import Dataset
from difftag.training.listener import Listener
from difftag.training.loop import Trainer
from difftag.training.precision import export
from difftag.training.process_group import Team, joined
from difftag.training.setup import set_up
from difftag.training.tuning import calibrate, choose_agreement, choose_threshold, dev_score

_SAVE_EVERY = 120.0  # seconds, within a long epoch
_WORK_PER_SAVE = 20  # times as long as saving takes, at least


def train(
    recipe: Recipe,
    folder: RunFolder,
    listener: Listener,
    device: str = "auto",
    threads: int | None = None,
    resume: bool = False,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Train, export and score a model. Returns what `metrics.json` holds; under torchrun, only the leader does."""
    with joined(device) as team:
        return _train(recipe, folder, listener if team.leads else Listener(), team, threads, resume, overwrite)


def _train(
    recipe: Recipe,
    folder: RunFolder,
    listener: Listener,
    team: Team,
    threads: int | None,
    resume: bool,
    overwrite: bool,
) -> dict[str, Any]:
    with ExitStack() as held:
        if team.size > 1 and recipe.train.method != "stochastic":
            raise DifftagError(f"train.method {recipe.train.method} runs in one process: leave out torchrun")
        saved = None
        with team.leader_first():
            if team.leads and resume:
                folder.check_holds(recipe)
        if team.share(resume and folder.finished):
            listener.note(f"{folder.path} is already finished")
            return json.loads(folder.metrics.read_bytes()) if team.leads else {}
        with team.leader_first():
            if team.leads:
                folder.check_free(resume, overwrite)
            dataset = Dataset.read(recipe, listener).for_training(listener)
            hashes = dataset.hashes()
            if team.leads:
                held.enter_context(folder.claimed())
                folder.check_free(resume, overwrite)
                saved = folder.resumed(hashes) if resume and folder.checkpoint.exists() else None
        saved = team.share(saved)
        # Sums are split between threads, so their number is part of what makes a run repeat.
        threads = threads or (saved["threads"] if saved else max(1, devices.usable_cores() // team.local_size))
        identity: dict[str, Any] = {"hashes": hashes, "threads": threads}

        configure(threads, recipe.seed)
        with team.leader_first():
            network, objective = set_up(dataset, team.device, listener)
            if team.leads and saved:  # now that nothing is left open
                folder.check_holds(objective.model.recipe)
        model, dev = objective.model, dataset.tagged("dev")
        trainer = Trainer(network, objective, lambda: dev_score(model, network, dev), team)
        if saved:
            trainer.restore(saved)
            listener.note(f"resuming after {trainer.position.epoch} of {trainer.epochs} epochs")
        parameters, where = (
            sum(p.numel() for p in network.parameters()),
            f"{team.size} × " * (team.size > 1) + team.device,
        )
        listener.note(
            f"training {recipe.model} ({parameters:,} parameters) on {len(objective.types):,} words, on {where}"
        )
        _fit(trainer, folder, identity, listener)
        if not team.leads:
            return {}

        listener.note("calibrating and exporting the best epoch")
        network.load_state_dict(trainer.best, strict=False)
        log = trainer.position.log
        del trainer, saved  # and with them the optimiser's memory
        model = replace(model, parameters=sum(p.numel() for p in network.dense()))
        metrics = _finish(model, network, dataset, dev, folder) | {
            "best_epoch": max(reversed(log), key=lambda record: record["dev"])["epoch"],
            "train_seconds": log[-1]["seconds"],
            "parameters": parameters,
            "files": {split: {"path": str(path), "sha256": hashes.get(split)} for split, path in dataset.files.items()},
            "environment": {
                "difftag": __version__,
                "torch": str(torch.__version__),
                "device": team.device,
                "processes": team.size,
                "threads": threads,
            },
        }
        folder.finish(metrics)
        return metrics


def configure(threads: int, seed: int) -> None:
    """Set torch up so that a run repeats."""
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # tiny probabilities would slow every product they enter
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch.use_deterministic_algorithms(True, warn_only=True)
    torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
    torch.manual_seed(seed)


def _fit(trainer: Trainer, folder: RunFolder, identity: dict[str, Any], listener: Listener) -> None:
    """Run the trainer, saving after each epoch, every few minutes, and when any of its processes is told to stop."""
    team, stop = trainer.method.team, 0
    with _deferred_signals() as received:
        if team.leads:
            folder.begin(trainer.objective.model.recipe, identity | trainer.state())
        saved_at, cost = monotonic(), 0.0
        for epoch_ended in trainer.run(listener):
            stop, now = team.highest(max(received, default=0)), monotonic()
            due = now - saved_at > max(0 if epoch_ended else _SAVE_EVERY, _WORK_PER_SAVE * cost)
            if team.leads and (due or stop or trainer.position.epoch == trainer.epochs):
                folder.save(identity | trainer.state())
                saved_at, cost = monotonic(), monotonic() - now
            if team.leads and epoch_ended:
                folder.write_log(trainer.position.log)
            if stop:
                break
        stop = team.highest(max(received, default=0))  # the others wait here until the leader has saved
    if stop:
        name = signal.Signals(stop).name
        raise DifftagError(f"stopped by {name}; the run is saved in {folder.path}, and --resume continues it")


@contextmanager
def _deferred_signals() -> Iterator[list[signal.Signals]]:
    """Collect SIGINT and SIGTERM, rather than stop in the middle of an update."""
    received: list[signal.Signals] = []
    kinds = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {kind: signal.signal(kind, lambda number, _: received.append(signal.Signals(number))) for kind in kinds}
    try:
        yield received
    finally:
        for kind, handler in before.items():
            signal.signal(kind, handler)


def _finish(model: Model, network: Network, dataset: Dataset, dev: Corpus, folder: RunFolder) -> dict[str, Any]:
    """Tune on dev, write the model, and score it as `eval` would on the device that trained it."""
    network, device = network.stored(model.recipe.int8), network.device
    model = choose_agreement(choose_threshold(model, network, dev), network, dataset.tagged("train"), dev)
    model = calibrate(model, network, dev)
    graphs, comparison = export(model, network, dev)
    save_model(folder.model, model, network, graphs)

    predictor = Predictor(model, GraphScorer(graphs.reader()) if device.type == "cpu" else network.to(device))
    metrics: dict[str, Any] = {}
    counts = {}
    for split in (split for split in dataset.splits if split != "train"):
        gold = dataset.tagged(split)
        greedy = Comparison.of_model(predictor, gold, Decoding())
        metrics[split], counts[split] = greedy.summary(), {"greedy": greedy.by_sentence()}
        if model.diffusion:
            counts[split]["sample"] = Comparison.of_model(
                Predictor(model, predictor.scorer), gold, Decoding("sample"), False
            ).by_sentence()
    write_text(folder.counts, json.dumps(counts, separators=(",", ":")))
    seconds = sum(predictor.stopwatch.seconds[stage] for stage in ("embed", "encode", "decode"))
    return metrics | {
        "words_per_second": round(sum(len(dataset.tagged(split).words) for split in counts) / seconds),
        "export": comparison,
        "threshold": model.threshold,
        "agreement": bool(model.agreement),
        "temperatures": {column.name: column.temperature for column in model.columns},
    }
