"""The classical models' network: each feature of a word and its neighbours adds a weight to each tag."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from difftag.config.templates import by_offset
from difftag.model.architecture import EmbeddingSpec
from difftag.model.lexicon import Lexicon
from difftag.nn.embeddings import Bigrams
from difftag.nn.tables import Table


class TemplateWeights(nn.Module):
    """What a word adds to the scores of the word at each offset from it."""

    def __init__(self, lexicon: Lexicon, spec: EmbeddingSpec, tags: int) -> None:
        super().__init__()
        templates = by_offset(spec.features)
        self.offsets = sorted({template.offset for template in templates})
        self.counts = [sum(template.offset == offset for template in templates) for offset in self.offsets]
        # Each template has rows of its own, in the order of its feature's.
        shifts, size = [], 1
        for feature, _ in templates:
            shifts.append(size - lexicon.starts[feature])
            size += len(lexicon.features[feature])
        self.columns = nn.Buffer(torch.tensor([list(lexicon.features).index(feature) for feature, _ in templates]))
        self.shifts = nn.Buffer(torch.tensor(shifts))
        self.table = Table(size, tags, spread=0)

    def rows(self, features: Tensor) -> Tensor:  # (types, templates)
        own = features[:, self.columns]
        return torch.where(own > 0, own + self.shifts, 0)

    def forward(self, features: Tensor, characters: Tensor, pieces: Tensor) -> Tensor:  # (types, offsets × tags)
        return torch.cat([part.sum(1) for part in self.table(self.rows(features)).split(self.counts, 1)], -1)


class LinearEncoder(nn.Module):
    """Sums, for each word, what its neighbours add. Beyond the sentence's edges is a word with weights of its own."""

    def __init__(self, lexicon: Lexicon, spec: EmbeddingSpec, offsets: list[int], tags: int) -> None:
        super().__init__()
        self.offsets = offsets
        self.edges = nn.Parameter(torch.zeros(len(offsets), tags))
        self.bias = nn.Parameter(torch.zeros(tags))
        self.bigrams = Bigrams(lexicon, spec, 2 * tags, spread=0) if lexicon.bigrams else None

    def forward(self, vectors: Tensor, bigrams: Tensor, mask: Tensor) -> Tensor:  # (B, N, tags)
        total = self.bias
        for offset, edge, part in zip(self.offsets, self.edges, vectors.split(len(self.bias), -1), strict=True):
            total = total + (_moved((part - edge) * mask[..., None], offset) + edge if offset else part)
        if self.bigrams is not None:
            first, second = self.bigrams(bigrams).split(len(self.bias), -1)
            total = total + first + _moved(second, -1)
        return total


def _moved(x: Tensor, offset: int) -> Tensor:
    """For each word, `x` at the word `offset` places on, or zero."""
    return F.pad(x, (0, 0, 0, offset))[:, offset:] if offset > 0 else F.pad(x, (0, 0, -offset, 0))[:, :offset]
