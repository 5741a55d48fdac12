"""Every model learns, and every kind of layer exports."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch
from support import agree_at_any_length, build, fit, shaken, tagger_of, trainer_of

from difftag.arrays import to_numpy
from difftag.columns import Entities
from difftag.nn.layers import Dropout
from difftag.predict import word_cache
from difftag.predict.decoding import Decoding
from difftag.predict.predictor import Predictor
from difftag.tagging.annotator import Options
from difftag.tagging.labeller import Labeller
from difftag.tagging.pipeline import Pipeline
from difftag.text.record import Record
from difftag.text.spans import Scheme, spans_in
from difftag.training.tuning import calibrate, dev_score

DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available()]
NEURAL = ["uni", "crf", "mf", "bregman", "diff_uni", "diff_crf", "diff_mf", "diff_bregman", "diff_mask"]
LINEAR = ["hmm", "feature_hmm", "memm", "feature_crf"]
EXPERTS = ["linear.features=[lower,lower@-1,lower@+1]", "recurrent.features=[lower]", "recurrent.width=16"]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", [*NEURAL, "bilstm_crf", *LINEAR, *(f"{name} order=2" for name in LINEAR)])
def test_every_model_learns_from_partly_tagged_sentences(data, name, device):
    epochs = [] if name.startswith("hmm") else [f"train.epochs={1 if name.startswith('feature_hmm') else 4}"]
    model, network, dataset = build(data, "pos", "conllu", *f"model={name}".split(), "columns=upos", *epochs)
    train = dataset.splits["train"]
    train = replace(train, tags={"upos": [tag if i % 7 else None for i, tag in enumerate(train.tags["upos"])]})
    assert fit(model, network.to(device), train, dataset.splits["dev"]) > 97


@pytest.mark.parametrize("device", DEVICES)
def test_a_network_and_its_experts_each_learn_to_tag_alone(data, device):
    model, network, dataset = build(data, "pos", "conllu", *EXPERTS, "columns=upos", "embedding.adversarial=0.15")
    assert fit(model, network.to(device), dataset.splits["train"], dataset.splits["dev"]) > 97
    for alone in ("network", "linear", "recurrent"):
        for name, expert in network.experts.items():
            expert.share = float(name == alone)
        assert dev_score(model, network, dataset.splits["dev"]) > 95


def test_in_tagging_the_scores_are_a_weighted_sum_of_the_networks_and_its_experts(data):
    model, network, dataset = build(data, "pos", "conllu", *EXPERTS, "columns=upos")
    predictor, dev = Predictor(model, shaken(network)), dataset.splits["dev"].first(60)

    def scores(linear, recurrent):
        network.experts.linear.share, network.experts.recurrent.share = linear, recurrent
        return predictor.each_batch(dev.words, dev.lengths, lambda _, decoded: decoded.chains[0].unary)[0]

    own, linear, recurrent = scores(0, 0), scores(1, 0), scores(0, 1)
    assert not torch.allclose(own, linear) and not torch.allclose(own, recurrent)
    torch.testing.assert_close(scores(0.2, 0.3), 0.5 * own + 0.2 * linear + 0.3 * recurrent, atol=1e-4, rtol=1e-4)


def test_an_adversary_raises_the_loss(data):
    def loss(size):
        model, network, dataset = build(data, "pos", "conllu", f"embedding.adversarial={size}")
        objective = trainer_of(model, network, dataset.tagged("train"), None).objective
        return objective(network.eval(), objective.batches(200)[0], np.random.default_rng(0)).item()

    assert loss(0) < loss(0.1) < loss(0.3)


@pytest.mark.parametrize(
    "settings",
    [
        ["size=s", "model=diff_crf", "encoder.depth=1", "encoder.heads=2", "denoiser.depth=1", "denoiser.heads=2"],
        ["model=mf", "encoder.kind=lstm", "embedding.bigrams=true", "embedding.characters=conv"],
        ["model=memm", "order=2"],
        EXPERTS,
    ],
    ids=["paper", "lstm", "linear", "experts"],
)
def test_graphs_agree_with_torch_at_unseen_lengths_and_any_padding(data, settings):
    model, network, dataset = build(data, "pos", "conllu", *settings, "columns=upos,xpos")
    agree_at_any_length(model, shaken(network), dataset.splits["train"].words)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", [*NEURAL, "hmm", "hmm order=2", "memm", "memm order=2"])
def test_no_decoder_gives_an_illegal_sequence_even_untrained(data, name, device):
    model, network, dataset = build(data, "ner", "bio", *f"model={name}".split())
    predictor, dev = Predictor(replace(model, threshold=0.99), shaken(network).to(device)), dataset.splits["dev"]
    given = {"ner": [tag if tag.startswith("I") and i % 2 else "_" for i, tag in enumerate(dev.tags["ner"])]}
    for options in [Options(confidence=True), Options("sample", draws=3), Options(n_best=3)]:
        for reading in Labeller(Pipeline(predictor), options).annotate(Record(dev.words, dev.lengths), given):
            exists = [True] * len(dev.words)
            if options.n_best > 1:
                exists = np.repeat(~np.isnan(reading.probabilities), dev.lengths)
            assert not [i for i, _ in dev.kinds["ner"].scheme.illegal(reading.tags["ner"], dev.lengths) if exists[i]]
            assert all(
                tag in ("_", own) for tag, own, ok in zip(given["ner"], reading.tags["ner"], exists, strict=True) if ok
            )


@pytest.mark.parametrize(("name", "scheme"), list(product(["crf", "mf", "uni", "crf order=2"], ["iob2", "bioes"])))
def test_confidence_in_tags_and_entities_matches_enumeration(data, name, scheme):
    model, network, _ = build(data, "ner", "bio", *f"model={name}".split())
    column = replace(model.columns[0], kind=Entities(Scheme(scheme)), temperature=1.7)
    model = replace(
        model, columns=(replace(column, tags=column.kind.scheme.tagset(["X"] if scheme == "bioes" else "XY")),)
    )
    tagger = tagger_of(model, shaken(network))
    sentences = [["Port", "Askel", "can"], ["see", "Mills", ("Askel", "I-X"), "dog"], [("Askel", "B-X"), "owl"]]
    for tagged in tagger.tag(sentences, n_best=100, confidence=True, keep=True):
        readings = [tagged, *tagged.alternatives]
        assert sum(reading.probability for reading in readings) == pytest.approx(1, abs=1e-4)
        for reading in readings[:10]:
            for i, tag in enumerate(reading.tags):
                expected = sum(other.probability for other in readings if other.tags[i] == tag)
                assert reading.confidence["ner"][i] == pytest.approx(expected, abs=1e-4)
            for entity in reading.entities:
                having = (r for r in readings if entity[:3] in spans_in(r.tags, np.array([len(r)])))
                assert entity.probability == pytest.approx(sum(other.probability for other in having), abs=1e-4)


def test_calibration_finds_the_temperature_that_drew_the_tags(data):
    model, network, dataset = build(data, "pos", "conllu", "model=crf", "columns=upos")
    shaken(network).heads[0].unary.weight *= 4
    hot, train = replace(model, columns=(replace(model.columns[0], temperature=2.0),)), dataset.splits["train"]
    drawn = Predictor(hot, network).predict(train.words, train.lengths, Decoding("sample")).tags[0, :, 0]
    found = calibrate(model, network, replace(train, tags={"upos": model.columns[0].named(drawn)}))
    assert found.columns[0].temperature == pytest.approx(2.0, rel=0.15)


def test_a_full_word_cache_starts_again_without_changing_any_vector(data, monkeypatch):
    model, network, _ = build(data, "pos", "conllu")
    roomy = word_cache.WordCache(model, shaken(network))
    monkeypatch.setattr(word_cache, "_BYTES", 4 * 32 * 50)
    tight, found = word_cache.WordCache(model, network), []
    for start in range(0, 400, 20):
        words = ["the", *(f"w{i}s" for i in range(start, start + 30))]
        found.append((tight.look_up(words), roomy.look_up(words)))
    for (ours, rows), (theirs, places) in found:
        assert len(ours.vectors) == 50
        np.testing.assert_allclose(to_numpy(ours.vectors[rows]), to_numpy(theirs.vectors[places]), atol=1e-5)


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = Dropout(0.3)(torch.ones(301, 333))
    assert (float((dropped == 0).float().mean()), float(dropped.mean())) == pytest.approx((0.3, 1), abs=0.01)


def test_asking_for_one_column_computes_only_that_one(data):
    model, network, dataset = build(data, "pos", "conllu", "model=crf")
    tagger, sentences = tagger_of(model, shaken(network)), dataset.splits["dev"].sentences()[:9]
    whole = [tagged.columns["xpos"] for tagged in tagger.tag(sentences)]
    network.heads[0] = network.heads[2] = torch.nn.Module()  # which cannot be called
    assert [tagged.tags for tagged in tagger.tag(sentences, columns="xpos")] == whole
