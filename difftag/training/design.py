"""Fitting a recipe to a corpus: the vocabularies, the tag sets, and the settings left open."""

from dataclasses import replace

from difftag.arrays import Ints
from difftag.config.settings import Recipe
from difftag.corpus import segmentation
from difftag.corpus.corpus import Corpus
from difftag.errors import DifftagError
from difftag.model.lexicon import Lexicon
from difftag.model.spec import Column, Model
from difftag.text.spans import OUTSIDE
from difftag.tokenizer.tables import Tokenizer
from difftag.training.dataset import Dataset
from difftag.training.listener import Listener
from difftag.training.pretrained import Knowledge

MAX_TAGS = 10_000
_MAX_TRIGRAM_TAGS = 64
_LARGE = 200_000  # words, above which there are fewer epochs
# The usual epochs, the words below which there are more, and the batch size as a multiple of the usual.
_SCHEDULES = {
    "pretrained": (2, _LARGE, 0.6),
    "linear": (8, _LARGE, 2),
    "network": (15, 30_000, 1),
    "entities": (5, _LARGE, 1),
}


def design(dataset: Dataset, words: list[str], lengths: Ints, knowledge: Knowledge, listener: Listener) -> Model:
    """`words` are all that training will see, with gold tags or not."""
    recipe, train = settle(dataset.recipe, len(words)), dataset.tagged("train")
    return Model(
        recipe,
        replace(Lexicon.learn(words, lengths, recipe.embedding), pieces=knowledge.pieces),
        tuple(_column(name, train, recipe, listener) for name in train.tags),
        None if recipe.task == "segment" else Tokenizer.learn(dataset.text),
        transformer=knowledge.config,
    )


def settle(recipe: Recipe, words: int) -> Recipe:
    """Fill in the open settings. A small corpus gets smaller batches and more epochs."""
    train, encoder = recipe.train, recipe.encoder
    kind = "pretrained" if encoder.pretrained else "linear" if encoder.kind == "linear" else "network"
    epochs, small, batch = _SCHEDULES["entities" if kind == "network" and recipe.task == "ner" else kind]
    factor = _LARGE / words if words > _LARGE else max(1, small / words)
    epochs = min(max(round(epochs * factor**0.35), epochs // 3, 1), 100)
    epochs = train.epochs or {"stochastic": epochs, "lbfgs": 10, "counts": 1}[train.method]
    size = train.batch_size or min(max(round(batch * words**0.5 / 16) * 32, 64), 2048)
    return replace(recipe, train=replace(train, batch_size=size, epochs=epochs))


def _column(name: str, train: Corpus, recipe: Recipe, listener: Listener) -> Column:
    tags = tuple(sorted(set(filter(None, train.tags[name]))))
    if recipe.task == "segment":
        tags = segmentation.TAGS
    elif train.scheme:
        tags = train.scheme.tagset(tag[2:] for tag in tags if tag != OUTSIDE)
    if not tags or (train.scheme and len(tags) == 1):
        raise DifftagError(f"{train.source}: the training sentences have no {'entities' if tags else f'{name} tags'}")
    if len(tags) > MAX_TAGS:
        raise DifftagError(f"{train.source}: {name} has {len(tags):,} different tags; the limit is {MAX_TAGS:,}")
    order = min(recipe.order, 0 if len(tags) > recipe.head.max_tags else 1 if len(tags) > _MAX_TRIGRAM_TAGS else 2)
    if order < recipe.order:
        limit = _MAX_TRIGRAM_TAGS if order else "head.max_tags"
        listener.note(f"{name} has {len(tags)} tags, more than {limit}, so it gets order {order}")
    return Column(name, tags, order, train.scheme.name if train.scheme else None)
