"""Every setting of a run, typed and frozen. `loader` reads them from YAML."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, NewType

from difftag.config.names import FormatName, SchemeName, Task


class Range(NamedTuple):
    """The values that a number may take, both ends included."""

    low: float
    high: float = 1e9


Files = NewType("Files", tuple[str, ...])
"""One path, or a list of them. Unlike other lists, it is not split at commas."""

Count = Annotated[int, Range(0)]
Positive = Annotated[int, Range(1)]
Rate = Annotated[float, Range(0, 0.95)]
Amount = Annotated[float, Range(0)]
Scale = Annotated[float, Range(1e-9)]

USUAL_RATE, FAST_RATE = 3e-3, 6e-3
"""What an open `train.learning_rate` becomes. Only `capacity: auto` chooses the second."""


def local_folder(dataset: str) -> Path | None:
    """A dataset's folder under $DIFFTAG_DATA, if it has one."""
    root = os.environ.get("DIFFTAG_DATA")
    return Path(root, dataset) if root and Path(root, dataset).is_dir() else None


@dataclass(frozen=True)
class Hashes:
    """Git blob ids of a dataset's downloads."""

    train: str | None = None
    dev: str | None = None
    test: str | None = None


@dataclass(frozen=True)
class CorpusSettings:
    """Where the labelled files are, and how to read them."""

    name: str | None = None  # a dataset's folder; without it, the files below are the user's paths
    train: Files | None = None
    dev: Files | None = None
    test: Files | None = None
    url: str | None = None
    hashes: Hashes = field(default_factory=Hashes)
    format: FormatName | None = None
    scheme: SchemeName | None = None
    word_column: Positive | None = None
    label_column: Positive | None = None
    encoding: str = "utf-8"


@dataclass(frozen=True)
class EmbeddingSettings:
    """What is computed from a word alone."""

    features: tuple[str, ...] = (
        "lower", "form", "shape", "prefix1", "prefix2", "prefix3", "prefix4", "prefix5", "prefix6", "prefix7",
        "suffix1", "suffix2", "suffix3", "suffix4", "suffix5", "suffix6",
    )  # fmt: skip
    min_count: Positive = 1  # the occurrences that a feature needs, to be learned
    width: Positive = 64
    characters: Literal["none", "conv", "lstm"] = "none"
    character_width: Positive = 64
    bigrams: bool = True  # of the first feature
    max_vectors: Positive = 200_000  # read from a file of vectors
    max_pieces: Positive = 60_000  # kept of a Hugging Face model's vectors, unless the training text uses more
    vector_width: Positive = 64
    vector_dropout: Rate = 0.2
    word_dropout: Rate = 0.1
    rare_dropout: Amount = 2.0  # a word seen n times is also hidden with probability x / (x + n)
    feature_dropout: Rate = 0.1
    token_dropout: Rate = 0.12  # of a word's whole vector
    bigram_dropout: Rate = 0.5
    adversarial: Amount = 0.0  # how far training also moves word vectors against the model, as a share of their size


@dataclass(frozen=True)
class EncoderSettings:
    """The layers that put each word in its context."""

    kind: Literal["conv", "transformer", "lstm", "linear"] = "conv"
    pretrained: str | None = None  # a Hugging Face encoder, fine-tuned below this one
    layers: Positive | None = None  # the lowest of its layers, which are kept; by default all
    pooling: Literal["first", "ends"] = "first"  # the pieces of a word at which it is read
    drop_idle: bool = False  # unless `layers` is set, dev chooses it
    width: Positive = 128
    depth: Count = 3
    hidden: Positive = 64
    heads: Positive = 4
    dropout: Rate = 0.15
    positions: Literal["distance", "sinusoid"] = "distance"  # how attention knows the order, in the denoiser too


@dataclass(frozen=True)
class DenoiserSettings:
    """The Diffusion Transformer over noisy tags."""

    width: Positive = 64
    depth: Count = 1
    hidden: Positive = 64
    heads: Positive = 2
    dropout: Rate = 0.0


@dataclass(frozen=True)
class LinearSettings:
    """A linear model beside the encoder. The two learn apart, and tag together."""

    features: tuple[str, ...] = ()  # with none, there is no such model
    width: Positive = 32
    share: Rate = 0.3  # of the scores, in tagging


@dataclass(frozen=True)
class RecurrentSettings:
    """A second network beside the encoder, with LSTMs over characters and words. It too learns apart."""

    features: tuple[str, ...] = ()  # with none, there is no such network
    width: Positive = 96
    hidden: Positive = 64
    share: Rate = 0.35  # of the scores, in tagging


