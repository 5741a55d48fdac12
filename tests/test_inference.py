"""One contract for every kind of inference, on NumPy and on torch, against independent oracles."""

from dataclasses import replace

import numpy as np
import oracles
import pytest
import torch
from scipy.special import logsumexp, softmax

from difftag.arrays import like, to_numpy
from difftag.crf import UNKNOWN, Bregman, Chain, Exact, Grammar, MeanField
from difftag.crf.paths import n_best
from difftag.crf.sums import forward_backward
from difftag.data.spans import Scheme

METHODS = {"exact": Exact(), "mean_field": MeanField(4), "bregman": Bregman(150, 0.7)}
LENGTHS = (4, 1, 5, 2, 3)
CUDA = pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU"))

each_method = pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)


@pytest.fixture(params=["numpy", "cpu", CUDA])
def convert(request):
    return np.asarray if request.param == "numpy" else lambda x: torch.as_tensor(x, device=request.param)


@pytest.fixture(params=["shared", "position"])
def make(request, convert):
    def make(lengths=LENGTHS, tags=3, scale=1.0, dtype=np.float64, seed=0):
        rng, size = np.random.default_rng(seed), (len(lengths), max(lengths))
        unary = rng.uniform(-2, 2, (*size, tags)) * scale
        steps = () if request.param == "shared" else (size[0], size[1] - 1)
        pair = rng.uniform(-1, 1, (*steps, tags, tags)) * scale
        return Chain(convert(unary.astype(dtype)), convert(np.array(lengths)), convert(pair.astype(dtype)))

    return make


def sentences(chain):
    """Each sentence's unpadded scores, as the oracles take them."""
    unary = to_numpy(chain.unary).astype(float)
    size, length, tags = unary.shape
    pair = 0.0 if chain.transitions is None else to_numpy(chain.transitions).astype(float)
    pair = np.broadcast_to(pair, (size, length - 1, tags, tags))
    return [(unary[b, :n], pair[b, : n - 1]) for b, n in enumerate(to_numpy(chain.lengths))]


def expected_marginals(method, unary, pair):
    if isinstance(method, MeanField):
        return oracles.mean_field(unary, pair, method.iterations)
    return (
        oracles.bregman(unary, pair, method.temperature) if isinstance(method, Bregman) else oracles.exact(unary, pair)
    )[1]


def random_tags(chain, unknown=0.0):
    rng = np.random.default_rng(1)
    tags = rng.integers(chain.unary.shape[2], size=tuple(chain.unary.shape[:2]))
    return like(np.where(rng.random(tags.shape) < unknown, UNKNOWN, tags), chain.lengths)


@each_method
@pytest.mark.parametrize("lengths", [LENGTHS, (1, 1), (2,)])
def test_marginals_and_decoding_match_the_oracle(make, method, lengths):
    chain = make(lengths)
    marginals, best = to_numpy(method.marginals(chain)), to_numpy(method.decode(chain))
    for b, (unary, pair) in enumerate(sentences(chain)):
        expected = expected_marginals(method, unary, pair)
        np.testing.assert_allclose(marginals[b, : len(unary)], expected, atol=1e-5)
        paths, scores = oracles.enumerate_paths(unary, pair)
        assert list(best[b, : len(unary)]) == list(paths[scores.argmax()] if method == Exact() else expected.argmax(1))


@each_method
@pytest.mark.parametrize("unknown", [0.0, 0.4])
def test_loss_matches_the_oracle(make, method, unknown):
    chain = make()
    gold = random_tags(chain, unknown)
    for loss, tags, (unary, pair) in zip(
        to_numpy(method.loss(chain, gold)), to_numpy(gold), sentences(chain), strict=True
    ):
        tags = tags[: len(unary)]
        known = np.flatnonzero(tags != UNKNOWN)
        masked = np.where((tags[:, None] == UNKNOWN) | (tags[:, None] == np.arange(3)), unary, -60.0)
        if isinstance(method, MeanField):
            expected = -np.log(oracles.mean_field(unary, pair, 4)[known, tags[known]]).sum()
        elif isinstance(method, Bregman):
            expected = oracles.bregman(unary, pair, 0.7)[0] - oracles.bregman(masked, pair, 0.7)[0]
        else:
            expected = oracles.exact(unary, pair)[0] - oracles.exact(masked, pair)[0]
        assert loss == pytest.approx(expected, abs=1e-4)


@each_method
@pytest.mark.parametrize("shape", [(3, 3), (3, 3, 3, 3)])
@pytest.mark.parametrize("unknown", [0.0, 0.4])
def test_gradients_match_finite_differences(method, shape, unknown):
    torch.manual_seed(0)
    unary, pair = (torch.randn(size, dtype=torch.float64, requires_grad=True) for size in [(3, 4, 3), shape])
    chain = Chain(unary, torch.tensor([4, 1, 3]), pair)
    gold, method = (
        random_tags(chain, unknown),
        replace(method, iterations=40) if isinstance(method, Bregman) else method,
    )

    def both(unary, pair):
        loss, log_marginals = method.fit(replace(chain, unary=unary, pair=pair), gold)
        return loss.sum(), log_marginals[chain.mask]

    assert torch.autograd.gradcheck(both, (unary, pair), atol=1e-4, fast_mode=True)


