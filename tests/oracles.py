"""Slow, plain restatements of the mathematics, one sentence at a time, in float64."""

from itertools import pairwise, product

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax


def enumerate_paths(unary, pair, triple=None):
    """Every tag sequence, and its score. `pair` is (n-1, K, K)."""
    n, k = unary.shape
    paths = np.array(list(product(range(k), repeat=n)))
    scores = [
        unary[range(n), path].sum() + sum(pair[i, a, b] for i, (a, b) in enumerate(pairwise(path))) for path in paths
    ]
    if triple is not None:
        scores += triple[paths[:, :-2], paths[:, 1:-1], paths[:, 2:]].sum(1)
    return paths, np.array(scores)


def exact(unary, pair, triple=None):
    """Log Z and the marginals."""
    paths, scores = enumerate_paths(unary, pair, triple)
    return logsumexp(scores), np.einsum("p,pnk->nk", softmax(scores), np.eye(unary.shape[1])[paths])


def mean_field(unary, pair, iterations):
    q = softmax(unary, axis=1)
    for _ in range(iterations):
        logits = unary.copy()
        for i, a, b in np.ndindex(pair.shape):
            logits[i + 1, b] += q[i, a] * pair[i, a, b]
            logits[i, a] += q[i + 1, b] * pair[i, a, b]
        q = softmax(logits, axis=1)
    return q


def bregman(unary, pair, temperature):
    """B(w) and the marginals, by minimising the dual."""
    n, k = unary.shape
    if n == 1:
        return temperature * logsumexp(unary / temperature), softmax(unary / temperature)
    folded = pair + unary[1:, None, :]
    folded[0] += unary[0][:, None]

    def factors(free):
        multipliers = np.concatenate([np.zeros(k), free, np.zeros(k)]).reshape(n, k)
        return (folded + multipliers[1:, None, :] - multipliers[:-1, :, None]) / temperature

    def dual(free):
        q = softmax(factors(free), axis=(1, 2))
        return temperature * logsumexp(factors(free), axis=(1, 2)).sum(), (q.sum(1)[:-1] - q.sum(2)[1:]).ravel()

    free = np.zeros((n - 2) * k)
    if n > 2:
        free = minimize(dual, free, jac=True, method="BFGS", options={"gtol": 1e-9}).x
    q = softmax(factors(free), axis=(1, 2))
    return dual(free)[0], np.concatenate([q[:1].sum(2), q.sum(1)])
