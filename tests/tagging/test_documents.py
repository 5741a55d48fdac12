"""`tagger(text)` and `tagger.pipe(texts)`."""

import json
import multiprocessing
import pickle
import shutil
import sys
from html.parser import HTMLParser
from itertools import count
from types import MappingProxyType

import conllu
import pytest

import difftag as package

TEXTS = ["\ufeffWe can't  sleep.\r\nThe café is shut 😀.", "", " \n", "It rains\n\nall day"]


@pytest.fixture(scope="module")
def en():
    return package.load("en", threads=2)


def test_offsets_index_the_text(en):
    first, second = en(TEXTS[0], columns=["upos", "lemma"]).sentences
    assert first.words == ["We", "ca", "n't", "sleep", "."]
    assert first.offsets == [(1, 3), (4, 9), (4, 9), (11, 16), (16, 17)]
    assert list(second)[2] == ("is", "AUX", "be")
    assert [TEXTS[0][start:end] for start, end in second.offsets] == second.words
    assert second.text == "The café is shut 😀."


def test_a_pipe_gives_what_single_calls_and_the_command_give(difftag, en, write):
    documents = list(en.pipe(TEXTS))
    assert documents == list(map(en, TEXTS))
    assert list(map(len, documents)) == [2, 0, 0, 2]
    lines = difftag("tag", "en", write("in.jsonl", "".join(json.dumps({"text": t}) + "\n" for t in TEXTS[1:]))).out
    for document, line in zip(documents[1:], lines.splitlines(), strict=True):
        words = [word for sentence in json.loads(line)["sentences"] for word in sentence["words"]]
        assert [(w["start"], w["end"]) for w in words] == [offsets for s in document for offsets in s.offsets]


def test_a_pipe_is_lazy_and_a_long_text_is_whole(en):
    numbers = count()
    assert next(en.pipe(f"Room {i}." for i in numbers)).text == "Room 0."
    assert next(numbers) == 1
    text = "The old ferry crosses the river twice a day. " * 4000
    document = en(text, columns=["upos"])
    assert len(document) == 4000
    assert document.sentences[-1].offsets[-1] == (len(text) - 2, len(text) - 1)


def test_entities_have_the_sources_text(ner):
    tagger = package.load(ner)
    [_, document] = tagger.pipe(["see Askel", "see Port\u00a0 Askel"], confidence=True)
    [entity] = document.entities
    assert (entity.start_char, entity.end_char, entity.text) == (4, 15, "Port\u00a0 Askel")
    assert entity.probability > 0.5
    tokens = [{"form": "see"}, {"form": "Port", "misc": {"SpaceAfter": "No"}}, MappingProxyType({"form": "Askel"})]
    assert next(tagger.tag([tokens])).entities[0].text == "PortAskel"


@pytest.mark.parametrize("options", [{}, {"confidence": True}])
def test_to_conllu_is_what_the_command_writes(difftag, en, write, options):
    flags = ["--confidence"] * len(options)
    expected = conllu.parse(difftag("tag", "en", write("in.txt", TEXTS[0]), *flags).out)
    assert [list(sentence.to_conllu()) for sentence in en(TEXTS[0], **options)] == list(map(list, expected))
    stale = difftag("tag", "en", write("in.txt", TEXTS[0]), "--confidence").out
    found = "".join(tagged.to_conllu().serialize() for tagged in en.tag(conllu.parse(stale), **options))
    assert found == difftag("tag", "en", write("in.conllu", stale), *flags).out


def test_lemmas_can_be_given_and_are_in_tuples_only_by_name(en):
    [tagged] = en.tag([["We", ("saw", None, "saw"), "logs"]], columns=["upos", "lemma"], keep=True, confidence=True)
    assert tagged.columns["lemma"] == ["we", "saw", "log"]
    assert tagged.confidence["lemma"][1] == 1
    [tagged] = en.tag([["We", "saw", "logs"]])
    assert tagged.columns["lemma"][1] == "see"
    assert len(next(iter(tagged))) == 4


@pytest.mark.parametrize("sentence", [[None], [""], ["a\tb"], ["a\nb"], [()], [{"id": 1}], [3], 3, None])
def test_what_is_no_word_is_an_error(en, sentence):
    with pytest.raises(package.DifftagError):
        list(en.tag([["fine"], sentence]))


@pytest.mark.parametrize(
    "call",
    [
        lambda tagger: tagger(b"bytes"),
        lambda tagger: tagger.pipe("one text"),
        lambda tagger: tagger("a\0"),
        lambda tagger: tagger("a", line_breaks="never"),
        lambda tagger: tagger.tag([], n_best=0),
        lambda tagger: tagger.tag([], scheme="iob3"),
    ],
)
def test_a_wrong_call_is_an_error_in_pythons_own_terms(ner, call):
    with pytest.raises(package.DifftagError, match=r"^((?!--).)*$"):
        call(package.load(ner))


def test_a_scheme_may_be_in_capitals(ner):
    assert next(package.load(ner).tag([["see", "Norvale"]], scheme="BIOES")).tags == ["O", "S-LOC"]


def test_a_pickled_tagger_needs_no_file(en, pos, tmp_path):
    tagger = package.load(copy := shutil.copy(pos, tmp_path / "model.pt"))
    pickled = pickle.dumps(tagger)
    copy.unlink()
    document = pickle.loads(pickled)("the owls")
    assert pickle.loads(pickle.dumps(document)) == tagger("the owls")
    assert len(pickle.dumps(en)) < 500


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_tagger_that_has_used_its_threads_survives_a_fork(en):
    sentences = [["They", "can", "fish", str(i)] for i in range(3000)]
    expected = [tagged.tags for tagged in en.tag(sentences)]
    check = lambda: sys.exit([tagged.tags for tagged in en.tag(sentences)] != expected)  # noqa: E731
    child = multiprocessing.get_context("fork").Process(target=check, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_a_result_shows_itself_and_its_words_stay_text(en):
    [tagged] = en.tag([["<script>", "\x1b[2J", "猫", "$x$"]], columns=["upos"])
    assert "\x1b" not in repr(tagged) + str(tagged)
    assert str(tagged).splitlines()[3].startswith("猫" + " " * 8)
    tags, parser = set(), HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.add(tag)
    parser.feed(tagged._repr_html_())
    assert tags == {"div", "table", "tr", "th", "td", "span"}
    assert repr(en("Ana swam.")) == "<Document of 1 sentence\n  Ana/PROPN swam/VERB ./PUNCT>"
