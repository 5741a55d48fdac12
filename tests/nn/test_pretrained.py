"""Word vectors and pretrained encoders. The encoder is a tiny RoBERTa that the tests make."""

import gzip
import shutil
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from support import Notes, agree_at_any_length, build, fit, in_torch, shaken, small_recipe
from tiny_encoders import tiny_roberta

from difftag import load
from difftag.errors import DifftagError
from difftag.experiments.folder import RunFolder
from difftag.model.archive import TAGGER, ModelFile
from difftag.nn.int8_layers import dequantised
from difftag.nn.storage import float_weights
from difftag.predict.predictor import Predictor
from difftag.training import precision, run
from difftag.training.listener import Listener
from difftag.training.pretrained import fetch
from difftag.training.tuning import dev_score
from difftag.training.vectors import read_vectors


@pytest.fixture(scope="module")
def roberta(tmp_path_factory):
    return tiny_roberta(tmp_path_factory.mktemp("roberta"))


@pytest.fixture(scope="module")
def subwords(roberta, data):
    return fetch(small_recipe("pos", data, "conllu", f"vectors={roberta}")).pieces


def test_every_word_gets_pieces_and_none_is_a_control_token(subwords):
    pieces = subwords.encode(["cat", "</s>", "<pad>", "", " ", "\u200b", "ü" * 64])
    assert pieces[:, 0].all() and not set(pieces.ravel()) & {1, 2, 3}
    assert (pieces > 0).sum(1)[[0, -1]].tolist() == [1, 8]
    assert pieces[-1, -1] == subwords.encode(["ü"])[0, 2]


def test_each_word_is_found_with_context_on_both_sides_at_any_length(subwords):
    rng, lengths = np.random.default_rng(0), np.array([1, 7, 8, 9, 10, 150])
    counts, mask = rng.integers(1, 9, (6, 150, 1)), np.arange(150) < lengths[:, None]
    pieces = (10 + np.arange(6 * 150 * 8).reshape(6, 150, 8)) * (np.arange(8) < counts)
    rows, places = replace(subwords, pooling="ends").sequences(pieces, mask)
    assert (subwords.sequences(pieces, mask)[1] == places[..., :1]).all()
    assert rows.shape[1] <= 40 and (rows[:, 0] == 1).all()
    assert (rows[np.arange(len(rows)), (rows > 0).sum(1) - 1] == 3).all()
    assert (rows.ravel()[places] == np.stack([pieces[..., 0], pieces.max(2)], -1))[mask].all()
    inner = places[-1, 5:-5] % rows.shape[1]
    assert inner.min() >= 4 and inner.max() < 36


def assert_stored_once(file):
    """The encoder's matrices are in int8, and its graph has no large tensor but torch's."""
    stored = torch.load(file.path, weights_only=True)["weights"]
    large = {name for name, x in stored.items() if name.startswith("pretrained.") and x.numel() >= 48 * 48}
    assert large and {stored[name].dtype for name in large} == {torch.int8}
    graph = file.graph_index(TAGGER)["contextualise"]
    assert graph["tensors"] and all(member.startswith("data/") for member in graph["tensors"])


def test_a_fine_tuned_model_is_whole_without_its_source(roberta, data, tmp_path, monkeypatch):
    source = shutil.copytree(roberta, tmp_path / "source")
    settings = ["model=diff_mf", "columns=upos", f"encoder.pretrained={source}", "encoder.depth=0", "train.epochs=3"]
    recipe = small_recipe(
        "pos", data, "conllu", *settings, "train.pretrained_learning_rate=3e-3", "train.checkpointing=true"
    )
    metrics = run.train(recipe, folder := RunFolder(tmp_path / "run"), Listener(), "cpu", threads=1)
    untrained = fetch(recipe).start
    shutil.rmtree(source)
    assert metrics["export"]["precision"] == "int8"
    assert metrics["export"]["drift"] > 0
    assert metrics["dev"]["scores"]["upos"]["accuracy"] > 90
    with ModelFile(folder.model) as file:
        assert not any(str(tmp_path).encode() in file.read(name) for name in file.names())
        assert_stored_once(file)
        weights = float_weights(file)
    name = "embeddings.word_embeddings.weight"  # which training leaves as it is
    torch.testing.assert_close(
        weights[f"pretrained.transformer.{name}"], untrained.state_dict()[name], atol=1e-3, rtol=0
    )

    words = ["the", "owl", "will", "see", "</s>", "\u200b", "."] * 100
    model, network = in_torch(folder.model)
    expected = model.columns[0].named(Predictor(model, network).predict(words, np.array([700])).tags[0, :, 0])
    monkeypatch.setitem(sys.modules, "transformers", None)
    [tagged] = load(folder.model, "cpu").tag([words])
    assert np.mean(np.array(tagged.tags) == expected) > 0.95


