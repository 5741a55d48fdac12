"""`tag --to`: what each output format holds."""

import csv
import io
import json
import re
from xml.etree import ElementTree

import conllu
import pytest
from support import CASES, assert_fails

TEXT = "We can't sleep.  The lamp\r\nis on.\n\nIt is late.\n"


def objects(result):
    assert result.code == 0, result.err
    return list(map(json.loads, result.out.splitlines()))


def test_conllu_keeps_documents_and_paragraphs(difftag, write, tmp_path):
    inputs = [write("a.txt", TEXT), write("b.txt", "Hello there.\n")]
    found = [s.metadata for s in conllu.parse(difftag("tag", "en", *inputs, "--line-breaks=ignore").out)]
    assert [each.get("newdoc id") for each in found] == ["a.txt", None, None, "b.txt"]
    assert ["newpar" in each for each in found] == [True, False, True, True]
    assert [each["sent_id"] for each in found] == ["1", "2", "3", "4"]
    assert found[1]["text"] == "The lamp is on."
    assert difftag("tag", "en", *inputs, "-o", f"{tmp_path}/out/").code == 0
    assert (tmp_path / "out/b.conllu").read_text() == difftag("tag", "en", inputs[1]).out


def test_jsonl_has_an_object_for_each_paragraph(difftag, write):
    first, second = objects(difftag("tag", "en", write("a.txt", TEXT), "--to=jsonl", "--line-breaks=ignore"))
    assert first["text"] == "We can't sleep.  The lamp\r\nis on."
    assert [(s["start"], s["end"]) for s in first["sentences"]] == [(0, 15), (17, 33)]
    assert [(w["form"], w["start"], w["end"]) for w in first["sentences"][0]["words"][1:3]] == [
        ("ca", 3, 8),
        ("n't", 3, 8),
    ]
    assert second["sentences"][0]["words"][1] == {
        "form": "is", "start": 3, "end": 5, "lemma": "be", "upos": "AUX", "xpos": "VBZ",
        "feats": "Mood=Ind|Number=Sing|Person=3|Tense=Pres|VerbForm=Fin",
    }  # fmt: skip


def test_an_entitys_text_is_the_sources(difftag, ner, write):
    line = json.dumps({"id": 7, "text": "😀 see Port  Askel", "meta": {"a": [1.5, None]}})
    [found] = objects(difftag("tag", ner, write("in.jsonl", line), "--confidence"))
    assert found["meta"] == {"a": [1.5, None]}
    assert found["id"] == 7
    assert found["entities"][-1].pop("probability") > 0.5
    assert found["entities"][-1] == {"start": 6, "end": 17, "type": "LOC", "text": "Port  Askel"}


def test_no_cell_of_a_spreadsheet_is_a_formula(difftag, pos, write):
    path = write("=name", '=SUM(1) +1 -2 @x \'=y a,"b"\n')
    rows = list(csv.reader(io.StringIO(difftag("tag", pos, path, "-f", "text", "--to=csv").out)))
    assert rows[0] == "document sentence id form start end upos xpos feats lemma".split()
    assert [row[3] for row in rows[1:]] == ["'=SUM(1)", "'+1", "'-2", "'@x", "''=y", 'a,"b"']
    assert not [cell for row in rows for cell in row if cell.startswith(("=", "+", "-", "@"))]


def test_vertical_output_is_well_formed_whatever_the_words(difftag, pos, write):
    root = ElementTree.fromstring(difftag("tag", pos, write('a"<.txt', "<b> & </s>\n\nthe cat\n"), "--to=vertical").out)
    assert root.attrib == {"id": 'a"<.txt'}
    assert [element.tag for element in root.iter()] == ["text", "p", "s", "p", "s"]


@pytest.mark.parametrize(("name", "options"), [("in.xml", []), ("in", ["-f", "raw"])])
def test_markup_passes_through_to_vertical_output(difftag, write, name, options):
    text = '<text id="a"\n  year="1865"><!-- </p> -->\n<p><i>Alice</i> met Tom &amp; Ann. <b>She sat.</b></p></text>'
    output = difftag("tag", "en", write(name, text), "--to=vertical", "--columns=upos", *options).out
    assert [line.partition("\t")[0] for line in output.splitlines()] == [
        '<text id="a" year="1865">', "<!-- </p> -->", "<p>", "<s>", "<i>", "Alice", "</i>", "met", "Tom", "&amp;",
        "Ann", ".", "</s>", "<s>", "<b>", "She", "sat", ".", "</b>", "</s>", "</p>", "</text>",
    ]  # fmt: skip


