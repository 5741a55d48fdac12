"""Plots of many runs, with a panel for each dataset: learning curves, and score against size."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from difftag.errors import DifftagError
from difftag.experiments.summary import Run, Values
from difftag.files import whole_file

_SIZE_KEYS = ("size", "width", "depth", "hidden")


def draw(folder: Path, groups: list[list[Run]], rows: list[dict[str, Any]]) -> None:
    """Write sizes.svg, and curves.svg for the runs that have their logs.

    A band or a bar is one standard deviation over seeds.
    """
    finished = [row for row in rows if row["seeds"]]
    if not finished:
        raise DifftagError("no run has finished, so there is nothing to plot")
    folder.mkdir(parents=True, exist_ok=True)
    _draw_sizes(folder / "sizes.svg", finished)
    logged = [[run for run in runs if run.folder.finished and run.folder.log.exists()] for runs in groups]
    if any(logged):
        _draw_curves(folder / "curves.svg", [runs for runs in logged if runs])


def _draw_curves(path: Path, groups: list[list[Run]]) -> None:
    datasets = [runs[0].values.get("data", "") for runs in groups]
    with _panels(path, datasets, xlabel="epoch", ylabel="score on dev") as panels:
        for dataset, runs in zip(datasets, groups, strict=True):
            scores = np.array([[record["dev"] for record in run.folder.read(run.folder.log)] for run in runs])
            epochs, middle, spread = np.arange(scores.shape[1]) + 1, scores.mean(0), scores.std(0, ddof=len(scores) > 1)
            [line] = panels[dataset].plot(epochs, middle, marker=".", label=_label(runs[0].values))
            panels[dataset].fill_between(epochs, middle - spread, middle + spread, color=line.get_color(), alpha=0.15)
        for panel in panels.values():
            panel.locator_params("x", integer=True)


def _draw_sizes(path: Path, rows: list[dict[str, Any]]) -> None:
    """Groups that differ only in size are joined by a line."""
    series = defaultdict(list)
    for row in rows:
        rest = {key: value for key, value in row["settings"].items() if not key.endswith(_SIZE_KEYS)}
        point = row["parameters"], row["mean"], row["standard_deviation"] or 0
        series[rest.get("data", ""), _label(rest)].append(point)
    datasets = [dataset for dataset, _ in series]
    measures = ", ".join(dict.fromkeys(row["measure"] for row in rows))
    with _panels(path, datasets, xlabel="parameters", ylabel=f"score ({measures})", xscale="log") as panels:
        from matplotlib.ticker import EngFormatter, LogLocator

        for (dataset, label), points in series.items():
            panels[dataset].errorbar(*zip(*sorted(points), strict=True), marker="o", capsize=3, label=label)
        for panel in panels.values():
            panel.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            panel.xaxis.set_major_formatter(EngFormatter(sep=""))


@contextmanager
def _panels(path: Path, titles: list[str], **settings: str) -> Iterator[dict[str, Any]]:
    """A figure that is saved at `path`, with one panel for each distinct title."""
    titles = list(dict.fromkeys(titles))
    try:
        from matplotlib import rc_context
        from matplotlib.figure import Figure
    except ImportError as error:
        raise DifftagError("--plots needs the matplotlib package: pip install 'difftag[plots]'") from error
    with rc_context({"text.parse_math": False, "svg.fonttype": "none", "axes.formatter.use_mathtext": False}):
        figure = Figure((7.5, 3.6 * len(titles)), layout="constrained")
        panels = dict(zip(titles, figure.subplots(len(titles), squeeze=False)[:, 0], strict=True))
        for title, panel in panels.items():
            panel.set(title=title, **settings)
        yield panels
        for panel in panels.values():
            panel.xaxis.set_minor_formatter("")
            panel.grid(alpha=0.25)
            panel.legend(fontsize="small", loc="upper left", bbox_to_anchor=(1, 1))
        with whole_file(path) as file:
            figure.savefig(file, format="svg", metadata={"Date": None})


def _label(values: Values) -> str:
    return (
        ", ".join(v if key in ("model", "size") else f"{key}={v}" for key, v in values.items() if key != "data")
        or "all"
    )
