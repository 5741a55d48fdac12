"""Fitting a recipe to a corpus: the vocabularies, the tag sets, and the settings left open."""

from dataclasses import replace

from difftag.arrays import Ints
from difftag.columns import kind_of
from difftag.config.settings import DenoiserSettings, EncoderSettings, Recipe
from difftag.corpus.corpus import Corpus
from difftag.errors import DifftagError
from difftag.model.architecture import Architecture, BlocksSpec, DiffusionSpec, EmbeddingSpec, HeadSpec, InferenceSpec
from difftag.model.column import Column
from difftag.model.lexicon import Lexicon
from difftag.model.spec import ModelSpec
from difftag.training.listener import Listener
from difftag.training.pretrained import PretrainedSource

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


def design(
    recipe: Recipe, train: Corpus, words: list[str], lengths: Ints, source: PretrainedSource, listener: Listener
) -> ModelSpec:
    """`words` are all that training will see, with gold tags or not."""
    return ModelSpec(
        architecture_of(recipe),
        replace(Lexicon.learn(words, lengths, recipe.embedding), pieces=source.pieces),
        tuple(_column(name, train, recipe, listener) for name in train.tags),
        transformer=source.config,
    )


def architecture_of(recipe: Recipe) -> Architecture:
    """Those of a recipe's settings that the trained model still needs."""
    words, encoder = recipe.embedding, recipe.encoder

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
        HeadSpec(recipe.head.kind, recipe.head.hidden, recipe.head.pairs),
        InferenceSpec(recipe.inference.kind, recipe.inference.iterations, recipe.inference.temperature),
        DiffusionSpec(recipe.diffusion.noise, recipe.diffusion.steps, recipe.diffusion.power),
        recipe.int8,
        recipe.train.precision,
    )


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
