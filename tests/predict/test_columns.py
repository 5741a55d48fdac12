"""Several columns in one model: their agreement, and bundles that share their parts."""

from collections import Counter
from dataclasses import replace

import conllu
import numpy as np
import pytest
import torch
from support import assert_fails, build, shaken
from torch import nn

from difftag import load
from difftag.columns import Bundles
from difftag.crf import UNKNOWN, Chain
from difftag.model.agreement import Agreement, combinations
from difftag.nn.export import Graphs
from difftag.nn.tables import share_parts
from difftag.predict.decoding import Decoding
from difftag.predict.predictor import Predictor
from difftag.predict.trace import trace
from difftag.training.objective import Objective
from difftag.training.teacher import SoftTargets
from difftag.training.tuning import choose_agreement


@pytest.fixture(scope="module")
def untrained(data):
    """Its columns are at odds with each other."""
    model, network, dataset = build(data, "pos", "conllu", "encoder.depth=1")
    train, dev = dataset.tagged("train"), dataset.tagged("dev")
    seen = combinations(model.tag_ids(train.tags, len(train.words)))
    model = replace(model, columns=tuple(replace(column, temperature=1.3) for column in model.columns))
    return Predictor(model, shaken(network)), Predictor(replace(model, combinations=seen), network), train, dev


def unseen_pairs(tags, seen):
    return {
        (a, b, row[a], row[b])
        for a, b in [(0, 1), (0, 2), (1, 2)]
        for row in tags.tolist()
        if not any((own[a], own[b]) == (row[a], row[b]) for own in seen)
    }


@pytest.mark.parametrize("how", [Decoding(), Decoding("sample", draws=2), Decoding(n_best=3)])
def test_columns_keep_to_the_pairs_seen_and_the_first_is_left_alone(untrained, how):
    free, bound, _, dev = untrained
    apart, agreed = (predictor.predict(dev.words, dev.lengths, how).tags for predictor in (free, bound))
    assert unseen_pairs(apart[0], bound.spec.combinations)
    assert not unseen_pairs(np.concatenate(agreed), bound.spec.combinations)
    assert how.n_best > 1 or (apart[0, :, 0] == agreed[0, :, 0]).all()


def test_draws_and_lists_follow_one_distribution(untrained):
    """A word has so few readings that a list holds them all."""
    _, bound, _, _ = untrained
    words, lengths = ["the"], np.array([1])
    listed = bound.predict(words, lengths, Decoding(n_best=100))
    chances = dict(zip(map(bytes, listed.tags), np.exp(listed.sentence_scores[:, 0]), strict=True))
    assert sum(chances.values()) == pytest.approx(1, abs=1e-4)
    assert (np.diff(listed.sentence_scores[:, 0]) < 1e-4).all()

    drawn = [bound.predict(words, lengths, Decoding("sample", seed, draws=100)) for seed in range(10)]
    counts = Counter(bytes(tags) for own in drawn for tags in own.tags)
    assert {key: counts[key] / 1000 for key in chances} == pytest.approx(chances, abs=0.05)
    assert np.exp(drawn[0].sentence_scores[:, 0]) == pytest.approx([chances[bytes(t)] for t in drawn[0].tags], abs=1e-5)


def test_a_list_starts_with_its_likeliest_reading(untrained):
    _, bound, _, dev = untrained
    short, long = (bound.predict(dev.words, dev.lengths, Decoding(n_best=k)).sentence_scores for k in (3, 20))
    assert (np.diff(short, axis=0) <= 0).all()
    assert (np.diff(long, axis=0) <= 0).all()
    assert np.mean(short[0] > long[0] - 1e-6) > 0.5  # even where every reading is about as likely as the next


def test_a_column_is_the_same_when_asked_for_alone(untrained):
    _, bound, _, dev = untrained
    whole = bound.predict(dev.words, dev.lengths).tags[0]
    for c in range(3):
        assert (bound.predict(dev.words, dev.lengths, columns=[c]).tags[0, :, c] == whole[:, c]).all()


def test_a_given_tag_informs_earlier_columns_and_stays_even_if_at_odds(untrained):
    _, bound, _, dev = untrained
    gold = bound.spec.tag_ids(dev.tags, len(dev.words))
    found = bound.predict(dev.words, dev.lengths, given=np.where([False, True, False], gold, UNKNOWN)).tags[0]
    assert (found[:, 1] == gold[:, 1]).all()
    assert not unseen_pairs(found, bound.spec.combinations)

    odd = np.stack([gold[:, 0], gold[::-1, 1], gold[:, 2]], axis=1)
    assert unseen_pairs(odd, bound.spec.combinations)
    assert (bound.predict(dev.words, dev.lengths, given=odd).tags[0] == odd).all()


