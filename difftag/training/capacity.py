"""`capacity: auto`: the network, and the training, that suit a corpus's size.

Some tens of thousands of words gain nothing from a wider network. They gain from other opinions, which two
experts give, and from more noise in training. A larger corpus also fills a wider and deeper network.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from difftag.columns import kind_of
from difftag.config import loader
from difftag.config.settings import FAST_RATE, USUAL_RATE, EncoderSettings, LinearSettings, Recipe, RecurrentSettings
from difftag.training.schedule import scheduled

_SMALL, _LARGE = 30_000, 100_000  # words
_LONGER = 1.4  # times the usual epochs for entities, since there is more noise
_ADVERSARIAL = 0.15
_SPACED = 0.05  # the share of words with a space in them, above which their syllables count
_SYLLABLES = ("first", "last")


class _Tier(NamedTuple):
    """What a tagger's settings owe to the size of its corpus."""

    encoder: EncoderSettings
    linear_share: float
    recurrent_share: float
    learning_rate: float
    epochs: int  # for _SMALL words; they fall with the fourth root of the size


_FOR_SMALL = _Tier(EncoderSettings(dropout=0.25), 0.2, 0.45, FAST_RATE, 18)
_FOR_LARGE = _Tier(EncoderSettings(width=192, hidden=96, depth=4, dropout=0.2), 0.25, 0.3, USUAL_RATE, 24)


def fitted(recipe: Recipe, words: Sequence[str]) -> Recipe:
    """With the settings that `capacity: auto` leaves to the corpus."""
    if recipe.capacity == "fixed":
        return recipe
    recipe = (_for_entities if kind_of("", recipe.task).marks_entities else _for_tags)(recipe, len(words))
    is_spaced = sum(" " in word for word in words) > _SPACED * len(words)
    return _with_syllables(recipe) if is_spaced else recipe


def _with_syllables(recipe: Recipe) -> Recipe:
    """In Vietnamese a word is syllables between spaces. Its first and last tell more than so many letters do."""
    return replace(
        recipe,
        embedding=replace(recipe.embedding, features=recipe.embedding.features + _SYLLABLES),
        linear=replace(recipe.linear, features=recipe.linear.features + _SYLLABLES),
        recurrent=replace(recipe.recurrent, features=recipe.recurrent.features + _SYLLABLES),
    )


def _linear(share: float) -> LinearSettings:
    """A linear expert with the templates of `feature_crf`."""
    return LinearSettings(loader.load(None, ["model=feature_crf"]).embedding.features, share=share)


def _recurrent(share: float) -> RecurrentSettings:
    """A recurrent expert. With few features, it must learn to read the characters."""
    return RecurrentSettings(("lower", "shape", "suffix3"), share=share)


def _for_entities(recipe: Recipe, words: int) -> Recipe:
    """Most names in new text are unknown words, so the network must not learn them by heart."""
    usual = scheduled(recipe, words).train.epochs
    assert usual is not None
    noise = replace(recipe.embedding, word_dropout=0.3, rare_dropout=8, feature_dropout=0.3, adversarial=_ADVERSARIAL)
    return replace(
        recipe,
        embedding=replace(noise, characters="conv"),
        linear=_linear(share=0.33),
        recurrent=_recurrent(share=0.35),
        train=replace(recipe.train, epochs=recipe.train.epochs or round(_LONGER * usual)),
    )


def _for_tags(recipe: Recipe, words: int) -> Recipe:
    tier = _FOR_LARGE if words >= _LARGE else _FOR_SMALL
    train = replace(
        recipe.train,
        epochs=recipe.train.epochs or min(round(tier.epochs * (_SMALL / words) ** 0.25), 60),
        batch_size=recipe.train.batch_size or min(max(round(3 * words**0.5 / 32) * 32, 64), 1024),
        learning_rate=recipe.train.learning_rate or tier.learning_rate,
    )
    noise = replace(recipe.embedding, word_dropout=0.2, rare_dropout=3, feature_dropout=0.2, adversarial=_ADVERSARIAL)
    return replace(
        recipe,
        embedding=noise,
        encoder=tier.encoder,
        linear=_linear(tier.linear_share),
        recurrent=_recurrent(tier.recurrent_share),
        train=train,
    )
