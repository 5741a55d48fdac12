"""The network of any model: embedding, encoder, optional denoiser, and a head per column."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from difftag.model import Model
from difftag.nn.denoiser import DiT
from difftag.nn.embeddings import BigramEmbedding, WordEmbedding
from difftag.nn.encoders import Encoder
from difftag.nn.heads import Head


class Network(nn.Module):
    """A `Scorer` in torch."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        recipe, lexicon, width = model.recipe, model.lexicon, model.recipe.encoder.width
        self.words = WordEmbedding(lexicon, recipe.embedding, width)
        self.bigrams = BigramEmbedding(lexicon, recipe.embedding, width) if lexicon.bigrams else None
        self.encoder = Encoder(recipe.encoder)
        self.denoiser = None
        if model.diffusion:
            self.denoiser = DiT(recipe.denoiser, width, model.diffusion.sizes, recipe.diffusion.steps)
            width = recipe.denoiser.width
        self.heads = nn.ModuleList(Head(recipe.head, width, len(c.tags), c.order) for c in model.columns)

    def array(self, values: Any) -> Tensor:
        return torch.as_tensor(values, device=self.words.table.weight.device)

    def embed(self, features: Tensor, characters: Tensor) -> Tensor:
        return self.words(features, characters)

    def encode(self, vectors: Tensor, bigrams: Tensor, mask: Tensor) -> Tensor:
        x = self.encoder(vectors if self.bigrams is None else vectors + self.bigrams(bigrams), mask)
        return x if self.denoiser is None else self.denoiser.condition(x)

    def score(self, state: Tensor, noisy: Tensor, t: Tensor, mask: Tensor) -> Sequence[Tensor]:
        x = state if self.denoiser is None else self.denoiser(state, noisy, t, mask)
        return [scores.float() for head in self.heads for scores in head(x)]

    def frozen(self) -> "Network":
        """Ready for tagging: no dropout, and no gradients."""
        return self.eval().requires_grad_(False)


def load_network(model: Model, path: Path, device: str) -> Network:
    with torch.device("meta"):
        network = Network(model)
    network.load_state_dict(torch.load(path, map_location=device, weights_only=True)["weights"], assign=True)
    return network.frozen()
