"""What is particular to the HMM, the MEMM and the feature CRF."""

from collections import Counter

import numpy as np
import pytest
import torch
from scipy.optimize import minimize
from support import build, fit, shaken, trainer_of

from difftag.model.features import values_of
from difftag.predict.predictor import Predictor
from difftag.training.listener import Listener
from difftag.training.methods.counts import transitions
from difftag.training.methods.lbfgs import Search
from difftag.training.methods.row_adam import RowAdam

NO_DROPOUT = [f"embedding.{kind}_dropout=0" for kind in ("word", "rare", "feature", "bigram")]


def slash(write, lines, *settings):
    for split in ("train", "dev"):
        path = write(f"{split}.txt", "".join(line + "\n" for line in lines))
    return build(path.parent, "pos", "txt", "corpus.format=slash", *settings)


def unary_scores(model, network, words):
    predictor, lengths = Predictor(model, network.frozen()), np.array([len(words)])
    return predictor.each_batch(words, lengths, lambda _, decoded: decoded.chains[0].unary[0])[0]


@pytest.mark.parametrize(("name", "learns"), [("feature_crf", True), ("memm", False)])
def test_label_bias(write, name, learns):
    """Only the second word tells the two paths apart. An MEMM has by then chosen, and each state has one way on."""
    lines = ["r/R1 i/I b/B"] * 30 + ["r/R2 o/O b/B"] * 10 + ["x/R1 o/I b/B", "y/R2 i/O b/B"] * 30
    settings = ["embedding.features=form", "embedding.bigrams=false", "train.method=lbfgs", "train.epochs=2"]
    model, network, dataset = slash(write, lines, f"model={name}", *settings, *NO_DROPOUT)
    fit(model, network, *dataset.splits.values())
    found = Predictor(model, network.frozen()).predict(["r", "o", "b"], np.array([3])).tags[0, :, 0]
    assert model.columns[0].named(found) == (["R2", "O", "B"] if learns else ["R1", "I", "B"])


def test_templates_add_the_weights_of_each_neighbour(write):
    features = "embedding.features=[form, suffix1@-2, kind+suffix1@+1]"
    model, network, _ = slash(
        write, ["as/A is/B 1990/A us/B"] * 2, "model=feature_crf", features, "embedding.bigrams=false"
    )
    table, encoder, words = shaken(network).words.table.weight, network.encoder, ["is", "as", "was", "1990"]
    table[0] = 0
    # The table holds the templates by offset: suffix1 has "s", form has four words, kind+suffix1 has "plain s".
    expected = [
        encoder.edges[0] + table[3] + table[6],
        encoder.edges[0] + table[2] + table[6],
        table[1],
        table[1] + table[4] + encoder.edges[2],
    ]
    torch.testing.assert_close(unary_scores(model, network, words), torch.stack(expected) + encoder.bias)


def test_words_fall_into_classes():
    words = ["1990", "42", "3.5", "B2B", "...", "NATO", "Rome", "well-off", "McCoy-2000"]
    kinds = "year digits number mixed symbol capitals capitalised plain- mixed".split()
    assert values_of("kind", words, words) == kinds
    assert values_of("shape", words, words)[-1] == "XxXxx-dd"


def test_counted_emissions_are_relative_frequencies(data):
    model, network, dataset = build(data, "pos", "conllu", "model=hmm", "columns=upos", "order=0", "train.prior=1e-6")
    train = dataset.splits["train"]
    fit(model, network, train, train)
    pairs, tags = Counter(zip(train.words, train.tags["upos"], strict=True)), Counter(train.tags["upos"])
    noun, verb = (model.columns[0].ids[tag] for tag in ("NOUN", "VERB"))
    for word in ("fish", "can", "walk"):
        vector = (
            network.embed(*map(network.array, model.lexicon.encode([word])))[0].detach() + network.encoder.bias.data
        )
        expected = np.log(pairs[word, "NOUN"] / tags["NOUN"]) - np.log(pairs[word, "VERB"] / tags["VERB"])
        assert float(vector[noun] - vector[verb]) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("order", [1, 2])
