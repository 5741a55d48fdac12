"""The bundled models on kinds of raw text that treebanks lack."""

import pytest
from support import CASES

RAW = CASES / "raw"


def sentences(out):
    rows = ([line.split("\t") for line in block.splitlines()] for block in out.strip().split("\n\n"))
    return [" ".join(row[1] for row in block if row[0].isdigit()) for block in rows]


@pytest.mark.parametrize("path", sorted(RAW.glob("*.txt")), ids=lambda path: path.stem)
def test_the_words_and_sentences(difftag, path):
    expected = path.with_suffix(".expected").read_text("utf-8").splitlines()
    assert sentences(difftag("tag", path.name[:2], path).out) == expected


def test_footnote_marks_hide_no_end_of_a_sentence(difftag):
    assert len(sentences(difftag("tag", "en", RAW / "en-footnote-marks.raw", "--format", "raw").out)) == 3
