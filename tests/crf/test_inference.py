"""One contract for every kind of inference, on NumPy and on torch, against independent oracles."""

from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import oracles
import pytest
import torch
from scipy.special import logsumexp, softmax

from difftag.arrays import like, to_numpy
from difftag.crf import UNKNOWN, Bregman, Chain, Directed, Exact, Grammar, MeanField
from difftag.crf.directed import hidden_markov, locally_normalised
from difftag.crf.kernels import guard
from difftag.crf.paths import n_best
from difftag.crf.sums import forward_backward
from difftag.text.spans import Scheme

METHODS = {"exact": Exact(), "trigram": Exact(), "mean_field": MeanField(4), "bregman": Bregman(150, 0.7)}
LENGTHS = (4, 1, 5, 2, 3)
GPU = torch.cuda.is_available()
TORCH = ["cpu", *["cuda"] * GPU, *["kernels"] * bool(find_spec("triton"))]

each_method = pytest.mark.parametrize("kind", METHODS)
each_order = pytest.mark.parametrize("kind", ["exact", "trigram"])


@pytest.fixture(params=["numpy", *TORCH])
def backend(request):
    return request.param


@pytest.fixture
def kind():
    return "exact"


@pytest.fixture
def method(kind):
    return METHODS[kind]


@pytest.fixture
def long(backend):
    """The length of a long sentence. Triton's interpreter takes milliseconds a word."""
    return 40 if backend == "kernels" and not GPU else 5000


@pytest.fixture(params=["shared", "position"])
def make(request, backend, kind, monkeypatch):
    if backend == "kernels" and kind in ("trigram", "bregman"):
        pytest.skip("has no kernel")
    monkeypatch.setenv("DIFFTAG_KERNELS", str(int(backend == "kernels")))
    monkeypatch.setattr(guard, "is_kept", lambda *_: True)  # torch must not stand in for a faulty kernel
    device = "cuda" if GPU and backend != "cpu" else "cpu"
    convert = np.asarray if backend == "numpy" else lambda x: torch.as_tensor(x, device=device)

    def make(lengths=LENGTHS, tags=3, scale=1.0, dtype=np.float64, seed=0):
        rng, size = np.random.default_rng(seed), (len(lengths), max(lengths))
        steps = () if request.param == "shared" else (size[0], size[1] - 1)
        unary, pair, triple = (
            convert((rng.uniform(-reach, reach, shape) * scale).astype(dtype))
            for reach, shape in [(2, (*size, tags)), (1, (*steps, tags, tags)), (1, (tags,) * 3)]
        )
        return Chain(unary, convert(np.array(lengths)), pair, triple=triple if kind == "trigram" else None)

    return make


def sentences(chain):
    """Each sentence's unpadded scores, as the oracles take them."""
    unary = to_numpy(chain.unary).astype(float)
    size, length, tags = unary.shape
    pair = 0.0 if chain.transitions is None else to_numpy(chain.transitions).astype(float)
    pair = np.broadcast_to(pair, (size, length - 1, tags, tags))
    triple = [] if chain.triple is None else [to_numpy(chain.triple).astype(float)]
    return [(unary[b, :n], pair[b, : n - 1], *triple) for b, n in enumerate(to_numpy(chain.lengths))]


def expected_marginals(method, *scores):
    if isinstance(method, MeanField):
        return oracles.mean_field(*scores, method.iterations)
    return (oracles.bregman(*scores, method.temperature) if isinstance(method, Bregman) else oracles.exact(*scores))[1]


def random_tags(chain, unknown=0.0):
    rng = np.random.default_rng(1)
    tags = rng.integers(chain.unary.shape[2], size=tuple(chain.unary.shape[:2]))
    return like(np.where(rng.random(tags.shape) < unknown, UNKNOWN, tags), chain.lengths)


@each_method
@pytest.mark.parametrize("lengths", [LENGTHS, (1, 1), (2,)])
def test_marginals_and_decoding_match_the_oracle(make, method, lengths):
    chain = make(lengths)
    marginals, best = to_numpy(method.marginals(chain)), to_numpy(method.decode(chain))
    for b, (unary, *rest) in enumerate(sentences(chain)):
        expected = expected_marginals(method, unary, *rest)
        np.testing.assert_allclose(marginals[b, : len(unary)], expected, atol=1e-5)
        paths, scores = oracles.enumerate_paths(unary, *rest)
        assert list(best[b, : len(unary)]) == list(paths[scores.argmax()] if method == Exact() else expected.argmax(1))


@each_method
@pytest.mark.parametrize("unknown", [0.0, 0.4])
def test_loss_matches_the_oracle(make, method, unknown):
    chain = make()
    gold = random_tags(chain, unknown)
    for loss, tags, (unary, *rest) in zip(
        to_numpy(method.loss(chain, gold)), to_numpy(gold), sentences(chain), strict=True
    ):
        tags = tags[: len(unary)]
        known = np.flatnonzero(tags != UNKNOWN)
        masked = np.where((tags[:, None] == UNKNOWN) | (tags[:, None] == np.arange(3)), unary, -60.0)
        if isinstance(method, MeanField):
            expected = -np.log(oracles.mean_field(unary, *rest, 4)[known, tags[known]]).sum()
        elif isinstance(method, Bregman):
            expected = oracles.bregman(unary, *rest, 0.7)[0] - oracles.bregman(masked, *rest, 0.7)[0]
        else:
            expected = oracles.exact(unary, *rest)[0] - oracles.exact(masked, *rest)[0]
        assert loss == pytest.approx(expected, abs=1e-4)