def test_a_tag_that_was_never_beside_a_column_rules_nothing_out():
    agreement = Agreement(np.array([[0, 1, 1], [1, UNKNOWN, 1], [2, 0, 1], [UNKNOWN, 2, 1]]), [3, 3])
    chain = Chain(np.zeros((1, 3, 3)), np.array([3]))
    narrowed = agreement.narrow(1, chain, [(0, np.array([[0, 1, UNKNOWN]]))])
    assert (narrowed.unary[0] == 0).tolist() == [[False, True, True], [True] * 3, [True] * 3]


def test_a_slip_in_the_training_data_counts_for_little():
    agreement = Agreement(np.array(combinations(np.array([[0, 0]] * 50 + [[1, 1]] * 2730 + [[0, 1]]))), [2, 2])
    narrowed = agreement.narrow(1, Chain(np.zeros((1, 2, 2)), np.array([2])), [(0, np.array([[0, 1]]))])
    assert narrowed.unary[0].tolist() == [[0, -4], [-50, 0]]


def test_agreement_is_kept_only_if_dev_bears_it_out(untrained):
    free, _, train, dev = untrained
    assert choose_agreement(free.spec, free.scorer, train, dev).agreement
    tags = free.predict(dev.words, dev.lengths).tags[0]
    at_odds = replace(dev, tags={column.name: column.named(tags[:, c]) for c, column in enumerate(free.spec.columns)})
    assert not choose_agreement(free.spec, free.scorer, train, at_odds).agreement


def test_given_tags_in_columns_not_asked_for_count_in_both_interfaces(difftag, write):
    rows = [("They", "_"), ("can", "VERB"), ("fish", "_")]
    text = "".join(f"{i}\t{word}\t_\t{tag}" + "\t_" * 6 + "\n" for i, (word, tag) in enumerate(rows, 1)) + "\n"
    for keep, expected in [(False, "MD"), (True, "VBP")]:
        found = difftag("tag", "en", write("in.conllu", text), "--columns=xpos", *["--keep"] * keep)
        [tagged] = load("en").tag(conllu.parse(text), columns=["xpos"], keep=keep)
        assert found.rows[1][4] == expected
        assert tagged.tags[1] == expected


def test_keep_refuses_fields_in_which_it_finds_no_label(difftag, write):
    path = write("in.tsv", "They\tPRP\ncan\tVBP\nfish\tNN\n")
    refused = difftag("tag", "en", path, "--format=columns", "--keep")
    assert_fails(refused, 1, "--label-column")
    assert refused.out == ""
    assert "can\tVBP\n" in difftag("tag", "en", path, "--format=columns", "--keep", "--columns=xpos").out


def test_masking_with_several_columns_exports_and_traces(data):
    model, network, dataset = build(data, "pos", "conllu", "model=diff_mask", "encoder.depth=1")
    words, lengths = dataset.splits["dev"].words[:9], np.array([9])
    graphs = Graphs(model, shaken(network.stored(False))).scorer()
    expected, found = (trace(Predictor(model, own), words, lengths, Decoding()) for own in (network, graphs))
    assert (found.best == expected.best).all()
    assert (found.seen == UNKNOWN).sum(-1).tolist() == [[hidden] * 9 for hidden in (3, 2, 1)]
    assert ((found.seen == found.best[-1]) | (found.seen == UNKNOWN)).all()


def test_under_masking_a_certain_teacher_is_the_same_as_gold_tags(data):
    model, network, dataset = build(data, "pos", "conllu", "model=diff_mask")
    train = dataset.splits["train"]
    tags, losses = model.tag_ids(train.tags, len(train.words)), []
    for targets in (tags, SoftTargets.of_gold(tags)):
        objective = Objective(model, network.recipe, train.words, train.lengths, targets)
        losses.append(float(objective(network.frozen(), objective.batches(200)[0], np.random.default_rng(0))))
    assert losses[0] == pytest.approx(losses[1], rel=1e-4)


def test_a_bundle_learns_from_those_that_share_a_part():
    layer, x = nn.Linear(4, 3, bias=False), torch.ones(4)
    share_parts(layer, list(map(Bundles().parts, ["Case=Gen|Number=Sing", "Case=Gen|Number=Plur", "Case=Dat"])), 0.1)
    before = layer(x)
    before[0].backward()
    torch.optim.SGD(layer.parameters(), lr=0.1).step()
    assert (layer(x) < before).tolist() == [True, True, False]
