"""`difftag train`."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from difftag.cli import options
from difftag.errors import UsageError

if TYPE_CHECKING:
    from difftag.experiments.grid import Point

_Files = Annotated[list[Path] | None, Option(metavar="FILE", help="Your own file for this split. It may be repeated.")]


def train(
    context: Context,
    recipe: Annotated[
        str, Argument(metavar="RECIPE", help="A YAML file, a packaged recipe, a language or a treebank.")
    ],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="The run's folder.  [default: under runs/]")
    ] = None,
    settings: options.Settings = None,
    train: _Files = None,
    dev: _Files = None,
    test: _Files = None,
    init: Annotated[str | None, Option(metavar="MODEL", help="Start from this model, bundled or not.")] = None,
    seed: Annotated[int | None, Option(min=0, metavar="N", help="The seed, in place of the recipe's.")] = None,
    resume: Annotated[bool, Option("--resume", help="Go on from the folder's checkpoint, if it has one.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the run that is in the folder.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="List the runs and their states, and start none.")] = False,
    jobs: options.Jobs = None,
    executor: options.Executor = "local",
    slurm: options.Slurm = None,
    format: options.Format = None,
    encoding: options.Encoding = "utf-8",
    columns: options.Columns = "",
    scheme: options.Scheme = None,
    word_column: options.WordColumn = None,
    label_column: options.LabelColumn = None,
    device: options.Device = "auto",
    threads: options.Threads = None,
    batch_size: options.BatchSize = None,
    quiet: options.Quiet = False,
) -> None:
    """Train a model, or a grid of them. Writes model.pt, recipe.yaml, metrics.json and log.jsonl."""
    from difftag.cli.terminal import inert
    from difftag.config import loader, packaged
    from difftag.experiments import grid
    from difftag.experiments.folder import RunFolder

    if resume and overwrite:
        raise UsageError("--resume and --overwrite exclude each other")
    path = packaged.find(recipe)
    overrides = [
        *(settings or ()),
        *options.as_settings(corpus__train=train, corpus__dev=dev, corpus__test=test),
        *options.as_settings(
            init=init and json.dumps(init, ensure_ascii=False), seed=seed, train__batch_size=batch_size
        ),
        *options.reading_settings(context),
    ]
    if points := grid.expand(path, overrides):
        output = output or Path("runs", path.stem)
    else:
        points = [grid.Point({}, loader.load(path, overrides))]
        output = output or Path("runs", loader.run_name(path, points[0].recipe))
    if dry_run:
        for point in points:
            folder = RunFolder(output / point.name)
            print(f"{'changed' if folder.changes(point.recipe) else folder.state}\t{inert(str(folder.path))}")
    elif points[0].values or executor == "slurm" or slurm:
        _as_jobs(context, path, points, output)
    else:
        from difftag.cli.progress import Display
        from difftag.cli.scores import print_headlines
        from difftag.training import run

        folder = RunFolder(output)
        with Display(quiet) as display:
            metrics = run.train(points[0].recipe, folder, display, device, threads, resume, overwrite)
        if metrics and not quiet:
            print_headlines({split: metrics[split] for split in ("dev", "test") if split in metrics})
            display.note(f"the model is {folder.model}")


def _as_jobs(context: Context, path: Path, points: list["Point"], output: Path) -> None:
    from difftag import devices
    from difftag.cli.jobs import flags_for, runner_for
    from difftag.cli.progress import Display
    from difftag.experiments.launch import train_all

    given, runner = context.params, runner_for(context)
    if "TORCHELASTIC_RUN_ID" in os.environ:
        raise UsageError("torchrun trains one model here: leave it out for a grid, or for --executor slurm")
    if given["overwrite"]:
        raise UsageError("--overwrite applies to one local run; remove the folders of the runs to repeat")
    if runner.executor == "local":
        devices.resolve(given["device"])
    with Display(given["quiet"]) as display:
        train_all(runner, path, points, output, flags_for(context, "output", "resume"), display.download)
