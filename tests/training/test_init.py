from dataclasses import replace

import numpy as np
import pytest
import synthetic
from support import Notes, assert_fails, build, in_torch, shaken, small_recipe

import difftag as api
from difftag.model.archive import TAGGER, Component
from difftag.nn.storage import save_model
from difftag.predict.predictor import Predictor
from difftag.training import rehearsal
from difftag.training.dataset import Dataset
from difftag.training.setup import set_up

MORE = [
    ("a", "DET", "DT", "Definite=Ind", "_"),
    ("zébu", "NOUN", "NN", "Number=Sing", "_"),
    ("will", "AUX", "MD", "VerbForm=Fin", "_"),
    ("graze", "VERB", "VB", "Style=Coll|VerbForm=Inf", "_"),
]
KINDS = {
    "with experts": ["linear.features=[lower,suffix2@-1]", "recurrent.features=[shape,lower]"],
    "over characters": ["embedding.characters=conv"],
    "of trigrams": ["order=2", "head.hidden=8"],
    "with pairs by position": ["head.pairs=position", "embedding.characters=lstm"],
    "of masking": ["model=diff_mask"],
    "linear": ["model=feature_crf"],
    "hmm": ["model=feature_hmm"],
}


@pytest.mark.parametrize("settings", KINDS.values(), ids=KINDS)
def test_before_training_the_network_is_its_parent(data, write, tmp_path, settings):
    """Whatever words and tags are added, the old tags keep their scores."""
    old, network, dataset = build(data, "pos", "conllu", *settings)
    network = shaken(network).stored(old.architecture.int8_tables)
    save_model(tmp_path / "parent.pt", network, {TAGGER: Component.of(old.to_json(), {})}, {}, None)
    train = write("more.conllu", synthetic.conllu([MORE] * 2) + synthetic.treebank(20, 5))
    recipe = small_recipe("pos", data, "conllu", f"init={tmp_path / 'parent.pt'}", f"corpus.train={train}")
    child, objective = set_up(Dataset.read(recipe, Notes()), "cpu", Notes())
    new = objective.spec
    assert "zébu" in new.lexicon.known - old.lexicon.known
    assert new.columns[2].tags == (*old.columns[2].tags, "Definite=Ind")

    dev = dataset.splits["dev"].first(60)

    def scores(spec, scorer):
        predictor = Predictor(replace(spec, threshold=0.0), scorer)
        [chains] = predictor.each_batch(dev.words, dev.lengths, lambda _, decoded: decoded.chains)
        return chains

    before, after = scores(old, network), scores(new, child.frozen())
    is_normalised = settings in (KINDS["hmm"], KINDS["of masking"])  # over the tags, and so the new one too
    for c in range(2 if is_normalised else 3):
        np.testing.assert_allclose(after[c].unary[..., : old.sizes[c]], before[c].unary, atol=1e-4)
    if not new.diffusion:
        np.testing.assert_allclose(after[0].pair, before[0].pair, atol=1e-4)


def test_a_model_learns_corrections_and_forgets_nothing(difftag, pos, data, write, tmp_path, monkeypatch):
    monkeypatch.setattr(rehearsal, "_WORDS", 320)
    rows = [
        [(word, upos, "_", "_", "_") for word, upos, *_ in MORE[:3]] + [(verb, "VERB", "_", "_", "_")]
        for verb in synthetic.VERBS
    ]
    rows += [[("well", "INTJ", "_", "_", "_"), *rows[0]]] * 3
    train = write("new.conllu", synthetic.conllu(rows * 3, lambda form, _: {"zébu": "bos"}.get(form, form)))
    options = ["--train", train, "--dev", train, "--threads=1", "--set=train.learning_rate=0.02"]  # for a tiny network
    result = difftag("train", "pos", "--init", pos, *options, "-o", tmp_path / "run")
    assert result.code == 0, result.err
    assert "keeping the tokeniser" in result.err
    assert "keeping the lemmatiser" in result.err
    assert str(pos.parent).encode() not in (tmp_path / "run/model.pt").read_bytes()
    temperatures = [
        [column.temperature for column in in_torch(path)[0].columns] for path in (pos, tmp_path / "run/model.pt")
    ]
    assert temperatures[0] == temperatures[1]

    [sentence] = api.load(tmp_path / "run/model.pt").tag([["well", "a", "zébu", "will", "see"]])
    assert sentence.columns["upos"] == ["INTJ", "DET", "NOUN", "AUX", "VERB"]
    assert sentence.columns["lemma"][2] == "bos"
    before, after = (
        difftag("eval", model, data / "dev.conllu", "--json").json["scores"]
        for model in (pos, tmp_path / "run/model.pt")
    )
    for column in ("upos", "xpos", "feats", "lemma"):
        assert after[column]["accuracy"] > before[column]["accuracy"] - 1, column


def test_another_tag_set_takes_the_place_of_the_old_and_entities_of_all(pos, data, write):
    text = synthetic.treebank(20, 5).replace("\tNOUN\t", "\tN\t")
    for name, suffix, more, tags in [
        ("pos", "conllu", [f"corpus.train={write('n.conllu', text)}"], ("ADJ", "AUX", "DET", "N", "PUNCT", "VERB")),
        ("ner", "bio", [], ("B-LOC", "B-ORG", "I-LOC", "I-ORG", "O")),
    ]:
        dataset = Dataset.read(small_recipe(name, data, suffix, f"init={pos}", *more), Notes())
        network, objective = set_up(dataset, "cpu", Notes())
        assert sorted(objective.spec.columns[0].tags) == list(tags)
        assert len(objective.spec.columns) == (3 if name == "pos" else 1)
        assert network.heads[0].shared not in network.inherited
        assert (network.encoder.norm.weight in network.inherited) == (name == "pos")  # with something to forget


def test_entities_in_another_scheme_go_on_in_the_parents(ner, data, write):
    train = write("train.bio", "see\tO\nTarn\tS-LOC\nwill\tO\nPort\tB-LOC\nAskel\tE-LOC\n\n")
    recipe = small_recipe("ner", data, "bio", f"init={ner}", f"corpus.train={train}", f"corpus.dev={train}")
    _, objective = set_up(Dataset.read(recipe, Notes()), "cpu", Notes())
    [column] = objective.spec.columns
    assert column.tags == in_torch(ner)[0].columns[0].tags
    assert column.named(objective.gold[:5, 0]) == ["O", "B-LOC", "O", "B-LOC", "I-LOC"]


def test_what_cannot_be_a_start_is_refused(difftag, segmenter, data, tmp_path):
    train = ["train", "pos", "--train", data / "train.conllu", "-o", tmp_path / "run"]
    assert_fails(difftag(*train, "--init", tmp_path / "run/model.pt", "--overwrite"), 1, "would be replaced")
    assert_fails(difftag(*train, "--init", segmenter), 1, "finds words")
    assert_fails(difftag(*train, "--init", tmp_path / "none.pt"), 1, "none.pt: no such model file")
    assert_fails(difftag(*train, "--init", "en", "--set", "model=hmm"), 1, "init brings its own network")
