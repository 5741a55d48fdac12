"""The noise process against explicit matrices, and the engine against scripted denoisers."""

from functools import reduce

import numpy as np
import pytest
from scipy.special import log_softmax, rel_entr, softmax

from difftag.crf import UNKNOWN, Chain, Exact
from difftag.diffusion import MaskingDiffusion, Noise, UniformDiffusion

K, T = 4, 8
NOISE = Noise(T, 2.0)
ENGINE = UniformDiffusion(NOISE, Exact(), [K])


def matrix(start, end):
    """Q_{start+1} ... Q_end, each keeping a tag with probability beta."""
    betas = (NOISE.survival(t) / NOISE.survival(t - 1) for t in range(start + 1, end + 1))
    return reduce(np.matmul, (beta * np.eye(K) + (1 - beta) / K for beta in betas), np.eye(K))


def posterior(clean, noisy, t, s):
    weights = matrix(s, t)[:, noisy] * (clean @ matrix(0, s))
    return weights / weights.sum()


def uniform(shape):
    return lambda step: np.random.default_rng(step).random(shape)


def test_the_posterior_of_every_jump_matches_the_matrices():
    clean = np.random.default_rng(0).dirichlet(np.ones(K), (1, K))
    for t in range(1, T + 1):
        for s in range(t):
            expected = [posterior(clean[0, y], y, t, s) for y in range(K)]
            np.testing.assert_allclose(NOISE.posterior(clean, np.arange(K)[None], t, s)[0], expected, atol=1e-12)


@pytest.mark.parametrize("t", [0, 1, 3, T])
def test_corruption_follows_the_matrices(t):
    grid = (np.arange(10_000) + 0.5) / 10_000
    noisy = NOISE.corrupt(np.full(10_000, 2), np.array(t), K, grid)
    np.testing.assert_allclose(np.bincount(noisy, minlength=K) / 10_000, matrix(0, t)[2], atol=1e-3)


def test_decoding_halves_the_step_down_to_zero():
    assert Noise(11).halvings() == [(11, 5), (5, 2), (2, 1), (1, 0)]


@pytest.mark.parametrize("t", [1, 4, T])
def test_the_loss_is_kl_plus_the_denoising_loss(t):
    scores, gold = np.random.default_rng(0).normal(size=(1, 4, K)), np.array([2, UNKNOWN, 0, 1])
    noisy = ENGINE.corrupt(gold[None, :, None], np.array([t]), uniform((1, 4, 1))(0))
    [loss] = ENGINE.loss([Chain(scores, np.array([3]))], gold[None, :, None], noisy, np.array([t]))
    nll = -sum(log_softmax(scores[0, i])[gold[i]] for i in (0, 2))
    both = [
        [posterior(p, noisy[0, i, 0], t, t - 1) for p in (np.eye(K)[gold[i]], softmax(scores[0, i]))] for i in (0, 2)
    ]
    assert loss == pytest.approx(nll + sum(rel_entr(*pair).sum() for pair in both))
    if t == 1:  # the KL term is the log-likelihood of the last jump
        assert loss == pytest.approx(nll - sum(np.log(predicted @ target) for target, predicted in both))


def test_greedy_decoding_stops_each_sentence_when_it_is_sure_or_repeats():
    calls = []

    def denoise(noisy, t, rows=None):
        """Sentence 0 is sure, 1 is unsure but steady, and 2 keeps changing its mind."""
        rows = np.arange(3) if rows is None else rows
        calls.append((int(t[0]), rows.tolist()))
        scores = np.zeros((3, 2, K))
        scores[0, :, 1], scores[1, :, 2], scores[2, :, len(calls) % K] = 20, 1, 1
        return [Chain(scores[rows], np.full(len(rows), 2))]

    tags, [first] = ENGINE.greedy(denoise, np.full((3, 2, 1), UNKNOWN), uniform((3, 2, 1)), threshold=0.9)
    assert calls == [(8, [0, 1, 2]), (4, [1, 2]), (2, [2]), (1, [2])]
    assert tags[:, 0, 0].tolist() == [1, 2, 0]
    assert first.unary[2, 0].argmax() == 1


