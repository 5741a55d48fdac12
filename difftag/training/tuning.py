"""The settings that are chosen on dev after training: when diffusion stops, agreement, and temperatures."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from difftag.arrays import Array, namespace
from difftag.corpus.corpus import Corpus
from difftag.crf import Chain
from difftag.evaluation.comparison import Comparison
from difftag.evaluation.of_model import compare
from difftag.model.agreement import combinations
from difftag.model.spec import ModelSpec
from difftag.predict.posterior import Posterior
from difftag.predict.predictor import Predictor
from difftag.predict.scorer import Scorer
from difftag.tagging.pipeline import Pipeline

_THRESHOLDS = (0.0, 0.5, 0.7, 0.9, 0.99)
_NOISE = 0.03  # points of dev score that are not worth more denoiser calls
_TEMPERATURES = (0.5, 4.0)
_CALIBRATION_WORDS = 50_000


def dev_score(spec: ModelSpec, scorer: Scorer, dev: Corpus) -> float:
    return _compared(Predictor(spec, scorer), dev).headline()


def tuned(spec: ModelSpec, scorer: Scorer, train: Corpus, dev: Corpus) -> ModelSpec:
    return calibrate(choose_agreement(choose_threshold(spec, scorer, dev), scorer, train, dev), scorer, dev)


def choose_threshold(spec: ModelSpec, scorer: Scorer, dev: Corpus) -> ModelSpec:
    """The lowest threshold, and so the fewest calls, that scores as well as any.

    Masking is there to make the columns agree, so it is judged by whole words.
    """
    if not spec.diffusion or not spec.diffusion.revises(len(spec.columns)):
        return spec
    predictor, measure = Predictor(spec, scorer), Comparison.headline
    if spec.diffusion.hides_tags:
        measure = Comparison.joint_score
    scores = {v: measure(_compared(predictor.with_spec(replace(spec, threshold=v)), dev)) for v in _THRESHOLDS}
    return replace(spec, threshold=min(v for v, score in scores.items() if score >= max(scores.values()) - _NOISE))


def choose_agreement(spec: ModelSpec, scorer: Scorer, train: Corpus, dev: Corpus) -> ModelSpec:
    """Hold the columns to the combinations of tags in `train`, unless that loses on `dev`.

    Under diffusion that changes no greedy tag unless some are given, so `dev` has no say. Nor has it if a parent
    model's combinations are there.
    """
    if len(spec.columns) < 2:
        return spec
    seen = combinations(spec.tag_ids(train.tags, len(train.words)))
    agreeing = replace(spec, combinations=[*spec.combinations, *seen])
    if spec.diffusion or spec.combinations:
        return agreeing
    predictor = Predictor(spec, scorer)
    return max(agreeing, spec, key=lambda candidate: _compared(predictor.with_spec(candidate), dev).joint_score())


def calibrate(spec: ModelSpec, scorer: Scorer, dev: Corpus) -> ModelSpec:
    """Give each column the temperature at which its marginals find the dev tags most likely."""
    dev = dev.first(_CALIBRATION_WORDS)
    gold = spec.tag_ids(dev.tags, len(dev.words))
    found = Predictor(replace(spec, threshold=0.0), scorer).each_batch(
        dev.words, dev.lengths, lambda batch, decoded: (decoded.chains, scorer.array(gold[batch.index]))
    )

    def best_temperature(c: int) -> float:
        return _minimise(lambda t: sum(_loss(chains[c].scaled(1 / t), tags[..., c]) for chains, tags in found))

    columns = (replace(column, temperature=best_temperature(c)) for c, column in enumerate(spec.columns))
    return replace(spec, columns=tuple(columns))


def _compared(predictor: Predictor, dev: Corpus) -> Comparison:
    return compare(Pipeline(predictor), dev, probabilities=False)


def _loss(chain: Chain, gold: Array) -> float:
    xp = namespace(gold)
    scores = Posterior(chain).of_tags(xp.clip(gold, 0, None))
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
