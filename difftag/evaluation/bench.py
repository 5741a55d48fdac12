"""Measuring a model: speed, start-up, latency, memory, and where the time goes."""

import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import numpy as np

from difftag.errors import DifftagError
from difftag.files import STANDARD, open_output, read_text
from difftag.formats import FileOptions
from difftag.formats.lines import as_conllu
from difftag.model.spec import Model
from difftag.predict.predictor import Predictor
from difftag.tagging.labeller import Labeller, Options
from difftag.tagging.stream import Stream
from difftag.text.tokens import Token

_MADE_UP_WORDS = 200_000
_LATENCY_WORDS = 20
_LATENCY_RUNS = 200


def measure(
    predictor: Predictor, command: Sequence[str], file: Path | None, files: FileOptions, repeats: int
) -> dict[str, Any]:
    """Time `predictor` on `file`. `command` holds the arguments of `difftag tag` that load the same model."""
    with TemporaryDirectory() as folder:
        one, many = Path(folder, "one"), Path(folder, "many")
        one.write_bytes(_made_up(predictor.model, _LATENCY_WORDS).encode())
        if file in (None, STANDARD):
            with open_output(many) as write:
                for text in read_text(STANDARD, 1 << 20) if file else [_made_up(predictor.model, _MADE_UP_WORDS)]:
                    write(text)
        path = many if file is None or file == STANDARD else file
        files = files if file else FileOptions()

        passes = [_tag_file(predictor, path, files) for _ in range(repeats + 1)][1:]
        if not (words := passes[0][0]):
            raise DifftagError(f"{file}: holds no sentences")
        rates = _spread([words / seconds for _, seconds, _ in passes])
        starts = _spread([_process([*command, str(one)])[0] for _ in range(repeats + 1)][1:])
        seconds, memory = _process([*command, str(path), *files.arguments()])
    latency = _latency(predictor)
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
        "threads": predictor.workers,
    }


def _tag_file(loaded: Predictor, path: Path, files: FileOptions) -> tuple[int, float, dict[str, float]]:
    """One pass, with an empty word cache: a cache filled by the same text would flatter."""
    predictor = Predictor(loaded.model, loaded.scorer, loaded.batch_size, loaded.workers)
    stream, start = Stream(Labeller(predictor, Options()), files), perf_counter()
    with open_output(Path(os.devnull)) as write:
        for text in stream.tag(path):
            write(text)
    return stream.words, perf_counter() - start, dict(predictor.stopwatch.seconds)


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


def _latency(predictor: Predictor) -> dict[str, float]:
    labeller, lengths = Labeller(predictor, Options()), np.array([_LATENCY_WORDS])
    words = _sample_words(predictor.model, _LATENCY_WORDS * (_LATENCY_RUNS + 1))
    sentences = [words[i : i + _LATENCY_WORDS] for i in range(0, len(words), _LATENCY_WORDS)]
    return _spread([1000 * _seconds(labeller.label, sentence, lengths) for sentence in sentences][1:])


def _seconds(function: Callable[..., object], *arguments: object) -> float:
    start = perf_counter()
    function(*arguments)
    return perf_counter() - start


def _spread(values: list[float]) -> dict[str, float]:
    return {"min": min(values), "median": median(values), "max": max(values)}


def _sample_words(model: Model, count: int) -> list[str]:
    """Training words, drawn with a long tail as in real text."""
    vocabulary = [word for word in model.lexicon.vocabulary if word.isprintable() and word.strip()] or ["a"]
    ranks = len(vocabulary) ** np.random.default_rng(0).random(count)
    return [vocabulary[rank - 1] for rank in ranks.astype(int).tolist()]


def _made_up(model: Model, count: int) -> str:
    words = _sample_words(model, count)
    cuts = np.cumsum(np.random.default_rng(0).integers(_LATENCY_WORDS // 4, 2 * _LATENCY_WORDS, count))
    sentences = [words[a:b] for a, b in zip([0, *cuts[cuts < count]], cuts, strict=False)]
    if model.recipe.task == "segment":
        return "".join("".join(sentence) + "\n" for sentence in sentences)
    return "".join(as_conllu([Token(word, (word,)) for word in s], i) for i, s in enumerate(sentences, 1))
