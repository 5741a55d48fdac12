"""A run's folder. Every file in it appears whole, and `metrics.json` appears last."""

import json
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import filelock
import torch

from difftag.data.files import save_with, whole_file, write_text
from difftag.errors import DifftagError

CHECKPOINT_FORMAT = 1


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.model, self.recipe, self.metrics = path / "model.pt", path / "recipe.yaml", path / "metrics.json"
        self.log, self.checkpoint = path / "log.jsonl", path / "checkpoint.pt"

    @property
    def finished(self) -> bool:
        return self.metrics.exists() and not self.checkpoint.exists()

    def check_free(self, resume: bool, overwrite: bool) -> None:
        if overwrite or (resume and (self.checkpoint.exists() or not self.model.exists())):
            return
        if self.checkpoint.exists():
            raise DifftagError(
                f"{self.path} holds an unfinished run: add --resume to go on, or --overwrite to start anew"
            )
        if self.metrics.exists() or self.model.exists():
            raise DifftagError(f"{self.path} holds a finished run: choose another folder with -o, or add --overwrite")

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Hold the folder against other runs, and clear what a killed one left half written."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(self.path / ".lock").acquire(blocking=False)
        except filelock.Timeout as error:
            raise DifftagError(f"{self.path} is in use by another run") from error
        with lock:
            for own in (self.model, self.recipe, self.metrics, self.log, self.checkpoint):
                for leftover in self.path.glob(f".{own.name}.*.partial"):
                    leftover.unlink()
            yield

    def save(self, state: dict[str, Any]) -> None:
        with whole_file(self.checkpoint) as file:
            save_with(partial(torch.save, {"format": CHECKPOINT_FORMAT, **state}), file)
        write_text(self.log, "".join(json.dumps(record) + "\n" for record in state["position"]["log"]))

    def load(self) -> dict[str, Any]:
        try:
            state: dict[str, Any] = torch.load(self.checkpoint, map_location="cpu", weights_only=True)
            version = state["format"]
        except (RuntimeError, pickle.UnpicklingError, EOFError, LookupError) as error:
            raise DifftagError(
                f"{self.checkpoint}: not a checkpoint, or a damaged one; --overwrite starts anew"
            ) from error
        if version > CHECKPOINT_FORMAT:
            raise DifftagError(
                f"{self.checkpoint}: has format {version}, but this difftag reads up to {CHECKPOINT_FORMAT}"
            )
        return state

    def finish(self, metrics: dict[str, Any]) -> None:
        write_text(self.metrics, json.dumps(metrics, indent=2, ensure_ascii=False) + "\n")
        self.checkpoint.unlink()
