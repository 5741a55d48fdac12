"""`difftag prepare`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from difftag.cli import options
from difftag.cli.terminal import print_json, print_table
from difftag.errors import DifftagError, UsageError


def prepare(
    sources: Annotated[list[str], Argument(metavar="RECIPE | DATASET | FILE...", help="What to get or check.")],
    settings: options.Settings = None,
    task: options.TaskName = None,
    format: options.Format = None,
    columns: options.Columns = "",
    scheme: options.Scheme = None,
    word_column: options.WordColumn = None,
    label_column: options.LabelColumn = None,
    json: options.Json = False,
    quiet: options.Quiet = False,
) -> None:
    """Get a dataset, or check your own files. Prints statistics and every fault."""
    from difftag.cli.progress import Display
    from difftag.config import loader as recipes
    from difftag.training.dataset import Dataset, survey

    overrides = [
        *(settings or ()),
        *options.as_settings(task=task, columns=columns, corpus__format=format, corpus__scheme=scheme),
        *options.as_settings(corpus__word_column=word_column, corpus__label_column=label_column),
    ]
    name = sources[0]
    is_recipe = name.endswith((".yaml", ".yml")) or (name in recipes.names() and not Path(name).is_file())
    is_dataset = not is_recipe and not Path(name).is_file() and name.replace("-", "").isidentifier()
    if (is_recipe or is_dataset) and len(sources) > 1:
        raise UsageError("give one recipe, one dataset, or any number of files")

    problems: list[str] = []
    with Display(quiet) as display:
        if is_recipe or is_dataset:
            recipe = (
                recipes.load(recipes.find(name), overrides)
                if is_recipe
                else recipes.load(None, [f"data={name}", *overrides])
            )
            dataset = Dataset.read(recipe, display)
            statistics = dataset.statistics()
            for warning in dataset.warnings():
                display.note(warning)
        else:
            recipe, statistics = recipes.load(None, overrides), {}
            for source in sources:
                try:
                    statistics[source] = survey(Path(source), recipe, task, display)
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
