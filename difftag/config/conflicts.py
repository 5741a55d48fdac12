"""Settings that are each valid, but cannot go together."""

import re
from collections.abc import Iterator

from difftag.config.settings import Recipe
from difftag.config.templates import Template
from difftag.errors import quote

_MOST_COLUMNS = {"ner": 1, "segment": 0}  # that a task's recipe may name


def conflicts(recipe: Recipe) -> Iterator[str]:
    """A message for each."""
    yield from _of_linear_models(recipe)
    if recipe.diffusion.steps and not recipe.denoiser.depth:
        yield f"size {recipe.size} has no denoiser (denoiser.depth is 0), so it cannot be used with {recipe.model}"
    if recipe.diffusion.steps and recipe.denoiser.width % recipe.denoiser.heads:
        yield "denoiser.width must be a multiple of denoiser.heads"
    if recipe.encoder.kind == "transformer" and recipe.encoder.width % recipe.encoder.heads:
        yield "encoder.width must be a multiple of encoder.heads"
    if recipe.vectors and recipe.encoder.pretrained:
        yield "vectors and encoder.pretrained exclude each other"
    yield from _of_experts(recipe)
    if recipe.init and (recipe.vectors or recipe.encoder.pretrained or recipe.train.method != "stochastic"):
        yield "init brings its own network, and goes on by gradient steps: use it with pos, ner or segment"
    if recipe.word_list and (recipe.tokenizer != "learned" or recipe.task == "segment"):
        yield "word_list is for the learned tokeniser, which a recipe such as pos or ner has"
    if recipe.word_list and recipe.init:
        yield "word_list needs a tokeniser that is learned afresh, and init brings its own: train without init"
    if recipe.entities and recipe.task != "tag":
        yield f"entities adds a model to a tagger, and not to one of task {recipe.task}"
    if recipe.inference.kind != "exact" and (recipe.order > 1 or recipe.head.kind != "crf"):
        yield f"{'order 2' if recipe.order > 1 else f'head.kind {recipe.head.kind}'} needs inference.kind exact"
    if recipe.diffusion.noise == "mask" and recipe.head.kind != "crf":
        yield "diffusion.noise mask needs head.kind crf"
    if (recipe.encoder.layers or recipe.encoder.drop_idle) and not recipe.encoder.pretrained:
        yield "encoder.layers and encoder.drop_idle need encoder.pretrained; encoder.depth counts difftag's own layers"
    if recipe.distill.teacher and not recipe.distill.text:
        yield "distill.text is missing: give the teacher some untagged text to label, with --set 'distill.text=[FILE]'"
    if recipe.distill.text and not recipe.distill.teacher:
        yield "distill.teacher and distill.text go together: name a model and files of untagged text"
    if recipe.distill.teacher and recipe.head.kind == "hmm":
        yield "an HMM cannot learn from a teacher"
    if not recipe.embedding.features:
        yield "embedding.features needs at least one feature"
    if len(recipe.columns) > _MOST_COLUMNS.get(recipe.task, len(recipe.columns)):
        yield f"task {recipe.task} cannot learn the columns {', '.join(recipe.columns)}"
    if recipe.columns == ("lemma",) and recipe.lemmas == "rules":
        yield "lemmas are learned beside a column of tags: add one to columns, such as upos"
    for i, column in enumerate(recipe.columns):
        if column in ("id", "form", "misc") or not re.fullmatch(r"[^\s=|]+", column):
            yield f"columns cannot hold {quote(column)}; name a column of tags, or a key in MISC"
        elif column in recipe.columns[:i]:
            yield f"columns names {column} twice"


def _of_experts(recipe: Recipe) -> Iterator[str]:
    for name, expert in recipe.experts.items():
        key = f"{name}.features"
        if recipe.encoder.kind == "linear" or recipe.encoder.pretrained or recipe.diffusion.steps:
            yield f"{key} adds to a one-shot network, and not to a linear model, a pretrained encoder or diffusion"
        for text in expert.features:
            try:
                if Template.parse(text).offset and name != "linear":
                    yield f"{key}: {text} has an offset, which only a linear model's features can have"
            except ValueError as error:
                yield f"{key}: {error}"
    if sum(expert.share for expert in recipe.experts.values()) >= 1:
        yield "linear.share and recurrent.share must add up to less than 1, so that the network has the rest"


def _of_linear_models(recipe: Recipe) -> Iterator[str]:
    train, embedding, offsets = recipe.train, recipe.embedding, False
    for text in embedding.features:
        try:
            offsets |= Template.parse(text).offset != 0
        except ValueError as error:
            yield f"embedding.features: {error}"
    if recipe.encoder.kind != "linear":
        needs = {
            "a feature with an offset": offsets,
            "head.kind hmm": recipe.head.kind == "hmm",
            f"train.method {train.method}": train.method != "stochastic",
            "train.l1 or train.l2": train.l1 or train.l2,
        }
        yield from (f"{what} needs a linear model, such as feature_crf" for what, used in needs.items() if used)
    elif recipe.vectors or recipe.encoder.pretrained or recipe.diffusion.steps or embedding.characters != "none":
        yield f"{recipe.model} is linear: it takes no vectors, pretrained encoder, diffusion or character network"
    if recipe.head.kind == "hmm" and (offsets or embedding.bigrams):
        yield "an HMM emits each word alone: it takes no features with offsets, and no bigrams"
    if train.method == "counts" and recipe.head.kind != "hmm":
        yield "train.method counts is only for an HMM"
