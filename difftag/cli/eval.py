"""`difftag eval`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from difftag.cli import options
from difftag.cli.terminal import print_json
from difftag.errors import UsageError


def evaluate(
    first: Annotated[Path, Argument(metavar="MODEL | GOLD", help="A model.pt, or the gold file.")],
    second: Annotated[Path, Argument(metavar="GOLD | PREDICTED", help="The gold file, or the file to score.")],
    json: options.Json = False,
    suspects: Annotated[int, Option(min=0, metavar="N", help="List the N gold tags most likely to be wrong.")] = 0,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Also write a page with the details.")] = None,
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
    """Score a model on a gold file, or a tagged file against a gold one."""
    from zipfile import is_zipfile

    from difftag.archive import locate
    from difftag.cli.scores import print_scores, print_suspects
    from difftag.data.corpus import Document
    from difftag.data.files import write_text
    from difftag.data.formats import FileOptions
    from difftag.decoding import Decoding
    from difftag.evaluation.comparison import Comparison, gold_for
    from difftag.tagger import load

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
    if report:
        from difftag.evaluation.report import render

        write_text(report, render(comparison, (first if with_model else second).name))
    if json:
        print_json(summary)
    elif suspects:
        print_suspects(summary["suspects"])
    else:
        print_scores(summary, details=not quiet)
