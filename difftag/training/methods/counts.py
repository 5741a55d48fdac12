"""An HMM's weights by counting, after TnT (Brants 2000)."""

from collections.abc import Iterator

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view

from difftag.arrays import Floats, Ints, to_numpy
from difftag.crf import UNKNOWN
from difftag.nn.heads import MarkovHead
from difftag.nn.linear import TemplateWeights
from difftag.training.methods.method import Method, Position

_RARE = 10  # occurrences; such words stand in for unknown ones
_EM_STEPS = 50
_CLASS_PRIOR = 8.0  # the weight of a wider class of words, in occurrences


class Counts(Method):
    """One pass, which sets every weight from counts."""

    def epoch(self, at: Position) -> Iterator[None]:
        if at.step:
            return
        network, objective, tables, biases = self.network, self.objective, [], []
        assert isinstance(network.words, TemplateWeights)
        rows = to_numpy(network.words.rows(network.array(objective.rows.features)))
        for tags, column, head in zip(objective.gold.T, objective.spec.columns, network.heads, strict=True):
            assert isinstance(head, MarkovHead)
            size, known = len(column.tags), tags != UNKNOWN
            counts = _tally((objective.types[known], tags[known]), (len(rows), size))
            table, bias = emissions(counts, rows, len(network.words.table.weight), self.settings.prior)
            tables.append(table)
            biases.append(bias)
            head.weights[-1].data.copy_(network.array(np.log(transitions(tags, objective.lengths, size, column.order))))
        network.words.table.weight.data.copy_(network.array(np.concatenate(tables, 1)))
        network.get_parameter("encoder.bias").data.copy_(network.array(np.concatenate(biases)))
        with torch.no_grad():
            rng = np.random.default_rng(0)
            at.loss = sum(float(objective(network, batch, rng)) for batch in self.whole_corpus(8192))
        at.words += self.words
        yield

    def prepare_to_tag(self) -> None:
        """Counted emissions need no normaliser."""


def emissions(counts: Floats, rows: Ints, size: int, prior: float) -> tuple[Floats, Floats]:
    """Weights that sum, over a word's known features and with the bias, to log p(tag | word) / p(tag).

    By Bayes' rule that is log p(word | tag), up to a constant for each word. `rows` (types, F) go
    from the word itself to ever wider classes. Each is smoothed towards the next, and its weights
    are the difference between the two.
    """
    rare = counts * (counts.sum(1, keepdims=True) <= _RARE)
    overall = _normalised(counts.sum(0) + 0.1)
    unknown = _normalised(rare.sum(0) + overall)
    table, belief = np.zeros((size, counts.shape[1])), np.tile(unknown, (len(rows), 1))
    for level, of_types in reversed(list(enumerate(rows.T))):
        seen = np.zeros_like(table)
        np.add.at(seen, of_types, rare if level else counts)
        seen[0] = 0
        narrower = _normalised(seen[of_types] + belief * (_CLASS_PRIOR if level else prior))
        table[of_types], belief = np.log(narrower / belief), narrower
    table[0] = 0
    return table, np.log(unknown / overall)


def transitions(tags: Ints, lengths: Ints, size: int, order: int) -> Floats:
    """p(tag | the `order` tags before it), with `size` as the edge, by deleted interpolation."""
    padded = np.insert(tags, np.repeat(np.concatenate([[0], np.cumsum(lengths)]), order), size)
    grams = sliding_window_view(padded, order + 1)
    if order > 1:  # a sentence's end is followed by the next one's start, which nothing predicts
        grams = grams[(grams[:, -2:] != size).any(1)]
        grams = np.where(grams[:, 1:2] == size, np.maximum(grams, [size, 0, 0]), grams)
    counts = _tally(tuple(grams[(grams != UNKNOWN).all(1)].T), (size + 1,) * (order + 1))

    levels = [counts.sum(tuple(range(order - n))) for n in range(order + 1)]
    # EM finds the weights under which each n-gram is likeliest when it is itself left out.
    held_out = [(level - 1) / np.maximum(level.sum(-1, keepdims=True) - 1, 1) for level in levels]
    chances = np.stack(np.broadcast_arrays(*held_out), -1)[counts > 0] + 1e-12
    weights: Floats = np.ones(order + 1)
    for _ in range(_EM_STEPS):
        weights = _normalised(counts[counts > 0] @ _normalised(chances * weights) + 1)
    estimate, mixture = _normalised(levels[0] + 0.1), np.zeros_like(counts)
    for weight, level in zip(weights, levels, strict=True):
        estimate = _normalised(level + 1e-3 * estimate)  # an unseen history falls back on a shorter one
        mixture += weight * estimate
    return mixture


def _tally(index: tuple[Ints, ...], shape: tuple[int, ...]) -> Floats:
    return np.bincount(np.ravel_multi_index(index, shape), minlength=np.prod(shape)).reshape(shape).astype(float)


def _normalised(weights: Floats) -> Floats:
    return weights / weights.sum(-1, keepdims=True)
