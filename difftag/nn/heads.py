"""Heads, which turn word vectors into one column's scores. Scores that all words share come as matrices."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from difftag.model.architecture import HeadSpec
from difftag.nn.tables import share_parts


def perceptron(width: int, hidden: int, outputs: int, parts: Sequence[Sequence[str]] = ()) -> nn.Module:
    """If the outputs are tags, those with `parts` in common share weights."""
    first = [nn.Linear(width, hidden), nn.ReLU()] if hidden else []
    share_parts(last := nn.Linear(hidden or width, outputs), parts, spread=0.02)
    return nn.Sequential(*first, last) if hidden else last


class Share(nn.Module):
    """One column's part of a linear model's scores."""

    def __init__(self, start: int, size: int) -> None:
        super().__init__()
        self.part = slice(start, start + size)

    def forward(self, x: Tensor) -> Tensor:
        return x[..., self.part]


class Head(nn.Module):
    """Scores for each tag, and for pairs and triples of tags up to the column's order."""

    def __init__(self, spec: HeadSpec, unary: nn.Module, width: int, tags: int, order: int) -> None:
        super().__init__()
        self.unary = unary
        shared, by_position = (order > 0 and spec.pairs == kind for kind in ("shared", "position"))
        self.shared = nn.Parameter(torch.zeros(tags, tags)) if shared else None
        self.pair = perceptron(width, spec.hidden, tags * tags) if by_position else None
        self.triple = nn.Parameter(torch.zeros(tags * tags, tags)) if order > 1 else None

    def forward(self, x: Tensor) -> list[Tensor]:
        """Unary scores (B, N, K), any pair scores, (K, K) or (B, N, K, K) into each word, and any triples."""
        unary = self.unary(x)
        pair = self.shared if self.pair is None else self.pair(x).unflatten(-1, (unary.shape[-1], -1))
        return [scores for scores in (unary, pair, self.triple) if scores is not None]


class MarkovHead(nn.Module):
    """Emissions, and log-linear transitions between tags and the sentence's edges."""

    def __init__(self, emissions: nn.Module, tags: int, order: int) -> None:
        super().__init__()
        self.emissions = emissions
        self.weights = nn.ParameterList(torch.zeros((tags + 1,) * (n + 1)) for n in range(order + 1))

    def forward(self, x: Tensor) -> list[Tensor]:
        transitions = torch.stack(torch.broadcast_tensors(*self.weights)).sum(0).log_softmax(-1)
        return [self.emissions(x), transitions.reshape(-1, transitions.shape[-1])]
