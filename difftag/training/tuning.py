"""The settings that are chosen on dev after training: when diffusion stops, agreement, and temperatures."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from difftag.arrays import Array, namespace
from difftag.corpus.corpus import Corpus
from difftag.crf import Chain
from difftag.evaluation.comparison import Comparison
from difftag.model.agreement import combinations
from difftag.model.spec import Model
from difftag.predict.decoding import Decoding
from difftag.predict.posterior import Belief
from difftag.predict.predictor import Predictor
from difftag.predict.scorer import Scorer

_THRESHOLDS = (0.0, 0.5, 0.7, 0.9, 0.99)
_NOISE = 0.03  # points of dev score that are not worth more denoiser calls
_TEMPERATURES = (0.5, 4.0)
_CALIBRATION_WORDS = 50_000


def dev_score(model: Model, scorer: Scorer, dev: Corpus) -> float:
    return Comparison.of_model(Predictor(model, scorer), dev, Decoding(), probabilities=False).headline()


def choose_threshold(model: Model, scorer: Scorer, dev: Corpus) -> Model:
    """The lowest threshold, and so the fewest calls, that scores as well as any."""
    if not model.diffusion:
        return model
    predictor = Predictor(model, scorer)
    scores = {value: _whole_score(predictor.of(replace(model, threshold=value)), dev) for value in _THRESHOLDS}
    return replace(model, threshold=min(v for v, score in scores.items() if score >= max(scores.values()) - _NOISE))


def choose_agreement(model: Model, scorer: Scorer, train: Corpus, dev: Corpus) -> Model:
    """Hold the columns to the combinations of tags in `train`, unless that loses on `dev`.

    Under diffusion that changes no greedy tag unless some are given, so `dev` has no say.
    """
    if len(model.columns) < 2:
        return model
    agreeing = replace(model, combinations=combinations(model.tag_ids(train.tags, len(train.words))))
    predictor = Predictor(model, scorer)
    return agreeing if model.diffusion else max(agreeing, model, key=lambda own: _whole_score(predictor.of(own), dev))


def calibrate(model: Model, scorer: Scorer, dev: Corpus) -> Model:
    """Give each column the temperature at which its marginals find the dev tags most likely."""
    dev = dev.first(_CALIBRATION_WORDS)
    gold = model.tag_ids(dev.tags, len(dev.words))
    found = Predictor(replace(model, threshold=0.0), scorer).each_batch(
        dev.words, dev.lengths, lambda batch, decoded: (decoded.chains, scorer.array(gold[batch.index]))
    )

    def best_temperature(c: int) -> float:
        return _minimise(lambda t: sum(_loss(chains[c].scaled(1 / t), tags[..., c]) for chains, tags in found))

    return replace(
        model, columns=tuple(replace(x, temperature=best_temperature(c)) for c, x in enumerate(model.columns))
    )


def _whole_score(predictor: Predictor, dev: Corpus) -> float:
    return Comparison.of_model(predictor, dev, Decoding(), probabilities=False).whole_score()


def _loss(chain: Chain, gold: Array) -> float:
    xp = namespace(gold)
    scores = Belief(chain).of_tags(xp.clip(gold, 0, None))
    # A gold tag that the scheme bans at its place must not decide the sum.
    return -float(xp.sum(chain.total(xp.where((gold < 0) | (scores < -1e4), 0.0, scores))))


def _minimise(loss: Callable[[float], float]) -> float:
    """Search a convex function by ever finer steps, in the logarithm of the temperature."""
    low, high = np.log(_TEMPERATURES)
    best, lowest, step = 0.0, loss(1.0), (high - low) / 3
    for _ in range(7):
        for point in np.clip([best + step, best - step], low, high).tolist():
            if (value := loss(float(np.exp(point)))) < lowest:
                best, lowest = point, value
                break
        step /= 2
    return round(float(np.exp(best)), 3)
