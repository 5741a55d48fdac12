"""`difftag tag`."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Context, Option

from difftag.cli import options
from difftag.cli.terminal import inert, say
from difftag.config.names import LineBreaks, OutputName
from difftag.errors import Fault, UsageError, count_of

if TYPE_CHECKING:
    from difftag.tagging.outputs import Route
    from difftag.tagging.stream import Stream

_MOST_REPORTED = 100


def tag(
    context: Context,
    model: options.Model,
    files: Annotated[list[Path] | None, Argument(metavar="[FILE]...", help="Standard input if none, or -.")] = None,
    output: Annotated[
        str, Option("--output", "-o", metavar="PATH", help="A file, or a folder for one file per input.")
    ] = "-",
    format: options.Format = None,
    to: Annotated[
        OutputName | None,
        Option(help="The output's format.  [default: by the suffix of -o, else the input's, or conllu]"),
    ] = None,
    offsets: Annotated[bool, Option("--offsets", help="In CoNLL-U, add each token's range and spaces.")] = False,
    line_breaks: Annotated[
        LineBreaks, Option(help="In raw text, a line break may end a sentence, always does, or never does.")
    ] = "auto",
    encoding: options.Encoding = "utf-8",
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
    """Tag raw text or files of words, from standard input or from files."""
    from difftag.files import STANDARD
    from difftag.formats.options import FileOptions
    from difftag.model.archive import ModelFile
    from difftag.model.bundled import locate
    from difftag.tagging import outputs
    from difftag.tagging.annotator import Options
    from difftag.tagging.pipeline import Pipeline
    from difftag.tagging.stream import Stream

    inputs = files or [STANDARD]
    is_typed, on_screen = inputs == [STANDARD] and sys.stdin.isatty(), output == "-" and sys.stdout.isatty()
    has_jobs = bool(jobs or slurm or executor != "local")
    if (pretty or trace) and (output != "-" or to or offsets):
        raise UsageError("--pretty and --trace are for reading, and cannot go with -o, --to or --offsets")
    if has_jobs and (STANDARD in inputs or not outputs.is_folder(output)):
        raise UsageError("--jobs and --executor need named files, and a folder for them: -o FOLDER/")
    if is_typed:  # Enter always ends a sentence
        format, line_breaks = format or "raw", "end" if line_breaks == "auto" else line_breaks
    chosen = Options(decode, seed, n_best, draws, options.names(columns), keep, confidence, scheme)
    reading = FileOptions(format, word_column, label_column, encoding, line_breaks)
    with ModelFile(locate(model)) as file:
        pipeline = Pipeline.load(file, device, threads, batch_size)
    stream = Stream(pipeline, chosen, reading, _reporter(quiet) if on_error == "skip" else None)
    plan = outputs.plan([(path, stream.format_of(path)) for path in inputs], output, to, offsets, pipeline.path)
    if has_jobs:
        return _as_jobs(context, pipeline.path, plan)

    if is_typed and not quiet:
        say(f"Type a sentence and press Enter. {'Ctrl-Z and Enter end' if os.name == 'nt' else 'Ctrl-D ends'}.")
    routes = [route for of_target in plan.values() for route in of_target]
    if pretty is None:
        pretty = on_screen and not (to or offsets) and all(route.is_running_text for route in routes)
    with suppress(BrokenPipeError):  # the reader has all that it wants, as with `| head`
        if trace or pretty:
            from difftag.cli.pretty import show, show_trace

            show_trace(stream, routes[0]) if trace else show(stream, routes)
        else:
            _write(stream, plan, offsets, on_screen, shows_progress=not (quiet or on_screen) and sys.stderr.isatty())
    for count, fate in [(stream.tally.copied, "copied untagged"), (stream.tally.left_out, "left out")]:
        if count:
            say(f"{count_of(count, 'faulty sentence')} {'was' if count == 1 else 'were'} {fate}")
    return None


def _reporter(quiet: bool) -> Callable[[Fault], None]:
    """Tells of the first faults that are skipped."""
    reported: list[Fault] = []

    def report(fault: Fault) -> None:
        if not quiet and len(reported) < _MOST_REPORTED:
            reported.append(fault)
            say(f"skipped: {fault}")

    return report


def _write(
    stream: "Stream", plan: dict[Path, list["Route"]], offsets: bool, on_screen: bool, shows_progress: bool
) -> None:
    from difftag.cli.tag_progress import TagProgress
    from difftag.files import open_output

    sources = [route.source for routes in plan.values() for route in routes]
    with TagProgress(sources, stream.tally, shows_progress) as progress:
        for target, routes in plan.items():
            with open_output(target) as write:
                for text in stream.text(routes, offsets):
                    write(inert(text) if on_screen else text)
                    progress.update()


def _as_jobs(context: Context, model: Path, plan: dict[Path, list["Route"]]) -> None:
    from difftag.cli.jobs import flags_for, runner_for
    from difftag.experiments.launch import tag_all

    sources, folder = {target: route.source for target, [route] in plan.items()}, Path(context.params["output"])
    for job in tag_all(runner_for(context), model, sources, folder, flags_for(context, "output")):
        for line in job.log.read_text("utf-8", "replace").splitlines():  # such as a count of skipped sentences
            say(f"{job.name}: {line}")
