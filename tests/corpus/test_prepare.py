"""Checking files, the names of languages, and downloads from a server on loopback."""

import gzip
import io
import re
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import platformdirs
import pytest
import synthetic
from support import CASES, assert_fails

from difftag.config import languages, loader, packaged
from difftag.corpus.datasets import blob_id

TREEBANK = synthetic.treebank(5, 0).encode()


@pytest.mark.parametrize(
    ("name", "sentences", "words", "entities"),
    [
        ("extra-blank-lines.conllu", 3, 12, None),
        ("mwt.conllu", 2, 10, None),
        ("empty-nodes.conllu", 2, 5, None),
        ("ner-hashtag.bio", 2, 7, {"LOC": 2}),
        ("ner-space-in-token.bio", 2, 7, {"LOC": 2}),
        ("ner-docstart-iob1.conll", 2, 8, {"LOC": 2, "ORG": 1}),
        ("ner-hyphen-label.bio", 1, 7, {"ORG-private": 1, "ORG-public": 1, "LOC-public": 1}),
    ],
)
def test_statistics(difftag, name, sentences, words, entities):
    [found] = difftag("prepare", CASES / name, "--json").json.values()
    assert found["sentences"] == sentences
    assert found["words"] == words
    assert found.get("entities") == entities


def test_every_fault_of_every_file_is_listed(difftag):
    result = difftag(
        "prepare", *(CASES / name for name in ("ner-bad-labels.bio", "ner-bare-labels.bio", "bad-utf8.conllu"))
    )
    assert_fails(result, 1)
    assert [int(line.split(":")[2]) for line in result.err.splitlines()] == [1, 4, 5, 8, 11, 38, 10]


