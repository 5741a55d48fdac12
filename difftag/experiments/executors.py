"""Running many difftag commands: a few at a time on this machine, or as a Slurm array. A failure stops no other."""

import math
import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from threading import Lock
from time import monotonic, sleep
from typing import Any, NamedTuple

from difftag import devices
from difftag.errors import DifftagError, OptionError, quote
from difftag.experiments.orphans import PARENT

_MINUTES = 240  # for a Slurm job, which then saves and queues again
_NO_LIMIT = 365 * 24 * 60  # minutes
_REQUEUES = 100
_SAVING = 300  # seconds that a run gets to save in; a checkpoint can have 10 GB
_POLL = 15.0  # seconds between looks at the queue, at most
_GRACE = 40.0  # seconds for a result to show on a shared file system
_ARRAY_SIZE = 1000  # Slurm's default limit
_ON_WINDOWS = os.name == "nt"


class Job(NamedTuple):
    """One difftag command, and the file that gets its messages."""

    name: str
    arguments: list[str]
    log: Path

    @property
    def resumes(self) -> bool:
        """Whether the command, run again, goes on where it was."""
        return "--resume" in self.arguments

    def start(self, environment: Mapping[str, str] | None = None) -> "subprocess.Popen[bytes]":
        self.log.parent.mkdir(parents=True, exist_ok=True)
        command = [sys.executable, "-m", "difftag", *self.arguments]
        environment = {**(environment or os.environ), PARENT: str(os.getpid())}
        with self.log.open("ab") as log:
            return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment)

    def failure(self, code: int) -> str | None:
        """Why the job failed, if it did."""
        if code <= 0:
            return f"killed by {signal.Signals(-code).name}" if code else None
        last = self.log.read_text("utf-8", "replace").strip().rpartition("\n")[2]
        return last.removeprefix("error: ") or f"stopped with exit code {code}"


type Outcomes = Iterator[tuple[Job, str | None]]
"""Each job as it ends, with the cause if it failed."""


def run_locally(jobs: Sequence[Job], count: int, device: str) -> Outcomes:
    """`count` at a time, taking the GPUs in turn. If the caller stops, so do the jobs."""
    gpus = devices.visible_gpus() if device in ("auto", "cuda") else []
    slots: SimpleQueue[dict[str, str]] = SimpleQueue()
    for slot in range(count):
        slots.put(os.environ | ({"CUDA_VISIBLE_DEVICES": gpus[slot % len(gpus)]} if gpus else {}))
    started: list[subprocess.Popen[bytes]] = []
    lock, stopped = Lock(), False

    def run(job: Job) -> tuple[Job, str | None]:
        environment = slots.get()
        try:
            with lock:
                if stopped:
                    return job, "not started"
                started.append(process := job.start(environment))
            return job, job.failure(process.wait())
        finally:
            slots.put(environment)

    with ThreadPoolExecutor(count) as pool:
        try:
            yield from (future.result() for future in as_completed([pool.submit(run, job) for job in jobs]))
        finally:
            with lock:
                stopped = True
            _stop_all(started)


def _stop_all(processes: Sequence["subprocess.Popen[bytes]"]) -> None:
    """Have the processes save and end.

    On Windows `terminate` kills at once. There, Ctrl-C reaches every process of the console, so they first get time.
    """
    deadline = monotonic() + _SAVING
    try:
        for process in processes if _ON_WINDOWS else ():
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(0, deadline - monotonic()))
    finally:
        for process in processes:
            process.terminate()


def run_on_slurm(
    jobs: Sequence[Job], count: int | None, options: Mapping[str, str], folder: Path, cluster: str = "slurm"
) -> Outcomes:
    """As job arrays, with any of `sbatch`'s long `options`. If the caller stops, the jobs are cancelled."""
    try:
        import submitit
    except ImportError as error:
        raise DifftagError("--executor slurm needs the submitit package: pip install 'difftag[slurm]'") from error
    for text in (str(folder.absolute()), *options, *options.values()):
        if "\n" in text or "\r" in text:  # what follows it would be a command of the job's script
            raise DifftagError(f"Slurm cannot take a folder or option with a line break: {quote(text)}")
    parameters = _parameters(options)
    waiting: dict[Any, Job] = {}
    try:
        # A job that starts from nothing would only run out of time again.
        requeues = _REQUEUES if all(job.resumes for job in jobs) else 0
        executor = submitit.AutoExecutor(folder, cluster, slurm_max_num_timeout=requeues)
        executor.update_parameters(name="difftag", slurm_array_parallelism=count or _ARRAY_SIZE, **parameters)
        for part in (jobs[i : i + _ARRAY_SIZE] for i in range(0, len(jobs), _ARRAY_SIZE)):
            waiting |= zip(executor.submit_array([Task(job) for job in part]), part, strict=True)
        for submitted, answered in _as_ended(list(waiting), cluster):
            yield waiting.pop(submitted), _failure(submitted, answered, folder)
    except RuntimeError as error:  # submitit's own, such as a missing or refusing sbatch
        raise DifftagError(f"cannot submit to Slurm: {str(error).strip().splitlines()[0]}") from error
    finally:
        for submitted in waiting:
            with suppress(OSError):
                submitted.cancel(check=False)


