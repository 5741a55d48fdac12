"""One run, from its recipe to its folder."""

import json
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from time import monotonic
from typing import Any

import torch

from difftag import __version__, devices
from difftag import recipe as recipes
from difftag.data.corpus import Corpus
from difftag.data.files import write_text
from difftag.decoding import Decoding
from difftag.errors import DifftagError
from difftag.evaluation.comparison import Comparison
from difftag.graphs import GraphScorer
from difftag.model import Model
from difftag.nn.export import save_model
from difftag.nn.network import Network
from difftag.predictor import Predictor
from difftag.schema import flatten
from difftag.settings import Recipe
from difftag.training.dataset import Dataset
from difftag.training.design import design
from difftag.training.exporting import export
from difftag.training.folder import RunFolder
from difftag.training.knowledge import fetch
from difftag.training.listener import Listener
from difftag.training.loop import Trainer
from difftag.training.objective import Objective
from difftag.training.tuning import calibrate, choose_threshold, dev_score

_SAVE_EVERY = 120.0  # seconds, within a long epoch


def train(
    recipe: Recipe,
    folder: RunFolder,
    listener: Listener,
    device: str = "auto",
    threads: int | None = None,
    resume: bool = False,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Train, export and score a model. Returns what `metrics.json` holds."""
    if resume and folder.finished:
        listener.note(f"{folder.path} is already finished")
        return json.loads(folder.metrics.read_bytes())
    folder.check_free(resume, overwrite)
    device = devices.resolve(device)
    dataset = Dataset.read(recipe, listener).for_training(listener)
    corpus, dev = dataset.tagged("train"), dataset.tagged("dev")
    knowledge = fetch(recipe)
    model = design(dataset, corpus, knowledge, listener)

    with folder.claimed():
        folder.check_free(resume, overwrite)
        saved = folder.load() if resume and folder.checkpoint.exists() else None
        # Sums are split between threads, so their number is part of what makes a run repeat.
        threads = threads or (saved["threads"] if saved else devices.usable_cores())
        identity: dict[str, Any] = {"recipe": asdict(model.recipe), "hashes": dataset.hashes(), "threads": threads}
        _configure(threads, recipe.seed)
        network = Network(model, knowledge.start).to(device)
        network.mixed = devices.mixed_precision(device, recipe.train.precision, sum(p.numel() for p in network.dense()))
        trainer = Trainer(network, Objective(model, corpus), lambda: dev_score(model, network, dev))
        if saved:
            _check_same(saved, identity, folder)
            trainer.restore(saved)
            listener.note(f"resuming after {trainer.position.epoch} of {trainer.epochs} epochs")
        parameters = sum(p.numel() for p in network.parameters())
        listener.note(
            f"training {recipe.model} ({parameters:,} parameters) on {len(corpus.words):,} words, on {device}"
        )
        _fit(trainer, folder, identity, listener)

        listener.note("calibrating and exporting the best epoch")
        network.load_state_dict(trainer.best, strict=False)
        metrics = _finish(
            replace(model, parameters=sum(p.numel() for p in network.dense())), network, dataset, dev, folder
        )
        log = trainer.position.log
        metrics |= {
            "best_epoch": max(reversed(log), key=lambda record: record["dev"])["epoch"],
            "train_seconds": log[-1]["seconds"],
            "parameters": parameters,
            "files": {
                split: {"path": str(path), "sha256": identity["hashes"].get(split)}
                for split, path in dataset.files.items()
            },
            "environment": {
                "difftag": __version__,
                "torch": str(torch.__version__),
                "device": device,
                "threads": threads,
            },
        }
        folder.finish(metrics)
    return metrics


def _configure(threads: int, seed: int) -> None:
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # tiny probabilities would slow every product they enter
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch.use_deterministic_algorithms(True, warn_only=True)
    torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
    torch.manual_seed(seed)


def _check_same(saved: dict[str, Any], identity: dict[str, Any], folder: RunFolder) -> None:
    before, now = (flatten(side["recipe"], "") for side in (saved, identity))
    changed = [key for key in before if before[key] != now.get(key) and not key.startswith("corpus.")]
    changed += [
        f"the {split} file" for split in ("train", "dev") if saved["hashes"].get(split) != identity["hashes"].get(split)
    ]
    if changed:
        raise DifftagError(f"{folder.path} cannot be resumed, since these have changed: {', '.join(changed)}")


def _fit(trainer: Trainer, folder: RunFolder, identity: dict[str, Any], listener: Listener) -> None:
    """Run the trainer, saving after each epoch, every few minutes, and when told to stop."""
    with _deferred_signals() as received:
        folder.save(identity | trainer.state())
        write_text(folder.recipe, recipes.dump(trainer.objective.model.recipe))
        folder.metrics.unlink(missing_ok=True)
        saved_at = monotonic()
        for epoch_ended in trainer.run(listener):
            stop = received.copy()
            if epoch_ended or stop or monotonic() - saved_at > _SAVE_EVERY:
                folder.save(identity | trainer.state())
                saved_at = monotonic()
            if stop:
                break
    if received:
        raise DifftagError(
            f"stopped by {received[0].name}; the run is saved in {folder.path}, and --resume continues it"
        )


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
    model = calibrate(choose_threshold(model, network, dev), network, dev)
    graphs, comparison = export(model, network, dev)
    save_model(folder.model, model, network, graphs)

    predictor = Predictor(model, GraphScorer(graphs.reader()) if device.type == "cpu" else network.to(device))
    splits = [split for split in dataset.splits if split != "train"]
    metrics = {split: Comparison.of_model(predictor, dataset.tagged(split), Decoding()).summary() for split in splits}
    return metrics | {
        "export": comparison,
        "threshold": model.threshold,
        "temperatures": {column.name: column.temperature for column in model.columns},
    }
