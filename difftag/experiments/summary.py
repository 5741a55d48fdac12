"""Many runs summed up: scores over seeds, and each group of runs against a baseline."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import mean, stdev
from typing import Any

import numpy as np

from difftag.arrays import Floats
from difftag.config.schema import flatten
from difftag.config.settings import Recipe
from difftag.errors import DifftagError, UsageError, quote, suggestion
from difftag.experiments import grid
from difftag.experiments.folder import RunFolder

_RESAMPLES = 2000
_DEFAULTS = {key: leaf.value for key, leaf in flatten(asdict(Recipe()), "").items()}
_NAMING = ("data", "model", "size")

Values = dict[str, str]


@dataclass(frozen=True)
class Run:
    """One run among those that are summed up."""

    values: Values  # what tells it from the others, bar the seed
    seed: str
    folder: RunFolder


def find_groups(folder: Path) -> list[list[Run]]:
    """The runs under `folder`, with those that a grid has yet to finish, grouped by all but their seeds."""
    runs: dict[Path, Run] = {}
    plans = sorted(path.parent for path in folder.rglob(grid.PLAN))
    for home in plans:
        for name, values in grid.planned(home).items():
            naming = ({"grid": str(home.relative_to(folder))} if len(plans) > 1 else {}) | values
            runs[home / name] = Run(naming, naming.pop("seed", "-"), RunFolder(home / name))
    runs |= _loose([path.parent for path in sorted(folder.rglob("recipe.yaml")) if path.parent not in runs])
    if not runs:
        raise DifftagError(f"{folder}: holds no runs")
    groups = defaultdict(list)
    for run in runs.values():
        groups[tuple(run.values.items())].append(run)
    return list(groups.values())


def _loose(folders: list[Path]) -> dict[Path, Run]:
    """Runs outside any grid. They are told apart by their data, model and size.

    If runs that share those three differ in another setting, bar the seed, that setting names every run too.
    """
    settings = {path: {key: _as_text(value) for key, value in _settings(path).items()} for path in folders}
    alike: dict[tuple[str | None, ...], list[Values]] = defaultdict(list)
    for values in settings.values():
        alike[tuple(map(values.get, _NAMING))].append(values)
    telling = {key for values in settings.values() for key in _NAMING if values.get(key)}
    for runs in alike.values():
        telling |= {key for values in runs for key in values if key != "seed" and values[key] != runs[0].get(key)}
    return {
        path: Run(
            {key: value for key, value in values.items() if key in telling}, values.get("seed", "-"), RunFolder(path)
        )
        for path, values in settings.items()
    }


def _settings(path: Path) -> dict[str, Any]:
    """A run's settings. One that an earlier release lacked counts as the default, so that their runs go together."""
    return _DEFAULTS | RunFolder(path).settings()


def _as_text(value: Any) -> str:
    return "" if value is None else ",".join(value) if isinstance(value, list | tuple) else str(value)


def summarise(
    groups: list[list[Run]], split: str, decode: str, measure: str | None, baseline: Sequence[str]
) -> list[dict[str, Any]]:
    """A row for each group, which is compared with the one that has the `baseline` settings and is otherwise alike."""
    wanted = _baseline_settings(baseline, groups) if baseline else {"model": "crf"}
    scored = {_identity(runs[0].values): _Scored(runs, split, decode, measure) for runs in groups}
    rows = []
    for runs, group in zip(groups, scored.values(), strict=True):
        base = scored.get(_identity(runs[0].values | wanted))
        comparable = base is not None and base is not group and group.runs and base.runs and group.basis == base.basis
        reduction = error_reduction(group.counts, base.counts) if base and comparable else None
        rows.append({"settings": runs[0].values, **group.summary(), "error_reduction": reduction})
    return rows


def _baseline_settings(pairs: Sequence[str], groups: list[list[Run]]) -> Values:
    """From KEY=VALUE pairs, which some group must have all of. A bare value names a model."""
    known = sorted({f"{key}={value}" for runs in groups for key, value in runs[0].values.items()})
    wanted: Values = {}
    for pair in pairs:
        key, _, value = pair.rpartition("=")
        key = key or "model"
        if (named := f"{key}={value}") not in known:
            raise UsageError(f"no run has {quote(named)}{suggestion(named, known)}")
        if wanted.setdefault(key, value) != value:
            raise UsageError(f"--baseline gives two values for {quote(key)}")
    if not any(wanted.items() <= runs[0].values.items() for runs in groups):
        raise UsageError(f"no run has {' together with '.join(map(quote, pairs))}")
    return wanted


def error_reduction(new: Floats, base: Floats) -> dict[str, float] | None:
    """The percentage of the baseline's errors that are gone, with a 95% interval, from counts (seeds, 2, sentences).

    The bootstrap draws the same sentences for both sides, and each side's seeds apart.
    """
    rng, size = np.random.default_rng(0), new.shape[2]
    weights = np.concatenate([np.ones((1, size)), rng.multinomial(size, np.full(size, 1 / size), _RESAMPLES)])

    def errors(counts: Floats) -> Floats:
        right, total = (counts @ weights.T).swapaxes(0, 1)
        picks = rng.integers(len(counts), size=right.shape)
        picks[:, 0] = np.arange(len(counts))  # the first is the data as it is
        return np.take_along_axis(1 - right / np.maximum(total, 1), picks, 0).mean(0)

    ours, theirs = errors(new), errors(base)
    if not theirs[0]:
        return None
    reductions = 100 * (1 - ours / np.maximum(theirs, 1e-9))
    low, high = np.percentile(reductions[1:], [2.5, 97.5]).tolist()
    return {"percent": float(reductions[0]), "low": low, "high": high}


class _Scored:
    """One group's finished runs."""

    def __init__(self, runs: list[Run], split: str, decode: str, measure: str | None) -> None:
        self.missing = [run.seed for run in runs if not run.folder.finished]
        self.runs = [run for run in runs if run.folder.finished]
        self.metrics = [run.folder.read(run.folder.metrics) for run in self.runs]
        self.measure, found = measure, []
        for run in self.runs:
            if split not in (splits := run.folder.read(run.folder.counts)):
                raise DifftagError(f"{run.folder.path}: has no {split} scores; --split dev shows those on dev")
            measures = splits[split].get(decode, splits[split]["greedy"])
            self.measure = self.measure or next(iter(measures))
            if self.measure not in measures:
                raise UsageError(
                    f"{run.folder.path}: has no measure {quote(self.measure)}{suggestion(self.measure, measures)}"
                )
            found.append(measures[self.measure])
        # A held-out dev split follows from the training file.
        files = {(run["files"].get(split) or run["files"]["train"])["sha256"] for run in self.metrics}
        if len(files) > 1:
            raise DifftagError(f"{self.runs[0].folder.path}: its seeds were scored on different {split} files")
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
            **{cost: round(mean(run[cost] for run in self.metrics)) if scores else None for cost in costs},
        }


def _identity(values: Values) -> tuple[tuple[str, str], ...]:
    return tuple(sorted(values.items()))
