"""One run, from its recipe to its folder."""

import json
import os
import signal
import warnings
from contextlib import ExitStack
from dataclasses import replace
from time import monotonic
from typing import Any

import torch

from difftag import __version__, devices
from difftag.config.settings import Recipe
from difftag.errors import DifftagError
from difftag.experiments.folder import RunFolder
from difftag.model.bundled import locate
from difftag.training import checkpoints
from difftag.training.dataset import Dataset
from difftag.training.depth import useful_layers
from difftag.training.finish import finish
from difftag.training.listener import Listener
from difftag.training.loop import Trainer
from difftag.training.process_group import ProcessGroup, joined
from difftag.training.setup import set_up
from difftag.training.signals import deferred_signals
from difftag.training.teacher_run import taught_by, teacher_recipe
from difftag.training.tuning import dev_score
from difftag.training.untagged import check_readable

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
    with joined(device) as group:
        if group.size > 1 and recipe.train.method != "stochastic":
            raise DifftagError(f"train.method {recipe.train.method} runs in one process: leave out torchrun")
        return _Run(folder, listener if group.leads else Listener(), group, resume, overwrite).run(recipe, threads)


def configure(threads: int, seed: int) -> None:
    """Set torch up so that a run repeats."""
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # tiny probabilities would slow every product they enter
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch.use_deterministic_algorithms(True, warn_only=True)
    # On a GPU, the gradient of fused attention is fast only if it may round differently from run to run.
    warnings.filterwarnings("ignore", ".*defaults to a non-deterministic algorithm")
    devices.configure_cudnn()
    torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
    torch.manual_seed(seed)