@each_method
def test_huge_scores_stay_finite(make, method):
    chain = make(scale=5000, dtype=np.float32)
    np.testing.assert_allclose(to_numpy(method.marginals(chain)).sum(-1), 1, atol=1e-4)
    assert np.isfinite(to_numpy(method.loss(chain, random_tags(chain, 0.3)))).all()


@pytest.mark.parametrize("scale", [1, 19, 25, 5000])  # on both sides of the switch to logarithms
def test_exact_inference_is_right_at_any_scale(make, scale):
    chain = make(scale=scale, dtype=np.float32)
    messages = forward_backward(chain)
    log_z, marginals = to_numpy(messages.log_z()), to_numpy(Exact().marginals(chain))
    counts = []
    for b, (unary, pair) in enumerate(sentences(chain)):
        expected = oracles.exact(unary, pair)
        assert log_z[b] == pytest.approx(expected[0], rel=1e-5)
        np.testing.assert_allclose(marginals[b, : len(unary)], expected[1], atol=1e-4)
        paths, scores = oracles.enumerate_paths(unary, pair)
        counts.append(np.einsum("p,pia,pib->ab", softmax(scores), np.eye(3)[paths[:, :-1]], np.eye(3)[paths[:, 1:]]))
    np.testing.assert_allclose(to_numpy(messages.pair_marginals()).reshape(-1, 3, 3).sum(0), sum(counts), atol=1e-3)


@pytest.mark.parametrize("method", [Exact(), MeanField(4), Bregman(4)], ids=METHODS)
def test_five_thousand_words_keep_their_precision(make, method):
    single, double = (make((5000, 7), scale=3, dtype=dtype) for dtype in (np.float32, np.float64))
    np.testing.assert_allclose(to_numpy(method.marginals(single)), to_numpy(method.marginals(double)), atol=1e-3)
    assert (to_numpy(method.decode(single))[0] == to_numpy(method.decode(double))[0]).all()


def test_log_z_of_a_long_chain_matches_the_plain_recursion(make):
    chain = make((5000,), scale=3, dtype=np.float32)
    [(unary, pair)] = sentences(chain)
    alpha = unary[0]
    for scores, step in zip(unary[1:], pair, strict=True):
        alpha = np.logaddexp.reduce(alpha[:, None] + step) + scores
    assert float(forward_backward(chain).log_z()[0]) == pytest.approx(logsumexp(alpha), rel=1e-5)


def test_bregman_becomes_viterbi_as_it_cools(make):
    chain = make()
    same = Bregman(500, 0.005).decode(chain) == Exact().decode(chain)
    assert to_numpy(same)[to_numpy(chain.mask)].all()


@each_method
@pytest.mark.parametrize("name", ["iob1", "iob2", "bioes"])
def test_constrained_decoding_is_legal_and_keeps_given_tags(make, method, name):
    scheme, lengths = Scheme(name), np.tile([6, 3, 4], 10)
    tags = scheme.tagset(["A", "B"])
    chain = make(tuple(lengths), len(tags), scale=4, dtype=np.float32)
    given = np.full((30, 6), UNKNOWN)
    given[:, 1] = tags.index("I-B")
    chain = chain.given(like(given, chain.lengths)).under(Grammar(*scheme.grammar(tags)))
    uniform = like(np.random.default_rng(0).random((30, 6)), chain.unary)
    resolved = method.resolve(chain)
    for paths in (method.decode(chain), forward_backward(resolved).sample(uniform), n_best(resolved, 2)[0][:, 0]):
        flat = [tags[i] for i in to_numpy(paths)[to_numpy(chain.mask)]]
        assert not list(scheme.illegal(flat, lengths))
        assert (to_numpy(paths)[:, 1] == tags.index("I-B")).all()


def test_given_tags_inform_their_neighbours(make):
    chain = make()
    given = random_tags(chain, 0.6)
    marginals = to_numpy(Exact().marginals(chain.given(given)))
    for b, (unary, pair) in enumerate(sentences(chain)):
        paths, scores = oracles.enumerate_paths(unary, pair)
        tags = to_numpy(given)[b, : len(unary)]
        fits = ((paths == tags) | (tags == UNKNOWN)).all(1)
        expected = np.einsum("p,pnk->nk", softmax(scores[fits]), np.eye(3)[paths[fits]])
        np.testing.assert_allclose(marginals[b, : len(unary)], expected, atol=1e-6)


@pytest.mark.parametrize("pairs", [True, False])
def test_n_best_lists_match_enumeration(make, pairs):
    chain = make() if pairs else replace(make(), pair=None)
    found, exists = map(to_numpy, n_best(chain, 7))
    for b, (unary, pair) in enumerate(sentences(chain)):
        paths, scores = oracles.enumerate_paths(unary, pair)
        assert found[b, exists[b], : len(unary)].tolist() == paths[np.argsort(-scores)[:7]].tolist()


def test_samples_follow_the_distribution(make):
    chain, draws = make((3,)), 20_000
    rows = like(np.zeros(draws, int), chain.lengths)
    many = Chain(chain.unary[rows], chain.lengths[rows], chain.pair if chain.pair.ndim == 2 else chain.pair[rows])
    samples = to_numpy(forward_backward(many).sample(like(np.random.default_rng(0).random((draws, 3)), chain.unary)))
    _, scores = oracles.enumerate_paths(*sentences(chain)[0])
    np.testing.assert_allclose(np.bincount(samples @ [9, 3, 1], minlength=27) / draws, softmax(scores), atol=0.01)
