"""What `train` over a grid and `tag` over many files share: handing jobs to an executor, and reporting on them."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from typer import Context

from difftag import devices
from difftag.cli.terminal import say
from difftag.errors import DifftagError, UsageError
from difftag.experiments.executors import Job, run_locally, run_on_slurm


@dataclass(frozen=True)
class Farm:
    executor: Literal["local", "slurm"]
    count: int | None
    slurm: list[str] | None

    def __post_init__(self) -> None:
        if self.slurm and self.executor != "slurm":
            raise UsageError("--slurm needs --executor slurm")

    def arguments(self, context: Context, *own: str) -> list[str]:
        """The options that were given, for each job to repeat, less those that are the caller's `own`."""
        values = dict(context.params)
        if self.executor == "local" and not values["threads"]:
            values["threads"] = max(1, devices.usable_cores() // (self.count or 1))
        return [
            flag
            for option in context.command.params
            if option.param_type_name == "option" and option.name not in ("jobs", "executor", "slurm", "quiet", *own)
            for flag in _flags(option.opts[0], values[str(option.name)], option.default)
        ]

    def run(self, jobs: list[Job], done: int, folder: Path, device: str, quiet: bool) -> None:
        """Run `jobs` to the end, then fail if any did. So many others were `done` already."""
        if not quiet:
            say(f"{len(jobs):,} to run, {done:,} already done")
        if self.executor == "slurm":
            options = {key.lstrip("-"): value for key, _, value in (text.partition("=") for text in self.slurm or ())}
            outcomes = run_on_slurm(jobs, self.count, options, folder / ".slurm")
        else:
            outcomes = run_locally(jobs, self.count or 1, device)
        failures = []
        for number, (job, failure) in enumerate(outcomes if jobs else (), 1):
            failures += [f"{job.name}: {failure} (log: {job.log})"] if failure else []
            if not quiet:
                say(f"[{number}/{len(jobs)}] {job.name}: {'failed' if failure else 'done'}")
        if failures:
            raise DifftagError("\n".join([*failures, f"{len(failures):,} of {len(jobs):,} failed"]))


def _flags(flag: str, value: object, default: object) -> Iterator[str]:
    if value is True:
        yield flag
    elif isinstance(value, list | tuple):
        yield from (f"{flag}={item}" for item in value)
    elif value is not False and value not in (default, None):
        yield f"{flag}={value}"
