"""A run's folder. Every file in it appears whole, and `metrics.json` appears last."""

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import filelock
import yaml

from difftag.config import loader
from difftag.config.names import SPLITS
from difftag.config.schema import flatten
from difftag.config.settings import FAST_RATE, USUAL_RATE, Recipe
from difftag.errors import DifftagError
from difftag.files import joint_hash, sha256, write_text
from difftag.model import format1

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
    """The files of one run, and whether a recipe may start or go on there."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.model, self.recipe, self.metrics = path / "model.pt", path / "recipe.yaml", path / "metrics.json"
        self.log, self.checkpoint = path / "log.jsonl", path / "checkpoint.pt"
        self.counts = path / "counts.json"  # for each split, decoding and measure, what was right in each sentence

    @property
    def finished(self) -> bool:
        return self.metrics.exists() and not self.checkpoint.exists()

    @property
    def state(self) -> str:
        if self.finished:
            return "finished"
        has_teacher = self.teacher.path.is_dir() and self.teacher.state != "new"
        return "unfinished" if self.checkpoint.exists() or has_teacher else "new"

    @property
    def teacher(self) -> "RunFolder":
        """Where the run trains its teacher, if that is named by a recipe."""
        return RunFolder(self.path / "teacher")

    def check_holds(self, recipe: Recipe) -> None:
        """Refuse to take a run of other settings for one of `recipe`."""
        self._refuse(self.changes(recipe))

    def settings(self) -> dict[str, Any]:
        """Those of the run that is here, by dotted key."""
        try:
            return {key: leaf.value for key, leaf in flatten(yaml.safe_load(self.recipe.read_bytes()), "").items()}
        except (yaml.YAMLError, AttributeError) as error:
            raise DifftagError(f"{self.recipe}: is damaged") from error

    def read(self, file: Path) -> Any:
        """One of the folder's JSON files. That of JSON lines is a list."""
        try:
            text = file.read_bytes()
            return list(map(json.loads, text.splitlines())) if file.suffix == ".jsonl" else json.loads(text)
        except ValueError as error:
            raise DifftagError(f"{file}: is damaged: {error}") from error

    def continued(self, recipe: Recipe) -> Recipe:
        """`recipe`, with the layers and the rate that the run chose, and for format 1 all that it had settled."""
        held = self.settings() if self.state != "new" and self.recipe.exists() else None
        if held is None:
            return recipe
        if recipe.encoder.drop_idle and not recipe.encoder.layers:
            recipe = replace(recipe, encoder=replace(recipe.encoder, layers=held.get("encoder.layers")))
        rates = (USUAL_RATE, FAST_RATE) if recipe.capacity == "auto" else (USUAL_RATE,)
        if not recipe.train.learning_rate and held.get("train.learning_rate") in rates:
            recipe = replace(recipe, train=replace(recipe.train, learning_rate=held["train.learning_rate"]))
        earlier: dict[str, Any] = {key: held.get(key, value) for key, value in format1.RECIPE.items()}
        if earlier != format1.RECIPE:
            return recipe
        schedule = {key: getattr(recipe.train, key) or held[f"train.{key}"] for key in ("epochs", "batch_size")}
        return replace(
            recipe,
            columns=recipe.columns or tuple(held["columns"]),
            embedding=replace(recipe.embedding, max_pieces=held.get("embedding.max_pieces", format1.MAX_PIECES)),
            train=replace(recipe.train, **schedule),
            **earlier,
        )

    def changes(self, recipe: Recipe) -> list[str]:
        """How `recipe` differs from the run that is here. What it leaves open may be anything."""
        if self.state == "new" or not self.recipe.exists():
            return []
        wanted = flatten(yaml.safe_load(loader.dump(self.continued(recipe))), "")
        # If int8 is what keeps a run from finishing, it may go on without.
        movable = _MOVABLE if self.finished else (*_MOVABLE, "int8")
        # An open capacity stands for the settings that it chose, and those, once written out, for it.
        movable += loader.NETWORK_SECTIONS if wanted["capacity"].value == "auto" else ("capacity",)
        changed = [
            key
            for key, value in self.settings().items()
            if key in wanted and wanted[key].value != value and not key.startswith(movable)
            if not (key in _SETTLED and wanted[key].value in (None, []))
        ]
        return [*changed, *self._changed_files(recipe)] if self.finished else changed

    def _changed_files(self, recipe: Recipe) -> Iterator[str]:
        """Those of the user's own files that a finished run was not made from."""
        used = self.read(self.metrics)["files"]
        for split in SPLITS:
            paths = list(map(Path, getattr(recipe.corpus, split) or ()))
            are_users = paths and all(path.is_absolute() and path.exists() for path in paths)
            if are_users and used.get(split, {}).get("sha256") != joint_hash(list(map(sha256, paths))):
                yield f"the {split} file"

    def check_same_files(self, before: Mapping[str, str], now: Mapping[str, str], among: Collection[str]) -> None:
        """Refuse to go on from a checkpoint that was learned from other files. The hashes are by each file's role."""
        roles = sorted(role for role in among if role != "test")
        self._refuse([f"the {role} file" for role in roles if before.get(role) != now.get(role)])

    def _refuse(self, changed: list[str]) -> None:
        if changed:
            raise DifftagError(
                f"{self.path} cannot be resumed, since these have changed: {', '.join(changed)}; "
                "choose another folder with -o"
            )

    def check_free(self, resume: bool, overwrite: bool) -> None:
        if overwrite or (resume and (self.state == "unfinished" or not self.model.exists())):
            return
        if self.state == "unfinished":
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
            for file in (self.model, self.recipe, self.metrics, self.log, self.checkpoint, self.counts):
                for leftover in self.path.glob(f".{file.name}.*.partial"):
                    leftover.unlink()
            yield

    def forget(self) -> None:
        """Make way for a new run, and for its teacher. The old models stay until they are replaced."""
        for folder in (self, self.teacher):
            for file in (folder.checkpoint, folder.metrics, folder.recipe):
                file.unlink(missing_ok=True)

    def begin(self, recipe: Recipe, is_new: bool) -> None:
        """In this order, a kill at any point leaves nothing that could pass for a part of the new run."""
        if is_new:
            self.checkpoint.unlink(missing_ok=True)
        elif self.recipe.exists() and self.settings().get("capacity") == "auto":
            recipe = replace(recipe, capacity="auto")  # so that the run's first command still resumes it
        self.metrics.unlink(missing_ok=True)
        write_text(self.recipe, loader.dump(recipe))

    def write_log(self, log: list[dict[str, Any]]) -> None:
        write_text(self.log, "".join(json.dumps(record) + "\n" for record in log))

    def finish(self, metrics: dict[str, Any]) -> None:
        write_text(self.metrics, json.dumps(metrics, indent=2, ensure_ascii=False) + "\n")
        self.checkpoint.unlink()