class _Run:
    """The steps of a run. In a group, the leader alone checks the folder and writes to it."""

    def __init__(
        self, folder: RunFolder, listener: Listener, group: ProcessGroup, resume: bool, overwrite: bool
    ) -> None:
        self.folder, self.listener, self.group = folder, listener, group
        self.resume, self.overwrite = resume, overwrite

    def run(self, recipe: Recipe, threads: int | None, data: Dataset | None = None) -> dict[str, Any]:
        """A teacher is given the `data` that its student has read."""
        folder = self.folder
        if recipe.init and locate(recipe.init).resolve() == folder.model.resolve():
            raise DifftagError(
                f"{recipe.init} would be replaced while it is still needed: choose another folder with -o"
            )
        if self.resume:
            recipe = self._continued(recipe)
            if self.group.share(folder.finished):
                self.listener.note(f"{folder.path} is already finished")
                return json.loads(folder.metrics.read_bytes()) if self.group.leads else {}
        with ExitStack() as held:
            dataset, saved = self._start(recipe, data, held)
            dataset = self._with_teacher(dataset, threads)
            # Sums are split between threads, so their number is part of what makes a run repeat.
            threads = threads or (
                saved["threads"] if saved else max(1, devices.usable_cores() // self.group.local_size)
            )
            configure(threads, recipe.seed)
            dataset = self._with_layers(dataset)
            trainer = self._trainer(dataset, saved)
            del saved
            with deferred_signals() as received:
                self._fit(trainer, {"hashes": dataset.hashes, "threads": threads}, received)
                return self._finish(trainer, dataset, threads, received) if self.group.leads else {}

    def _continued(self, recipe: Recipe) -> Recipe:
        """The recipe as the folder's run has it, if that is the same run."""
        with self.group.leader_first():
            if self.group.leads:
                recipe = self.folder.continued(recipe)
                self.folder.check_holds(recipe)
        return self.group.share(recipe)

    def _start(self, recipe: Recipe, data: Dataset | None, held: ExitStack) -> tuple[Dataset, dict[str, Any] | None]:
        """Read the data, and only then claim the folder. Gives any checkpoint to go on from."""
        folder, saved = self.folder, None
        with self.group.leader_first():
            if self.group.leads:
                folder.check_free(self.resume, self.overwrite)
            if data:
                hashes = {split: data.hashes[split] for split in data.files}
                dataset = replace(data, recipe=recipe, hashes=hashes, entities=None)
            else:
                dataset = Dataset.read(recipe, self.listener).for_training(self.listener)
            if self.group.leads:
                held.enter_context(folder.claimed())
                folder.check_free(self.resume, self.overwrite)
                saved = checkpoints.load(folder) if self.resume and folder.checkpoint.exists() else None
        return dataset, self.group.share(saved)

    def _with_teacher(self, dataset: Dataset, threads: int | None) -> Dataset:
        """Train the teacher in a folder within this one, if it is named by a recipe."""
        if (recipe := teacher_recipe(dataset.recipe)) is None:
            return dataset
        with self.group.leader_first():
            if self.group.leads:
                check_readable(dataset)
                if self.overwrite:
                    self.folder.forget()
        folder = self.folder.teacher
        self.listener.note(f"first the teacher, {dataset.recipe.distill.teacher}, in {folder.path}")
        _Run(folder, self.listener, self.group, self.resume, self.overwrite).run(recipe, threads, dataset)
        self.group.share(None)  # the others wait here for the leader's export
        self.listener.note("now the student")
        return taught_by(dataset, folder.model)

    def _with_layers(self, dataset: Dataset) -> Dataset:
        """Settle `encoder.layers`, if dev is to choose it."""
        recipe, layers = dataset.recipe, None
        if recipe.encoder.layers or not recipe.encoder.drop_idle:
            return dataset
        with self.group.leader_first(), torch.random.fork_rng([]):  # so that the settled recipe repeats the run
            if self.group.leads:
                layers = useful_layers(dataset, self.group.device, self.listener)
        encoder = replace(recipe.encoder, layers=self.group.share(layers))
        return replace(dataset, recipe=replace(recipe, encoder=encoder))

    def _trainer(self, dataset: Dataset, saved: dict[str, Any] | None) -> Trainer:
        group = self.group
        with group.leader_first():
            if group.leads and saved:
                self.folder.check_same_files(saved["hashes"], dataset.hashes, among=dataset.hashes)
            network, objective = set_up(dataset, group.device, self.listener)
            if group.leads and saved:  # now that all files are read, and no setting is left open
                self.folder.check_same_files(saved["hashes"], dataset.hashes, among={*saved["hashes"], *dataset.hashes})
                self.folder.check_holds(objective.recipe)
        if group.device == "auto":
            self.group = group = replace(group, device=network.device.type)
        trainer = Trainer(network, objective, lambda: dev_score(objective.spec, network, dataset.tagged("dev")), group)
        if saved:
            trainer.restore(saved)
            self.listener.note(f"resuming after {trainer.position.epoch} of {trainer.epochs} epochs")
        where = f"{group.size} × {group.device}" if group.size > 1 else group.device
        sizes = f"({_parameters(trainer):,} parameters) on {len(objective.types):,} words"
        self.listener.note(f"training {objective.recipe.model} {sizes}, on {where}")
        return trainer

    def _fit(self, trainer: Trainer, identity: dict[str, Any], received: list[signal.Signals]) -> None:
        """Run the trainer, saving after each epoch, every few minutes, and when any process is told to stop."""
        group, folder = self.group, self.folder
        if group.leads:
            folder.begin(trainer.objective.recipe, is_new=not trainer.position.words)
            checkpoints.save(folder, identity | trainer.state())
            folder.write_log(trainer.position.log)
        saved_at, cost = monotonic(), 0.0
        for epoch_ended in trainer.run(self.listener):
            stop, now = group.highest(max(received, default=0)), monotonic()
            is_due = now - saved_at > max(0 if epoch_ended else _SAVE_EVERY, _WORK_PER_SAVE * cost)
            if group.leads and (is_due or stop or trainer.position.epoch == trainer.epochs):
                checkpoints.save(folder, identity | trainer.state())
                saved_at, cost = monotonic(), monotonic() - now
            if group.leads and epoch_ended:
                folder.write_log(trainer.position.log)
            if stop:
                break
        self._stop_on(group.highest(max(received, default=0)))  # the others wait here until the leader has saved

    def _finish(
        self, trainer: Trainer, dataset: Dataset, threads: int, received: list[signal.Signals]
    ) -> dict[str, Any]:
        self.listener.note(f"calibrating and exporting epoch {trainer.best_epoch}")
        log, objective, parameters = trainer.position.log, trainer.objective, _parameters(trainer)
        network, dataset = trainer.best_network(), replace(dataset, recipe=objective.recipe)
        metrics = finish(
            objective.spec,
            network,
            dataset,
            self.folder,
            self.listener,
            lambda: self._stop_on(max(received, default=0)),
        )
        paths = {split: os.pathsep.join(map(str, files)) for split, files in dataset.files.items()}
        metrics |= {
            "best_epoch": trainer.best_epoch,
            "train_seconds": log[-1]["seconds"],
            "parameters": parameters,
            "files": {split: {"path": path, "sha256": dataset.hashes[split]} for split, path in paths.items()},
            "environment": {
                "difftag": __version__,
                "torch": str(torch.__version__),
                "device": self.group.device,
                "processes": self.group.size,
                "threads": threads,
            },
        }
        self.folder.finish(metrics)
        return metrics

    def _stop_on(self, number: int) -> None:
        """End the run if this is a signal's number, and not 0."""
        if number:
            name = signal.Signals(number).name
            raise DifftagError(f"stopped by {name}; the run is saved in {self.folder.path}, and --resume continues it")


def _parameters(trainer: Trainer) -> int:
    return sum(parameter.numel() for parameter in trainer.network.parameters())
