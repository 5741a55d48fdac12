"""Measuring a model: speed, start-up, latency, memory, and where the time goes."""

import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import numpy as np

from difftag.errors import DifftagError
from difftag.files import STANDARD, open_output
from difftag.formats.options import FileOptions
from difftag.predict.predictor import Predictor
from difftag.tagging import outputs
from difftag.tagging.annotator import Options
from difftag.tagging.pipeline import Pipeline
from difftag.tagging.stream import Stream, annotator_for
from difftag.text.record import Record
from difftag.tokenizer.plain import Spaces

_MADE_UP_WORDS = 200_000
_LATENCY_WORDS = 20
_LATENCY_RUNS = 200


def measure(
    pipeline: Pipeline, options: Options, command: Sequence[str], file: Path | None, files: FileOptions, repeats: int
) -> dict[str, Any]:
    """Time `pipeline` on `file`. `command` holds the arguments of `difftag tag` for the same model and options."""
    with TemporaryDirectory() as folder:
        one, many = Path(folder, "one"), Path(folder, "many")
        one.write_bytes(_made_up(pipeline, _LATENCY_WORDS).encode())
        if file in (None, STANDARD):
            with open_output(many) as write:
                for text in files.input(STANDARD).pieces(1 << 20) if file else [_made_up(pipeline, _MADE_UP_WORDS)]:
                    write(text)
            files = replace(files, encoding="utf-8")
        path = many if file is None or file == STANDARD else file
        files = files if file else FileOptions()

        passes = [_tag_file(pipeline, options, path, files) for _ in range(repeats + 1)][1:]
        if not (words := passes[0][0]):
            raise DifftagError(f"{file}: holds no sentences")
        rates = _spread([words / seconds for _, seconds, _ in passes])
        starts = _spread([_process([*command, str(one)])[0] for _ in range(repeats + 1)][1:])
        seconds, memory = _process([*command, str(path), *files.arguments()])
    latency = _latency(pipeline, options)
    return {
        "input": str(file) if file else "made-up sentences from the model's vocabulary",
        "words": words,
        "words_per_second": rates["median"],
        "whole_process_words_per_second": words / seconds,
        "startup_seconds": starts["median"],
        "latency_ms": latency["median"],
        "peak_memory_mb": memory,
        "stage_seconds": {stage: median(stages[stage] for *_, stages in passes) for stage in passes[0][2]},
        "spread": {"words_per_second": rates, "startup_seconds": starts, "latency_ms": latency},
        "repeats": repeats,
        "threads": pipeline.predictor.workers,
    }


def _tag_file(
    loaded: Pipeline, options: Options, path: Path, files: FileOptions
) -> tuple[int, float, dict[str, float]]:
    """One pass, with empty caches: caches filled by the same text would flatter."""
    old = loaded.predictor
    pipeline = loaded.with_predictor(Predictor(old.spec, old.scorer, old.batch_size, old.workers))
    stream, start = Stream(pipeline, options, files), perf_counter()
    [(target, routes)] = outputs.plan([(path, stream.format_of(path))], os.devnull, None, False, pipeline.path).items()
    with open_output(target) as write:
        for text in stream.text(routes):
            write(text)
    return stream.tally.words, perf_counter() - start, dict(stream.stopwatch.seconds)


def _process(arguments: list[str]) -> tuple[float, float | None]:
    """The seconds and peak megabytes of a whole `difftag tag` process."""
    start = perf_counter()
    done = subprocess.run([sys.executable, "-c", _WATCHER, *arguments], capture_output=True, text=True, check=False)
    if done.returncode:
        raise DifftagError(f"difftag tag failed: {done.stderr.strip()}")
    seconds, peak = map(float, done.stdout.split())
    return min(seconds, perf_counter() - start), peak / (1 << 20 if sys.platform == "darwin" else 1 << 10) or None


# A child's peak memory starts at its parent's, so a small process in between starts and watches it.
_WATCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
code = subprocess.call([sys.executable, "-m", "difftag", "tag", *sys.argv[1:]], stdout=subprocess.DEVNULL)
seconds, peak = time.perf_counter() - start, 0
if os.name == "posix":
    import resource
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(seconds, peak)
sys.exit(code)
"""


def _latency(pipeline: Pipeline, options: Options) -> dict[str, float]:
    annotator = annotator_for(pipeline, options)
    words = pipeline.predictor.spec.lexicon.made_up(_LATENCY_WORDS * (_LATENCY_RUNS + 1), seed=0)
    texts = [_line(pipeline, words[i : i + _LATENCY_WORDS]) for i in range(0, len(words), _LATENCY_WORDS)]
    records = [Record.of_text(text, Spaces().split(text)) for text in texts]
    return _spread([1000 * _seconds(annotator.annotate, record, {}) for record in records][1:])


def _seconds(function: Callable[..., object], *arguments: object) -> float:
    start = perf_counter()
    function(*arguments)
    return perf_counter() - start


def _spread(values: list[float]) -> dict[str, float]:
    return {"min": min(values), "median": median(values), "max": max(values)}


def _made_up(pipeline: Pipeline, count: int) -> str:
    words = pipeline.predictor.spec.lexicon.made_up(count, seed=0)
    cuts = np.cumsum(np.random.default_rng(0).integers(_LATENCY_WORDS // 4, 2 * _LATENCY_WORDS, count))
    sentences = [words[a:b] for a, b in zip([0, *cuts[cuts < count]], cuts, strict=False)]
    if pipeline.is_segmenter:
        return "".join(_line(pipeline, sentence) for sentence in sentences)
    blanks = "\t_" * 8
    return "".join("".join(f"{i}\t{word}{blanks}\n" for i, word in enumerate(s, 1)) + "\n" for s in sentences)


def _line(pipeline: Pipeline, words: list[str]) -> str:
    return ("" if pipeline.is_segmenter else " ").join(words) + "\n"