def test_counted_transitions_recover_the_process_that_drew_the_tags(order):
    rng, edge = np.random.default_rng(0), 2
    truth = rng.dirichlet([2, 2, 1], (3,) * order)
    truth[(edge,) * order] = [0.7, 0.3, 0]
    sentences = []
    for _ in range(2500):
        tags = [edge] * order
        while (tag := rng.choice(3, p=truth[tuple(tags[-order:])])) != edge:
            tags.append(tag)
        sentences.append(tags[order:])
    found = transitions(np.concatenate(sentences), np.array(list(map(len, sentences))), 2, order)
    np.testing.assert_allclose(found.sum(-1), 1)
    histories = [(0,), (1,), (2,)] if order == 1 else [(2, 2), (2, 0), (0, 1), (1, 1)]
    np.testing.assert_allclose([found[h] for h in histories], [truth[h] for h in histories], atol=0.05)


def test_a_feature_hmm_normalises_its_emissions_over_words(data):
    model, network, dataset = build(data, "pos", "conllu", "model=feature_hmm", "columns=upos", "train.epochs=1")
    fit(model, network, *dataset.splits.values())
    vectors = network.embed(*map(network.array, model.lexicon.encode(model.lexicon.vocabulary)))
    torch.testing.assert_close((vectors + network.encoder.bias).exp().sum(0), torch.ones(vectors.shape[1]))


@pytest.mark.parametrize("l1", [0.0, 3.0])
def test_lbfgs_finds_the_minimum_that_scipy_does(l1):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(30, 12)), rng.normal(size=30)

    def smooth(x):
        residual = a @ np.asarray(x) - b
        return residual @ residual / 2, torch.from_numpy(a.T @ residual)

    def split(z):  # x as the difference of two positive parts makes the penalty smooth
        return smooth(z[:12] - z[12:])[0] + l1 * z.sum()

    best = minimize(split, np.zeros(24), bounds=[(0, None)] * 24, tol=1e-12).x
    start = torch.zeros(12, dtype=torch.float64)
    search = Search(l1, start, *smooth(start))
    for _ in range(40):
        search.advance(smooth)
    np.testing.assert_allclose(search.x, best[:12] - best[12:], atol=1e-4)
    assert (int((search.x == 0).sum()) > 2) == (l1 > 0)


@pytest.mark.parametrize("method", ["lbfgs", "stochastic"])
def test_l1_empties_weights_and_l2_shrinks_them(data, method):
    def weights(*penalties):
        settings = ["model=feature_crf", "columns=upos", f"train.method={method}", "train.epochs=2"]
        settings += ["train.table_learning_rate=0.1", "train.batch_size=128"]
        model, network, dataset = build(data, "pos", "conllu", *settings, *penalties)
        fit(model, network, *dataset.splits.values())
        return network.words.table.weight.detach()

    free = weights()
    assert weights("train.l1=1").count_nonzero() < 0.6 * free.count_nonzero()
    assert weights("train.l2=10").norm() < 0.6 * free.norm()


def test_lbfgs_resumes_where_it_was(data):
    def start():
        model, network, dataset = build(data, "pos", "conllu", "model=memm", "train.method=lbfgs", "train.epochs=1")
        return trainer_of(model, network, *dataset.splits.values())

    unbroken, broken, resumed = start(), start(), start()
    list(unbroken.run(Listener()))
    list(zip(range(4), broken.run(Listener()), strict=False))
    resumed.restore(broken.state())
    list(resumed.run(Listener()))
    torch.testing.assert_close(resumed.best, unbroken.best, atol=0, rtol=0)


def test_row_adam_takes_the_same_steps_from_sparse_and_dense_gradients():
    tables = [torch.nn.Embedding(9, 4, sparse=sparse, _weight=torch.ones(9, 4)) for sparse in (True, False)]
    for table in tables:
        optimizer = RowAdam([{"params": [table.weight], "lr": 0.1}], l1=0.01, l2=0.02)
        for rows in torch.tensor([[1, 1, 2], [3, 4, 4], [2, 5, 1]]):
            (table(rows) * torch.arange(-1, 3)).square().sum().backward()
            optimizer.step()
            optimizer.zero_grad()
    torch.testing.assert_close(tables[0].weight, tables[1].weight)
    assert (tables[0].weight != 1).any(1).nonzero().ravel().tolist() == [1, 2, 3, 4, 5]