def _parameters(options: Mapping[str, str]) -> dict[str, Any]:
    """`sbatch`'s options as submitit takes them. It must know the time limit, to tell that from a pre-emption."""
    given = {"time": str(_MINUTES)} | {key.replace("_", "-"): value for key, value in options.items()}
    minutes = minutes_of(given.get("time-min", given["time"]))
    return {
        "timeout_min": minutes,
        "slurm_signal_delay_s": min(_SAVING, minutes * 60 // 4),
        "slurm_additional_parameters": {key.replace("-", "_"): value or True for key, value in given.items()},
        # From Slurm 22.05 until 23.11, `srun` does not inherit this from `sbatch`.
        "slurm_srun_args": [f"--cpus-per-task={given['cpus-per-task']}"] if "cpus-per-task" in given else [],
    }


def minutes_of(limit: str) -> int:
    """A time limit of Slurm's, rounded up: `M`, `M:S`, `H:M:S`, `D-H`, `D-H:M` or `D-H:M:S`. Zero means none."""
    if limit.lower() in ("unlimited", "infinite", "-1"):
        return _NO_LIMIT
    if not re.fullmatch(r"(\d{1,9}-)?\d{1,9}(:\d{1,9}){0,2}", limit):
        raise OptionError(f"`slurm` time must be such as 90, 4:00:00 or 2-12, not {quote(limit)}")
    days, _, clock = limit.rpartition("-")
    fields = list(map(int, clock.split(":")))
    units = (3600, 60, 1) if days or len(fields) == 3 else (60, 1)
    seconds = int(days or 0) * 86_400 + sum(field * unit for field, unit in zip(fields, units, strict=False))
    return math.ceil(seconds / 60) or _NO_LIMIT


def _failure(submitted: Any, answered: bool, folder: Path) -> str | None:
    """Why a job that has left the queue failed, if it did."""
    error = submitted.exception() if answered else None
    if answered and error is None:
        return submitted.result()
    if "timed-out too many times" in str(error):
        return f"job {submitted.job_id} ran out of time; raise the limit with --slurm time=..."
    return f"job {submitted.job_id} ended early; see {folder}"


def _as_ended(submitted: list[Any], cluster: str) -> Iterator[tuple[Any, bool]]:
    """Each job, and whether it left a result. submitit's own wait needs accounting, which not every cluster has."""
    last_seen, pause = dict.fromkeys(submitted, monotonic()), 0.25
    while last_seen:
        sleep(pause := min(1.5 * pause, _POLL))
        queued = _queued() if cluster == "slurm" else {job.job_id for job in last_seen if not job.done()}
        for job in list(last_seen):
            if queued is None or job.job_id in queued:
                last_seen[job] = monotonic()
            if (answered := job.paths.result_pickle.exists()) or monotonic() - last_seen[job] > _GRACE:
                del last_seen[job]
                yield job, answered


def _queued() -> set[str] | None:
    """The user's waiting and running jobs, or None if Slurm does not answer."""
    command = ["squeue", "--me", "--all", "--array", "--noheader", "--format=%i"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return None if done.returncode else set(done.stdout.split())


class Task:
    """A job, as submitit runs it on a node."""

    def __init__(self, job: Job) -> None:
        self.job = job

    def __call__(self) -> str | None:
        # Slurm's warning of the time limit goes to every process, and is meant only for this one.
        handler = signal.signal(signal.SIGUSR2, signal.SIG_IGN)
        self.process = self.job.start()
        signal.signal(signal.SIGUSR2, handler)
        self.ended = ThreadPoolExecutor(1).submit(self.process.wait)  # a signal handler may wait for this too
        signal.signal(signal.SIGTERM, self._pre_empted)
        return self.job.failure(self.ended.result())

    def checkpoint(self) -> Any:
        """submitit calls this shortly before the time limit, and queues what it returns."""
        from submitit.helpers import DelayedSubmission

        self._stop()
        return DelayedSubmission(Task(self.job))

    def _pre_empted(self, *_: object) -> None:
        """Leave no result, since Slurm will run the job again."""
        self._stop()
        os._exit(1)

    def _stop(self) -> None:
        self.process.terminate()  # on which `train` saves
        self.ended.result()
