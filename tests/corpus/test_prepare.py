"""`prepare`: checking files, and downloads from a server on loopback."""

import gzip
import io
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import platformdirs
import pytest
import synthetic
from support import CASES, assert_fails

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


def test_any_treebank_comes_by_its_repository_and_must_stay_as_it_first_came(difftag, server, cache):
    def archive(text):
        with zipfile.ZipFile(data := io.BytesIO(), "w") as file:
            for part in ("train-a-1", "train-b", "test"):
                file.writestr(f"UD_Toy-Tiny-r2.15/xx_tiny-ud-{part}.conllu", text)
        return data.getvalue()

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