@dataclass(frozen=True)
class HeadSettings:
    """How word vectors become scores."""

    kind: Literal["crf", "memm", "hmm"] = "crf"  # normalised globally, at each word, or over words too
    hidden: Count = 0  # 0 makes the head linear
    pairs: Literal["shared", "position"] = "shared"
    max_tags: Positive = 64  # a column with more tags gets no pair scores


@dataclass(frozen=True)
class InferenceSettings:
    """How scores become a distribution over tag sequences."""

    kind: Literal["exact", "mean_field", "bregman"] = "exact"
    iterations: Positive = 3
    temperature: Scale = 1.0  # Bregman's τ


@dataclass(frozen=True)
class DiffusionSettings:
    """The noise, and the steps that take it away."""

    steps: Count = 0  # 0 is a one-shot model
    noise: Literal["uniform", "mask"] = "uniform"
    power: Scale = 3.0  # of uniform noise's schedule


@dataclass(frozen=True)
class DistillSettings:
    """Learning from a teacher's marginals on untagged text, beside the gold data."""

    teacher: str | None = None  # a model, or a recipe to train one from
    text: tuple[str, ...] = ()
    format: FormatName | None = None
    gold_share: Rate = 0.2  # of an epoch's words; the gold data is repeated to fill it


@dataclass(frozen=True)
class TrainSettings:
    """How the weights are fitted."""

    method: Literal["stochastic", "lbfgs", "counts"] = "stochastic"
    epochs: Positive | None = None  # by default, chosen from the corpus's size
    batch_size: Positive | None = None  # likewise; in words
    learning_rate: Scale | None = None  # by default USUAL_RATE
    table_learning_rate: Scale = 1e-2
    pretrained_learning_rate: Scale = 4e-5
    inherited_learning_rate: Scale = 5e-5  # for the weights that `init` brings; more on a large corpus
    precision: Literal["float32", "bfloat16"] | None = None  # by default, bfloat16 where it pays
    accumulation: Positive = 1  # the parts that a batch is cut into, to save memory
    checkpointing: bool = False  # compute each block's activations again, to save more
    compile: bool = False
    l1: Amount = 0.0  # penalties on a linear model's weights, against the whole corpus's loss
    l2: Amount = 0.0
    prior: Scale = 0.2  # when counting, the weight of a word's class, in occurrences
    weight_decay: Amount = 0.05
    smoothing: Amount = 0.0
    warmup: Rate = 0.05
    clip: Scale = 1.0


@dataclass(frozen=True)
class Recipe:
    """Everything that a run is made from."""

    data: str | None = None
    model: str = "crf"
    size: str = "compact"
    seed: Annotated[int, Range(0, 2**32 - 1)] = 1
    capacity: Literal["fixed", "auto"] = "fixed"  # auto chooses the network by the corpus, unless a setting shapes it
    task: Task = "tag"
    columns: tuple[str, ...] = ()  # by default, those that the training file fills
    order: Annotated[int, Range(0, 2)] = 1
    init: str | None = None  # a model to start from, whose network takes the place of the one described here
    entities: str | None = None  # a model of entities, which the new model holds as an extra column
    vectors: str | None = None  # a text file of vectors, or a Hugging Face model for its input embeddings
    int8: bool = True  # for the stored tables, and in the exported graphs if the dev score allows
    tokenizer: Literal["learned", "tables"] = "learned"  # the tables are those of model format 1
    word_list: str | None = None  # a file of the language's words, for the learned tokeniser
    lemmas: Literal["rules", "tags"] = "rules"  # learned as edit rules, or by the network as a closed set of tags
    corpus: CorpusSettings = field(default_factory=CorpusSettings)
    embedding: EmbeddingSettings = field(default_factory=EmbeddingSettings)
    encoder: EncoderSettings = field(default_factory=EncoderSettings)
    denoiser: DenoiserSettings = field(default_factory=DenoiserSettings)
    linear: LinearSettings = field(default_factory=LinearSettings)
    recurrent: RecurrentSettings = field(default_factory=RecurrentSettings)
    head: HeadSettings = field(default_factory=HeadSettings)
    inference: InferenceSettings = field(default_factory=InferenceSettings)
    diffusion: DiffusionSettings = field(default_factory=DiffusionSettings)
    distill: DistillSettings = field(default_factory=DistillSettings)
    train: TrainSettings = field(default_factory=TrainSettings)

    @property
    def experts(self) -> dict[str, LinearSettings | RecurrentSettings]:
        """The models that stand beside the network, by their sections' names."""
        sections: dict[str, LinearSettings | RecurrentSettings] = {"linear": self.linear, "recurrent": self.recurrent}
        return {name: section for name, section in sections.items() if section.features}
