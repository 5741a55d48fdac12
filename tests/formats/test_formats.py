"""`tag` on the other formats, and on compressed files and folders."""

import bz2
import gzip
import lzma
from pathlib import Path

import conllu
import pytest
import regex
from support import CASES, assert_fails

from difftag.formats.prose import Prose


def lines(result):
    assert result.code == 0, result.err
    return result.out.split("\n")[:-1]


def test_vertical_passes_markup_through(difftag, pos):
    before = (CASES / "vertical.vrt").read_text().splitlines()
    after = lines(difftag("tag", pos, CASES / "vertical.vrt", "--columns", "upos"))
    assert [line.partition("\t")[0] for line in after] == before
    assert [line.partition("\t")[0] for line in after if "\t" in line] == "The ferry sank . 3 < 5 &amp; <3".split()


def test_text_splits_at_spaces_and_tabs_only(difftag, pos):
    sentences = conllu.parse(difftag("tag", pos, CASES / "horizontal.txt", "--format", "text").out)
    assert list(map(len, sentences)) == [4, 4, 5]
    assert sentences[2][2]["form"] == "2\u00a0000"


def test_a_fault_in_text_points_at_the_users_line(difftag, pos, write):
    result = difftag("tag", pos, write("in", b"the cat\n\nthe caf\xe9\nthe dog\n"), "--format", "text")
    assert_fails(result, 1, ":3: ")
    assert len(conllu.parse(result.out)) == 1


def test_slash_splits_at_the_last_slash(difftag, pos, write):
    path = write("in", "the/_  1/2/ADJ owls/\n\nthe/X cat/_ .\nthe/_\n")
    result = difftag("tag", pos, path, "--format", "slash", "--columns", "upos", "--keep", "--on-error", "skip")
    assert lines(result) == ["the/DET  1/2/ADJ owls/NOUN", "", "the/X cat/_ .", "the/DET"]
    assert ":3: found '.', expected word/TAG" in result.err


def test_raw_prose_becomes_conllu_that_agrees_with_its_text(difftag, pos, write, monkeypatch):
    path = write(
        "in.txt", "A title\n\nThe old ferry will open (quietly), and the red\nowls will hunt. The cat will walk!\n"
    )
    result = difftag("tag", pos, path)
    sentences = conllu.parse(result.out)
    assert [s.metadata["text"] for s in sentences] == [
        "A title", "The old ferry will open (quietly), and the red owls will hunt.", "The cat will walk!",
    ]  # fmt: skip
    assert [token["form"] for token in sentences[1][5:9]] == ["(", "quietly", ")", ","]
    monkeypatch.setattr(Prose, "read_size", 5)
    assert difftag("tag", pos, path).out == result.out


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("see\nPort\nAskel\n", "see\tO\nPort\tB-LOC\nAskel\tI-LOC\n\n"),
        ("see\tB-X\t\nAskel\tO\t\n\t\n", "see\tO\t\nAskel\tB-LOC\t\n\t\n"),
        (
            "-DOCSTART- -X- O O\n\nsee VB B-VP O\nAskel NNP B-NP O\n\n",
            "-DOCSTART- -X- O O\n\nsee VB B-VP O\nAskel NNP B-NP B-LOC\n\n",
        ),
        ("see VB B-VP\nAskel NNP B-NP\n\n", "see VB B-VP O\nAskel NNP B-NP B-LOC\n\n"),
        (
            "# sent_id = 1\n1\tsee\tO\t-\t-\n2\tAskel\tO\t-\tx\n\n",
            "# sent_id = 1\n1\tsee\tO\t-\t-\n2\tAskel\tB-LOC\t-\tx\n\n",
        ),
    ],
    ids=["words", "wnut", "conll2003", "chunks", "uner"],
)
def test_columns_are_found(difftag, ner, write, before, after):
    assert difftag("tag", ner, write("in.conll", before)).out == after


