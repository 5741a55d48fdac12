"""Seeded properties of every reader and writer, on text made of awkward pieces."""

import csv
import io
import json
import re
from random import Random
from xml.etree import ElementTree

import conllu
import pytest

from difftag.formats.columns import Columns
from difftag.formats.conllu import Conllu
from difftag.formats.jsonl import Jsonl
from difftag.formats.prose import Prose
from difftag.formats.slash import Slash
from difftag.formats.xml import ProseOrXml, Xml

WORDS = [
    *"the cat will fish . Mr. don't 3.5 e\u0301te\u0301 👩\u200d🔬 🇳🇴 猫".split(),
    *"=SUM(1) <b> &amp; a,b a|b a\\b @x - ' \" # _ 1/2".split(),
    "x\u00a0y",
]
SPACES = [" "] * 12 + ["", "  ", "\t", "\n", "\r\n", "\r", "\n\n", " \r\n\r\n ", "\u2003", "\u00a0"]
OUTPUTS = ["conllu", "vertical", "csv", "jsonl", "columns", "slash"]


def prose(seed):
    rng = Random(seed)
    return "".join(rng.choice(SPACES) + rng.choice(WORDS) for _ in range(400)) + rng.choice(SPACES)


def sentences(seed):
    rng = Random(seed)
    return [["the", *rng.choices(WORDS, k=rng.randrange(6))] for _ in range(40)]


def escaped(word):
    return word.replace("&", "&amp;").replace("<", "&lt;")


def as_conllu(words):
    return (
        "# newpar\n" * (len(words) == 2)
        + "".join(f"{i}\t{w}" + "\t_" * 8 + "\n" for i, w in enumerate(words, 1))
        + "\n"
    )


INPUTS = {
    "conllu": as_conllu,
    "columns": lambda words: "".join(f"{word}\n" for word in words) + "\n",
    "vertical": lambda words: (
        "<p>\n" * (len(words) == 2) + "<s>\n" + "".join(f"{escaped(w)}\n" for w in words) + "</s>\n"
    ),
    "slash": lambda words: " ".join(f"{word}/_" for word in words) + "\n",
    "text": lambda words: " ".join(words) + "\n",
    "jsonl": lambda words: json.dumps({"tokens": words}) + "\n",
}


def words_in(output, format):
    """The words of each sentence, as another program would read them."""
    if format == "conllu":
        return [[token["form"] for token in s if isinstance(token["id"], int)] for s in conllu.parse(output)]
    if format == "vertical":
        elements = ElementTree.fromstring(f"<all>{re.sub('</?p>', '', output)}</all>").iter("s")
        return [[line.split("\t")[0] for line in s.text.split("\n") if line] for s in elements]
    if format == "csv":
        found = {}
        for row in csv.DictReader(io.StringIO(output, newline="")):
            found.setdefault(row["sentence"], []).append(re.sub(r"^'(?='*[=+@-])", "", row["form"]))
        return list(found.values())
    if format == "jsonl":
        objects = map(json.loads, output.splitlines())
        return [[word["form"] for word in s["words"]] for each in objects for s in each["sentences"]]
    if format == "columns":
        return [[line.split("\t")[0] for line in block.split("\n")] for block in output.split("\n\n") if block]
    return [[token.rpartition("/")[0] for token in line.split(" ")] for line in output.split("\n")[:-1]]


def read_in_pieces(monkeypatch, size):
    for reader in (Conllu, Columns, Slash, Prose, Jsonl, Xml, ProseOrXml):
        monkeypatch.setattr(reader, "read_size", size)


@pytest.mark.parametrize("to", OUTPUTS)
@pytest.mark.parametrize("format", INPUTS)
def test_no_word_is_lost_or_changed_from_any_format_to_any(difftag, pos, write, monkeypatch, format, to):
    given = sentences(OUTPUTS.index(to))
    path = write("in", "".join(map(INPUTS[format], given)).replace("\n", "\r\n"))
    result = difftag("tag", pos, path, "-f", format, "--to", to)
    assert result.code == 0, result.err
    assert words_in(result.out, to) == given
    read_in_pieces(monkeypatch, 97)
    assert difftag("tag", pos, path, "-f", format, "--to", to).out == result.out


@pytest.mark.parametrize("format", ["conllu", "columns", "slash", "text"])
def test_offsets_in_a_spreadsheet_point_into_the_input_file(difftag, pos, write, format):
    text = "".join(map(INPUTS[format], given := sentences(7))).replace("\n", "\r\n")
    rows = csv.DictReader(io.StringIO(difftag("tag", pos, write("in", "\ufeff" + text), "-f", format, "--to=csv").out))
    assert [text[int(row["start"]) : int(row["end"])] for row in rows] == [word for s in given for word in s]


