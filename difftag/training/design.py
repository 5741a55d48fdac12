"""Fitting a recipe to a corpus: the vocabularies and the tag sets."""

from dataclasses import replace

from difftag.arrays import Ints
from difftag.config.settings import DenoiserSettings, EncoderSettings, Recipe
from difftag.corpus.corpus import Corpus
from difftag.errors import DifftagError
from difftag.model.architecture import (
    Architecture,
    BlocksSpec,
    DiffusionSpec,
    EmbeddingSpec,
    HeadSpec,
    InferenceSpec,
    LinearSpec,
    RecurrentSpec,
)
from difftag.model.casing import Casing
from difftag.model.column import Column
from difftag.model.lexicon import Lexicon
from difftag.model.spec import ModelSpec
from difftag.training.listener import Listener
from difftag.training.pretrained import PretrainedSource

MAX_TAGS = 10_000
_MAX_TRIGRAM_TAGS = 64


def design(
    recipe: Recipe, train: Corpus, words: list[str], lengths: Ints, source: PretrainedSource, listener: Listener
) -> ModelSpec:
    """`words` are all that training will see, with gold tags or not."""
    features = recipe.embedding.features + recipe.linear.features + recipe.recurrent.features
    characters = "lstm" if recipe.recurrent.features else recipe.embedding.characters  # so that it has an alphabet
    embedding = replace(recipe.embedding, features=features, characters=characters)
    return ModelSpec(
        architecture_of(recipe),
        replace(Lexicon.learn(words, lengths, embedding), pieces=source.pieces),
        tuple(_column(name, train, recipe, listener) for name in train.tags),
        transformer=source.config,
        casing=None if any(kind.tags_graphemes for kind in train.kinds.values()) else Casing.learn(words, lengths),
    )


def architecture_of(recipe: Recipe) -> Architecture:
    """Those of a recipe's settings that the trained model still needs."""
    words, encoder, second = recipe.embedding, recipe.encoder, recipe.recurrent

    def blocks(kind: str, sizes: EncoderSettings | DenoiserSettings) -> BlocksSpec:
        return BlocksSpec(kind, sizes.width, sizes.depth, sizes.hidden, sizes.heads, sizes.dropout, encoder.positions)

    return Architecture(
        recipe.model,
        EmbeddingSpec(
            features=words.features,
            width=words.width,
            characters=words.characters,
            character_width=words.character_width,
            vector_width=words.vector_width,
            vector_dropout=words.vector_dropout,
            bigram_dropout=words.bigram_dropout,
        ),
        blocks(encoder.kind, encoder),
        blocks("transformer", recipe.denoiser),
        LinearSpec(recipe.linear.features, recipe.linear.width, recipe.linear.share),
        RecurrentSpec(second.features, second.width, second.hidden, second.share) if second.features else None,
        HeadSpec(recipe.head.kind, recipe.head.hidden, recipe.head.pairs),
        InferenceSpec(recipe.inference.kind, recipe.inference.iterations, recipe.inference.temperature),
        DiffusionSpec(recipe.diffusion.noise, recipe.diffusion.steps, recipe.diffusion.power),
        recipe.int8,
        recipe.train.precision,
    )


def _column(name: str, train: Corpus, recipe: Recipe, listener: Listener) -> Column:
    kind = train.kinds[name]
    tags = kind.tagset(train.tags[name])
    if not tags:
        raise DifftagError(f"{train.source}: the training sentences have no {name} {kind.classes_are}")
    if len(tags) > MAX_TAGS:
        raise DifftagError(f"{train.source}: {name} has {len(tags):,} different tags; the limit is {MAX_TAGS:,}")
    order = min(recipe.order, 0 if len(tags) > recipe.head.max_tags else 1 if len(tags) > _MAX_TRIGRAM_TAGS else 2)
    if order < recipe.order:
        limit = _MAX_TRIGRAM_TAGS if order else "head.max_tags"
        listener.note(f"{name} has {len(tags)} tags, more than {limit}, so it gets order {order}")
    return Column(name, kind, tags, order)