def test_columns_can_be_set_and_other_annotation_is_never_overwritten(difftag, ner, pos, write):
    path = write("in.tsv", "x\tsee\ty\nx\tAskel\ty\n\n")
    assert difftag("tag", ner, path, "--word-column", 2, "--label-column", 1).out == "O\tsee\ty\nB-LOC\tAskel\ty\n\n"
    assert (
        difftag("tag", pos, write("in.bio", "the\tO\ncat\tO\n\n"), "--columns", "upos").out
        == "the\tO\tDET\ncat\tO\tNOUN\n\n"
    )


@pytest.mark.parametrize(("scheme", "tags"), [("iob1", "O I-LOC I-LOC"), ("BIOES", "O B-LOC E-LOC")])
def test_entities_can_come_out_in_another_scheme_with_a_probability(difftag, ner, write, scheme, tags):
    result = difftag("tag", ner, write("in.bio", "see\nPort\nAskel\n"), "--scheme", scheme, "--confidence")
    rows = [line.split("\t") for line in lines(result)[:3]]
    assert [row[1] for row in rows] == tags.split()
    assert rows[0][3] == "_"
    assert 0.5 < float(rows[1][3]) == float(rows[2][3]) <= min(float(rows[1][2]), float(rows[2][2]))


def test_keep_finds_a_legal_sequence_or_says_that_there_is_none(difftag, ner):
    tags = [line.partition("\t")[2] for line in lines(difftag("tag", ner, CASES / "ner-partial.bio", "--keep"))]
    assert tags[2:4] == ["B-LOC", "I-LOC"]
    result = difftag("tag", ner, CASES / "ner-partial-impossible.bio", "--keep")
    assert_fails(result, 1, ":2: I-LOC cannot follow O")


@pytest.mark.parametrize("options", [[], ["--n-best", 3, "--confidence"], ["--decode", "sample", "--draws", 3]])
def test_a_segmenter_keeps_every_grapheme_and_space(difftag, segmenter, options):
    source = [line for line in (CASES / "seg-raw.txt").read_text().splitlines() if line]
    sentences = conllu.parse(difftag("tag", segmenter, CASES / "seg-raw.txt", *options).out)
    assert {s.metadata["sent_id"].partition(".")[0] for s in sentences} == {"1", "2", "3", "4"}
    for sentence in sentences:
        line = source[int(sentence.metadata["sent_id"].partition(".")[0]) - 1]
        spaced = "".join(t["form"] + " " * ((t["misc"] or {}).get("SpaceAfter") != "No") for t in sentence)
        assert spaced.strip() == sentence.metadata["text"] == " ".join(line.split())
        assert [g for t in sentence for g in regex.findall(r"\X", t["form"])] == regex.findall(
            r"\X", "".join(line.split())
        )


def test_a_segmenters_best_readings_of_a_line_are_all_of_them(difftag, segmenter, write):
    readings = conllu.parse(difftag("tag", segmenter, write("in.txt", "小猫在 屋顶\n"), "--n-best", 20).out)
    probabilities = [float(reading.metadata["probability"]) for reading in readings]
    assert len({tuple(token["form"] for token in reading) for reading in readings}) == len(readings) == 8
    assert probabilities == sorted(probabilities, reverse=True)
    assert sum(probabilities) == pytest.approx(1, abs=1e-3)


