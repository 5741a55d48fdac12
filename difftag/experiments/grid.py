"""Grid recipes: one run for each combination of some keys' values."""

import json
import math
import re
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from difftag.config import loader
from difftag.config.schema import Flat, Leaf
from difftag.config.settings import Recipe
from difftag.errors import DifftagError
from difftag.files import write_text

MAX_RUNS = 10_000
PLAN = "grid.json"
"""In a grid's folder: each run's folder and values, finished or not."""


class Point(NamedTuple):
    """One run of a grid."""

    values: dict[str, str]  # for each axis
    recipe: Recipe

    @property
    def name(self) -> str:
        """`data=en_ewt,model=crf,seed=1`. Of a path, only its last part."""
        values = (Path(value).name if Path(value).is_absolute() else value for value in self.values.values())
        return ",".join(
            f"{key}={re.sub(r'[^0-9A-Za-z_.+@-]+', '_', v)}" for key, v in zip(self.values, values, strict=True)
        )

    @property
    def overrides(self) -> list[str]:
        return [f"{key}={value}" for key, value in self.values.items()]


def expand(path: Path, overrides: Sequence[str]) -> list[Point]:
    """Every run, each checked before any starts. Empty if this is no grid, or `overrides` fix all of its keys."""
    problems: list[str] = []
    own = loader.read(path, overrides, problems)
    axes, excepted = (_section(own, name) for name in loader.GRID_SECTIONS)
    if set(axes) <= {override.partition("=")[0].strip() for override in overrides}:
        return []
    problems += [f"{leaf.where}: except.{key} is not in the grid" for key, leaf in excepted.items() if key not in axes]
    problems += [f"{leaf.where}: grid.{key} has no values" for key, leaf in axes.items() if not leaf.value]
    if problems:
        raise DifftagError("\n".join(problems))
    axes |= {key: _listed(own[key]) for key in axes if key in own and own[key].where == "--set"}
    if (size := math.prod(len(leaf.value) for leaf in axes.values())) > MAX_RUNS:
        raise DifftagError(f"{path}: the grid has {size:,} runs; the limit is {MAX_RUNS:,}")

    points: dict[str, Point] = {}
    for combination in product(*(dict.fromkeys(leaf.value) for leaf in axes.values())):
        values = dict(zip(axes, combination, strict=True))
        if not (excepted and all(values[key] in leaf.value for key, leaf in excepted.items())):
            chosen = {key: Leaf(value or None, axes[key].where) for key, value in values.items()}
            point = Point(values, loader.resolve(own | chosen, path, []))
            if points.setdefault(point.name, point) is not point:
                raise DifftagError(f"{path}: two runs would share the folder {point.name}")
    if not points:
        raise DifftagError(f"{path}: `except` leaves no runs")
    return list(points.values())


def record(folder: Path, points: list[Point]) -> None:
    """Add to the folder's plan, so that a summary can tell which runs are missing."""
    folder.mkdir(parents=True, exist_ok=True)
    write_text(folder / PLAN, json.dumps(planned(folder) | {p.name: p.values for p in points}, indent=1) + "\n")


def planned(folder: Path) -> dict[str, dict[str, str]]:
    return json.loads((folder / PLAN).read_bytes()) if (folder / PLAN).exists() else {}


def _section(own: Flat, name: str) -> Flat:
    return {key.removeprefix(name): _listed(leaf, True) for key, leaf in own.items() if key.startswith(name)}


def _listed(leaf: Leaf, several: bool = False) -> Leaf:
    """As a list of an axis's values. Unless there are `several`, a list is itself one value."""
    if isinstance(leaf.value, list):
        return leaf if several else leaf._replace(value=[",".join(leaf.value)])
    return leaf._replace(value=[leaf.value or ""] if leaf.value or not several else [])
