"""`difftag train`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from difftag.cli import options
from difftag.errors import DifftagError, UsageError

if TYPE_CHECKING:
    from difftag.cli.jobs import Farm
    from difftag.experiments.grid import Point

_File = Annotated[Path | None, Option(metavar="FILE", help="Your own file for this split.")]


def train(
    context: Context,
    recipe: Annotated[str, Argument(metavar="RECIPE", help="A YAML file, or a packaged recipe's name.")],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="The run's folder.  [default: under runs/]")
    ] = None,
    settings: options.Settings = None,
    train: _File = None,
    dev: _File = None,
    test: _File = None,
    seed: Annotated[int | None, Option(min=0, metavar="N", help="The seed, in place of the recipe's.")] = None,
    resume: Annotated[bool, Option("--resume", help="Go on from the folder's checkpoint, if it has one.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the run that is in the folder.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="List the runs and their states, and start none.")] = False,
    jobs: options.Jobs = None,
    executor: options.Executor = "local",
    slurm: options.Slurm = None,
    format: options.Format = None,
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
    from difftag.cli.jobs import Farm
    from difftag.cli.terminal import inert
    from difftag.config import loader as recipes
    from difftag.experiments import grid
    from difftag.experiments.folder import RunFolder

    if resume and overwrite:
        raise UsageError("--resume and --overwrite exclude each other")
    path, farm = recipes.find(recipe), Farm(executor, jobs, slurm)
    overrides = [
        *(settings or ()),
        *options.as_settings(corpus__train=train, corpus__dev=dev, corpus__test=test, seed=seed),
        *options.as_settings(
            columns=columns, corpus__format=format, corpus__scheme=scheme, train__batch_size=batch_size
        ),
        *options.as_settings(corpus__word_column=word_column, corpus__label_column=label_column),
    ]
    if points := grid.expand(path, overrides):
        output = output or Path("runs", path.stem)
    else:
        points = [grid.Point({}, recipes.load(path, overrides))]
        output = output or Path("runs", recipes.run_name(path, points[0].recipe))
    if dry_run:
        for point in points:
            folder = RunFolder(output / point.name)
            print(f"{'changed' if folder.changes(point.recipe) else folder.state}\t{inert(str(folder.path))}")
        return
    if points[0].values or executor == "slurm":
        _farm_out(context, farm, path, points, output)
        return

    from difftag.cli.progress import Display
    from difftag.cli.scores import print_headlines
    from difftag.training import run

    folder = RunFolder(output)
    with Display(quiet) as display:
        metrics = run.train(points[0].recipe, folder, display, device, threads, resume, overwrite)
    if metrics and not quiet:
        print_headlines({split: metrics[split] for split in ("dev", "test") if split in metrics})
        display.note(f"the model is {folder.model}")


def _farm_out(context: Context, farm: "Farm", path: Path, points: list["Point"], output: Path) -> None:
    """Each run is a `train --resume` of its own, so it goes on after any interruption."""
    from difftag import devices
    from difftag.cli.progress import Display
    from difftag.corpus import datasets
    from difftag.experiments import grid
    from difftag.experiments.executors import Job
    from difftag.experiments.folder import RunFolder

    given = context.params
    if "TORCHELASTIC_RUN_ID" in os.environ:
        raise UsageError("torchrun trains one model here: leave it out for a grid, or for --executor slurm")
    if given["overwrite"]:
        raise UsageError("--overwrite applies to one local run; remove the folders of the runs to repeat")
    if farm.executor == "local":
        devices.resolve(given["device"])
    for point in points:
        RunFolder(output / point.name).check_holds(point.recipe)
    waiting = [point for point in points if not RunFolder(output / point.name).finished]
    with Display(given["quiet"]) as display:  # the nodes may have no network
        for corpus in dict.fromkeys(point.recipe.corpus for point in waiting):
            try:
                datasets.locate(corpus, display.download)
            except DifftagError as error:
                display.note(str(error))
    if points[0].values:
        grid.record(output, points)

    common = ["train", str(path), "--resume", *farm.arguments(context, "output", "resume")]
    jobs = [
        Job(
            point.name or path.stem,
            [*common, f"--output={output / point.name}", *(f"--set={setting}" for setting in point.overrides)],
            output / point.name / "train.log",
        )
        for point in waiting
    ]
    farm.run(jobs, len(points) - len(jobs), output, given["device"], given["quiet"])