@pytest.mark.parametrize("options", [[], ["--confidence"]])
@pytest.mark.parametrize("to", OUTPUTS)
def test_tagging_our_own_output_again_changes_nothing(difftag, pos, ner, write, to, options):
    for model in (pos, ner):
        source = write("in", "".join(map(INPUTS["jsonl"], [["see", "Port", "Askel"], *sentences(1)])))
        once = difftag("tag", model, source, "-f", "jsonl", "--to", to, *options).out
        again = difftag("tag", model, write("out", once), "-f", "columns" if to == "csv" else to, *options)
        assert again.out == once, again.err


def test_several_slashed_columns_are_read_back(difftag, pos, write):
    options = ["-f", "slash", "--columns=upos,xpos,lemma", "--confidence"]
    once = difftag("tag", pos, write("in", "".join(map(INPUTS["slash"], sentences(2)))), *options).out
    assert difftag("tag", pos, write("out", once), *options).out == once


def unescaped(value):
    return re.sub(r"\\(.)", lambda m: {"s": " ", "t": "\t", "r": "\r", "n": "\n", "p": "|", "\\": "\\"}[m[1]], value)


def rebuilt(output):
    """The input, and each token's range with its text, from CoNLL-U that has offsets."""
    text, ranges = "", []
    for line in output.split("\n"):
        if "TokenRange=" in line and not line.startswith("#"):
            cells = line.split("\t")
            misc = dict(item.split("=", 1) for item in cells[9].split("|"))
            form = unescaped(misc["SpacesInToken"]) if "SpacesInToken" in misc else cells[1]
            after = "" if "SpaceAfter" in misc else unescaped(misc.get("SpacesAfter", " "))
            text += unescaped(misc.get("SpacesBefore", "")) + form + after
            ranges.append((*map(int, misc["TokenRange"].split(":")), form))
    return text, ranges


@pytest.mark.parametrize("model", ["en", "fr", "segmenter"])
@pytest.mark.parametrize("seed", range(3))
def test_raw_text_can_be_rebuilt_from_its_offsets(difftag, request, write, monkeypatch, model, seed):
    text = prose(seed) + " du 10\n000 des"
    if model == "segmenter":
        model, text = request.getfixturevalue(model), re.sub("\r(?!\n)", "\n", text)
    path = write("in.txt", "\ufeff" + text)
    output = difftag("tag", model, path, "--offsets").out
    found, ranges = rebuilt(output)
    assert found == text
    assert [text[start:end] for start, end, _ in ranges] == [form for _, _, form in ranges]
    read_in_pieces(monkeypatch, 13)
    assert difftag("tag", model, path, "--offsets").out == output


@pytest.mark.parametrize("line_breaks", ["auto", "end", "ignore"])
@pytest.mark.parametrize("to", OUTPUTS)
def test_prose_comes_out_the_same_however_it_is_read(difftag, write, monkeypatch, to, line_breaks):
    monkeypatch.setattr("difftag.tokenizer.passages.WINDOW", 700)
    text = prose(5) + " ".join(Random(0).choices(WORDS, k=500)) + prose(6)
    call = ["tag", "en", write("in.txt", text), "--to", to, "--line-breaks", line_breaks, "--columns=upos"]
    whole = difftag(*call)
    assert whole.code == 0, whole.err
    assert "".join("".join(w for s in words_in(whole.out, to) for w in s).split()) == "".join(text.split())
    read_in_pieces(monkeypatch, 29)
    assert difftag(*call).out == whole.out


@pytest.mark.parametrize("format", [*INPUTS, "raw", "xml"])
def test_damaged_input_gives_an_answer_or_a_message(difftag, pos, write, format):
    """The `difftag` fixture fails on a traceback."""
    rng, codes = Random(0), set()
    clean = "".join(map(INPUTS.get(format, INPUTS["vertical"]), sentences(3)[:6])).encode()
    for _ in range(25):
        data = bytearray(clean)
        for _ in range(rng.randrange(4)):
            place = rng.randrange(len(data))
            data[place : place + rng.randrange(3)] = rng.choice([b"", *(bytes([b]) for b in b'\t\n\r\0\xff "#,/<1-')])
        options = [
            "--to",
            rng.choice(OUTPUTS),
            "--on-error",
            rng.choice(["stop", "skip"]),
            "--n-best",
            rng.choice([1, 2]),
        ]
        result = difftag("tag", pos, write("in", bytes(data)), "-f", format, *options)
        assert result.code == 0 or re.match(r"error: .*in:\d+: ", result.err), result.err
        codes.add(result.code)
    assert 0 in codes
