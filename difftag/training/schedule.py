"""How long a run trains, in what batches and how fast, if its recipe leaves that open."""

from dataclasses import replace
from typing import NamedTuple

from difftag.columns import kind_of
from difftag.config.settings import USUAL_RATE, Recipe

_LARGE = 200_000  # words, above which there are fewer epochs
_POWER = 0.35  # of the ratio of sizes, by which the epochs change
_MOST_WITH_INIT = 15  # epochs
_LEAST_WITH_INIT = 4000  # words
_LEAST_STEPS = 32  # in an epoch, unless the batches would be tiny


class _Schedule(NamedTuple):
    """How one kind of model trains."""

    epochs: int
    small: int  # the words below which there are more
    batch: float  # its size, as a multiple of the usual
    power: float = _POWER  # for a small corpus
    least_batch: int = 64  # words


_SCHEDULES = {
    # Each step moves all of an encoder's weights, which on a CPU takes as long as reading a small batch.
    "pretrained": _Schedule(2, _LARGE, 0.6, power=0.66, least_batch=256),
    "linear": _Schedule(8, _LARGE, 2),
    "network": _Schedule(15, 30_000, 1),
    "entities": _Schedule(5, _LARGE, 1),
}


def scheduled(recipe: Recipe, words: int) -> Recipe:
    """With its epochs, batch size and learning rate. A small corpus gets smaller batches and more epochs."""
    train, encoder = recipe.train, recipe.encoder
    kind = "pretrained" if encoder.pretrained else "linear" if encoder.kind == "linear" else "network"
    if kind == "network" and kind_of("", recipe.task).marks_entities:
        kind = "entities"
    usual = _SCHEDULES[kind]
    factor = (_LARGE / words) ** _POWER if words > _LARGE else max(1, usual.small / words) ** usual.power
    epochs = min(max(round(usual.epochs * factor), usual.epochs // 3, 1), 100)
    if recipe.init:  # which adds a rehearsal to a small corpus
        epochs, words = min(epochs, _MOST_WITH_INIT), max(words, _LEAST_WITH_INIT)
    epochs = train.epochs or {"stochastic": epochs, "lbfgs": 10, "counts": 1}[train.method]
    least = max(64, min(usual.least_batch, words // _LEAST_STEPS))
    size = train.batch_size or min(max(round(usual.batch * words**0.5 / 16) * 32, least), 2048)
    rate = train.learning_rate or USUAL_RATE
    return replace(recipe, train=replace(train, batch_size=size, epochs=epochs, learning_rate=rate))
