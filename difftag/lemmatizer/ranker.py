"""A log-linear model that shares each word's probability among its candidates."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from difftag.arrays import Bools, Floats, Ints
from difftag.lemmatizer.tables import ranges
from difftag.text.hashing import Hashes

_EPOCHS = 8
_STEPS = 24  # in an epoch
_RATE = 0.06
_L2 = 1.0
_DAMPING = 0.1  # what AdaGrad's sums of squares start from


class Choices(NamedTuple):
    """Candidates in the order of their words. Every word has at least one."""

    owners: Ints  # (C,): the word of each
    firsts: Ints  # (words,): each word's first candidate
    features: Hashes  # (F, C): with good high bits, or 0 for no feature
    priors: Floats  # (C,): the score before any learning


class Lesson(NamedTuple):
    """Words to learn from. One candidate of each is right."""

    sizes: Ints  # (words,): how many candidates each has
    weights: Floats  # (words,)
    features: NDArray[np.uint32]  # (C, F): their high bits
    priors: Floats  # (C,)
    right: Bools  # (C,)

    @classmethod
    def of(cls, choices: Choices, right: Bools, weights: Floats) -> Self:
        """Leaves out the words that have no choice, or no right candidate."""
        sizes = np.bincount(choices.owners)
        useful = (sizes > 1) & np.logical_or.reduceat(right, choices.firsts)
        kept = useful[choices.owners]
        features = (choices.features >> 32).astype(np.uint32).T[kept]
        return cls(sizes[useful], weights[useful], features, choices.priors[kept], right[kept])


class Ranker(NamedTuple):
    """Weights are whole numbers of a unit, so that they are small to store and their sums are exact."""

    weights: NDArray[np.int8]  # a power of two of them
    unit: float
    temperature: float = 1.0

    def scores(self, choices: Choices) -> Floats:
        rows = choices.features >> np.uint64(65 - len(self.weights).bit_length())
        sums = self.weights.take(rows.view(np.int64)).sum(0, np.int16)
        return sums * self.unit + choices.priors

    def probabilities(self, choices: Choices) -> Floats:
        return _softmax(self.scores(choices) / self.temperature, choices.owners, choices.firsts)

    def choose(self, choices: Choices) -> tuple[Ints, Floats]:
        """Each word's best candidate, and its probability."""
        probabilities = self.probabilities(choices)
        best = _best_of(probabilities, choices)
        return best, probabilities.take(best)

    def probability_of(self, choices: Choices, right: Bools) -> Floats:
        """For each word, that of the candidate that is marked, or 0 if none is."""
        return np.add.reduceat(self.probabilities(choices) * right, choices.firsts)

    @classmethod
    def blank(cls) -> Self:
        """One that goes by the prior scores alone."""
        return cls(np.zeros(2, np.int8), 1.0)

    @classmethod
    def fit(cls, lessons: list[Lesson], most_bits: int, random: np.random.Generator) -> Self:
        """Maximise the likelihood of the right candidates, less an L2 penalty, by AdaGrad."""
        if not any(len(lesson.sizes) for lesson in lessons):
            return cls.blank()
        whole = Lesson(*map(np.concatenate, zip(*lessons, strict=True)))
        bits = min(whole.features.size.bit_length() + 1, most_bits)
        batches = _batches(whole, bits, random)
        weights = np.zeros(1 << bits, np.float32)
        squares = np.full(1 << bits, _DAMPING, np.float32)
        for _ in range(_EPOCHS):
            for batch in batches:
                gradient = _gradient(batch, weights) + _L2 / len(batches) * weights
                squares += gradient * gradient
                weights -= _RATE * gradient / np.sqrt(squares)
        unit = float(np.abs(weights).max()) / 127 or 1.0
        return cls(np.rint(weights / unit).astype(np.int8), unit)

    def calibrated(self, choices: Choices, right: Bools, weights: Floats) -> Self:
        """With the temperature at which the best candidates are right as often as they claim to be."""
        scores = self.scores(choices)
        best = _best_of(scores, choices)

        def loss(temperature: float) -> float:
            claimed = _softmax(scores / temperature, choices.owners, choices.firsts)[best]
            likelihoods = np.where(right[best], claimed, 1 - claimed)
            # The second term keeps a handful of words from moving the temperature far.
            return float(-weights @ np.log(likelihoods + 1e-4) + 5 * np.log(temperature) ** 2)

        return self._replace(temperature=min((2 ** (step / 8) for step in range(-8, 13)), key=loss))


def _softmax(scores: Floats, owners: Ints, firsts: Ints) -> Floats:
    """Over the candidates of each word."""
    odds = np.exp(scores - np.maximum.reduceat(scores, firsts).take(owners))
    return odds / np.add.reduceat(odds, firsts).take(owners)


def _best_of(scores: Floats, choices: Choices) -> Ints:
    """Each word's candidate with the highest score. The first wins a tie."""
    [best] = (scores == np.maximum.reduceat(scores, choices.firsts).take(choices.owners)).nonzero()
    return best.take(best.searchsorted(choices.firsts))


def _batches(lesson: Lesson, bits: int, random: np.random.Generator) -> list[Lesson]:
    """The words shuffled and dealt out, with their features cut down to rows of the weights."""
    firsts = lesson.sizes.cumsum() - lesson.sizes
    batches = []
    for words in np.array_split(random.permutation(len(firsts)), min(_STEPS, len(firsts))):
        _, kept = ranges(firsts[words], lesson.sizes[words])
        rows = lesson.features[kept] >> np.uint32(32 - bits)
        batches.append(
            Lesson(lesson.sizes[words], lesson.weights[words], rows, lesson.priors[kept], lesson.right[kept])
        )
    return batches


def _gradient(batch: Lesson, weights: Floats) -> Floats:
    """Of the negative log-likelihood."""
    owners = np.arange(len(batch.sizes)).repeat(batch.sizes)
    rows = batch.features.astype(np.int64)
    scores = np.einsum("cf->c", weights.take(rows)) + batch.priors
    errors = (_softmax(scores, owners, batch.sizes.cumsum() - batch.sizes) - batch.right) * batch.weights[owners]
    [large] = (np.abs(errors) > 1e-3).nonzero()  # most candidates are soon settled
    gradient = np.bincount(rows[large].ravel(), errors[large].repeat(rows.shape[1]), len(weights))
    gradient[0] = 0  # the row of absent features
    return gradient.astype(np.float32)