def test_an_encoder_that_fails_in_integers_is_still_stored_in_int8(roberta, data, monkeypatch):
    spec, network, dataset = build(data, "pos", "conllu", f"encoder.pretrained={roberta}", "columns=upos")
    monkeypatch.setattr(precision, "quantised", lambda *_: 1 / 0)
    monkeypatch.setattr(precision, "Graphs", lambda _, small: SimpleNamespace(scorer=lambda: small))  # for speed
    exported = precision.export(spec, shaken(network), dataset.splits["dev"], True, listener := Notes())
    assert exported.report["precision"] == "int8 weights" and 0 < exported.report["drift"] < 0.005
    assert "not exporting in int8: division" in listener.notes[0] and "exported in int8 weights" in listener.notes[1]
    stored = exported.encoder.state_dict()
    assert stored["transformer.encoder.layer.0.output.dense.levels"].dtype == torch.int8
    torch.testing.assert_close(dequantised(stored), dict(network.pretrained.state_dict()), atol=0.003, rtol=0)


def test_input_embeddings_export_and_survive_being_stored(roberta, data):
    model, network, dataset = build(data, "pos", "conllu", f"vectors={roberta}", "columns=upos")
    rows = list(map(network.array, model.lexicon.encode(["cat", "unheard-of"])))
    before = shaken(network).embed(*rows)
    torch.testing.assert_close(network.stored(int8=True).embed(*rows), before, atol=0.05, rtol=0)
    agree_at_any_length(model, network, dataset.splits["train"].words)


def test_vectors_teach_words_that_training_never_saw(write, tmp_path):
    rng = np.random.default_rng(0)
    words = {f"w{i}": "AB"[rng.integers(2)] for i in range(300)}
    lines = [f"{word} {' '.join(map(str, rng.normal(tag == 'A', 0.1, 3)))}\n" for word, tag in words.items()]
    tagged = [f"{word.upper()}/{tag}\n" for word, tag in words.items()]
    write("train.txt", "".join(tagged[:200]))
    write("dev.txt", "".join(tagged[200:]))
    vectors = write("vectors.txt.gz", gzip.compress("".join(lines).encode()))
    model, network, dataset = build(
        tmp_path, "pos", "txt", "corpus.format=slash", f"vectors={vectors}", "embedding.features=shape"
    )
    fit(model, network, *dataset.splits.values())
    assert dev_score(model, network.stored(int8=True), dataset.splits["dev"]) > 95


@pytest.mark.parametrize("header", ["", "4 2\n", "\ufeff4 2\r\n"])
def test_vector_files_as_they_come(write, header):
    path = write("v.vec", header + "1990 1 2 \n. . . 0.5 -1e-2\n\nof\t3\t4\nof 5 6")
    words, vectors = read_vectors(path, 10)
    assert words == ["1990", ". . .", "of"]
    np.testing.assert_allclose(vectors, [[1, 2], [0.5, -0.01], [3, 4]])
    assert read_vectors(path, 1)[0] == ["1990"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a 1 2\nb 1\n", ":2: expected a word and 2 numbers"),
        ("a 0.1 0.2\nb 0.1 0.2 0.3\n", ":2: expected a word and 2 numbers"),
        ("a 1 2\nb 1 nan\n", ":2: expected"),
        ("a 0,1 0,2\n", ":1: expected a word and then its numbers"),
        ("3 2\na 1 2\n", "header says 3"),
        (b"a 1 2\n\xe9 1 2\n", ":2: .* not UTF-8"),
        ("", "holds 0 vectors"),
    ],
)
def test_a_faulty_vector_file_is_named_with_its_line(write, content, message):
    with pytest.raises(DifftagError, match=message):
        read_vectors(write("v.txt", content), 10)


def test_a_missing_source_or_extra_is_explained(data, roberta, monkeypatch):
    with pytest.raises(DifftagError, match=r"glove\.txt: no such file"):
        fetch(small_recipe("pos", data, "conllu", "vectors=glove.txt"))
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(DifftagError, match=r"pip install 'difftag\[pretrained\]'"):
        fetch(small_recipe("pos", data, "conllu", f"encoder.pretrained={roberta}"))