@pytest.fixture
def cache(monkeypatch, tmp_path):
    monkeypatch.delenv("DIFFTAG_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda _: tmp_path / "cache")
    return tmp_path / "cache"


@pytest.fixture
def server(cache):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            served.requests += 1
            self.send_response(200 if served.body else 404)
            self.send_header("Content-Length", str(len(served.body) + served.missing))
            self.end_headers()
            self.wfile.write(served.body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as served:
        served.body, served.missing, served.requests = TREEBANK, 0, 0
        served.setting = f"--set=corpus.url=http://127.0.0.1:{served.server_port}"
        Thread(target=served.serve_forever, args=[0.01]).start()
        yield served
        served.shutdown()


def test_a_download_is_checked_and_then_reused(difftag, server):
    hashes = [f"--set=corpus.hashes.{split}={blob_id(TREEBANK)}" for split in ("train", "dev", "test")]
    for _ in range(2):
        assert difftag("prepare", "fr_gsd_diff_mf", server.setting, *hashes, "--json").json["test"]["sentences"] == 5
    assert server.requests == 3
    assert blob_id(b"hello\n") == "ce013625030ba8dba906f756967f9e9ca394464a"


@pytest.mark.parametrize(
    ("body", "missing", "message"),
    [(TREEBANK, 0, "expected 3fe348fc"), (TREEBANK, 9, "ended after"), (b"", 0, "Not Found")],
)
def test_a_failed_download_leaves_nothing(difftag, server, cache, body, missing, message):
    server.body, server.missing = body, missing
    result = difftag("prepare", "fr_gsd", server.setting)
    assert_fails(result, 1, message)
    assert list(cache.rglob("*")) == []


def archive(text, parts=("train-a-1", "train-ct", "test"), licence="CC BY-SA 4.0"):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as file:
        for part in parts:
            file.writestr(f"UD_Toy-Tiny-r2.15/xx_tiny-ud-{part}.conllu", text)
        file.writestr("UD_Toy-Tiny-r2.15/not-to-release/xx_tiny-ud-train.conllu", "a draft")
        file.writestr("UD_Toy-Tiny-r2.15/README.md", f"License: see below\n\n===\r\nLicense: {licence}\r\nGenre: news")
    return data.getvalue()


def test_any_treebank_comes_by_its_repository_and_must_stay_as_it_first_came(difftag, server, cache):
    server.body = archive(TREEBANK)
    found = difftag("prepare", "UD_Toy-Tiny", server.setting, "--json").json
    assert {split: facts["sentences"] for split, facts in found.items()} == {"train": 10, "test": 5}
    (cache / "UD_Toy-Tiny/test.conllu").write_text("damaged")
    assert difftag("prepare", "UD_Toy-Tiny", server.setting, "--json").json == found
    (cache / "UD_Toy-Tiny/test.conllu").unlink()
    server.body = archive(TREEBANK * 2)
    assert "recorded in" in difftag("prepare", "UD_Toy-Tiny", server.setting).err


@pytest.mark.parametrize("name", ["fr_gsd", "xx_local"])
def test_local_files_are_used_as_they_are(difftag, server, monkeypatch, tmp_path, name):
    monkeypatch.setenv("DIFFTAG_DATA", str(tmp_path))
    (tmp_path / name).mkdir()
    for split in ("train", "dev", "test"):
        (tmp_path / name / f"{name}-ud-{split}.conllu.gz").write_bytes(gzip.compress(TREEBANK))
    assert "sentences" in difftag("prepare", name, server.setting).out
    assert server.requests == 0


@pytest.mark.parametrize(
    ("name", "treebank", "run"),
    [
        ("de", "UD_German-GSD", "de"),
        ("ancient greek", "UD_Ancient_Greek-PROIEL", "grc"),
        ("nn", "UD_Norwegian-Nynorsk", "nn"),
        ("UD_German-HDT", "UD_German-HDT", "UD_German-HDT"),
    ],
)
def test_a_language_or_a_treebank_is_pos_on_that_data(name, treebank, run):
    recipe = loader.load(path := packaged.find(name))
    assert recipe == loader.load(packaged.find("pos"), [f"data={treebank}"])
    assert recipe.corpus == loader.load(None, [f"data={name}"]).corpus
    assert recipe.corpus.url.endswith(f"/{treebank}/archive/refs/tags/r2.15.zip")
    assert packaged.find(str(path)) == path  # as a job is given it
    assert loader.run_name(path, recipe) == run
    assert loader.run_name(path, loader.load(path, ["model=hmm", "seed=2"])) == f"{run}-hmm-seed2"


def test_no_language_is_hidden_by_a_recipe_or_by_another_language():
    for code, treebank in languages.TREEBANKS.items():
        for name in (code, languages.language_of(treebank)):
            assert packaged.treebank_at(packaged.find(name)) == treebank


def test_a_language_trains_from_split_files_with_no_dev_set(difftag, server, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    server.body = archive(TREEBANK, licence="CC BY-NC-SA 3.0\x1b[2J")
    assert_fails(difftag("tag", "de", CASES / "mwt.conllu"), 1, "`difftag train de`", "runs/de/model.pt")
    assert_fails(difftag("eval", "de", CASES / "mwt.conllu"), 1, "`difftag train de`")
    assert difftag("train", "de", "--dry-run").out.split()[1] == "runs/de"
    monkeypatch.setattr("difftag.training.run.finish", lambda *_: {"dev": {"scores": {}}})  # the export takes seconds
    result = difftag("train", "de", server.setting, "--set=model=hmm", "--columns=upos", "--threads=1")
    assert_fails(result, 0, "UD_German-GSD", "CC BY-NC-SA 3.0", "non-commercial", "1 of the 10 training sentences")
    assert "\x1b" not in result.err
    assert (tmp_path / "runs/de-hmm/metrics.json").exists()
    assert "non-commercial" in difftag("prepare", "German", server.setting).err
    assert server.requests == 1


def test_own_files_take_the_place_of_a_treebanks(difftag, server, data):
    server.body = archive(TREEBANK)
    own = [f"--set=corpus.{split}={data}/dev.conllu" for split in ("train", "dev", "test")]
    assert "licence" not in difftag("prepare", "de", server.setting, *own).err
    assert server.requests == 0
    result = difftag("prepare", "de", server.setting, own[0], "--json")
    assert {split: facts["sentences"] for split, facts in result.json.items()} == {"train": 60, "test": 5}
    assert "its licence is CC BY-SA 4.0\n" in result.err


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (archive(re.sub(rb"(?m)^(\d+)\t[^\t]+", rb"\1\t_", TREEBANK)), "has no text"),
        (archive(TREEBANK, ["test"]), "UD_German-GDS has no training file"),
        (archive(TREEBANK, []), "holds no treebank"),
        (TREEBANK, "not a zip file"),
        (b"", "did you mean UD_German-GSD?"),
    ],
    ids=range(5),
)
def test_an_unusable_treebank_is_refused(difftag, server, tmp_path, body, message):
    server.body = body
    assert_fails(difftag("train", "UD_German-GDS", server.setting, "-o", tmp_path / "run"), 1, message)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("command", ["train", "prepare"])
def test_an_unknown_language_gets_advice(difftag, server, command):
    assert_fails(difftag(command, "germn", server.setting), 1, "did you mean German?")
    for lacking in ("sw", "thai"):
        result = difftag(command, lacking, server.setting)
        assert_fails(result, 1, "has training data for are af, ar,")
        assert "did you mean" not in result.err
    assert_fails(difftag(command, "de.yaml", server.setting), 1, "no such file")


def test_a_language_is_found_under_its_files_short_name_if_that_has_train(difftag, server, monkeypatch, tmp_path):
    monkeypatch.setenv("DIFFTAG_DATA", str(tmp_path))
    server.body = archive(TREEBANK)
    (folder := tmp_path / "cy_ccg").mkdir()
    for split, sentences, licence in [("test", 10, "CC BY-SA"), ("train", 5, "unknown")]:
        (folder / f"cy_ccg-ud-{split}.conllu").write_bytes(TREEBANK)
        result = difftag("prepare", "cy", server.setting, "--json")
        assert result.json["train"]["sentences"] == sentences
        assert f"licence is {licence}" in result.err
