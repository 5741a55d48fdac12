"""`difftag eval`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Context, Option

from difftag.cli import options
from difftag.cli.terminal import inert, print_json, print_table, say
from difftag.errors import DifftagError, UsageError

if TYPE_CHECKING:
    from difftag.evaluation.comparison import Comparison
    from difftag.formats.options import FileOptions

_OF_FILES = ("raw", "report", "format", "encoding", "columns", "scheme", "word_column", "label_column")
# The options that each way of calling `eval` takes, besides those of all.
_MODES = {
    "a folder of runs": ("baseline", "split", "measure", "table", "plots", "decode"),
    "a model and a gold file": (*_OF_FILES, "suspects", "decode", "seed"),
    "a recipe and a gold file": (*(name for name in _OF_FILES if name != "raw"), "suspects", "folds", "settings"),
    "two files": (*_OF_FILES, "task"),
}
_OF_ALL = ("first", "second", "json", "quiet", "device", "threads", "batch_size")
_NEW_WORDS = 0.005  # a file with a smaller share of words that a model does not know may be what it learned from


def evaluate(
    context: Context,
    first: Annotated[
        Path,
        Argument(metavar="MODEL | RECIPE | GOLD | RUNS_DIR", help="A model, a recipe, the gold file, or some runs."),
    ],
    second: Annotated[
        Path | None, Argument(metavar="[GOLD | PREDICTED]", help="The gold file, or the file to score.")
    ] = None,
    json: options.Json = False,
    raw: Annotated[bool, Option("--raw", help="Score from the gold file's untokenised text, as udeval does.")] = False,
    suspects: Annotated[int, Option(min=0, metavar="N", help="List the N gold tags most likely to be wrong.")] = 0,
    folds: Annotated[int, Option(min=2, metavar="K", help="Recipe: find the suspects with K models.")] = 5,
    settings: options.Settings = None,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Also write a page with the details.")] = None,
    baseline: Annotated[
        list[str] | None,
        Option(metavar="KEY=VALUE", help="Runs: compare with these. May be repeated.  [default: model=crf]"),
    ] = None,
    split: Annotated[Literal["dev", "test"], Option(help="Runs: which scores to sum up.")] = "test",
    measure: Annotated[
        str | None, Option(metavar="NAME", help="Runs: such as feats, all_tags or upos_sentences.")
    ] = None,
    table: Annotated[Literal["csv", "markdown", "latex"] | None, Option(help="Runs: print in this form.")] = None,
    plots: Annotated[Path | None, Option(metavar="DIR", help="Runs: draw sizes.svg, and curves.svg from logs.")] = None,
    task: options.TaskName = None,
    format: options.Format = None,
    encoding: options.Encoding = "utf-8",
    columns: options.Columns = "",
    scheme: options.Scheme = None,
    word_column: options.WordColumn = None,
    label_column: options.LabelColumn = None,
    decode: options.Decode = "greedy",
    seed: options.Seed = 0,
    device: options.Device = "auto",
    threads: options.Threads = None,
    batch_size: options.BatchSize = None,
    quiet: options.Quiet = False,
) -> None:
    """Score a model on a gold file, a tagged file against a gold one, or a folder of runs.

    With a recipe for the model, as in `eval pos train.conllu --suspects 50`, it cross-validates.
    """
    if second is None:
        if not first.is_dir():
            raise UsageError(f"{first} is no folder of runs; otherwise, expected MODEL GOLD or GOLD PREDICTED")
        return _of_runs(_options_for("a folder of runs", context), first)

    from zipfile import is_zipfile

    from difftag.config import languages, packaged
    from difftag.formats.options import FileOptions
    from difftag.model.bundled import locate

    if report and report.exists() and any(path.exists() and report.samefile(path) for path in (first, second)):
        raise UsageError(f"--report would overwrite the input {report}")
    if raw and (suspects or report):
        raise UsageError("--suspects and --report need the gold words, and cannot go with --raw")
    files, first = FileOptions(format, word_column, label_column, encoding), locate(first)
    if first.suffix in (".yaml", ".yml") or (not first.is_file() and str(first) in packaged.names()):
        return _of_recipe(_options_for("a recipe and a gold file", context), context, packaged.find(str(first)), second)
    is_missing_model = not first.exists() and (suspects or languages.treebank_of(str(first)))
    if first.suffix == ".pt" or first.is_dir() or is_missing_model or (first.is_file() and is_zipfile(first)):
        return _of_model(_options_for("a model and a gold file", context), first, second, files)
    return _of_files(_options_for("two files", context), first, second, files)


def _options_for(mode: str, context: Context) -> dict[str, Any]:
    """The options, if all that were given apply to this way of calling `eval`."""
    for option in context.command.params:
        name = str(option.name)
        if name not in (*_MODES[mode], *_OF_ALL) and context.params[name] not in (option.default, ()):
            others = " or ".join(other for other, names in _MODES.items() if name in names)
            hint = "; choose the column with --measure" if name == "columns" else ""
            raise UsageError(f"{option.opts[0]} is for {others}, and not for {mode}{hint}")
    return context.params


def _of_runs(given: dict[str, Any], folder: Path) -> None:
    from difftag.experiments import summary

    if given["json"] and given["table"]:
        raise UsageError("--json and --table exclude each other")
    groups = summary.find_groups(folder)
    rows = summary.summarise(groups, given["split"], given["decode"], given["measure"], given["baseline"])
    if given["plots"]:
        from difftag.experiments.plots import draw

        draw(Path(given["plots"]), groups, rows)
    if given["json"]:
        print_json({"split": given["split"], "decode": given["decode"], "groups": rows})
    else:
        _print_runs(rows, given["table"])


def _of_model(given: dict[str, Any], model: Path, path: Path, files: "FileOptions") -> None:
    from difftag.corpus.labelled import LabelledFile
    from difftag.evaluation import of_model
    from difftag.evaluation.suspects import disagreements
    from difftag.predict.decoding import Decoding
    from difftag.tagging.tagger import load

    pipeline = load(model, given["device"], given["threads"], given["batch_size"]).pipeline
    file, how = LabelledFile(path, files), Decoding(given["decode"], given["seed"])
    columns = options.names(given["columns"])
    pipeline = of_model.part_for(pipeline, file, columns)
    gold = of_model.gold_for(pipeline, file, columns, given["scheme"])
    if given["raw"]:
        return _show(given, of_model.from_raw_text(pipeline, file.with_text(gold), how))
    comparison = of_model.compare(pipeline, of_model.as_tagged(pipeline, file, gold), how)
    summary = comparison.summary()
    if given["suspects"]:
        summary["suspects"] = disagreements(comparison, given["suspects"])
        if not given["quiet"] and 1 - pipeline.predictor.spec.lexicon.knows(comparison.gold.words).mean() < _NEW_WORDS:
            say(
                f"warning: the model knows nearly every word of {path}. If it was trained on that file, it has learned "
                "its mistakes too: name a recipe such as pos or ner in the model's place, to cross-validate"
            )
    if pipeline.predictor.spec.diffusion:
        summary["calls"] = of_model.after_each_call(pipeline, comparison, how)
    _write_report(given, comparison, model.name)
    return _show(given, summary)


def _of_recipe(given: dict[str, Any], context: Context, path: Path, gold: Path) -> None:
    if not given["suspects"]:
        raise UsageError(f"{given['first']} is a recipe: add --suspects N to cross-validate, or score a trained model")

    from dataclasses import replace

    from difftag.cli.progress import Display
    from difftag.config import languages, loader
    from difftag.evaluation.suspects import disagreements

    overrides = [
        *(given["settings"] or ()),
        *options.as_settings(train__batch_size=given["batch_size"]),
        *options.reading_settings(context),
    ]
    if treebank := None if gold.is_file() else languages.treebank_of(str(gold)):
        recipe = loader.load(path, [*overrides, f"data={treebank}", "corpus.train="])
    else:
        recipe = loader.load(path, [*overrides, *options.as_settings(corpus__train=[gold]), "corpus.name=null"])
    recipe = replace(recipe, corpus=replace(recipe.corpus, dev=None, test=None))

    from difftag.training.cross_validation import cross_validate

    with Display(given["quiet"]) as display:
        comparison = cross_validate(recipe, given["folds"], display, given["device"], given["threads"])
    _write_report(given, comparison, f"{path.stem}, cross-validated")
    suspects = disagreements(comparison, given["suspects"])
    _show(given, comparison.summary() | {"folds": given["folds"], "suspects": suspects})


def _of_files(given: dict[str, Any], first: Path, second: Path, files: "FileOptions") -> None:
    from difftag.corpus.labelled import LabelledFile
    from difftag.evaluation import of_files

    gold, predicted = LabelledFile(first, files), LabelledFile(second, files)
    task, columns = given["task"] or gold.guess_task(), options.names(given["columns"])
    found = of_files.compare(gold, predicted, task, columns, given["scheme"], given["raw"])
    if isinstance(found, dict) and given["report"]:
        raise UsageError("--report needs two files with the same words and sentences")
    if not isinstance(found, dict):
        _write_report(given, found, second.name)
    summary = found if isinstance(found, dict) else found.summary()
    unscored = [name for name in gold.default_columns(task)[1:] if name not in summary["scores"]]
    if unscored and not columns and not given["quiet"]:
        say(f"{second} has no {', '.join(unscored)} to score")
    _show(given, summary)


def _write_report(given: dict[str, Any], comparison: "Comparison", system: str) -> None:
    if given["report"]:
        from difftag.evaluation.report import render
        from difftag.files import write_text

        write_text(Path(given["report"]), render(comparison, system))


def _show(given: dict[str, Any], summary: dict[str, Any]) -> None:
    from difftag.cli.scores import print_scores, print_suspects

    if all(scores.get("scored_words") == 0 for scores in summary["scores"].values()):
        raise DifftagError("no word can be scored: entities need a sentence in which every word has a gold tag")
    if given["json"]:
        print_json(summary)
    elif "suspects" in summary:
        print_suspects(summary["suspects"])
    else:
        print_scores(summary, details=not given["quiet"])


def _print_runs(rows: list[dict[str, Any]], form: str | None) -> None:
    from difftag.experiments import tables

    if form:
        print(
            inert({"csv": tables.as_csv, "markdown": tables.as_markdown, "latex": tables.as_latex}[form](rows)), end=""
        )
    else:
        header, *body = tables.readable(rows)
        print_table(header, body)