@pytest.mark.parametrize(("name", "advice"), [("out.json", ".jsonl"), ("out.xlsx", ".csv")])
def test_a_suffix_that_promises_another_format_is_refused(difftag, write, tmp_path, name, advice):
    assert_fails(difftag("tag", "en", write("in.txt", "We sat."), "-o", tmp_path / name), 2, advice)
    assert not (tmp_path / name).exists()


def test_offsets_into_xml_are_those_of_the_file(difftag, write):
    text = "<doc><s>Tom &amp; <hi>A</hi>nn</s> <s>caf&#233; <![CDATA[x]]></s></doc>"
    rows = csv.DictReader(io.StringIO(difftag("tag", "en", write("in.xml", text), "--to=csv").out))
    assert [(row["form"], text[int(row["start"]) : int(row["end"])]) for row in rows] == [
        ("Tom", "Tom"), ("&", "&amp;"), ("Ann", "A</hi>nn"), ("café", "caf&#233;"), ("x", "x"),
    ]  # fmt: skip
    assert difftag("tag", "en", write("in.xml", text), "--to=vertical").out.count("<s>") == 2


@pytest.mark.parametrize(
    ("name", "start"),
    [("out.vrt", "<text "), ("out.csv", "document,"), ("out.jsonl", '{"'), ("out.tsv", "We\t"), ("out", "# newdoc")],
)
def test_the_outputs_suffix_names_its_format(difftag, write, tmp_path, name, start):
    assert difftag("tag", "en", write("a.txt", TEXT), "-o", tmp_path / name).code == 0
    assert (tmp_path / name).read_text().startswith(start)
    assert name == "out" or difftag("tag", "en", tmp_path / name).out == (tmp_path / name).read_text()


def test_a_folder_gets_the_new_formats_suffix(difftag, pos, tmp_path):
    assert difftag("tag", pos, CASES / "mwt.conllu", "-o", f"{tmp_path}/", "--to=jsonl").code == 0
    assert [path.name for path in tmp_path.iterdir()] == ["mwt.jsonl"]


@pytest.mark.parametrize("to", ["conllu", "vertical", "csv", "jsonl", "columns", "slash"])
def test_every_format_has_room_for_several_readings(difftag, pos, write, to):
    output = difftag(
        "tag", pos, write("in", "the fish\n"), "-f", "text", "--to", to, "--n-best=3", "--columns=upos"
    ).out
    assert output.count("fish") == {"conllu": 6, "jsonl": 4}.get(to, 3)


def test_a_reading_that_is_tagged_again_keeps_its_probability_only_if_it_stays_the_same(difftag, pos, write):
    def tag(path, *options):
        return difftag("tag", pos, path, "--columns=upos", *options).out

    text = write("in.txt", "the fish")
    vertical = write("a.vrt", tag(text, "--to=vertical", "--n-best=3"))
    assert re.findall('rank="(.)"', tag(vertical)) == ["1"]
    assert re.findall('rank="(.)"', tag(vertical, "--n-best=2")) == ["1", "2"] * 3
    sheet = write("a.csv", tag(text, "--to=csv", "--n-best=3"))
    before, after = (list(csv.DictReader(rows.splitlines())) for rows in (sheet.read_text(), tag(sheet)))
    assert [row["probability"] for row in after] == [before[0]["probability"]] * 2 + [""] * 4
    assert [row["rank"] for row in after] == list("112233")  # which is all that parts the copies


def test_offsets_are_refused_where_they_have_no_place(difftag, pos):
    assert_fails(difftag("tag", pos, CASES / "mwt.conllu", "--offsets"), 2, "--offsets needs the text")
    assert_fails(difftag("tag", pos, CASES / "horizontal.txt", "--offsets", "--to=slash"), 2, "no place")


def test_a_faulty_sentence_of_prose_is_copied_untagged(difftag, pos, write):
    result = difftag("tag", pos, write("in", b"the cat\nthe caf\xe9\nthe dog\n"), "-f", "text", "--on-error=skip")
    assert [row[3] for row in result.rows] == ["DET", "NOUN", "_", "_", "DET", "NOUN"]
    assert "1 faulty sentence was copied" in result.err


def test_a_rewritten_cell_loses_its_old_probability(difftag, pos):
    rows = difftag("tag", pos, CASES / "faults/stale.conllu", "--columns=upos,feats").rows
    assert {row[9].partition("=")[0] for row in rows} == {"XposProb"}
    assert not [row for row in rows if "|" in row[9]]
