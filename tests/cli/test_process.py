"""What only a real process shows: pipes, imports, signals and exit codes."""

import json
import os
import signal
import subprocess
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
import torch
from support import CASES, COMMAND, assert_fails, in_torch, spawn

from difftag import __version__

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and /proc")


def test_a_slow_producer_is_answered_sentence_by_sentence(pos):
    with spawn("tag", pos) as process, ThreadPoolExecutor() as pool:
        try:
            for word in (b"the", b"will"):
                process.stdin.write(b"1\t%b\t_\t_\t_\t_\t_\t_\t_\t_\n\n" % word)
                process.stdin.flush()
                answer = pool.submit(lambda: process.stdout.readline() + process.stdout.readline()).result(timeout=60)
                assert answer.startswith(b"1\t" + word)
        finally:
            process.stdin.close()
        assert process.wait() == 0


def test_head_ends_it_quietly(pos, data, write):
    with spawn("tag", pos, write("big.conllu", (data / "train.conllu").read_bytes() * 50)) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
        assert process.wait() == 0


def test_tagging_imports_nothing_heavy(pos):
    command = [sys.executable, "-X", "importtime", "-m", "difftag", "tag", pos, CASES / "mwt.conllu"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "onnxruntime" in imported
    assert not imported & {"torch", "onnx", "rich", "yaml", "conllu", "regex", "jinja2"}


def test_version_and_a_wrong_call(difftag):
    assert difftag("--version").out == f"difftag {__version__}\n"
    assert difftag("tag").code == difftag("tag", "x.pt", "--format", "pdf").code == 2


def rewritten(model, target, change):
    with zipfile.ZipFile(model) as source, zipfile.ZipFile(target, "w") as copy:
        for name in source.namelist():
            copy.writestr(name, change(name, source.read(name)))
    return target


def test_what_is_no_usable_model_gets_one_line(difftag, pos, write, tmp_path):
    def newer(name, data):
        return json.dumps(json.loads(data) | {"format": 99}) if name.endswith("model.json") else data

    torch.save({"weights": torch.zeros(1)}, tmp_path / "other.pt")
    for model, message in [
        (tmp_path / "missing.pt", "no such model file"),
        (tmp_path, "is a folder"),
        (CASES / "mwt.conllu", "not a difftag model"),
        (tmp_path / "other.pt", "not a difftag model"),
        (write("cut.pt", pos.read_bytes()[:5000]), "not a difftag model"),
        (rewritten(pos, tmp_path / "new.pt", newer), "model format 99"),
        (rewritten(pos, tmp_path / "bad.pt", lambda n, data: data[:99] if n.endswith("onnx") else data), "damaged"),
    ]:
        result = difftag("tag", model, CASES / "mwt.conllu")
        assert_fails(result, 1, message)
        assert result.out == ""
        assert result.err.count("\n") == 1


def test_a_missing_file_or_gpu_gets_one_line(difftag, pos):
    assert difftag("tag", pos, CASES / "mwt.conllu", "missing.conllu") == (
        1,
        "",
        "error: missing.conllu: no such file\n",
    )
    result = difftag("tag", pos, "--device", "cuda:99")
    assert_fails(result, 1, "CUDA GPU")
    assert result.err.count("\n") == 1


def test_the_model_file_opens_in_torch_and_holds_no_paths(pos, data):
    assert "encoder.norm.weight" in torch.load(pos, weights_only=True)["weights"]
    for private in (str(data), str(CASES.parent.parent), sys.prefix):
        assert private.encode() + b"/" not in pos.read_bytes()


def test_loading_runs_no_code(pos, tmp_path):
    import pickle

    from difftag.errors import DifftagError

    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    trap = pickle.dumps(Trap(), protocol=2)
    path = rewritten(pos, tmp_path / "trap.pt", lambda name, data: trap if name.endswith("data.pkl") else data)
    with pytest.raises(DifftagError, match="damaged"):
        in_torch(path)
    assert not (tmp_path / "ran").exists()


def test_bench_reports_its_measurements(difftag, pos, data):
    result = difftag("bench", pos, data / "dev.conllu", "--json", "--repeats", 1).json
    assert result["words"] == difftag("eval", pos, data / "dev.conllu", "--json").json["words"]
    assert min(result[key] for key in ("words_per_second", "startup_seconds", "peak_memory_mb", "latency_ms")) > 0
    assert set(result["stage_seconds"]) == {"read", "embed", "encode", "decode", "lemmatise", "write"}
    fewer = difftag("bench", pos, data / "dev.conllu", "--json", "--repeats", 1, "--columns=upos").json
    assert "lemmatise" not in fewer["stage_seconds"]


@pytest.mark.parametrize(("name", "sentence"), [("conllu", "1\t{}\t_\t_\t_\t_\t_\t_\t_\t_\n\n"), ("text", "the {}\n")])
def test_forked_workers_write_what_one_process_does(difftag, pos, write, monkeypatch, name, sentence):
    monkeypatch.setattr("difftag.formats.conllu.Conllu.read_size", 2000)
    monkeypatch.setattr("difftag.formats.prose.Prose.read_size", 500)
    forks, fork = [], os.fork
    monkeypatch.setattr(os, "fork", lambda: forks.append(1) or fork())
    path = write("in", "".join(sentence.format("\0" if i == 700 else f"w{i}s") for i in range(900)))
    for on_error in ("skip", "stop"):
        one, two = (difftag("tag", pos, path, "-f", name, "--on-error", on_error, "--threads", n) for n in (1, 2))
        assert one == two and ("w899s" in two.out, "w699s" in two.out) == (on_error == "skip", True)
    assert len(forks) == 4 * (sys.platform == "linux")
    assert name == "conllu" or "# sent_id = 700\n# text = the w699s" in two.out


def test_workers_end_with_a_killed_parent(pos, data, write):
    with spawn("tag", pos, write("big.conllu", (data / "train.conllu").read_bytes() * 200), "--threads", 2) as process:
        process.stdout.read(3 << 20)
        process.kill()
        process.communicate(timeout=60)  # which waits until every worker has closed the pipes
    assert process.returncode == -9


def children_of(process):
    return Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()


@linux_only
def test_a_worker_that_is_killed_while_it_answers_ends_the_run(pos, data, write):
    with spawn("tag", pos, write("big.conllu", (data / "train.conllu").read_bytes() * 200), "--threads", 2) as process:
        process.stdout.read(3 << 20)  # the parent now waits for us, and so its workers wait for it
        time.sleep(1)
        os.kill(int(children_of(process)[0]), signal.SIGKILL)
        _, errors = process.communicate(timeout=60)
    assert process.returncode == 1
    assert b"a worker process was killed" in errors


@linux_only
def test_a_hang_up_leaves_no_file_and_a_job_ends_with_its_parent(pos, tmp_path):
    os.mkfifo(pipe := tmp_path / "in.conllu")
    for options, kind in [([], signal.SIGHUP), (["--jobs", 1], signal.SIGKILL)]:
        arguments = ["tag", pos, pipe, "-o", f"{tmp_path}/out/", *options]
        # Under nohup the command would inherit an ignored SIGHUP, and rightly go on.
        process = spawn(*arguments, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL))
        with process, pipe.open("wb"):
            assert list((tmp_path / "out").glob(".*.partial"))
            process.send_signal(kind)
            for _ in range(600):
                if not list((tmp_path / "out").glob("*in.conllu*")):
                    break
                time.sleep(0.05)
            assert not list((tmp_path / "out").glob("*in.conllu*"))


