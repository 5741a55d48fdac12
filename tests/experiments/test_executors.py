"""Running jobs on this machine, and through Slurm."""

import re
import subprocess
import sys

import pytest
from submitit.core.utils import DelayedSubmission
from support import CASES, assert_fails

from difftag.experiments import executors
from difftag.experiments.executors import Job, run_on_slurm


def test_tagging_many_files_repeats_only_what_is_not_done(difftag, pos, data, write, tmp_path):
    files = [write("a.conllu", (data / "dev.conllu").read_bytes()), write("b.conllu", "1\tbroken\n")]
    call = ["tag", pos, *files, "-o", f"{tmp_path}/out/", "--jobs", 2, "--columns", "upos", "--device", "cpu"]
    result = difftag(*call)
    assert_fails(result, 1, "b.conllu:1: ")
    assert not (tmp_path / "out/b.conllu").exists()
    assert (tmp_path / "out/a.conllu").read_text() == difftag("tag", pos, files[0], "--columns", "upos").out
    write("b.conllu", (CASES / "mwt.conllu").read_bytes())
    assert difftag(*call).err.startswith("1 to run, 1 already done")
    assert difftag(*call).err == "0 to run, 2 already done\n"
    assert difftag(*call, "--confidence").err.startswith("2 to run")


def test_submitit_runs_jobs_and_reports_the_one_that_fails(pos, tmp_path):
    jobs = [
        Job(name, ["tag", str(pos), str(CASES / name), f"--output={tmp_path / name}"], tmp_path / f"{name}.log")
        for name in ("mwt.conllu", "bad-columns.conllu")
    ]
    outcomes = {job.name: failure for job, failure in run_on_slurm(jobs, 2, {}, tmp_path / "slurm", "local")}
    assert outcomes["mwt.conllu"] is None
    assert ":11: " in outcomes["bad-columns.conllu"]
    assert (tmp_path / "mwt.conllu").exists()


def test_a_job_that_fails_in_silence_has_still_failed(write):
    job = Job("a", [], write("a.log", ""))
    assert [job.failure(code) for code in (0, 1, -9)] == [None, "stopped with exit code 1", "killed by SIGKILL"]


@pytest.mark.parametrize(
    ("limit", "minutes"),
    [
        ("90", 90),
        ("10:30", 11),
        ("4:00:00", 240),
        ("2-12", 3600),
        ("1-0:30", 1470),
        ("1-1:01:01", 1502),
        ("0", 525_600),
    ],
)
def test_every_form_of_time_limit_is_understood(limit, minutes):
    assert executors.minutes_of(limit) == minutes


def test_a_faulty_time_limit_is_refused(difftag, tmp_path):
    result = difftag("train", "sample", "-o", tmp_path, "--executor", "slurm", "--slurm", "time=4h")
    assert_fails(result, 2, "--slurm time must be", "'4h'")


@pytest.mark.parametrize(("folder", "option"), [("a\necho b", "qos=low"), ("a", "qos=low\necho b")])
def test_a_line_break_cannot_reach_the_script(difftag, tmp_path, folder, option):
    result = difftag("train", "sample", "-o", tmp_path / folder, "--executor", "slurm", "--slurm", option)
    assert_fails(result, 1, "with a line break")


@pytest.fixture
def submit(tmp_path, monkeypatch):
    """Submits a command to a Slurm that runs nothing. Gives the script, and the task as a node would load it."""
    (programs := tmp_path / "bin").mkdir()
    for name, line in {"sbatch": "echo Submitted batch job 7", "srun": "", "scancel": ""}.items():
        (programs / name).write_text(f"#!/bin/sh\n{line}\n")
        (programs / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(programs))
    monkeypatch.setattr(executors, "_as_ended", lambda *_: ())

    def submit(arguments, options):
        list(run_on_slurm([Job("a", arguments, tmp_path / "a.log")], None, options, tmp_path))
        return (tmp_path / "7_submission.sh").read_text(), DelayedSubmission.load(tmp_path / "7_submitted.pkl")

    return submit


def test_slurm_and_submitit_get_the_same_time_limit(submit):
    script, task = submit(["train", "--resume"], {"time": "1:00:00"})
    assert re.findall("--time=(.*)", script) == ["1:00:00"]
    assert task._timeout_min == 60


@pytest.mark.parametrize(("options", "seconds"), [({}, 300), ({"time": "4"}, 60)])
def test_a_run_is_warned_in_time_to_save(submit, options, seconds):
    assert f"--signal=USR2@{seconds}\n" in submit(["train", "--resume"], options)[0]


def test_srun_is_told_the_cores_too(submit):
    assert re.search("^srun .*--cpus-per-task=8 ", submit(["tag"], {"cpus-per-task": "8"})[0], re.MULTILINE)


@pytest.mark.parametrize(("arguments", "times"), [(["train", "--resume"], 100), (["tag"], 0)])
def test_only_a_job_that_resumes_is_queued_again_at_its_time_limit(submit, arguments, times):
    assert submit(arguments, {})[1]._timeout_countdown == times


@pytest.mark.parametrize(("patience", "code"), [(60, 0), (0, -15)])
def test_on_windows_a_stopped_job_gets_time_to_save(tmp_path, monkeypatch, patience, code):
    started = {}

    def start(job, _):
        started[job.name] = subprocess.Popen([sys.executable, "-c", f"import time; time.sleep({job.name})"])
        return started[job.name]

    monkeypatch.setattr(Job, "start", start)
    monkeypatch.setattr(executors, "_ON_WINDOWS", True)
    monkeypatch.setattr(executors, "_SAVING", patience)
    outcomes = executors.run_locally([Job(seconds, [], tmp_path) for seconds in ("2", "0")], 2, "cpu")
    next(outcomes)
    outcomes.close()
    assert started["2"].wait() == code
