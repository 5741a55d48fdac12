"""`difftag train`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from difftag.cli import options
from difftag.errors import UsageError

_File = Annotated[Path | None, Option(metavar="FILE", help="Your own file for this split.")]


def train(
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
    """Train a model. Writes model.pt, recipe.yaml, metrics.json and log.jsonl."""
    from difftag import recipe as recipes

    if resume and overwrite:
        raise UsageError("--resume and --overwrite exclude each other")
    path = recipes.find(recipe)
    overrides = [
        *(settings or ()),
        *options.as_settings(corpus__train=train, corpus__dev=dev, corpus__test=test, seed=seed),
        *options.as_settings(
            columns=columns, corpus__format=format, corpus__scheme=scheme, train__batch_size=batch_size
        ),
        *options.as_settings(corpus__word_column=word_column, corpus__label_column=label_column),
    ]
    loaded = recipes.load(path, overrides)

    from difftag.cli.progress import Display
    from difftag.cli.scores import print_headlines
    from difftag.training import run
    from difftag.training.folder import RunFolder

    folder = RunFolder(output or Path("runs", recipes.run_name(path, loaded)))
    with Display(quiet) as display:
        metrics = run.train(loaded, folder, display, device, threads, resume, overwrite)
    if not quiet:
        print_headlines({split: metrics[split] for split in ("dev", "test") if split in metrics})
        display.note(f"the model is {folder.model}")
