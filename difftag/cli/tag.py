"""`difftag tag`."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Context, Option

from difftag.cli import options
from difftag.cli.terminal import inert, say
from difftag.errors import Fault, UsageError

if TYPE_CHECKING:
    from difftag.cli.jobs import Farm

_MOST_REPORTED = 100


def tag(
    context: Context,
    model: options.Model,
    files: Annotated[list[Path] | None, Argument(metavar="[FILE]...", help="Standard input if none, or -.")] = None,
    output: Annotated[
        str, Option("--output", "-o", metavar="PATH", help="A file, or a folder for one file per input.")
    ] = "-",
    format: options.Format = None,
    columns: options.Columns = "",
    keep: Annotated[bool, Option("--keep", help="Leave given tags alone, and fill the _ cells around them.")] = False,
    confidence: Annotated[bool, Option("--confidence", help="Add the probability of each tag and entity.")] = False,
    decode: options.Decode = "greedy",
    seed: options.Seed = 0,
    n_best: Annotated[int, Option(metavar="K", help="Write each sentence's K best readings.")] = 1,
    draws: Annotated[int, Option(metavar="K", help="With --decode sample, write K draws of each sentence.")] = 1,
    scheme: options.Scheme = None,
    word_column: options.WordColumn = None,
    label_column: options.LabelColumn = None,
    on_error: Annotated[
        Literal["stop", "skip"], Option(help="Stop at a faulty sentence, or copy it untagged.")
    ] = "stop",
    pretty: Annotated[
        bool | None, Option(help="Words over coloured tags.  [default: for plain text at a terminal]")
    ] = None,
    trace: Annotated[bool, Option("--trace", help="Show the first sentence being denoised, call by call.")] = False,
    jobs: options.Jobs = None,
    executor: options.Executor = "local",
    slurm: options.Slurm = None,
    device: options.Device = "auto",
    threads: options.Threads = None,
    batch_size: options.BatchSize = None,
    quiet: options.Quiet = False,
) -> None:
    """Tag files or standard input, changing only the predicted cells."""
    from difftag.files import STANDARD, open_output
    from difftag.formats import FileOptions
    from difftag.model.archive import locate
    from difftag.tagging.labeller import Labeller, Options
    from difftag.tagging.stream import Stream, is_folder
    from difftag.tagging.tagger import load

    inputs = files or [STANDARD]
    typed = inputs == [STANDARD] and sys.stdin.isatty()
    on_screen = output == "-" and sys.stdout.isatty()
    if (pretty or trace) and output != "-":
        raise UsageError("--pretty and --trace are for reading, and cannot go with -o")
    chosen = Options(decode, seed, n_best, draws, options.names(columns), keep, confidence, scheme)
    path, labeller = locate(model), Labeller(load(model, device, threads, batch_size).predictor, chosen)

    reported: list[Fault] = []

    def report(fault: Fault) -> None:
        if not quiet and len(reported) < _MOST_REPORTED:
            reported.append(fault)
            say(f"skipped: {fault}")

    reading = FileOptions(format or ("raw" if typed else None), word_column, label_column)
    stream = Stream(labeller, reading, report if on_error == "skip" else None, typed)
    if jobs or slurm or executor != "local":
        from difftag.cli.jobs import Farm

        if STANDARD in inputs or not is_folder(output):
            raise UsageError("--jobs and --executor need named files, and a folder for them: -o FOLDER/")
        _farm_out(context, Farm(executor, jobs, slurm), path, stream.plan(inputs, output, path))
        return
    if typed and not quiet:
        say("Type a sentence and press Enter. Ctrl-D ends.")
    if trace:
        from difftag.cli.pretty import show_trace

        show_trace(stream, inputs[0])
        return
    if pretty is None:
        pretty = on_screen and all(map(stream.converts, inputs))
    with suppress(BrokenPipeError):  # the reader has all that it wants, as with `| head`
        for target, sources in stream.plan(inputs, output, path).items():
            with open_output(target) as write:
                for source in sources:
                    if pretty:
                        from difftag.cli.pretty import show

                        show(stream.answers(source))
                        continue
                    for text in stream.tag(source):
                        write(inert(text) if on_screen else text)
    if stream.skipped:
        say(f"{stream.skipped:,} faulty sentence{'s were' if stream.skipped > 1 else ' was'} copied untagged")


def _farm_out(context: Context, farm: "Farm", model: Path, plan: dict[Path, list[Path]]) -> None:
    """One job for each input. An output is done if it is newer than a record of this very call, input and model."""
    from difftag.experiments.executors import Job
    from difftag.files import write_text

    common, jobs, records = farm.arguments(context, "output"), [], Path(context.params["output"], ".difftag")
    records.mkdir(exist_ok=True)
    for target, [source] in plan.items():
        files = [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in (model, source)]
        call = ascii([files, [flag for flag in common if not flag.startswith(("--threads", "--batch-size"))]])
        record = records / f"{target.name}.call"
        if not record.exists() or record.read_text() != call:
            write_text(record, call)
        if not target.exists() or target.stat().st_mtime_ns <= record.stat().st_mtime_ns:
            arguments = ["tag", f"--output={target}", *common, "--", str(model), str(source)]
            jobs.append(Job(str(source), arguments, record.with_suffix(".log")))
            jobs[-1].log.unlink(missing_ok=True)
    farm.run(jobs, len(plan) - len(jobs), records, context.params["device"], context.params["quiet"])
    for job in jobs:  # such as the count of sentences that --on-error skipped
        for line in job.log.read_text("utf-8", "replace").splitlines():
            say(f"{job.name}: {line}")
