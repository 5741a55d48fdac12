"""The shape of a network, as a model file describes it.

These classes are a stored format, and have no defaults. A recipe's settings can be renamed or added to without
touching them; a change here needs a new format version, and a migration.
"""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class EmbeddingSpec:
    """What is computed from a word alone."""

    features: tuple[str, ...]  # templates
    width: int
    characters: str  # none, conv or lstm
    character_width: int
    vector_width: int
    vector_dropout: float
    bigram_dropout: float


@dataclass(frozen=True)
class BlocksSpec:
    """A stack of like layers: the encoder, or the denoiser."""

    kind: str  # conv, transformer, lstm or linear
    width: int
    depth: int
    hidden: int
    heads: int
    dropout: float
    positions: str  # distance or sinusoid


@dataclass(frozen=True)
class LinearSpec:
    """A linear model beside the encoder. With no features there is none."""

    features: tuple[str, ...]  # templates
    width: int
    share: float  # of the scores, in tagging


@dataclass(frozen=True)
class RecurrentSpec:
    """LSTMs over characters and words, beside the encoder."""

    features: tuple[str, ...]
    width: int
    hidden: int
    share: float  # of the scores, in tagging


@dataclass(frozen=True)
class HeadSpec:
    """How word vectors become a column's scores."""

    kind: str  # crf, memm or hmm
    hidden: int
    pairs: str  # shared or position


@dataclass(frozen=True)
class InferenceSpec:
    """How scores become a distribution over tag sequences."""

    kind: str  # exact, mean_field or bregman
    iterations: int
    temperature: float


@dataclass(frozen=True)
class DiffusionSpec:
    """The noise, and the steps that take it away. With no steps, the model is one-shot."""

    noise: str  # uniform or mask
    steps: int
    power: float


@dataclass(frozen=True)
class Architecture:
    """All that it takes, with a lexicon and tag sets, to build a network and decode its scores."""

    name: str  # such as diff_mf, for messages
    embedding: EmbeddingSpec
    encoder: BlocksSpec
    denoiser: BlocksSpec
    linear: LinearSpec
    recurrent: RecurrentSpec | None
    head: HeadSpec
    inference: InferenceSpec
    diffusion: DiffusionSpec
    int8_tables: bool
    precision: str | None  # of products in torch: float32, bfloat16, or whichever pays

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Architecture":
        recurrent = data.get("recurrent")  # a file without this expert need not name it
        return cls(
            data["name"],
            EmbeddingSpec(**data["embedding"] | {"features": tuple(data["embedding"]["features"])}),
            BlocksSpec(**data["encoder"]),
            BlocksSpec(**data["denoiser"]),
            LinearSpec(**data["linear"] | {"features": tuple(data["linear"]["features"])}),
            recurrent and RecurrentSpec(**recurrent | {"features": tuple(recurrent["features"])}),
            HeadSpec(**data["head"]),
            InferenceSpec(**data["inference"]),
            DiffusionSpec(**data["diffusion"]),
            data["int8_tables"],
            data["precision"],
        )
