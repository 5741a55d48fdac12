"""Files from users' own tools, in which something could be misread or lost with no error."""

import json

import pytest
from support import assert_fails

ROWS = "1,The,DET\n2,dog,NOUN\n3,ran,VERB\n"


def words_of(difftag, path):
    lines = difftag("tag", "en", path, "--to", "slash").out.splitlines()
    return [[token.rpartition("/")[0] for token in line.split()] for line in lines]


@pytest.mark.parametrize(
    "text",
    [
        f"id,text,pos\n{ROWS}",
        f"Nr,Zeichen,Art\n{ROWS}",
        "text,lemma,pos\nThe,the,DET\ndog,dog,NOUN\nran,run,VERB\n",
        "1\tThe\n2\tdog\n4\tran\n",
        "1-1\tThe\n1-2\tdog\n1-3\tran\n",
        "0\t3\tThe\n4\t7\tdog\n8\t11\tran\n",
    ],
)
def test_titles_and_ids_are_no_words(difftag, write, text):
    assert words_of(difftag, write("in.csv", text)) == [["The", "dog", "ran"]]


@pytest.mark.parametrize("read_size", [7, 1000])
def test_a_document_field_ends_sentences_and_is_kept(difftag, write, monkeypatch, read_size):
    monkeypatch.setattr("difftag.formats.columns.Columns.read_size", read_size)
    path = write("in.csv", "doc_id,sentence,word\na,1,He\na,1,ran\nb,1,She\nb,1,sat\nb,2,Go\n")
    assert words_of(difftag, path) == [["He", "ran"], ["She", "sat"], ["Go"]]
    lines = difftag("tag", "en", path, "--to", "vertical").out.splitlines()
    assert [line for line in lines if line.startswith("<text")] == ['<text id="a">', '<text id="b">']


def test_treetagger_sentences_and_unknown_lemmas(difftag, write):
    path = write("in.vrt", "The\tDT\tthe\nblorks\tNNS\t<unknown>\n5\tCD\t@card@\n.\tSENT\t.\n" * 2)
    [found] = difftag("prepare", path, "--json").json.values()
    assert found["sentences"] == 2
    assert "xpos from column 2, lemma from column 3" in difftag("prepare", path).err


def test_a_field_of_comments_is_not_learned(difftag, write):
    path = write("in.csv", "word,upos,comment\nThe,DET,\ndog,NOUN,check this\nran,VERB,\n")
    assert "column 3" not in difftag("prepare", path).err


def test_among_entity_labels_with_no_o_an_empty_cell_is_o(difftag, write):
    gold = write("gold.csv", "word,ner\nAna,B-PER\nran,\nhome,\n")
    predicted = write("predicted.csv", "word,ner\nAna,B-PER\nran,O\nhome,B-LOC\n")
    scores = difftag("eval", gold, predicted, "--json").json["scores"]["ner"]
    assert (scores["precision"], scores["recall"]) == (50, 100)


def test_a_line_break_in_a_cell_is_named(difftag, write):
    path = write("in.csv", 'word,note\nThe,\ndog,"see above\nok, fine"\nran,\n')
    assert_fails(difftag("tag", "en", path), 1, "in.csv:3", "line break")


@pytest.mark.parametrize(
    ("name", "text", "kept"),
    [
        ("in.csv", "word,upos,duration\nThe,DET,0.912\ncat,NOUN,0.950\n", "0.912"),
        ("in.tsv", "The\tDET\t0.512\ncat\tNOUN\t0.250\n", "0.512"),
        ("in.tsv", "The\tDET\tthe\ncats\tNOUN\tcat\nsat\tVERB\task Bob\n", "ask Bob"),
        ("in.csv", "word,upos,comment\nThe,DET,the\ncats,NOUN,catty\n", "catty"),
        ("in.vrt", "The\tDET\t_\ncat\tNOUN\tSpaceAfter=No\n", "SpaceAfter=No"),
    ],
)
def test_the_users_fields_survive(difftag, write, name, text, kept):
    assert kept in difftag("tag", "en", write(name, text)).out


def test_a_word_with_a_slash_and_a_tag_in_it_stays_whole(difftag, write):
    out = difftag("tag", "en", write("in", "I/_ use/_ OS/X/_\n"), "--format", "slash").out
    assert [token.rpartition("/")[0] for token in out.split()] == ["I", "use", "OS/X"]


def test_a_reading_that_is_tagged_again_loses_its_probability(difftag, write):
    two = difftag("tag", "en", write("in.txt", "They can fish."), "--n-best", "2", "--columns", "upos").out
    path = write("two.conllu", two)
    assert difftag("tag", "en", path, "--columns", "upos").out.count("# probability") == 1
    assert difftag("tag", "en", path, "--columns", "upos", "--n-best", "2").out.count("# probability") == 4


def test_markup_with_a_declaration_and_a_bracket_in_an_attribute(difftag, write, monkeypatch):
    monkeypatch.setattr("difftag.formats.xml.Xml.read_size", 3)
    path = write("in.xml", '<!DOCTYPE TEI [<!ENTITY a "b">]>\n<p n="a>b">Hello there</p>')
    assert words_of(difftag, path) == [["Hello", "there"]]


def test_jsonl_keeps_corrections_and_other_columns(difftag, write):
    first = json.loads(difftag("tag", "en", write("in.tsv", "New York\nsleeps\n"), "--to", "jsonl").out)
    first["sentences"][0]["words"][1] |= {"upos": "INTJ", "mine": 1}
    path = write("in.jsonl", json.dumps(first))
    assert json.loads(difftag("tag", "en", path, "--keep").out) == first
    assert (
        json.loads(difftag("tag", "en", path, "--columns", "lemma").out)["sentences"][0]["words"][1]["upos"] == "INTJ"
    )
    changed = write("changed.jsonl", json.dumps(first | {"text": "Old Yorkshire sleeps"}))
    assert words_of(difftag, changed) == [["Old", "Yorkshire", "sleeps"]]


def test_jsonl_keeps_given_spans_with_their_ids(difftag, ner, write):
    given = {"id": 9, "label": "LOC", "start_offset": 0, "end_offset": 3}
    path = write("in.jsonl", json.dumps({"text": "Ada lives here.", "entities": [given]}))
    entity = json.loads(difftag("tag", ner, path, "--keep").out)["entities"][0]
    assert entity == given | {"start": 0, "end": 3, "type": "LOC", "text": "Ada"}


def test_half_an_emoji_is_named(difftag, write):
    assert_fails(difftag("tag", "en", write("in.jsonl", r'{"text": "a \ud83d b"}')), 1, "in.jsonl:1", "U+D83D")


def test_an_output_has_one_format_that_its_suffix_does_not_belie(difftag, write, tmp_path):
    text, table = write("a.txt", "Hello."), write("b.csv", "word,note\nHello,\n")
    assert_fails(difftag("tag", "en", text, table), 2, "--to")
    assert_fails(difftag("tag", "en", text, "-o", tmp_path / "out.xml"), 2, "--to vertical")
