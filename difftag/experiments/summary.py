"""Many runs summed up: scores over seeds, and each group of runs against a baseline."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, stdev
from typing import Any

import numpy as np
import yaml

from difftag.arrays import Floats
from difftag.config.schema import flatten
from difftag.errors import DifftagError, UsageError, quote, suggestion
from difftag.experiments import grid

COUNTS = "counts.json"
"""In a run's folder: for each split, decoding and measure, what was right and what was scored in each sentence."""

_RESAMPLES = 2000
_NAMING = ("data", "model", "size")

Values = dict[str, str]


@dataclass(frozen=True)
class Run:
    values: Values  # what tells it from the others, bar the seed
    seed: str
    folder: Path

    @property
    def finished(self) -> bool:
        return (self.folder / "metrics.json").exists()

    def read(self, name: str) -> Any:
        try:
            text = (self.folder / name).read_bytes()
            return list(map(json.loads, text.splitlines())) if name.endswith("l") else json.loads(text)
        except ValueError as error:
            raise DifftagError(f"{self.folder / name}: is damaged: {error}") from error


def find_groups(folder: Path) -> list[list[Run]]:
    """The runs under `folder`, with those that a grid has yet to finish, grouped by all but their seeds."""
    runs: dict[Path, Run] = {}
    plans = sorted(path.parent for path in folder.rglob(grid.PLAN))
    for home in plans:
        for name, values in grid.planned(home).items():
            own = ({"grid": str(home.relative_to(folder))} if len(plans) > 1 else {}) | values
            runs[home / name] = Run(own, own.pop("seed", "-"), home / name)
    runs |= _loose([path.parent for path in sorted(folder.rglob("recipe.yaml")) if path.parent not in runs])
    if not runs:
        raise DifftagError(f"{folder}: holds no runs")
    groups = defaultdict(list)
    for run in runs.values():
        groups[tuple(run.values.items())].append(run)
    return list(groups.values())


def _loose(folders: list[Path]) -> dict[Path, Run]:
    """Runs outside a grid are named by their fragments, and by any setting that differs under some same fragments."""
    kinds: dict[tuple[str | None, ...], dict[Path, Values]] = defaultdict(dict)
    for folder in folders:
        flat = flatten(yaml.safe_load((folder / "recipe.yaml").read_bytes()), "")
        settings = {key: _as_text(leaf.value) for key, leaf in flat.items()}
        kinds[tuple(settings.get(key) for key in _NAMING)][folder] = settings
    every = [(folder, settings, kind) for kind in kinds.values() for folder, settings in kind.items()]
    telling = {
        key
        for _, settings, kind in every
        for key, value in settings.items()
        if (key in _NAMING and value) or (key != "seed" and any(other.get(key) != value for other in kind.values()))
    }
    return {
        folder: Run({k: v for k, v in settings.items() if k in telling}, settings.get("seed", "-"), folder)
        for folder, settings, _ in every
    }


def _as_text(value: Any) -> str:
    return "" if value is None else ",".join(value) if isinstance(value, list) else str(value)


def summarise(
    groups: list[list[Run]], split: str, decode: str, measure: str | None, baseline: str | None
) -> list[dict[str, Any]]:
    """A row for each group. `baseline` is KEY=VALUE: each group is compared with the one that differs only in that."""
    key, _, value = (baseline or "model=crf").rpartition("=")
    key = key or "model"
    if baseline and not any(runs[0].values.get(key) == value for runs in groups):
        known = {f"{k}={v}" for runs in groups for k, v in runs[0].values.items()}
        raise UsageError(f"no run has {quote(f'{key}={value}')}{suggestion(f'{key}={value}', sorted(known))}")
    scored = {_identity(runs[0].values): _Scored(runs, split, decode, measure) for runs in groups}
    rows = []
    for runs, own in zip(groups, scored.values(), strict=True):
        base = scored.get(_identity(runs[0].values | {key: value}))
        comparable = base is not None and base is not own and own.runs and base.runs and own.basis == base.basis
        reduction = error_reduction(own.counts, base.counts) if base and comparable else None
        rows.append({"settings": runs[0].values, **own.summary(), "error_reduction": reduction})
    return rows


def error_reduction(own: Floats, base: Floats) -> dict[str, float] | None:
    """The percentage of the baseline's errors that are gone, with a 95% interval, from counts (seeds, 2, sentences).

    The bootstrap draws the same sentences for both sides, and each side's seeds apart.
    """
    rng, size = np.random.default_rng(0), own.shape[2]
    weights = np.concatenate([np.ones((1, size)), rng.multinomial(size, np.full(size, 1 / size), _RESAMPLES)])

    def errors(counts: Floats) -> Floats:
        right, total = (counts @ weights.T).swapaxes(0, 1)
        picks = rng.integers(len(counts), size=right.shape)
        picks[:, 0] = np.arange(len(counts))  # the first is the data as it is
        return np.take_along_axis(1 - right / np.maximum(total, 1), picks, 0).mean(0)

    ours, theirs = errors(own), errors(base)
    if not theirs[0]:
        return None
    reductions = 100 * (1 - ours / np.maximum(theirs, 1e-9))
    low, high = np.percentile(reductions[1:], [2.5, 97.5]).tolist()
    return {"percent": float(reductions[0]), "low": low, "high": high}


class _Scored:
    """One group's finished runs."""

    def __init__(self, runs: list[Run], split: str, decode: str, measure: str | None) -> None:
        self.missing = [run.seed for run in runs if not run.finished]
        self.runs = [run for run in runs if run.finished]
        self.metrics = [run.read("metrics.json") for run in self.runs]
        self.measure, found = measure, []
        for run in self.runs:
            if split not in (splits := run.read(COUNTS)):
                raise DifftagError(f"{run.folder}: has no {split} scores; --split dev shows those on dev")
            measures = splits[split].get(decode, splits[split]["greedy"])
            self.measure = self.measure or next(iter(measures))
            if self.measure not in measures:
                raise UsageError(
                    f"{run.folder}: has no measure {quote(self.measure)}{suggestion(self.measure, measures)}"
                )
            found.append(measures[self.measure])
        # A held-out dev split follows from the training file.
        files = {(own["files"].get(split) or own["files"]["train"])["sha256"] for own in self.metrics}
        if len(files) > 1:
            raise DifftagError(f"{self.runs[0].folder}: its seeds were scored on different {split} files")
        self.counts, self.basis = np.array(found, float), (files, self.measure)

    def summary(self) -> dict[str, Any]:
        scores = [100 * float(right.sum() / max(total.sum(), 1)) for right, total in self.counts]
        costs = ("parameters", "train_seconds", "words_per_second")
        return {
            "measure": self.measure,
            "seeds": [run.seed for run in self.runs],
            "missing_seeds": self.missing,
            "scores": scores,
            "mean": mean(scores) if scores else None,
            "standard_deviation": stdev(scores) if len(scores) > 1 else None,
            **{cost: round(mean(own[cost] for own in self.metrics)) if scores else None for cost in costs},
        }


def _identity(values: Values) -> tuple[tuple[str, str], ...]:
    return tuple(sorted(values.items()))
