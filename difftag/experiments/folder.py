"""A run's folder. Every file in it appears whole, and `metrics.json` appears last."""

import json
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import filelock
import yaml

from difftag.config import loader as recipes
from difftag.config.schema import flatten
from difftag.config.settings import SPLITS, Recipe
from difftag.errors import DifftagError
from difftag.experiments.summary import COUNTS
from difftag.files import save_with, sha256, whole_file, write_text

CHECKPOINT_FORMAT = 1

# These follow from the corpus, if a recipe leaves them open.
_SETTLED = ("columns", "corpus.scheme", "train.epochs", "train.batch_size")
# Files are compared by their contents, and a run that ran out of memory may go on in less.
_MOVABLE = (
    *(f"corpus.{key}" for key in (*SPLITS, "url", "hashes")),
    "distill.teacher",
    "distill.text",
    "train.accumulation",
    "train.checkpointing",
    "train.compile",
)


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.model, self.recipe, self.metrics = path / "model.pt", path / "recipe.yaml", path / "metrics.json"
        self.log, self.checkpoint = path / "log.jsonl", path / "checkpoint.pt"
        self.counts = path / COUNTS

    @property
    def finished(self) -> bool:
        return self.metrics.exists() and not self.checkpoint.exists()

    @property
    def state(self) -> str:
        return "finished" if self.finished else "unfinished" if self.checkpoint.exists() else "new"

    def check_holds(self, recipe: Recipe) -> None:
        """Refuse to take a run of other settings for one of `recipe`."""
        self._refuse(self.changes(recipe))

    def changes(self, recipe: Recipe) -> list[str]:
        """How `recipe` differs from the run that is here. What it leaves open may be anything."""
        changed: list[str] = []
        if self.state != "new" and self.recipe.exists():
            held = flatten(yaml.safe_load(self.recipe.read_bytes()), "")
            wanted = flatten(yaml.safe_load(recipes.dump(recipe)), "")
            changed = [
                key
                for key, leaf in held.items()
                if key in wanted and wanted[key] != leaf and not key.startswith(_MOVABLE)
                if not (key in _SETTLED and wanted[key].value in (None, []))
            ]
            if self.finished:
                changed += self._changed_files(recipe)
        return changed

    def _changed_files(self, recipe: Recipe) -> Iterator[str]:
        """Those of the user's own files that a finished run was not made from."""
        used = json.loads(self.metrics.read_bytes())["files"]
        for split in SPLITS:
            path = Path(getattr(recipe.corpus, split) or "")
            if path.is_absolute() and path.is_file() and used.get(split, {}).get("sha256") != sha256(path):
                yield f"the {split} file"

    def _refuse(self, changed: list[str]) -> None:
        if changed:
            raise DifftagError(
                f"{self.path} cannot be resumed, since these have changed: {', '.join(changed)}; "
                "choose another folder with -o"
            )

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
            for own in (self.model, self.recipe, self.metrics, self.log, self.checkpoint, self.counts):
                for leftover in self.path.glob(f".{own.name}.*.partial"):
                    leftover.unlink()
            yield

    def begin(self, recipe: Recipe, state: dict[str, Any]) -> None:
        """In this order, a kill at any point leaves nothing that could pass for a part of the new run."""
        if not state["position"]["words"]:
            self.checkpoint.unlink(missing_ok=True)
        self.metrics.unlink(missing_ok=True)
        write_text(self.recipe, recipes.dump(recipe))
        self.save(state)
        self.write_log(state["position"]["log"])

    def save(self, state: dict[str, Any]) -> None:
        import torch

        with whole_file(self.checkpoint) as file:
            save_with(partial(torch.save, {"format": CHECKPOINT_FORMAT, **state}), file)

    def write_log(self, log: list[dict[str, Any]]) -> None:
        write_text(self.log, "".join(json.dumps(record) + "\n" for record in log))

    def load(self) -> dict[str, Any]:
        import torch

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

    def resumed(self, hashes: dict[str, str]) -> dict[str, Any]:
        """The checkpoint, if it was learned from files with these hashes."""
        state = self.load()
        roles = sorted({*state["hashes"], *hashes} - {"test"})
        self._refuse([f"the {role} file" for role in roles if state["hashes"].get(role) != hashes.get(role)])
        return state

    def finish(self, metrics: dict[str, Any]) -> None:
        write_text(self.metrics, json.dumps(metrics, indent=2, ensure_ascii=False) + "\n")
        self.checkpoint.unlink()