def test_sampling_follows_the_papers_chain_of_posteriors():
    clean, size = np.array([0.1, 0.2, 0.3, 0.4]), 20_000
    chains = [Chain(np.broadcast_to(np.log(clean), (size, 1, K)), np.ones(size, int))]
    tags, _ = ENGINE.sample(lambda *_: chains, np.full((size, 1, 1), UNKNOWN), uniform((size, 1, 1)))
    expected = np.full(K, 1 / K)
    for t, s in NOISE.halvings():
        expected = expected @ [posterior(clean, y, t, s) for y in range(K)]
    np.testing.assert_allclose(np.bincount(tags.ravel()) / size, expected, atol=0.015)


@pytest.mark.parametrize("how", ["greedy", "sample"])
def test_given_tags_are_clamped_at_every_call(how):
    given, seen, rng = np.tile([[3], [UNKNOWN]], (50, 1, 1)), [], np.random.default_rng(0)

    def denoise(noisy, t, rows=None):
        seen.append(noisy[:, 0, 0].copy())
        return [Chain(rng.normal(size=(len(noisy), 2, K)), np.full(len(noisy), 2)).given(given[: len(noisy), :, 0])]

    tags, _ = getattr(ENGINE, how)(denoise, given, uniform(given.shape), *[0.99] * (how == "greedy"))
    assert len(seen) == 4
    assert all((call == 3).all() for call in [*seen, tags[:, 0, 0]])


MASKING = MaskingDiffusion(3, Exact())


def test_masking_only_hides_and_covers_whole_and_partial_columns():
    gold = np.random.default_rng(0).integers(K, size=(4000, 50, 2))
    noisy, _ = MASKING.noised(gold, np.random.default_rng(1))
    assert ((noisy == gold) | (noisy == UNKNOWN)).all()
    hidden = (noisy == UNKNOWN).mean(1)
    assert (hidden == 1).all(1).mean() == pytest.approx(0.3 + 0.7 / 16, abs=0.03)
    assert (hidden == [0, 1]).all(1).mean() == pytest.approx(0.7 / 16, abs=0.015)


def test_the_masked_loss_is_that_of_the_hidden_tags_given_the_shown():
    rng = np.random.default_rng(0)
    unary, pair, gold = rng.normal(size=(1, 2, K)), rng.normal(size=(K, K)), np.array([[[1], [3]]])
    [loss] = MASKING.loss([Chain(unary, np.array([2]), pair)], gold, np.array([[[1], [UNKNOWN]]]), np.zeros(1))
    assert loss == pytest.approx(-log_softmax(unary[0, 1] + pair[1])[3])


JOINT = np.array([[0.0, 0.32, 0.28], [0.4, 0.0, 0.0]]) + 1e-9


def true_denoiser(noisy, t, rows=None):
    """Of one word in two columns, whose tags follow JOINT."""
    first, second = noisy[:, 0].T
    beliefs = [
        np.where(second[:, None] == UNKNOWN, JOINT.sum(1), JOINT.T[second]),
        np.where(first[:, None] == UNKNOWN, JOINT.sum(0), JOINT[first]),
    ]
    return [Chain(np.log(belief)[:, None], np.ones(len(noisy), int)) for belief in beliefs]


@pytest.mark.parametrize(("threshold", "expected"), [(0, [[0, 0], [1, 0]]), (0.9, [[0, 1], [1, 0]])])
def test_later_calls_make_masked_columns_agree(threshold, expected):
    """Apart, the columns' best tags are (0, 0), which never occurs. The second sentence is given a tag."""
    given = np.array([[[UNKNOWN, UNKNOWN]], [[1, UNKNOWN]]])
    tags, _ = MASKING.greedy(true_denoiser, given, uniform(given.shape), threshold)
    assert tags[:, 0].tolist() == expected
    assert given[1, 0, 1] == UNKNOWN


def test_masked_sampling_is_joint_unless_two_tags_fall_in_one_call():
    given = np.full((20_000, 1, 2), UNKNOWN)
    tags, _ = MASKING.sample(true_denoiser, given, uniform(given.shape))
    found = np.bincount(tags[:, 0] @ [3, 1]).reshape(2, 3) / len(tags)
    np.testing.assert_allclose(found, (2 * JOINT + np.outer(JOINT.sum(1), JOINT.sum(0))) / 3, atol=0.015)