def test_a_segmenter_pipes_into_a_tagger(difftag, segmenter, pos, write):
    words = difftag("tag", segmenter, write("in.txt", b"\xff\n" + "小猫在屋顶上睡觉\n".encode()), "--on-error", "skip")
    assert "in.txt:1: " in words.err
    rows = difftag("tag", pos, write("words.conllu", words.out.partition("\n\n")[2])).rows
    assert [row[1] for row in rows] == ["小猫", "在", "屋顶", "上", "睡觉"]


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("xz", lzma), ("bz2", bz2)])
def test_compressed_files_are_read_and_written_whole_or_not_at_all(difftag, pos, data, write, tmp_path, suffix, module):
    packed, output = module.compress((data / "dev.conllu").read_bytes()), tmp_path / f"out.conllu.{suffix}"
    assert difftag("tag", pos, write(f"in.conllu.{suffix}", packed), "-o", output).code == 0
    expected = difftag("tag", pos, data / "dev.conllu").out.encode()
    for cut in (0, len(packed) // 2, len(packed) - 2):
        result = difftag("tag", pos, write(f"in.conllu.{suffix}", packed[:cut]), "-o", output)
        assert_fails(result, 1, "cannot be read to its end")
    assert module.decompress(output.read_bytes()) == expected
    assert len(list(tmp_path.iterdir())) == 2


def test_a_folder_gets_one_file_per_input(difftag, pos, write, tmp_path):
    inputs = [CASES / "mwt.conllu", write("notes.txt.gz", gzip.compress(b"the cat\n"))]
    assert difftag("tag", pos, *inputs, "-o", f"{tmp_path}/out/").code == 0
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["mwt.conllu", "notes.conllu.gz"]
    assert difftag("tag", pos, inputs[0], tmp_path / "out/mwt.conllu", "-o", f"{tmp_path}/other/").code == 2


def test_an_input_is_never_written_over(difftag, pos, write, tmp_path):
    path = write("in.conllu", (CASES / "mwt.conllu").read_bytes())
    (tmp_path / "link").symlink_to(path)
    assert [difftag("tag", pos, path, "-o", output).code for output in (path, tmp_path, tmp_path / "link")] == [2, 2, 2]
    assert path.read_bytes() == (CASES / "mwt.conllu").read_bytes()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_an_error(difftag, pos):
    result = difftag("tag", pos, CASES / "mwt.conllu", "-o", "/dev/full")
    assert_fails(result, 1, "No space left")


def test_pretty_output_lines_up_and_holds_no_control_sequence(difftag, pos, write):
    path = write("in", "the \x1b[2J[red] owls\n")
    words, tags, _ = lines(difftag("tag", pos, path, "--format", "text", "--columns", "upos", "--pretty"))
    assert words.split() == ["the", r"\x1b[2J[red]", "owls"]
    assert tags.rindex("NOUN") == words.index("owls")


def test_spaces_around_a_word_do_not_change_its_tag(difftag, pos, write):
    clean, spaced = ("".join(f"{w}{end}\n" for w in ("the", "fish", "will", "fish", ".")) for end in ("", " "))
    found = [difftag("tag", pos, write("in.vrt", text), "--confidence").out for text in (clean, spaced)]
    assert found[1].replace(" ", "") == found[0] != found[1]


def test_one_tag_cell_belongs_to_the_models_first_column(difftag, pos, write):
    slash = difftag("tag", pos, write("in", "the/DET cat/_\n"), "--format", "slash", "--keep")
    columns = difftag("tag", pos, write("in.tsv", "the\tDET\ncat\t_\n"), "--keep")
    assert slash.out == "the/DET cat/NOUN\n"
    assert lines(columns)[1] == "cat\tNOUN\tNN\tNumber=Sing\tcat"


def test_conllu_under_another_suffix_is_not_taken_for_columns(difftag, pos, write):
    result = difftag("tag", pos, write("in.conll", (CASES / "mwt.conllu").read_bytes()))
    assert_fails(result, 1, "--format conllu")
    assert result.out == ""


def test_a_first_sentence_of_numbers_is_not_a_column_of_ids(difftag, write):
    path = write("in.bio", "1\tO\n2\tO\n\nin\tO\nRome\tB-LOC\n")
    assert difftag("prepare", path, "--json").json[str(path)]["entities"] == {"LOC": 1}


def test_a_sparse_attribute_and_the_model_are_never_overwritten(difftag, pos, write):
    path = write("in.vrt", "<s>\nthe\t_\ncat\t_\n</s>\n" * 150 + "<s>\nRome\tNOTE\n</s>\n")
    assert "\nRome\tNOTE\t" in difftag("tag", pos, path).out
    assert difftag("tag", pos, path, "-o", pos).code == 2
