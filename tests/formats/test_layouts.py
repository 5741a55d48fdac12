"""Files of columns as people save them."""

import csv
import io
import os
from threading import Thread

import pytest
from support import CASES, assert_fails

FILES = CASES / "files"
ROWS = [
    [("Ada", "B-PER"), ("Fern", "I-PER"), (",", "O"), ('"', "O"), ("a;b", "O"), ("1", "O"), ("Oslo", "B-LOC")],
    [("#", "O"), ("word", "O"), ("=x", "O"), ("Lugo", "B-LOC")],
]


def saved(delimiter, quoting=csv.QUOTE_MINIMAL, header=None, numbers=None, sentence=None, comment=None):
    """`ROWS`, as a spreadsheet or a script would write them."""
    writer, count = csv.writer(text := io.StringIO(), delimiter=delimiter, quoting=quoting), 0
    writer.writerows([header] if header else [])
    for s, rows in enumerate(ROWS * 3):
        text.write(comment or "")
        for i, row in enumerate(rows):
            count += 1
            key = {None: [], "each": [s + 1], "first": ["" if i else f"Sentence: {s + 1}"]}[sentence]
            writer.writerow(
                [*key, *{None: [], "from 0": [i], "from 1": [i + 1], "all through": [count]}[numbers], *row]
            )
        writer.writerows([] if sentence else [["", ""]])
    return text.getvalue()


LAYOUTS = {
    "commas": saved(","),
    "semicolons": saved(";"),
    "all quoted": saved(",", csv.QUOTE_ALL),
    "tabs from a spreadsheet": saved("\t"),
    "header": saved(",", header=["Token", "Label"]),
    "header in German": saved(";", header=["Wort", "Klasse"]),
    "from 0": saved("\t", numbers="from 0"),
    "from 1, under a header": saved(";", header=["id", "word", "ner"], numbers="from 1"),
    "all through": saved(",", numbers="all through"),
    "sentence numbers": saved(",", sentence="each"),
    "sentence and word numbers": saved("\t", sentence="each", numbers="from 1"),
    "sentence titles": saved(",", header=["Sentence #", "Word", "Tag"], sentence="first"),
    "comments": saved("\t", comment="# from the second batch\n"),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_gives_the_same_words_and_labels(difftag, ner, write, name):
    path = write("in.csv", LAYOUTS[name])
    [found] = difftag("prepare", path, "--json").json.values()
    assert found["sentences"] == 6
    assert found["entities"] == {"LOC": 6, "PER": 3}
    lines = difftag("tag", ner, path, "--to", "slash").out.splitlines()
    assert [[token.rpartition("/")[0] for token in line.split()] for line in lines] == [
        [word for word, _ in rows] for rows in ROWS * 3
    ]


@pytest.mark.parametrize("name", LAYOUTS)
def test_tagging_changes_only_the_labels_however_the_file_is_read(difftag, ner, pos, write, monkeypatch, name):
    path = write("in.csv", LAYOUTS[name])
    once = difftag("tag", ner, path).out
    assert difftag("eval", path, write("out.csv", once), "--json").json["words"] == 33
    assert once.count("\n") == LAYOUTS[name].count("\n")
    added = difftag("tag", pos, path, "--confidence").out
    monkeypatch.setattr("difftag.formats.columns.Columns.read_size", 11)
    assert difftag("tag", ner, path).out == once
    assert difftag("tag", pos, write("out.csv", added), "--confidence").out == added
    assert difftag("tag", pos, write("out.csv", added)).out == difftag("tag", pos, path).out


@pytest.mark.parametrize(
    ("name", "sentences", "entities", "told"),
    [
        ("ner-bilou.bio", 12, 24, "BILOU"),
        ("ner-germeval.tsv", 12, 24, "words from column 2, ner from column 3"),
        ("ner-numbered-2003.conll", 12, 24, "ner from column 5"),
        ("ner-sentence-column.csv", 12, 24, "ner from column 4, sentences from column 1, under a header"),
        ("ner-one-slip.bio", 3, 5, ":7: I-LOC starts an entity"),
    ],
)
def test_entity_files(difftag, name, sentences, entities, told):
    result = difftag("prepare", FILES / name, "--json")
    [found] = result.json.values()
    assert found["sentences"] == sentences
    assert sum(found["entities"].values()) == entities
    assert told in result.err


def test_treetaggers_lemmas_are_no_tag_set(difftag):
    result = difftag("prepare", FILES / "pos-word-tag-lemma.vrt", "--json")
    assert "xpos from column 2, lemma from column 3" in result.err
    assert list(next(iter(result.json.values()))["tags"]) == ["xpos"]


def test_a_file_in_another_format_than_its_suffix_gets_a_short_message(difftag, write):
    for command in (["prepare"], ["train", "ner", "--train"]):
        assert_fails(difftag(*command, FILES / "chunks-train.txt"), 1, "add --format columns")
    result = difftag("prepare", write("train.dat", (FILES / "ner-bilou.bio").read_text() * 100))
    assert_fails(result, 1, "--format columns", "and 6,597 more")
    assert result.err.count("\n") == 4


@pytest.mark.parametrize("name", ["index0.tsv", "index-global.tsv"])
def test_running_numbers_are_no_words(difftag, name):
    assert difftag("tag", "en", FILES / name, "--columns=upos").out.split("\n")[1].split("\t")[1:] == ["dog", "NOUN"]


@pytest.mark.parametrize(
    "text",
    [
        (FILES / "late-notes.tsv").read_text(),
        (FILES / "slow2.tsv").read_text(),
        "a\t_\nb\t_\nc\tmy-note\nd\t_\ne\t_\n\n",
    ],
    ids=["late", "second sentence", "one in five"],
)
def test_a_note_is_never_written_over(difftag, pos, write, text):
    tagged = difftag("tag", pos, write("in.tsv", text), "--columns=upos").out
    assert [line.rpartition("\t")[0] for line in tagged.splitlines()] == text.splitlines()


def test_a_note_late_among_tags_or_in_a_pipe_is_an_error(difftag, pos, write, tmp_path):
    path = write("in.tsv", "the\tDET\ncat\tNOUN\n\n" * 150 + "the\tcheck this\n\n")
    assert_fails(difftag("tag", pos, path), 1, ":451: 'check this' in column 2", "--label-column 2")
    assert difftag("tag", pos, path, "--label-column=2", "--columns=upos").out.endswith("the\tDET\n\n")
    os.mkfifo(pipe := tmp_path / "pipe.tsv")
    Thread(target=pipe.write_bytes, args=[(FILES / "late-notes.tsv").read_bytes()]).start()
    assert_fails(difftag("tag", pos, pipe), 1, "'check-this' in column 2")


def test_a_users_own_tags_and_lemmas_stay(difftag, pos, write):
    text = "the\tDT\tthe\nowls\tNNS\towl\n\n"
    tagged = difftag("tag", pos, write("in.tsv", text), "--columns=upos,lemma").out
    assert tagged == "the\tDT\tthe\tDET\tthe\nowls\tNNS\towl\tNOUN\towl\n\n"
    assert difftag("tag", pos, write("in.tsv", tagged), "--columns=upos,lemma").out == tagged


def test_bilou_comes_out_too(difftag, ner, write):
    tagged = difftag("tag", ner, write("in.bio", "see\nPort\nAskel\ncan\nNorvale\n"), "--scheme=bilou").out
    assert tagged.split()[1::2] == ["O", "B-LOC", "L-LOC", "O", "U-LOC"]
