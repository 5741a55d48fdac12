"""Running whole processes on chosen cores. Linux only."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import NamedTuple

DIFFTAG = [sys.executable, "-m", "difftag"]


class Job(NamedTuple):
    command: list
    stdin: Path = Path(os.devnull)
    cores: int = 1


class Timing(NamedTuple):
    seconds: float  # the median
    spread: float  # the range, as a share of the median
    megabytes: float


def run(job: Job) -> tuple[float, float]:
    """Seconds and peak megabytes. The peak is never below this process's own, so keep this one small."""
    cores = sorted(os.sched_getaffinity(0))[: job.cores]
    with job.stdin.open("rb") as stdin:
        start = perf_counter()
        process = subprocess.Popen(
            job.command, stdin=stdin, stdout=subprocess.DEVNULL, preexec_fn=lambda: os.sched_setaffinity(0, cores)
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {job.command}")
    return perf_counter() - start, usage.ru_maxrss / 1024


def compare(jobs: dict[str, Job], repeats: int) -> dict[str, Timing]:
    """Time the jobs by turns, so that a slow minute hits them all."""
    rounds = [[run(job) for job in jobs.values()] for _ in range(repeats)]
    timings = {}
    for name, runs in zip(jobs, zip(*rounds, strict=True), strict=True):
        seconds, megabytes = zip(*runs, strict=True)
        timings[name] = Timing(median(seconds), (max(seconds) - min(seconds)) / median(seconds), max(megabytes))
    return timings


def sentences(path: Path) -> Iterator[list[str]]:
    """The words of each sentence of a CoNLL-U file."""
    words = []
    with path.open(encoding="utf-8") as file:
        for line in file:
            if found := re.match(r"\d+\t([^\t]*)", line):
                words.append(found[1])
            elif line == "\n" and words:
                yield words
                words = []


def print_table(header: list[str], rows) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print(f"| {' | '.join(row)} |")
    print(flush=True)
