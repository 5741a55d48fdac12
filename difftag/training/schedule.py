"""How long a run trains, and in what batches, if its recipe leaves that open."""

from dataclasses import replace

from difftag.columns import kind_of
from difftag.config.settings import Recipe

_LARGE = 200_000  # words, above which there are fewer epochs
# The usual epochs, the words below which there are more, and the batch size as a multiple of the usual.
_SCHEDULES = {
    "pretrained": (2, _LARGE, 0.6),
    "linear": (8, _LARGE, 2),
    "network": (15, 30_000, 1),
    "entities": (5, _LARGE, 1),
}


def scheduled(recipe: Recipe, words: int) -> Recipe:
    """With its epochs and batch size, if it left them open. A small corpus gets smaller batches and more epochs."""
    train, encoder = recipe.train, recipe.encoder
    kind = "pretrained" if encoder.pretrained else "linear" if encoder.kind == "linear" else "network"
    if kind == "network" and kind_of("", recipe.task).marks_entities:
        kind = "entities"
    epochs, small, batch = _SCHEDULES[kind]
    factor = _LARGE / words if words > _LARGE else max(1, small / words)
    epochs = min(max(round(epochs * factor**0.35), epochs // 3, 1), 100)
    epochs = train.epochs or {"stochastic": epochs, "lbfgs": 10, "counts": 1}[train.method]
    size = train.batch_size or min(max(round(batch * words**0.5 / 16) * 32, 64), 2048)
    return replace(recipe, train=replace(train, batch_size=size, epochs=epochs))
