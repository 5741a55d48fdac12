"""`difftag bench`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from difftag.cli import options
from difftag.cli.terminal import print_json, print_table, say


def bench(
    model: options.Model,
    file: Annotated[Path | None, Argument(metavar="[FILE]", help="Text to tag.  [default: made-up sentences]")] = None,
    json: options.Json = False,
    repeats: Annotated[int, Option(min=1, metavar="N", help="Timed passes, after one to warm up.")] = 3,
    columns: options.Columns = "",
    format: options.Format = None,
    encoding: options.Encoding = "utf-8",
    device: options.Device = "auto",
    threads: options.Threads = None,
    batch_size: options.BatchSize = None,
    quiet: options.Quiet = False,
) -> None:
    """Measure a model's speed, start-up time, latency and memory."""
    from difftag.evaluation.bench import measure
    from difftag.formats.options import FileOptions
    from difftag.tagging.annotator import Options
    from difftag.tagging.tagger import load

    pipeline, chosen = load(model, device, threads, batch_size).pipeline, Options(columns=options.names(columns))
    predictor = pipeline.predictor
    if not quiet:
        say(f"timing {repeats} passes over {file or 'made-up sentences'}, after one to warm up")
    command = [model, f"--device={device}", f"--threads={predictor.workers}", f"--batch-size={predictor.batch_size}"]
    result = measure(
        pipeline, chosen, [*command, f"--columns={columns}"], file, FileOptions(format, encoding=encoding), repeats
    )
    if json:
        return print_json(result)

    rates, starts, latency = (list(spread.values()) for spread in result["spread"].values())
    print_table(
        [f"{result['words']:,} words, {result['threads']} threads", "min", "median", "max"],
        [
            ["words per second", *map(round, rates)],
            ["  with start-up", None, round(result["whole_process_words_per_second"]), None],
            ["start-up, s", *starts],
            ["one sentence, ms", *latency],
            ["peak memory, MB", None, result["peak_memory_mb"] and round(result["peak_memory_mb"]), None],
        ],
    )
    stages = result["stage_seconds"]
    rows = ([name, 1e6 * s / result["words"], 100 * s / sum(stages.values())] for name, s in stages.items())
    return print_table(["stage", "µs a word", "%"], rows)