WATCHED = """
import sys
def watch(event, arguments):
    if event.startswith("socket.") or (event == "open" and set(str(arguments[1])) & set("wax+") and arguments[0] != 1):
        print("seen", event, arguments, file=sys.stderr)
sys.addaudithook(watch)
import difftag, difftag.cli
difftag.load("en")("It is quiet here.")
difftag.cli.run(["tag", "en", sys.argv[1]])
"""


def test_tagging_opens_no_socket_and_writes_no_file(tmp_path):
    """ONNX Runtime's uploader is native code, which the hook cannot see, but it starts by storing a device id."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_"))}
    environment = kept | dict.fromkeys(["HOME", "TMPDIR"], str(tmp_path)) | {"PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-c", WATCHED, CASES / "mwt.conllu"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert "\tPRON\t" in done.stdout
    assert done.stderr == ""
    assert list(tmp_path.rglob("*")) == []


def test_messages_are_utf_8_whatever_the_code_page(pos, write):
    command = [*COMMAND, "tag", pos, write("in.txt", "Łódź"), "--pretty"]
    assert "Łódź".encode() in subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})


@pytest.mark.parametrize("twice", [["--columns=upos", "--columns=xpos"], ["-o", "a", "--output", "b"]])
def test_no_repeated_option_is_dropped_in_silence(difftag, pos, twice):
    assert_fails(difftag("tag", pos, CASES / "mwt.conllu", *twice), 2, "takes one value")


def test_an_output_that_another_call_replaced_is_made_again(difftag, pos, ner, tmp_path):
    call = [CASES / "mwt.conllu", "-o", f"{tmp_path}/"]
    assert "1 to run" in difftag("tag", pos, *call, "--jobs=1", "--device=cpu").err
    assert difftag("tag", ner, *call).code == 0
    assert "1 to run" in difftag("tag", pos, *call, "--jobs=1", "--device=cpu").err


@linux_only
def test_a_long_run_shows_its_progress_on_a_terminal(pos, tmp_path):
    screen, terminal = os.openpty()
    with spawn("tag", pos, "-f", "text", "-o", tmp_path / "out", stderr=terminal) as process:
        os.close(terminal)
        os.set_blocking(screen, False)
        shown = b""
        while b"words" not in shown and process.poll() is None and len(shown) < 10_000:
            process.stdin.write(b"the cat\n")
            process.stdin.flush()
            time.sleep(0.05)
            with suppress(BlockingIOError):
                shown += os.read(screen, 1000)
    os.close(screen)
    assert b"tagging" in shown
