"""`difftag.load`."""

from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import conllu
import pytest
from support import CASES, in_torch

import difftag as package
from difftag.predict.predictor import Predictor


@pytest.fixture(scope="module")
def tagger(pos):
    return package.load(pos)


def test_one_result_per_sentence_in_order(tagger):
    first, empty, last = tagger.tag([["the", "owls"], [], ("will",)])
    assert list(first) == [("the", "DET", "DT", "Definite=Def"), ("owls", "NOUN", "NNS", "Number=Plur")]
    assert first.tags == ["DET", "NOUN"]
    assert empty.tags == []
    assert last.words == ["will"]
    assert last.columns["xpos"] == ["MD"]


def test_tagging_is_lazy(tagger):
    numbers = count()
    results = tagger.tag(["the", str(i)] for i in numbers)
    assert next(results).words == ["the", "0"]
    assert next(numbers) == 1
    assert [tagged.words[1] for tagged in islice(results, 500)] == list(map(str, range(2, 502)))


@pytest.mark.parametrize("keep", [False, True])
def test_token_lists_get_the_tags_that_the_command_gives(difftag, tagger, pos, write, keep):
    text = (CASES / "mwt.conllu").read_text().replace("PRON", "NOUN").replace("PART", "_")
    sentences, expected = conllu.parse(text), difftag("tag", pos, write("in.conllu", text), *["--keep"] * keep).out
    assert "".join(tagged.to_conllu().serialize() for tagged in tagger.tag(sentences, keep=keep)) == expected
    assert sentences == conllu.parse(text)


def test_given_tags_and_their_faults(tagger):
    [tagged] = tagger.tag([[("the", "VERB"), "owls"]], keep=True, confidence=True, columns="upos")
    assert tagged.tags[0] == "VERB"
    assert tagged.confidence["upos"][0] == 1
    assert list(tagged.columns) == ["upos"]
    with pytest.raises(package.DifftagError, match=r"sentence 3, word 2: .*did you mean VERB"):
        list(tagger.tag([["a"], [], ["b", ("c", "VREB")]], keep=True))
    with pytest.raises(package.DifftagError, match="list of words"):
        list(tagger.tag(["the cat"]))


def test_arguments_of_the_wrong_type_are_our_own_errors(tagger):
    calls = [
        lambda: tagger.tag(None),
        lambda: tagger("Hi", keep=True),
        lambda: tagger("Hi", columns=[1]),
        lambda: tagger("Hi", decode="sample", seed=None),
        lambda: package.load(None),
        lambda: package.load("en", device=0),
        lambda: package.load("en", threads="1"),
    ]
    for call in calls:
        with pytest.raises(package.DifftagError):
            call()


def test_entities_segments_and_tokens(tagger, ner, segmenter):
    [_, tagged] = package.load(ner).tag([["see", "Askel"], ["see", "Port", "Askel", "can", "Brindle", "Mills"]])
    assert [entity[:4] for entity in tagged.entities] == [(1, 3, "LOC", "Port Askel"), (4, 6, "ORG", "Brindle Mills")]
    assert list(package.load(segmenter).segment(["小猫在屋顶", "", "睡觉"])) == [["小猫", "在", "屋顶"], [], ["睡觉"]]
    assert list(tagger.tokenize("The cat will fish. Will it?")) == [
        ["The", "cat", "will", "fish", "."],
        ["Will", "it", "?"],
    ]


def test_threads_can_share_a_tagger(tagger):
    def tags(start):
        return [t.tags for t in tagger.tag([["the", f"w{i}s", "will", f"v{i}"] for i in range(start, start + 300)])]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(tags, range(0, 1200, 100))) == list(map(tags, range(0, 1200, 100)))


def test_the_stored_weights_tag_as_the_stored_graphs_do(tagger, pos, data):
    of_weights = package.Tagger(tagger.pipeline.with_predictor(Predictor(*in_torch(pos))))
    sentences = conllu.parse((data / "dev.conllu").read_text())
    for ours, theirs in zip(*(each.tag(sentences, confidence=True) for each in (tagger, of_weights)), strict=True):
        assert ours.confidence["upos"] == pytest.approx(theirs.confidence["upos"], abs=0.05)
        assert ours.columns == theirs.columns or min(ours.confidence["upos"]) < 0.6
