"""`difftag prepare`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context

from difftag.cli import options
from difftag.cli.terminal import print_json, print_table
from difftag.errors import DifftagError, UsageError


def prepare(
    context: Context,
    sources: Annotated[
        list[str], Argument(metavar="RECIPE | DATASET | LANGUAGE | FILE...", help="What to get or check.")
    ],
    settings: options.Settings = None,
    task: options.TaskName = None,
    format: options.Format = None,
    encoding: options.Encoding = "utf-8",
    columns: options.Columns = "",
    scheme: options.Scheme = None,
    word_column: options.WordColumn = None,
    label_column: options.LabelColumn = None,
    json: options.Json = False,
    quiet: options.Quiet = False,
) -> None:
    """Get a dataset, or check your own files. Prints statistics and every fault."""
    from difftag.cli.progress import Display
    from difftag.config import languages, loader, packaged
    from difftag.training import statistics as summing
    from difftag.training.dataset import Dataset

    overrides = [*(settings or ()), *options.as_settings(task=task), *options.reading_settings(context)]
    name = sources[0]
    is_recipe = name.endswith((".yaml", ".yml")) or (name in packaged.names() and not Path(name).is_file())
    is_name = name.replace("-", "").isidentifier() or bool(languages.code_of(name))
    is_dataset = not is_recipe and not Path(name).is_file() and is_name
    if (is_recipe or is_dataset) and len(sources) > 1:
        raise UsageError("give one recipe, one dataset, or any number of files")

    problems: list[str] = []
    with Display(quiet) as display:
        if is_recipe or is_dataset:
            recipe = (
                loader.load(packaged.find(name), overrides)
                if is_recipe
                else loader.load(None, [f"data={name}", *overrides])
            )
            dataset = Dataset.read(recipe, display)
            statistics = summing.of_dataset(dataset)
            for warning in dataset.warnings():
                display.note(warning)
        else:
            recipe, statistics = loader.load(None, overrides), {}
            for source in sources:
                try:
                    statistics[source] = summing.of_file(Path(source), recipe, task, display)
                except DifftagError as error:
                    problems.append(str(error))
    if statistics:
        print_json(statistics) if json else _print(statistics)
    if problems:
        raise DifftagError("\n".join(problems))


def _print(statistics: dict[str, dict[str, Any]]) -> None:
    def facts(split: dict[str, Any]) -> dict[str, Any]:
        counts = {key.replace("_", " "): value for key, value in split.items() if isinstance(value, int)}
        counts |= {f"{column} tags": len(tags) for column, tags in split["tags"].items()}
        if "entities" in split:
            counts |= {"entities": sum(split["entities"].values())} | {
                f"  {k}": n for k, n in split["entities"].items()
            }
        return counts

    columns = [facts(split) for split in statistics.values()]
    keys = dict.fromkeys(key for column in columns for key in column)
    print_table(["", *statistics], ([key, *(column.get(key) for column in columns)] for key in keys))
