"""Everything about a trained network except its weights."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np

from difftag.arrays import Ints
from difftag.crf import UNKNOWN, Bregman, Directed, Exact, Inference, MeanField
from difftag.diffusion import Diffusion, MaskingDiffusion, Noise, UniformDiffusion
from difftag.model.agreement import Agreement
from difftag.model.architecture import Architecture
from difftag.model.casing import Casing
from difftag.model.column import Column
from difftag.model.lexicon import Lexicon, Rows


@dataclass(frozen=True)
class ModelSpec:
    """A network's description: its shape, the words and tags that it knows, and what was tuned on dev."""

    architecture: Architecture
    lexicon: Lexicon
    columns: tuple[Column, ...]
    threshold: float = 0.0  # greedy diffusion goes on while a tag is less sure than this
    parameters: int = 0  # outside the word tables
    transformer: dict[str, Any] | None = None  # the configuration of a pretrained encoder
    combinations: Sequence[Sequence[int]] = ()  # of the columns' tags in training, with counts, for `agreement`
    casing: Casing | None = None

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "ModelSpec":
        return cls(
            Architecture.from_json(data["architecture"]),
            Lexicon.from_json(data["lexicon"]),
            tuple(map(Column.from_json, data["columns"])),
            data["threshold"],
            data["parameters"],
            data["transformer"],
            data["combinations"],
            data["casing"] and Casing(**data["casing"]),
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "architecture": asdict(self.architecture),
            "lexicon": self.lexicon.to_json(),
            "columns": [column.to_json() for column in self.columns],
            "threshold": self.threshold,
            "parameters": self.parameters,
            "transformer": self.transformer,
            "combinations": self.combinations,
            "casing": self.casing and asdict(self.casing),
        }

    @cached_property
    def inference(self) -> Inference:
        method = self.architecture.inference
        if method.kind == "mean_field":
            return MeanField(method.iterations)
        if method.kind == "bregman":
            return Bregman(method.iterations, method.temperature)
        return Exact() if self.architecture.head.kind == "crf" else Directed()

    @cached_property
    def diffusion(self) -> Diffusion | None:
        process = self.architecture.diffusion
        if not process.steps:
            return None
        if process.noise == "mask":
            return MaskingDiffusion(process.steps, self.inference)
        return UniformDiffusion(Noise(process.steps, process.power), self.inference, self.sizes)

    @cached_property
    def agreement(self) -> Agreement | None:
        return Agreement(np.array(self.combinations), self.sizes) if self.combinations else None

    @property
    def sizes(self) -> list[int]:
        return [len(column.tags) for column in self.columns]

    def truecased(self, words: list[str], lengths: Ints, lower_too: bool = True) -> list[str]:
        """Sentences as the network is to read them. See `Casing.restored`."""
        return self.casing.restored(words, lengths, self.lexicon, lower_too) if self.casing else words

    def encoder_pieces(self, rows: Rows) -> Ints:  # (words, P)
        """The pieces that a pretrained encoder reads for each word. With no such encoder, P is 0."""
        return rows.pieces if self.transformer else rows.pieces[:, :0]

    def tag_ids(self, tags: Mapping[str, Sequence[str | None]], words: int) -> Ints:  # (words, C)
        """Some columns' tags as ids. Any other column, and any tag that the model lacks, is UNKNOWN."""
        ids = np.full((words, len(self.columns)), UNKNOWN)
        for c, column in enumerate(self.columns):
            if column.name in tags:
                ids[:, c] = list(map(column.ids.get, tags[column.name], repeat(UNKNOWN)))
        return ids
