"""`difftag.load`."""

from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import conllu
import pytest
from conftest import CASES

import difftag as package
from difftag.model.archive import open_model
from difftag.nn.network import load_network
from difftag.predict.predictor import Predictor


@pytest.fixture(scope="module")
def tagger(pos):
    return package.load(pos)


def test_one_result_per_sentence_in_order(tagger):
    first, empty, last = tagger.tag([["the", "owls"], [], ("will",)])
    assert list(first) == [("the", "DET", "DT", "Definite=Def"), ("owls", "NOUN", "NNS", "Number=Plur")]
    assert (first.tags, empty.tags, last.words, last.columns["xpos"]) == (["DET", "NOUN"], [], ["will"], ["MD"])


def test_tagging_is_lazy(tagger):
    numbers = count()
    results = tagger.tag(["the", str(i)] for i in numbers)
    assert (next(results).words, next(numbers)) == (["the", "0"], 1)
    assert [tagged.words[1] for tagged in islice(results, 500)] == list(map(str, range(2, 502)))


@pytest.mark.parametrize("keep", [False, True])
def test_token_lists_get_the_tags_that_the_command_gives(difftag, tagger, pos, write, keep):
    text = (CASES / "mwt.conllu").read_text().replace("PRON", "NOUN").replace("PART", "_")
    sentences, expected = conllu.parse(text), difftag("tag", pos, write("in.conllu", text), *["--keep"] * keep).out
    assert "".join(tagged.to_conllu().serialize() for tagged in tagger.tag(sentences, keep=keep)) == expected
    assert sentences == conllu.parse(text)


def test_given_tags_and_their_faults(tagger):
    [tagged] = tagger.tag([[("the", "VERB"), "owls"]], keep=True, confidence=True, columns="upos")
    assert (tagged.tags[0], tagged.confidence["upos"][0], list(tagged.columns)) == ("VERB", 1, ["upos"])
    with pytest.raises(package.DifftagError, match=r"sentence 3, word 2: .*did you mean VERB"):
        list(tagger.tag([["a"], [], ["b", ("c", "VREB")]], keep=True))
    with pytest.raises(package.DifftagError, match="list of words"):
        list(tagger.tag(["the cat"]))


def test_entities_segments_and_tokens(tagger, ner, segmenter):
    [_, tagged] = package.load(ner).tag([["see", "Askel"], ["see", "Port", "Askel", "can", "Brindle", "Mills"]])
    assert tagged.entities == [(1, 3, "LOC", "Port Askel", None), (4, 6, "ORG", "Brindle Mills", None)]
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
    with open_model(pos) as (model, _):
        in_torch = package.Tagger(Predictor(model, load_network(model, pos, "cpu")))
    sentences = conllu.parse((data / "dev.conllu").read_text())
    assert list(in_torch.tag(sentences)) == list(tagger.tag(sentences))
