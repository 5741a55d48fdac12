"""Reading compressed and encoded text, and writing files whole."""

import bz2
import gzip
import lzma
import os
import subprocess
import sys
from random import Random

import pytest
from support import CASES, COMMAND, assert_fails

from difftag.errors import DifftagError
from difftag.files import Input, write_text

MODULES = {"gz": gzip, "xz": lzma, "bz2": bz2}


@pytest.mark.parametrize("suffix", MODULES)
def test_every_stream_is_read_and_any_damage_is_an_error(write, suffix):
    rng = Random(0)
    texts = ["".join(rng.choices("ab é\n", k=size)) for size in (3000, 0, 1, 700)]
    streams = [MODULES[suffix].compress(text.encode()) for text in texts]
    for padding in (b"", bytes(8)):
        for size in (7, 100, 1 << 20):
            assert "".join(Input(write(f"a.{suffix}", padding.join([*streams, b""]))).pieces(size)) == "".join(texts)
    whole, last = b"".join(streams), len(streams[-1])
    flipped = (whole[:-i] + bytes([whole[-i] ^ 0x55]) + whole[-i + 1 :] for i in (last, last // 2))
    for damaged in [whole[:-1], whole[: -last + 3], whole + b"junk", b"", *flipped]:
        with pytest.raises(DifftagError, match="cannot be read to its end"):
            list(Input(write(f"a.{suffix}", damaged)).pieces(100))


@pytest.mark.parametrize("encoding", ["latin-1", "cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_gives_the_same_output(difftag, pos, write, encoding):
    text = "the café will open\r\n"
    expected = difftag("tag", pos, write("a.txt", text), "--offsets").out
    assert (
        difftag("tag", pos, write("a.txt", text.encode(encoding)), "--offsets", "--encoding", encoding).out == expected
    )


def test_a_bad_byte_is_blamed_on_its_own_line_and_a_bad_encoding_on_the_call(difftag, pos):
    assert_fails(difftag("tag", pos, CASES / "faults/latin1.txt"), 1, "latin1.txt:3: ", "--encoding")
    for name in ("utf-9", "base64"):
        assert_fails(difftag("tag", pos, CASES / "faults/latin1.txt", "--encoding", name), 2, "unknown encoding")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/stdout")
@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"])
def test_standard_output_by_name_is_appended_to(pos, write, name):
    path = write("all.conllu", "earlier\n")
    with path.open("ab") as file:
        subprocess.run([*COMMAND, "tag", pos, CASES / "mwt.conllu", "-o", name], stdout=file, check=True)
    assert path.read_text().startswith("earlier\n# ")


def test_what_a_killed_process_left_is_cleared_and_a_live_ones_is_not(write, tmp_path):
    ended = subprocess.Popen([sys.executable, "-c", ""])
    ended.wait()
    dead, live = (write(f".out.{process}.partial", "half") for process in (ended.pid, os.getppid()))
    write_text(tmp_path / "out", "whole")
    assert not dead.exists()
    assert live.exists()
