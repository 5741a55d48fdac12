"""JSONL as annotation tools and datasets export it."""

import json

import pytest
from support import CASES, assert_fails

from difftag.columns import Entities
from difftag.corpus.labelled import LabelledFile
from difftag.formats.options import FileOptions

TEXT = "Jan Peeters woont in Gent."
TAGS = ["B-PER", "I-PER", "O", "O", "B-LOC", "O"]


@pytest.fixture
def lines(write):
    return lambda *objects: write("in.jsonl", "".join(json.dumps(each) + "\n" for each in objects))


def read(path):
    file = LabelledFile(path, FileOptions())
    return file.corpus({"ner": Entities()}, strict=True), list(map(str, file.notes))


@pytest.mark.parametrize("name", ["prodigy", "doccano", "hf"])
def test_each_tool_gives_the_same_entities(name):
    corpus, notes = read(CASES / f"files/{name}.jsonl")
    assert corpus.words == ["Jan", "Peeters", "woont", "in", "Gent", "."]
    assert corpus.tags["ner"] == TAGS
    assert notes == []


def test_other_spellings_of_spans_and_tokens(lines):
    tokens = [{"text": word} for word in ["Jan", "Peeters", "woont", "in", "Gent", "."]]
    spans = [(0, 11, "PER"), (21, 25, "LOC")]
    corpus, _ = read(
        lines(
            {"text": TEXT, "entities": [{"start_offset": a, "end_offset": b, "label": t} for a, b, t in spans]},
            {"text": TEXT, "labels": [[0, 12, "PER"], [20, 25, "LOC"]]},
            {"text": TEXT, "tokens": tokens, "spans": [{"start": a, "end": b, "label": t} for a, b, t in spans]},
        )
    )
    assert corpus.tags["ner"] == TAGS * 3


def test_a_rejected_record_is_left_out_and_an_accepted_one_may_have_no_spans(lines):
    records = [{"text": TEXT, "spans": [[0, 3, "PER"]], "answer": answer} for answer in ("reject", "accept", "ignore")]
    corpus, _ = read(lines(*records, {"text": "Niemand.", "answer": "accept"}))
    assert corpus.tags["ner"] == ["B-PER", *"OOOOO", *"OO"]
    assert corpus.lines.tolist() == [2] * 6 + [4] * 2


def test_spans_that_cut_a_word_or_overlap_are_reported(lines):
    corpus, notes = read(lines({"text": TEXT, "label": [[0, 9, "PER"], [0, 3, "X"], [21, 25, "LOC"]]}))
    assert corpus.tags["ner"] == TAGS
    assert ":1: the span 'Jan Peete' at 0:9 cuts a word" in notes[0]
    assert "overlaps another" in notes[1]


def test_no_sentence_ends_inside_an_entity_and_han_is_cut_by_character(lines):
    corpus, _ = read(
        lines(
            {"text": "We saw Help! Again. It rained.", "label": [[7, 18, "ART"]]},
            {"text": "在北京", "label": [[1, 3, "LOC"]]},
        )
    )
    assert corpus.lengths.tolist() == [6, 3, 3]
    assert corpus.tags["ner"][-3:] == ["O", "B-LOC", "I-LOC"]


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"tokens": ["a", "b"], "ner_tags": [0, 1]}, "holds numbers"),
        ({"tokens": ["a", "b"], "ner_tags": ["O"]}, "1 tags for 2 tokens"),
        ({"text": "a", "spans": [[0, 9, "X"]]}, "not within the text"),
        ({"text": "a", "spans": [{"start": 0}]}, "start, end and label"),
        ({"words": ["a"]}, "`text` or `tokens`"),
        ({"tokens": ["a", 1]}, "list of words"),
        ({"text": "a\ud800"}, "U+D800"),
        ([1], "an object"),
    ],
)
def test_a_faulty_record_is_named_with_its_line(difftag, lines, record, message):
    assert_fails(
        difftag("prepare", lines({"text": TEXT, "label": [[0, 3, "PER"]]}, record)), 1, "in.jsonl:2: ", message
    )


def test_a_faulty_line_stops_tagging_or_is_copied(difftag, pos, write):
    path = write("in.jsonl", '{"text": "the cat"}\n{"text": \n\n{"text": ""}\n')
    stopped, skipped = (difftag("tag", pos, path, "--on-error", how) for how in ("stop", "skip"))
    assert_fails(stopped, 1, "in.jsonl:2: ")
    assert skipped.out == stopped.out + '{"text": \n\n{"text": "", "sentences": [], "entities": []}\n'


def test_a_model_is_scored_on_spans_directly_and_through_its_output(difftag, ner, lines, write):
    gold = lines(
        {"text": "see Port Askel", "spans": [[4, 14, "LOC"]]}, {"text": "cat Norvale", "spans": [[4, 11, "ORG"]]}
    )
    tagged = write("out.jsonl", difftag("tag", ner, gold).out)
    for call in [(ner, gold), (ner, gold, "--raw"), (gold, tagged)]:
        assert difftag("eval", *call, "--json").json["scores"]["ner"]["f1"] == 50