@each_method
@pytest.mark.parametrize(("backend", "unknown"), [("cpu", 0.0), *((backend, 0.4) for backend in TORCH)])
def test_gradients_match_finite_differences(make, method, unknown):
    torch.manual_seed(0)
    chain = make((4, 1, 3))
    gold = random_tags(chain, unknown)
    method = replace(method, iterations=40) if isinstance(method, Bregman) else method

    def both(unary, pair, triple=None):
        loss, log_marginals = method.fit(replace(chain, unary=unary, pair=pair, triple=triple), gold, unknown > 0)
        return loss.sum(), log_marginals[chain.mask]

    scores = [x.requires_grad_() for x in (chain.unary, chain.pair, chain.triple) if x is not None]
    assert torch.autograd.gradcheck(both, scores, atol=1e-4, fast_mode=True)


@each_method
def test_huge_scores_stay_finite(make, method):
    chain = make(scale=5000, dtype=np.float32)
    np.testing.assert_allclose(to_numpy(method.marginals(chain)).sum(-1), 1, atol=1e-4)
    assert np.isfinite(to_numpy(method.loss(chain, random_tags(chain, 0.3)))).all()


@each_order
@pytest.mark.parametrize("scale", [1, 14, 25, 5000])  # on both sides of the switch to logarithms
def test_exact_inference_is_right_at_any_scale(make, scale):
    chain = make(scale=scale, dtype=np.float32)
    found, marginals = Exact().partition(chain), to_numpy(Exact().marginals(chain))
    pairs = triples = 0
    for b, (unary, *rest) in enumerate(sentences(chain)):
        log_z, expected = oracles.exact(unary, *rest)
        assert [float(found.value[b]), float(forward_backward(chain).log_z()[b])] == pytest.approx([log_z] * 2, 1e-5)
        np.testing.assert_allclose(marginals[b, : len(unary)], expected, atol=1e-4)
        np.testing.assert_allclose(to_numpy(found.unary)[b, : len(unary)], expected, atol=1e-4)
        paths, scores = oracles.enumerate_paths(unary, *rest)
        hot, chance = np.eye(3)[paths], softmax(scores)
        pairs += np.einsum("p,pia,pib->ab", chance, hot[:, :-1], hot[:, 1:])
        triples += np.einsum("p,pia,pib,pic->abc", chance, hot[:, :-2], hot[:, 1:-1], hot[:, 2:])
    np.testing.assert_allclose(to_numpy(found.pair).reshape(-1, 3, 3).sum(0), pairs, atol=1e-3)
    if chain.triple is not None:
        np.testing.assert_allclose(to_numpy(found.triple), triples, atol=1e-3)


@each_method
def test_long_sentences_keep_their_precision(make, method, long):
    method = Bregman(4) if isinstance(method, Bregman) else method
    single, double = (make((long, 7), scale=3, dtype=dtype) for dtype in (np.float32, np.float64))
    np.testing.assert_allclose(to_numpy(method.marginals(single)), to_numpy(method.marginals(double)), atol=1e-3)
    assert (to_numpy(method.decode(single))[0] == to_numpy(method.decode(double))[0]).all()


def test_a_long_chain_matches_the_plain_recursions(make, long):
    chain = make((long,), scale=3, dtype=np.float32)
    [(unary, pair)] = sentences(chain)
    alpha = unary[0]
    for scores, step in zip(unary[1:], pair, strict=True):
        alpha = np.logaddexp.reduce(alpha[:, None] + step) + scores
    assert float(Exact().partition(chain).value[0]) == pytest.approx(logsumexp(alpha), rel=1e-5)
    np.testing.assert_allclose(
        to_numpy(MeanField(2).marginals(chain))[0], oracles.mean_field(unary, pair, 2), atol=1e-4
    )


@pytest.mark.parametrize("backend", ["numpy", "cpu"])
def test_bregman_becomes_viterbi_as_it_cools(make):
    chain = make()
    same = Bregman(500, 0.005).decode(chain) == Exact().decode(chain)
    assert to_numpy(same)[to_numpy(chain.mask)].all()


@each_method
@pytest.mark.parametrize(
    ("backend", "name"), [("numpy", "iob1"), ("numpy", "iob2"), *((b, "bioes") for b in ["numpy", *TORCH])]
)
def test_constrained_decoding_is_legal_and_keeps_given_tags(make, method, name):
    scheme, lengths = Scheme(name), np.tile([6, 3, 4], 2)
    tags = scheme.tagset(["A", "B"])
    chain = make(tuple(lengths), len(tags), scale=4, dtype=np.float32)
    given = np.full((6, 6), UNKNOWN)
    given[:, 1] = tags.index("I-B")
    chain = chain.given(like(given, chain.lengths)).constrained_by(Grammar(*scheme.grammar(tags)))
    uniform = like(np.random.default_rng(0).random((6, 6)), chain.unary)
    resolved = method.resolve(chain)
    for paths in (method.decode(chain), forward_backward(resolved).sample(uniform), n_best(resolved, 2)[0][:, 0]):
        flat = [tags[i] for i in to_numpy(paths)[to_numpy(chain.mask)]]
        assert not list(scheme.illegal(flat, lengths))
        assert (to_numpy(paths)[:, 1] == tags.index("I-B")).all()


