"""The network of any model: embedding, encoder, any experts or denoiser, and a head per column."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import reduce
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from difftag.arrays import to_device
from difftag.model.spec import ModelSpec
from difftag.nn.denoiser import DiT
from difftag.nn.embeddings import WordEmbedding
from difftag.nn.encoders import Encoder
from difftag.nn.experts import experts_of
from difftag.nn.heads import Head, MarkovHead, Share, perceptron
from difftag.nn.linear import LinearEncoder, TemplateWeights
from difftag.nn.pretrained import Pretrained, blank_transformer
from difftag.nn.tables import ProjectedTable, StoredTable, Table


class Network(nn.Module):
    """A `Scorer` in torch."""

    words: WordEmbedding | TemplateWeights
    encoder: Encoder | LinearEncoder

    def __init__(self, spec: ModelSpec, start: Tensor | nn.Module | None = None) -> None:
        """Training gives the pretrained vectors or encoder to `start` from."""
        super().__init__()
        shape, lexicon, embedding = spec.architecture, spec.lexicon, spec.architecture.embedding
        if shape.encoder.kind == "linear":
            width = sum(spec.sizes)
            self.words = TemplateWeights(lexicon, embedding, width)
            self.encoder = LinearEncoder(lexicon, embedding, self.words.offsets, width)
        else:
            width = shape.encoder.width
            self.words = WordEmbedding(lexicon, embedding, width, _vectors(spec, start))
            self.encoder = Encoder(lexicon, embedding, shape.encoder)
        self.experts: Any = nn.ModuleDict(dict(experts_of(shape, lexicon)))
        self.encoder_width = width
        self.pretrained = None
        if spec.transformer:
            self.pretrained = Pretrained(blank_transformer(spec.transformer) if start is None else start, width)
        self.denoiser = None
        if spec.diffusion:
            self.denoiser = DiT(shape.denoiser, width, spec.columns, spec.diffusion)
            width = shape.denoiser.width
        self.heads = nn.ModuleList(_heads(spec, width))
        self.inherited: set[Tensor] = set()  # the weights that come whole from another model, and learn slowly
        self.mixed = False  # whether matrix products run in bfloat16; scores are float32 either way

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @property
    def state_width(self) -> int:
        """The numbers that `encode` gives for each word."""
        return self.encoder_width if self.denoiser is None else self.denoiser.condition.out_features

    def array(self, values: Any) -> Tensor:
        return to_device(values, self.device)

    def embed(self, features: Tensor, characters: Tensor, pieces: Tensor) -> Tensor:
        """The network's own vectors, joined with those of its experts."""
        vectors = [model.words(features, characters, pieces) for model in (self, *self.experts.values())]
        return torch.cat(vectors, -1) if self.experts else vectors[0]

    def contextualise(self, sequences: Tensor) -> Tensor:
        assert self.pretrained is not None
        with self._precision():
            return self.pretrained(sequences)

    def encode(self, vectors: Tensor, bigrams: Tensor, mask: Tensor) -> Tensor:
        """In training it may be given only the network's own vectors, and then leaves the experts out."""
        with self._precision():
            if self.experts and not (self.training and vectors.shape[-1] == self.encoder_width):
                return self._with_experts(vectors, bigrams, mask)
            x = self.encoder(vectors, bigrams, mask)
            return x if self.denoiser is None else self.denoiser.condition(x)

    def denoise(self, state: Tensor, noisy: Tensor, t: Tensor, mask: Tensor) -> Tensor:
        assert self.denoiser is not None
        with self._precision():
            return self.denoiser(state, noisy, t, mask)

    def score(self, column: int, state: Tensor) -> Sequence[Tensor]:
        return self.heads[column](state.float())

    def tables(self) -> list[Tensor]:
        return [module.weight for module in self.modules() if isinstance(module, Table)]

    def dense(self) -> list[Tensor]:
        """The parameters that are trained, other than the tables."""
        tables = set(self.tables())
        return [parameter for parameter in self.parameters() if parameter.requires_grad and parameter not in tables]

    def frozen(self) -> "Network":
        """Ready for tagging: no dropout, and no gradients."""
        return self.eval().requires_grad_(False)

    def stored(self, int8: bool) -> "Network":
        """Frozen, and with its tables as a model file holds them."""
        self.inherited.clear()
        for name, module in list(self.named_modules()):
            if isinstance(module, Table | ProjectedTable):
                self.set_submodule(name, StoredTable(module.weight, int8))
            elif parametrize.is_parametrized(module):
                parametrize.remove_parametrizations(module, "weight")
        return self.frozen()

    def _with_experts(self, vectors: Tensor, bigrams: Tensor, mask: Tensor) -> Tensor:
        """The weighted sum of their states and the network's. In training, one above another: (models × B, N, ...)."""
        experts = list(self.experts.values())
        parts = vectors.split([self.encoder_width, *(expert.word_width for expert in experts)], -1)
        states = [model(part, bigrams, mask) for model, part in zip([self.encoder, *experts], parts, strict=True)]
        if self.training:
            return torch.cat(states)
        shares = [expert.share for expert in experts]
        return reduce(torch.add, map(torch.mul, states, [1 - sum(shares), *shares]))

    def _precision(self) -> AbstractContextManager[Any]:
        return torch.autocast(self.device.type, torch.bfloat16) if self.mixed else nullcontext()


def _vectors(spec: ModelSpec, start: Tensor | nn.Module | None) -> nn.Module | None:
    embedding, pieces = spec.architecture.embedding, spec.lexicon.pieces
    if pieces is None or spec.transformer:
        return None
    if isinstance(start, Tensor):
        return ProjectedTable(start, embedding.vector_width, embedding.vector_dropout)
    return Table(pieces.size, embedding.vector_width, spread=0)


def _heads(spec: ModelSpec, width: int) -> Iterator[nn.Module]:
    head, is_linear, start = spec.architecture.head, spec.architecture.encoder.kind == "linear", 0
    for column in spec.columns:
        tags = len(column.tags)
        unary = Share(start, tags) if is_linear else perceptron(width, head.hidden, tags, column.parts)
        start += tags
        yield (
            MarkovHead(unary, tags, column.order)
            if head.kind == "hmm"
            else Head(head, unary, width, tags, column.order)
        )
