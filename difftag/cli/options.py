"""Options that several commands share."""

import json
from typing import Annotated, Literal

from typer import Argument, Context, Option

from difftag.config.names import FormatName, SchemeName, Task, column_names

Model = Annotated[str, Argument(metavar="MODEL", help="A model.pt, or a bundled model: en, fr, ja, nl, pt, zh.")]
Device = Annotated[str, Option(metavar="auto|cpu|cuda|cuda:N", help="Where to compute.")]
Threads = Annotated[int | None, Option(min=1, max=4096, metavar="N", help="The cores to use.  [default: all]")]
BatchSize = Annotated[int | None, Option(min=1, metavar="N", help="Words in a batch.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Show only errors.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Format = Annotated[
    FormatName | None, Option("--format", "-f", help="The input's format.  [default: by suffix, else conllu]")
]
Encoding = Annotated[str, Option(metavar="NAME", help="The input's encoding. The output is always UTF-8.")]
WordColumn = Annotated[int | None, Option(min=1, metavar="N", help="Which column holds the word, from 1.")]
LabelColumn = Annotated[int | None, Option(min=1, metavar="N", help="Which column holds the tag, from 1.")]
Columns = Annotated[str, Option(metavar="upos,...", show_default=False, help="Only these columns.")]
Scheme = Annotated[SchemeName | None, Option(case_sensitive=False, help="The span scheme, in place of the one found.")]
TaskName = Annotated[Task | None, Option(help="What the files are for.  [default: by their tags]")]
Decode = Annotated[Literal["greedy", "sample"], Option(help="Take the best tags, or draw them at random.")]
Seed = Annotated[int, Option(min=0, metavar="N", help="The seed of the noise and of the draws.")]
Jobs = Annotated[int | None, Option("--jobs", "-j", min=1, max=4096, metavar="N", help="Run N jobs at a time.")]
Executor = Annotated[Literal["local", "slurm"], Option(help="Where the jobs run.")]
Slurm = Annotated[list[str] | None, Option(metavar="KEY=VALUE", help="An option for sbatch, such as gpus=1.")]
Settings = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a recipe's setting.")]


def names(columns: str) -> tuple[str, ...]:
    return column_names(name.strip() for name in columns.split(",") if name.strip())


def as_settings(**values: object) -> list[str]:
    """Options that were given, as `--set` takes them. `a__b` is the key `a.b`."""
    given = {key.replace("__", "."): value for key, value in values.items() if value not in (None, "", [])}
    return [f"{key}={_as_yaml(value)}" for key, value in given.items()]


def reading_settings(context: Context) -> list[str]:
    """The options that say how to read labelled files, as `--set` takes them."""
    given = context.params
    of_corpus = {f"corpus__{key}": given[key] for key in ("format", "scheme", "word_column", "label_column")}
    encoding = None if given["encoding"] == "utf-8" else given["encoding"]
    return as_settings(columns=given["columns"], corpus__encoding=encoding, **of_corpus)


def _as_yaml(value: object) -> str:
    return json.dumps(list(map(str, value)), ensure_ascii=False) if isinstance(value, list) else str(value)
