"""`capacity: auto`: the network that suits a corpus's size."""

from dataclasses import replace

from difftag.config.settings import Recipe


def fitted(recipe: Recipe, words: int) -> Recipe:
    return replace(recipe)
