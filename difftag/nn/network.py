"""The network of any model: embedding, encoder, optional denoiser, and a head per column."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from difftag import devices
from difftag.arrays import to_device
from difftag.model.spec import Model
from difftag.nn.denoiser import DiT
from difftag.nn.embeddings import WordEmbedding
from difftag.nn.encoders import Encoder
from difftag.nn.heads import Head, MarkovHead, Share, perceptron
from difftag.nn.linear import LinearEncoder, TemplateWeights
from difftag.nn.pretrained import Pretrained, blank_transformer
from difftag.nn.tables import ProjectedTable, StoredTable, Table


class Network(nn.Module):
    """A `Scorer` in torch."""

    words: WordEmbedding | TemplateWeights
    encoder: Encoder | LinearEncoder

    def __init__(self, model: Model, start: Tensor | nn.Module | None = None) -> None:
        """Training gives the pretrained vectors or encoder to `start` from."""
        super().__init__()
        recipe, lexicon, embedding = model.recipe, model.lexicon, model.recipe.embedding
        if recipe.encoder.kind == "linear":
            width = sum(model.sizes)
            self.words = TemplateWeights(lexicon, embedding, width)
            self.encoder = LinearEncoder(lexicon, embedding, self.words.offsets, width)
        else:
            width = recipe.encoder.width
            self.words = WordEmbedding(lexicon, embedding, width, _vectors(model, start))
            self.encoder = Encoder(lexicon, embedding, recipe.encoder)
        self.pretrained = None
        if model.transformer:
            self.pretrained = Pretrained(blank_transformer(model.transformer) if start is None else start, width)
        self.denoiser = None
        if model.diffusion:
            self.denoiser = DiT(recipe.denoiser, width, [column.tags for column in model.columns], recipe.diffusion)
            width = recipe.denoiser.width
        self.heads = nn.ModuleList(_heads(model, width))
        self.mixed = False  # whether matrix products run in bfloat16; scores are float32 either way

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def array(self, values: Any) -> Tensor:
        return to_device(values, self.device)

    def embed(self, features: Tensor, characters: Tensor, pieces: Tensor) -> Tensor:
        return self.words(features, characters, pieces)

    def read(self, sequences: Tensor) -> Tensor:
        assert self.pretrained is not None
        with self._precision():
            return self.pretrained(sequences)

    def encode(self, vectors: Tensor, bigrams: Tensor, mask: Tensor) -> Tensor:
        with self._precision():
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
        for name, module in list(self.named_modules()):
            if isinstance(module, Table | ProjectedTable):
                self.set_submodule(name, StoredTable(module.weight, int8))
            elif parametrize.is_parametrized(module):
                parametrize.remove_parametrizations(module, "weight")
        return self.frozen()

    def _precision(self) -> AbstractContextManager[Any]:
        return torch.autocast(self.device.type, torch.bfloat16) if self.mixed else nullcontext()


def _vectors(model: Model, start: Tensor | nn.Module | None) -> nn.Module | None:
    settings, pieces = model.recipe.embedding, model.lexicon.pieces
    if pieces is None or model.transformer:
        return None
    if isinstance(start, Tensor):
        return ProjectedTable(start, settings.vector_width, settings.vector_dropout)
    return Table(pieces.size, settings.vector_width, spread=0)


def _heads(model: Model, width: int) -> Iterator[nn.Module]:
    settings, start = model.recipe.head, 0
    for column in model.columns:
        tags, linear = len(column.tags), model.recipe.encoder.kind == "linear"
        unary = Share(start, tags) if linear else perceptron(width, settings.hidden, tags, column.tags)
        start += tags
        if settings.kind == "hmm":
            yield MarkovHead(unary, tags, column.order)
        else:
            yield Head(settings, unary, width, tags, column.order)


def load_network(model: Model, path: Path, device: str) -> Network:
    with torch.device(device):
        network = Network(model).stored(model.recipe.int8)
    network.load_state_dict(torch.load(path, map_location="cpu", weights_only=True)["weights"])
    network.mixed = devices.mixed_precision(device, model.recipe.train.precision, model.parameters)
    return network
