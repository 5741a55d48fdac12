"""`difftag eval`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from difftag.cli import options
from difftag.cli.terminal import inert, print_json, print_table
from difftag.errors import UsageError


def evaluate(
    first: Annotated[
        Path, Argument(metavar="MODEL | GOLD | RUNS_DIR", help="A model, the gold file, or a folder of runs.")
    ],
    second: Annotated[
        Path | None, Argument(metavar="[GOLD | PREDICTED]", help="The gold file, or the file to score.")
    ] = None,
    json: options.Json = False,
    suspects: Annotated[int, Option(min=0, metavar="N", help="List the N gold tags most likely to be wrong.")] = 0,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Also write a page with the details.")] = None,
    baseline: Annotated[
        str | None, Option(metavar="KEY=VALUE", help="Runs: compare with these.  [default: model=crf]")
    ] = None,
    split: Annotated[Literal["dev", "test"], Option(help="Runs: which scores to sum up.")] = "test",
    measure: Annotated[
        str | None, Option(metavar="NAME", help="Runs: such as feats, all_tags or upos_sentences.")
    ] = None,
    table: Annotated[Literal["csv", "markdown", "latex"] | None, Option(help="Runs: print in this form.")] = None,
    plots: Annotated[Path | None, Option(metavar="DIR", help="Runs: also draw curves.svg and sizes.svg.")] = None,
    task: options.TaskName = None,
    format: options.Format = None,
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
    """Score a model on a gold file, a tagged file against a gold one, or a folder of runs."""
    if second is None:
        if not first.is_dir():
            raise UsageError(f"{first} is no folder of runs; otherwise, expected MODEL GOLD or GOLD PREDICTED")
        if suspects or report:
            raise UsageError("--suspects and --report need a model and a gold file: difftag eval MODEL GOLD")
        if columns:
            raise UsageError("for a folder of runs, choose the column with --measure")
        if json and table:
            raise UsageError("--json and --table exclude each other")
        from difftag.experiments import summary as runs

        rows = runs.summarise(groups := runs.find_groups(first), split, decode, measure, baseline)
        if plots:
            from difftag.experiments.plots import draw

            draw(plots, groups, rows)
        print_json({"split": split, "decode": decode, "groups": rows}) if json else _print_runs(rows, table)
        return
    if baseline or measure or table or plots:
        raise UsageError("--baseline, --measure, --table and --plots are for a folder of runs")

    from zipfile import is_zipfile

    from difftag.cli.scores import print_scores, print_suspects
    from difftag.corpus.corpus import Document
    from difftag.evaluation.comparison import Comparison, gold_for
    from difftag.files import write_text
    from difftag.formats import FileOptions
    from difftag.model.archive import locate
    from difftag.predict.decoding import Decoding
    from difftag.tagging.tagger import load

    if report and report.exists() and any(path.exists() and report.samefile(path) for path in (first, second)):
        raise UsageError(f"--report would overwrite the input {report}")
    files, wanted = FileOptions(format, word_column, label_column), options.names(columns)
    first = locate(first)
    with_model = first.suffix == ".pt" or first.is_dir() or (first.is_file() and is_zipfile(first))
    if with_model:
        predictor = load(first, device, threads, batch_size).predictor
        gold = gold_for(predictor.model, Document(second, files), wanted, scheme)
        comparison = Comparison.of_model(predictor, gold, Decoding(decode, seed))
    elif suspects:
        raise UsageError("--suspects needs a model: difftag eval MODEL GOLD")
    else:
        document = Document(first, files)
        comparison = Comparison.of_files(
            document, Document(second, files), task or document.guess_task(), wanted, scheme
        )

    summary = comparison.summary() | ({"suspects": comparison.disagreements(suspects)} if suspects else {})
    if with_model and predictor.model.diffusion:
        summary["calls"] = comparison.after_each_call(predictor, Decoding(decode, seed))
    if report:
        from difftag.evaluation.report import render

        write_text(report, render(comparison, (first if with_model else second).name))
    if json:
        print_json(summary)
    elif suspects:
        print_suspects(summary["suspects"])
    else:
        print_scores(summary, details=not quiet)


def _print_runs(rows: list[dict[str, Any]], form: str | None) -> None:
    from difftag.experiments import tables

    if form:
        print(
            inert({"csv": tables.as_csv, "markdown": tables.as_markdown, "latex": tables.as_latex}[form](rows)), end=""
        )
    else:
        header, *body = tables.readable(rows)
        print_table(header, body)
