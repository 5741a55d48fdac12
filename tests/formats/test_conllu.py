"""`tag` on CoNLL-U as it comes."""

import conllu
import pytest
import synthetic
from support import CASES, assert_fails

from difftag.formats import block, reader
from difftag.formats.conllu import Conllu

SAME = [
    "comments", "misc-verbatim", "mwt", "empty-nodes", "space-in-form", "untagged", "extra-blank-lines", "empty",
    "comments-only", "dropped-by-tokenizer", "subword-overflow", "partial", "partial-unknown-tag",
]  # fmt: skip


def sentence(*words):
    return synthetic.conllu([[(word, "_", "_", "_", "_") for word in words]])


def blanked(text):
    rows = [line.split("\t") for line in text.split("\n")]
    return [row[:2] + row[6:] if row[0].isdigit() else row for row in rows]


@pytest.mark.parametrize("name", SAME)
def test_only_the_predicted_cells_change(difftag, pos, name):
    path = CASES / f"{name}.conllu"
    result = difftag("tag", pos, path)
    assert blanked(result.out) == blanked(path.read_bytes().decode())
    assert all(row[3] != "_" != row[4] for row in result.rows)


def test_the_model_has_learned_to_use_context(difftag, pos, write):
    rows = difftag("tag", pos, write("in.conllu", sentence("the", "can", "will", "can", "the", "owls", "."))).rows
    assert [row[3] for row in rows] == ["DET", "NOUN", "AUX", "VERB", "DET", "NOUN", "PUNCT"]
    assert rows[5][4:6] == ["NNS", "Number=Plur"]


def test_columns_limits_what_is_written(difftag, pos):
    assert {(row[3], row[5]) for row in difftag("tag", pos, CASES / "untagged.conllu", "--columns", "xpos").rows} == {
        ("_", "_")
    }
    result = difftag("tag", pos, CASES / "untagged.conllu", "--columns", "upso")
    assert_fails(result, 2, "it has upos, xpos, feats")


def test_confidence_appends_its_key_and_replaces_it_on_a_second_run(difftag, pos, write):
    once = difftag("tag", pos, CASES / "misc-verbatim.conllu", "--confidence", "--columns", "upos")
    assert once.rows[3][9].startswith("Ref=a|Ref=b|Note=|UposProb=")
    assert all(0 < float(token["misc"]["UposProb"]) <= 1 for token in conllu.parse(once.out)[0])
    assert difftag("tag", pos, write("again.conllu", once.out), "--confidence", "--columns", "upos").out == once.out


def test_conllu_plus_follows_its_header_even_when_files_are_joined(difftag, pos, write):
    other = "# global.columns = FORM XPOS\nthe\t_\n\n"
    lines = difftag("tag", pos, write("both.conllup", (CASES / "conllu-plus.conllup").read_text() + other)).out.split(
        "\n"
    )
    assert [line.split("\t")[2:] for line in lines[2:4]] == [["Snow", "O"], ["fell", "O"]]
    assert lines[2].split("\t")[1].isupper()
    assert lines[6] == "the\tDT"


def test_byte_order_marks_and_line_ends_do_not_matter(difftag, pos, write):
    saved = (CASES / "bom-crlf.conllu").read_bytes()
    clean = difftag("tag", pos, write("clean.conllu", saved[3:].replace(b"\r", b""))).out
    assert difftag("tag", pos, write("twice.conllu", saved * 2)).out == clean * 2


@pytest.mark.parametrize("end", ["", "\n", "\n\n"])
def test_outputs_can_be_joined(difftag, pos, write, end):
    path = write("in.conllu", sentence("the", "cat").rstrip("\n") + end)
    assert (
        difftag("tag", pos, path, path).out
        == 2 * difftag("tag", pos, write("clean.conllu", sentence("the", "cat"))).out
    )


def test_the_view_of_a_word_is_normalised_and_its_bytes_are_kept(difftag, pos, write):
    odd = ["ｔｈｅ", "ket\u00adtle", "x" * 100_000, "_", "#", "a\u2028b", "\x1b[2J", "\x0c"]
    rows = difftag("tag", pos, write("odd.conllu", sentence(*odd)), "--confidence").rows
    plain = difftag(
        "tag", pos, write("plain.conllu", sentence("the", "kettle", "x" * 64, *odd[3:])), "--confidence"
    ).rows
    assert [row[1] for row in rows] == odd
    assert [row[3:9] for row in rows] == [row[3:9] for row in plain]


@pytest.mark.parametrize(
    ("content", "line", "message"),
    [
        ((CASES / "bad-utf8.conllu").read_bytes(), 10, "UTF-8"),
        ((CASES / "bad-columns.conllu").read_bytes(), 11, "10 fields expected, 9 found"),
        ((CASES / "vertical.vrt").read_bytes(), 1, "--format"),
        (sentence("a", "b").encode("utf-16"), 1, "UTF-8"),
        (sentence("a", "b").replace("\n2\t", "\n3\t"), 3, "found word id 3, expected 2"),
        (sentence("a", "b").replace("\n2\t", "\n02\t"), 3, "found the id '02'"),
        (sentence("a", "b").replace("\n2\t", "\n٢\t"), 3, "found the id"),
        (sentence("a")[:-1] + sentence("b"), 4, "is a blank line missing"),
        (sentence("a", ""), 3, "FORM is empty"),
        (sentence("a").replace("\t", " "), 2, "tabs, not spaces"),
    ],
)
def test_a_fault_is_named_with_its_line(difftag, pos, write, content, line, message):
    path = write("in.conllu", content)
    result = difftag("tag", pos, path)
    assert_fails(result, 1)
    assert result.err.count("\n") == 1
    assert f"{path}:{line}: " in result.err
    assert message in result.err
    assert result.out.count("\n") == (7 if line > 7 else 0)  # the whole sentences before it


