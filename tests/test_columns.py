"""Several columns in one model: their agreement, and bundles that share their parts."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from conftest import build, shaken
from torch import nn

from difftag.agreement import Agreement
from difftag.crf import UNKNOWN, Chain
from difftag.decoding import Decoding
from difftag.nn.tables import share_parts
from difftag.predictor import Predictor
from difftag.training.tuning import choose_agreement


@pytest.fixture(scope="module")
def untrained(data):
    """Its columns are at odds with each other."""
    model, network, dataset = build(data, "pos", "conllu", "encoder.depth=1")
    train, dev = dataset.splits["train"], dataset.splits["dev"]
    seen = sorted(set(map(tuple, model.tag_ids(train.tags, len(train.words)).tolist())))
    return Predictor(model, shaken(network)), Predictor(replace(model, combinations=seen), network), train, dev


def unseen_pairs(tags, seen):
    return {
        (a, b, row[a], row[b])
        for a, b in [(0, 1), (0, 2), (1, 2)]
        for row in tags.tolist()
        if not any((own[a], own[b]) == (row[a], row[b]) for own in seen)
    }


@pytest.mark.parametrize("how", [Decoding(), Decoding("sample"), Decoding(n_best=3)])
def test_columns_keep_to_the_pairs_seen_and_the_first_is_left_alone(untrained, how):
    free, bound, _, dev = untrained
    apart, agreed = (predictor.predict(dev.words, dev.lengths, how).tags[0] for predictor in (free, bound))
    assert unseen_pairs(apart, bound.model.combinations)
    assert not unseen_pairs(agreed, bound.model.combinations)
    assert (apart[:, 0] == agreed[:, 0]).all()


def test_a_column_is_the_same_when_asked_for_alone(untrained):
    _, bound, _, dev = untrained
    whole = bound.predict(dev.words, dev.lengths).tags[0]
    for c in range(3):
        assert (bound.predict(dev.words, dev.lengths, columns=[c]).tags[0, :, c] == whole[:, c]).all()


def test_a_given_tag_informs_earlier_columns_and_stays_even_if_at_odds(untrained):
    _, bound, _, dev = untrained
    gold = bound.model.tag_ids(dev.tags, len(dev.words))
    found = bound.predict(dev.words, dev.lengths, given=np.where([False, True, False], gold, UNKNOWN)).tags[0]
    assert (found[:, 1] == gold[:, 1]).all()
    assert not unseen_pairs(found, bound.model.combinations)

    odd = np.stack([gold[:, 0], gold[::-1, 1], gold[:, 2]], axis=1)
    assert unseen_pairs(odd, bound.model.combinations)
    assert (bound.predict(dev.words, dev.lengths, given=odd).tags[0] == odd).all()


def test_a_tag_that_was_never_beside_a_column_rules_nothing_out():
    agreement, chain = Agreement(np.array([[0, 1], [1, UNKNOWN]]), [2, 3]), Chain(np.zeros((1, 3, 3)), np.array([3]))
    narrowed = agreement.narrow(1, chain, [(0, np.array([[0, 1, UNKNOWN]]))])
    assert (narrowed.unary[0] == 0).tolist() == [[False, True, False], [True] * 3, [True] * 3]


def test_agreement_is_kept_only_if_dev_bears_it_out(untrained):
    free, _, train, dev = untrained
    assert choose_agreement(free.model, free.scorer, train, dev).agreement
    tags = free.predict(dev.words, dev.lengths).tags[0]
    at_odds = replace(dev, tags={column.name: column.named(tags[:, c]) for c, column in enumerate(free.model.columns)})
    assert not choose_agreement(free.model, free.scorer, train, at_odds).agreement


def test_a_bundle_learns_from_those_that_share_a_part():
    layer, x = nn.Linear(4, 3, bias=False), torch.ones(4)
    share_parts(layer, ["Case=Gen|Number=Sing", "Case=Gen|Number=Plur", "Case=Dat"], spread=0.1)
    before = layer(x)
    before[0].backward()
    torch.optim.SGD(layer.parameters(), lr=0.1).step()
    assert (layer(x) < before).tolist() == [True, True, False]
