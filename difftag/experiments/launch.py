"""Turning a grid of runs, or many files to tag, into jobs, less those that are already done."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from difftag.corpus import datasets
from difftag.errors import DifftagError, OptionError
from difftag.experiments import grid
from difftag.experiments.executors import Job, run_locally, run_on_slurm
from difftag.experiments.folder import RunFolder
from difftag.files import write_text

_CHANGE_NOTHING = ("--threads", "--batch-size")  # in the tags


@dataclass(frozen=True)
class JobRunner:
    """Runs jobs on this machine or on a cluster, and reports on each."""

    executor: Literal["local", "slurm"] = "local"
    count: int | None = None  # at a time
    slurm: Sequence[str] = ()  # options for sbatch, as KEY=VALUE
    device: str = "auto"
    say: Callable[[str], object] = print

    def __post_init__(self) -> None:
        if self.slurm and self.executor != "slurm":
            raise OptionError("`slurm` needs `executor` slurm")

    def run(self, jobs: Sequence[Job], done: int, folder: Path) -> Iterator[Job]:
        """Yield each job that succeeds, and at the end fail if any did not. So many others were `done` already."""
        self.say(f"{len(jobs):,} to run, {done:,} already done")
        if not jobs:
            return
        if self.executor == "slurm":
            options = {key.lstrip("-"): value for key, _, value in (text.partition("=") for text in self.slurm)}
            outcomes = run_on_slurm(jobs, self.count, options, folder / ".slurm")
        else:
            outcomes = run_locally(jobs, self.count or 1, self.device)
        failures = []
        for number, (job, failure) in enumerate(outcomes, 1):
            self.say(f"[{number}/{len(jobs)}] {job.name}: {'failed' if failure else 'done'}")
            if failure:
                failures.append(f"{job.name}: {failure} (log: {job.log})")
            else:
                yield job
        if failures:
            raise DifftagError("\n".join([*failures, f"{len(failures):,} of {len(jobs):,} failed"]))


def train_all(
    runner: JobRunner,
    recipe: Path,
    points: list[grid.Point],
    output: Path,
    flags: list[str],
    progress: datasets.Progress,
) -> None:
    """Each run is a `train --resume` of its own, with these `flags`, so it goes on after any interruption."""
    for point in points:
        RunFolder(output / point.name).check_holds(point.recipe)
    waiting = [point for point in points if not RunFolder(output / point.name).finished]
    for corpus in dict.fromkeys(point.recipe.corpus for point in waiting):  # the nodes may have no network
        try:
            datasets.locate(corpus, progress)
        except DifftagError as error:
            runner.say(str(error))
    if points[0].values:
        grid.record(output, points)

    def job(point: grid.Point) -> Job:
        folder, settings = output / point.name, [f"--set={setting}" for setting in point.overrides]
        arguments = ["train", str(recipe), "--resume", *flags, f"--output={folder}", *settings]
        return Job(point.name or recipe.stem, arguments, folder / "train.log")

    list(runner.run(list(map(job, waiting)), len(points) - len(waiting), output))


def tag_all(runner: JobRunner, model: Path, sources: Mapping[Path, Path], folder: Path, flags: list[str]) -> list[Job]:
    """Tag the source of each target, as a job with these `flags`. Gives the jobs that were run.

    A target is done if a record shows this very file to have come from the same call, source and model.
    """
    records = folder / ".difftag"
    records.mkdir(exist_ok=True)
    pending: dict[str, tuple[Job, Path, str]] = {}
    for target, source in sources.items():
        call = ascii([_stamp(model), _stamp(source), [flag for flag in flags if not flag.startswith(_CHANGE_NOTHING)]])
        record = records / f"{target.name}.call"
        if not (target.exists() and record.exists() and record.read_text() == call + ascii(_stamp(target)[1:])):
            job = Job(
                str(source),
                ["tag", f"--output={target}", *flags, "--", str(model), str(source)],
                record.with_suffix(".log"),
            )
            job.log.unlink(missing_ok=True)
            pending[job.name] = job, target, call
    jobs = [job for job, _, _ in pending.values()]
    for job in runner.run(jobs, len(sources) - len(jobs), records):
        _, target, call = pending[job.name]
        write_text(records / f"{target.name}.call", call + ascii(_stamp(target)[1:]))
    return jobs


def _stamp(path: Path) -> tuple[str, int, int]:
    """What changes when a file does."""
    status = path.stat()
    return str(path.resolve()), status.st_size, status.st_mtime_ns
