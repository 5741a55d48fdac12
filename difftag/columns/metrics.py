"""Scores, as percentages in plain dictionaries: what `eval --json` prints."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from difftag.arrays import Bools, Floats, Ints
from difftag.text.batches import starts_of
from difftag.text.spans import Span

type Scores = dict[str, Any]

_BINS = 10
_TOP_CONFUSIONS = 10


def percent(right: Bools) -> float | None:
    return 100 * int(right.sum()) / len(right) if len(right) else None


def precision_recall(right: int, predicted: int, gold: int) -> Scores:
    return {
        "precision": 100 * right / predicted if predicted else 0.0,
        "recall": 100 * right / gold if gold else 0.0,
        "f1": 200 * right / (predicted + gold) if right else 0.0,
        "gold": gold,
        "predicted": predicted,
        "right": right,
    }


def matches(gold: Sequence[str | None], predicted: Sequence[str | None]) -> tuple[Bools, Bools]:
    """Which words have a gold tag, and which of all words have it predicted."""
    truth = np.array(gold, object)
    scored = np.not_equal(truth, None)
    return scored, scored & (truth == np.array(predicted, object))


def confusions(gold: Sequence[str | None], predicted: Sequence[str | None]) -> Counter[tuple[str, str]]:
    return Counter((a, b or "_") for a, b in zip(gold, predicted, strict=True) if a is not None)


def accuracies(scored: Bools, right: Bools, lengths: Ints, unknown: Bools | None) -> Scores:
    """Of all words, of those that training never saw, and of whole sentences."""
    counted, errors = (np.add.reduceat(x.astype(int), starts_of(lengths)) for x in (scored, scored & ~right))
    scores: Scores = {"accuracy": percent(right[scored])}
    if unknown is not None:
        scores["unknown_word_accuracy"] = percent(right[scored & unknown])
        scores["unknown_words"] = int((scored & unknown).sum())
    return scores | {"sentence_accuracy": percent(errors[counted > 0] == 0), "scored_words": int(scored.sum())}


def per_tag(pairs: Counter[tuple[str, str]]) -> Scores:
    """Each tag's precision and recall, from the `confusions`."""
    truths, guesses = (Counter(pair[side] for pair in pairs.elements()) for side in (0, 1))
    return {tag: precision_recall(pairs[tag, tag], guesses[tag], truths[tag]) for tag in sorted(truths | guesses)}


def top_confusions(pairs: Counter[tuple[str, str]]) -> list[Scores]:
    wrong = [{"gold": a, "predicted": b, "count": n} for (a, b), n in pairs.most_common() if a != b]
    return wrong[:_TOP_CONFUSIONS]


def by_sentence(name: str, scored: Bools, right: Bools, lengths: Ints) -> dict[str, Ints]:
    """The right words and the scored ones (2, sentences), and likewise whether each sentence is wholly right."""
    hits, totals = np.add.reduceat([right & scored, scored], starts_of(lengths), axis=1, dtype=int)
    whole = np.array([(hits == totals) & (totals > 0), totals > 0], int)
    return {name: np.array([hits, totals]), f"{name}_sentences": whole}


def span_scores(gold: Sequence[Span], predicted: Sequence[Span]) -> Scores:
    right, guesses, truths = (
        Counter(span.type for span in spans) for spans in ({*gold} & {*predicted}, predicted, gold)
    )
    per_type = {kind: precision_recall(right[kind], guesses[kind], truths[kind]) for kind in sorted(truths | guesses)}
    return precision_recall(right.total(), len(predicted), len(gold)) | {"per_type": per_type}


def calibration(confidence: Floats, right: Bools) -> Scores:
    """The expected calibration error over ten bins of equal width, and the bins."""
    place = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
    counts, sure, hits = (np.bincount(place, weights, _BINS) for weights in (None, confidence, right))
    bins = [
        {"count": int(n), "confidence": 100 * s / n, "accuracy": 100 * h / n}
        for n, s, h in zip(counts.tolist(), sure.tolist(), hits.tolist(), strict=True)
        if n
    ]
    return {
        "calibration_error": 100 * float(np.abs(sure - hits).sum()) / len(right) if bins else None,
        "calibration": bins,
    }