@pytest.mark.parametrize("name", ["bad-utf8", "bad-columns"])
def test_skip_copies_a_faulty_sentence_and_counts_it(difftag, pos, name):
    path = CASES / f"{name}.conllu"
    result = difftag("tag", pos, path, "--on-error", "skip")
    before, after = path.read_text("utf-8", "surrogateescape").split("\n\n"), result.out.split("\n\n")
    assert [a == b for a, b in zip(before[:-1], after[:-1], strict=True)] == [False, True, False][: len(before) - 1]
    assert result.code == 0
    assert "1 faulty sentence was copied" in result.err


def test_a_long_sentence_is_tagged_to_its_end(difftag, write):
    words, tags = ["the", "fish", "will", "swim", "and"], ["DET", "NOUN", "AUX", "VERB", "CCONJ"]
    rows = difftag(
        "tag", "en", write("long.conllu", sentence(*words) + sentence(*words * 2400) + sentence(*words))
    ).rows
    assert [row[3] for row in rows] == tags * 2402


@pytest.mark.parametrize("long", [sentence(*["cat"] * 150), sentence("c" * 5000)], ids=["words", "characters"])
@pytest.mark.parametrize("limit", ["MAX_WORDS", "MAX_CHARACTERS"])
def test_input_past_a_limit_is_refused_or_copied(difftag, pos, write, monkeypatch, long, limit):
    monkeypatch.setattr(*((block, limit, 100) if limit == "MAX_WORDS" else (reader, limit, 1000)))
    monkeypatch.setattr(Conllu, "read_size", 97)
    short = difftag("tag", pos, write("short.conllu", sentence("the", "cat"))).out
    path = write("in.conllu", sentence("the", "cat") + long + sentence("the", "cat"))
    stopped = difftag("tag", pos, path)
    if limit == "MAX_WORDS" and "ccc" in long:
        assert stopped.code == 0
    else:
        assert_fails(stopped, 1, "limit")
        assert stopped.out == short
        assert difftag("tag", pos, path, "--on-error", "skip").out == short + long + short


@pytest.mark.parametrize("decode", ["greedy", "sample"])
def test_tags_depend_on_no_batch_size_order_split_or_thread_count(difftag, pos, write, monkeypatch, decode):
    sentences = (CASES / "batch-invariance.conllu").read_text().split("\n\n")[:-1] * 3

    def tagged(order, *options):
        path = write("in.conllu", "".join(text + "\n\n" for text in order))
        return set(difftag("tag", pos, path, "--decode", decode, *options).out.split("\n\n"))

    expected = tagged(sentences, "--threads", 1)
    assert len(expected) == len(set(sentences)) + 1
    assert (
        tagged(sentences[::-1], "--batch-size", 1) == tagged(sentences, "--batch-size", 60, "--threads", 3) == expected
    )
    monkeypatch.setattr(Conllu, "read_size", 50)
    assert tagged(sentences) == expected
    assert decode == "greedy" or tagged(sentences, "--seed", 5) != expected


def test_keep_leaves_given_tags_and_fills_the_rest(difftag, pos):
    given = [line.split("\t")[3] for line in (CASES / "partial.conllu").read_text().split("\n") if line[:1].isdigit()]
    result = difftag("tag", pos, CASES / "partial.conllu", "--keep", "--on-error", "skip")
    assert "no upos tag 'X'" in result.err
    assert all(row[3] == tag or (tag == "_" != row[3]) for row, tag in zip(result.rows, given, strict=True))


def test_keep_names_an_unknown_tag_but_accepts_new_feature_bundles(difftag, pos, write):
    result = difftag("tag", pos, CASES / "partial-unknown-tag.conllu", "--keep")
    assert_fails(result, 1)
    assert result.out == ""
    assert ":4: the model has no upos tag 'VREB'; did you mean VERB?" in result.err
    path = write("in.conllu", synthetic.conllu([[("the", "_", "_", "New=Yes", "_"), ("owls", "_", "_", "_", "_")]]))
    assert [row[5] for row in difftag("tag", pos, path, "--keep").rows] == ["New=Yes", "Number=Plur"]


@pytest.mark.parametrize(
    ("options", "key"), [(["--n-best", 3], "rank"), (["--decode", "sample", "--draws", 3], "draw")]
)
def test_several_readings_follow_one_another(difftag, pos, options, key):
    copies = conllu.parse(difftag("tag", pos, CASES / "mwt.conllu", *options).out)
    assert [copy.metadata[key] for copy in copies] == ["1", "2", "3"] * 2
    assert [copy.metadata["sent_id"] for copy in copies[:4]] == ["w1", "w1.2", "w1.3", "w2"]
    probabilities = [float(copy.metadata["probability"]) for copy in copies[:3]]
    assert key == "draw" or (probabilities == sorted(probabilities, reverse=True) and sum(probabilities) <= 1)


def test_entities_in_misc_change_only_their_key(difftag, ner):
    rows = difftag("tag", ner, CASES / "ner-in-misc.conllu").rows
    assert [row[9].rpartition("NE=")[0] for row in rows] == ["", "", "Gloss=pier|", "SpaceAfter=No|", ""]
    assert all(row[9].count("NE=") == 1 for row in rows)
    assert [row[3] for row in rows] == ["PROPN", "PART", "NOUN", "VERB", "PUNCT"]
