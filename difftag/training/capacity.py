"""`capacity: auto`: the network, and the training, that suit a corpus's size.

Some tens of thousands of words gain nothing from a wider network. They gain from a second opinion, which a linear
expert gives, and from more noise in training. A larger corpus also fills a wider and deeper network.
"""

from dataclasses import replace

from difftag.columns import kind_of
from difftag.config import loader
from difftag.config.settings import LinearSettings, Recipe

_SMALL, _LARGE = 30_000, 100_000  # words
_EPOCHS = 22  # for a small corpus; they fall with the fourth root of the size


def fitted(recipe: Recipe, words: int) -> Recipe:
    """With the settings that `capacity: auto` leaves to the corpus."""
    if recipe.capacity == "fixed":
        return recipe
    return _for_entities(recipe) if kind_of("", recipe.task).marks_entities else _for_tags(recipe, words)


def _expert(share: float) -> LinearSettings:
    """A linear expert with the templates of `feature_crf`."""
    return LinearSettings(loader.load(None, ["model=feature_crf"]).embedding.features, share=share)


def _for_entities(recipe: Recipe) -> Recipe:
    """Most names in new text are unknown words, so the network must not learn them by heart."""
    embedding = replace(recipe.embedding, characters="conv", word_dropout=0.3, rare_dropout=8, feature_dropout=0.3)
    return replace(recipe, embedding=embedding, linear=_expert(share=0.5))


def _for_tags(recipe: Recipe, words: int) -> Recipe:
    encoder = replace(recipe.encoder, dropout=0.25)
    if words >= _LARGE:
        encoder = replace(recipe.encoder, width=192, hidden=96, depth=4, dropout=0.2)
    train = replace(
        recipe.train,
        epochs=recipe.train.epochs or min(round(_EPOCHS * (_SMALL / words) ** 0.25), 60),
        batch_size=recipe.train.batch_size or min(max(round(3 * words**0.5 / 32) * 32, 64), 1024),
    )
    return replace(
        recipe,
        embedding=replace(recipe.embedding, word_dropout=0.2, rare_dropout=3, feature_dropout=0.2, adversarial=0.15),
        encoder=encoder,
        linear=_expert(share=0.3),
        train=train,
    )
