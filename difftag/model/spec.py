"""Everything about a trained model except its weights."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import repeat
from pathlib import PurePath
from typing import Any

import numpy as np

from difftag.arrays import Bools, Ints
from difftag.config.schema import build, flatten
from difftag.config.settings import SPLITS, Recipe, SchemeName
from difftag.crf import UNKNOWN, Bregman, Chain, Directed, Exact, Grammar, Inference, MeanField
from difftag.diffusion import Diffusion, MaskingDiffusion, Noise, UniformDiffusion
from difftag.errors import UsageError, quote
from difftag.model.agreement import Agreement
from difftag.model.lexicon import Lexicon
from difftag.text.spans import Scheme, joins
from difftag.tokenizer.tables import Tokenizer


@dataclass(frozen=True)
class Column:
    name: str
    tags: tuple[str, ...]
    order: int
    scheme_name: SchemeName | None = None
    temperature: float = 1.0  # divides the scores, so that probabilities are calibrated

    @cached_property
    def scheme(self) -> Scheme | None:
        return Scheme(self.scheme_name) if self.scheme_name else None

    @cached_property
    def grammar(self) -> Grammar | None:
        return Grammar(*self.scheme.grammar(self.tags)) if self.scheme else None

    @cached_property
    def joins(self) -> Bools:  # (K, K)
        """Which pairs of tags lie within one span."""
        return np.array([[joins(before, tag) for tag in self.tags] for before in self.tags])

    @cached_property
    def ids(self) -> dict[str | None, int]:
        return {tag: i for i, tag in enumerate(self.tags)}

    @property
    def moves(self) -> int:
        """The scores that decoding weighs at each word."""
        return len(self.tags) ** (max(self.order, bool(self.scheme_name)) + 1)

    def calibrated(self, chain: Chain) -> Chain:
        return chain.scaled(1 / self.temperature)

    def named(self, ids: Ints) -> list[str]:
        return np.array(self.tags, object)[ids].tolist()


@dataclass(frozen=True)
class Model:
    recipe: Recipe
    lexicon: Lexicon
    columns: tuple[Column, ...]
    tokenizer: Tokenizer | None = None
    threshold: float = 0.0  # greedy diffusion goes on while a tag is less sure than this
    parameters: int = 0  # outside the word tables
    transformer: dict[str, Any] | None = None  # the configuration of `encoder.pretrained`
    combinations: Sequence[Sequence[int]] = ()  # of the columns' tags in training, with counts, for `agreement`

    @cached_property
    def inference(self) -> Inference:
        settings = self.recipe.inference
        match settings.kind:
            case "exact":
                return Exact() if self.recipe.head.kind == "crf" else Directed()
            case "mean_field":
                return MeanField(settings.iterations)
            case "bregman":
                return Bregman(settings.iterations, settings.temperature)

    @cached_property
    def diffusion(self) -> Diffusion | None:
        settings = self.recipe.diffusion
        if not settings.steps:
            return None
        if settings.noise == "mask":
            return MaskingDiffusion(settings.steps, self.inference)
        return UniformDiffusion(Noise(settings.steps, settings.power), self.inference, self.sizes)

    @cached_property
    def agreement(self) -> Agreement | None:
        return Agreement(np.array(self.combinations), self.sizes) if self.combinations else None

    @property
    def sizes(self) -> list[int]:
        return [len(column.tags) for column in self.columns]

    def tag_ids(self, tags: Mapping[str, Sequence[str | None]], words: int) -> Ints:  # (words, C)
        """Some columns' tags as ids. Any other column, and any tag that the model lacks, is UNKNOWN."""
        ids = np.full((words, len(self.columns)), UNKNOWN)
        for c, column in enumerate(self.columns):
            if column.name in tags:
                ids[:, c] = list(map(column.ids.get, tags[column.name], repeat(UNKNOWN)))
        return ids

    def chosen(self, names: Sequence[str]) -> dict[int, Column]:
        """The columns with these names, or else all, by their place."""
        own = [column.name for column in self.columns]
        for name in names:
            if name not in own:
                raise UsageError(f"this model has no column {quote(name)}; it has {', '.join(own)}")
        return {c: column for c, column in enumerate(self.columns) if column.name in (names or own)}

    def to_json(self) -> dict[str, Any]:
        """Plain data. Models get shared, so it names the user's files without their folders."""
        corpus, distill = self.recipe.corpus, self.recipe.distill
        bare: Any = {split: _bare(getattr(corpus, split)) for split in SPLITS}
        recipe = replace(
            self.recipe,
            corpus=replace(corpus, url=None, **bare),
            distill=replace(
                distill, teacher=_bare(distill.teacher), text=tuple(PurePath(p).name for p in distill.text)
            ),
            vectors=_bare(self.recipe.vectors),
            encoder=replace(self.recipe.encoder, pretrained=_bare(self.recipe.encoder.pretrained)),
        )
        return asdict(replace(self, recipe=recipe))

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Model":
        return cls(
            build(Recipe, flatten(data["recipe"], "the model's recipe")),
            Lexicon.from_json(data["lexicon"]),
            tuple(Column(**column | {"tags": tuple(column["tags"])}) for column in data["columns"]),
            data["tokenizer"] and Tokenizer(**data["tokenizer"]),
            data["threshold"],
            data["parameters"],
            data["transformer"],
            data["combinations"],
        )


def _bare(name: str | None) -> str | None:
    return PurePath(name).name if name and PurePath(name).is_absolute() else name