@each_order
def test_given_tags_inform_their_neighbours(make):
    chain = make()
    given = random_tags(chain, 0.6)
    marginals = to_numpy(Exact().marginals(chain.given(given)))
    for b, (unary, *rest) in enumerate(sentences(chain)):
        paths, scores = oracles.enumerate_paths(unary, *rest)
        tags = to_numpy(given)[b, : len(unary)]
        fits = ((paths == tags) | (tags == UNKNOWN)).all(1)
        expected = np.einsum("p,pnk->nk", softmax(scores[fits]), np.eye(3)[paths[fits]])
        np.testing.assert_allclose(marginals[b, : len(unary)], expected, atol=1e-6)


@each_order
@pytest.mark.parametrize("backend", ["numpy", "cpu", *["cuda"] * GPU])
@pytest.mark.parametrize("pairs", [True, False])
@pytest.mark.parametrize("count", [2, 7])
def test_n_best_lists_match_enumeration(make, pairs, count):
    chain = make() if pairs else replace(make(), pair=None, triple=None)
    found, exists = map(to_numpy, n_best(chain, count))
    for b, (unary, *rest) in enumerate(sentences(chain)):
        paths, scores = oracles.enumerate_paths(unary, *rest)
        assert found[b, exists[b], : len(unary)].tolist() == paths[np.argsort(-scores)[:count]].tolist()


@each_order
@pytest.mark.parametrize("backend", ["numpy", "cpu", *["cuda", "kernels"] * GPU])
def test_samples_follow_the_distribution(make):
    chain, draws = make((3,)), 20_000
    rows = like(np.zeros(draws, int), chain.lengths)
    pair = chain.pair if chain.pair.ndim == 2 else chain.pair[rows]
    many = Chain(chain.unary[rows], chain.lengths[rows], pair, triple=chain.triple)
    samples = to_numpy(forward_backward(many).sample(like(np.random.default_rng(0).random((draws, 3)), chain.unary)))
    _, scores = oracles.enumerate_paths(*sentences(chain)[0])
    np.testing.assert_allclose(np.bincount(samples @ [9, 3, 1], minlength=27) / draws, softmax(scores), atol=0.01)


@each_order
@pytest.mark.parametrize("backend", ["numpy", "cpu"])
def test_local_normalisation_gives_the_product_of_each_steps_softmax(make):
    chain = make()
    gold, local = random_tags(chain), locally_normalised(chain)
    np.testing.assert_allclose(to_numpy(forward_backward(local).log_z()), 0, atol=1e-9)
    for loss, tags, (unary, pair, *triple) in zip(
        Directed().loss(local, gold), gold.tolist(), sentences(chain), strict=True
    ):
        expected = 0
        for i, scores in enumerate(unary):
            scores = scores + (pair[i - 1, tags[i - 1]] if i else 0)
            scores = scores + (triple[0][tags[i - 2], tags[i - 1]] if triple and i > 1 else 0)
            expected += logsumexp(scores) - scores[tags[i]]
        assert float(loss) == pytest.approx(expected)


@pytest.mark.parametrize("order", [0, 1, 2])
@pytest.mark.parametrize("backend", ["numpy", "cpu"])
def test_an_hmm_scores_its_transitions_from_edge_to_edge(make, order):
    chain, table = make(), np.random.default_rng(0).normal(size=(4,) * (order + 1))
    gold = random_tags(chain)
    found = hidden_markov(chain.unary, chain.lengths, like(table, chain.unary)).score(gold)
    for score, tags, (unary, _) in zip(found, gold.tolist(), sentences(chain), strict=True):
        path = [3] * order + tags[: len(unary)] + [3] * (order > 0)
        moves = sum(table[tuple(path[i : i + order + 1])] for i in range(len(path) - order))
        assert float(score) == pytest.approx(moves + unary[range(len(unary)), tags[: len(unary)]].sum())


@pytest.mark.parametrize("shape", [(5, 5), (8, 11, 5, 5)])
def test_bregman_in_float32_holds_up_to_its_widest_pair_scores(shape):
    rng = np.random.default_rng(0)
    chain = Chain(rng.normal(0, 40, (8, 12, 5)), rng.integers(1, 13, 8), rng.choice([-29.9, 29.9], shape))
    found, expected = (
        Bregman(3).partition(chain.mapped(lambda scores, own=own: scores.astype(own))) for own in ("float32", "float64")
    )
    for ours, exact in zip(found[:3], expected[:3], strict=True):
        np.testing.assert_allclose(ours, exact, rtol=1e-4, atol=1e-3)
