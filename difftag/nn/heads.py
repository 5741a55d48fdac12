"""Heads, which turn word vectors into one column's scores."""

import torch
from torch import Tensor, nn

from difftag.settings import HeadSettings


def _scorer(width: int, hidden: int, outputs: int) -> nn.Module:
    if not hidden:
        return nn.Linear(width, outputs)
    return nn.Sequential(nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


class Head(nn.Module):
    def __init__(self, settings: HeadSettings, width: int, tags: int, order: int) -> None:
        super().__init__()
        self.unary = _scorer(width, settings.hidden, tags)
        shared, own = (order > 0 and settings.pairs == kind for kind in ("shared", "position"))
        self.shared = nn.Parameter(torch.zeros(tags, tags)) if shared else None
        self.pair = _scorer(width, settings.hidden, tags * tags) if own else None

    def forward(self, x: Tensor) -> list[Tensor]:
        """Unary scores (B, N, K), then any pair scores: (K, K), or (B, N, K, K) into each word."""
        unary = self.unary(x)
        if self.pair is not None:
            return [unary, self.pair(x).unflatten(-1, (unary.shape[-1], -1))]
        return [unary] if self.shared is None else [unary, self.shared]
