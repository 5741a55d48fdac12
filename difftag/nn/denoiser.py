"""The Diffusion Transformer (Peebles and Xie 2023) over noisy tags, conditioned word by word."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from difftag.diffusion import Diffusion
from difftag.model.architecture import BlocksSpec
from difftag.model.column import Column
from difftag.nn.layers import Attention, Dropout, FeedForward, sinusoids
from difftag.nn.tables import share_parts


def modulate(x: Tensor, shift: Tensor, scale: Tensor) -> Tensor:
    return F.layer_norm(x, x.shape[-1:]) * scale + shift


class DiTBlock(nn.Module):
    """A Transformer block whose norms are shifted and scaled, and whose outputs are gated, word by word."""

    def __init__(self, spec: BlocksSpec) -> None:
        super().__init__()
        self.attention = Attention(spec.width, spec.heads, by_distance=spec.positions == "distance")
        self.feed_forward = FeedForward(spec.width, spec.hidden)
        self.dropout = Dropout(spec.dropout)

    def forward(self, x: Tensor, modulation: Sequence[Tensor], mask: Tensor) -> Tensor:
        shift_a, scale_a, gate_a, shift_f, scale_f, gate_f = modulation
        x = x + gate_a * self.dropout(self.attention(modulate(x, shift_a, scale_a), mask))
        return x + gate_f * self.dropout(self.feed_forward(modulate(x, shift_f, scale_f)))


class DiT(nn.Module):
    """The denoiser. Every norm is modulated by a linear function of the word's vector and the step's.

    Being linear, that function splits in two: `condition` is the word's half, and runs once.
    """

    def __init__(self, spec: BlocksSpec, context: int, columns: Sequence[Column], diffusion: Diffusion) -> None:
        super().__init__()
        self.width = width = spec.width
        self.hides_tags = diffusion.hides_tags  # each table then ends in a row for a hidden tag
        self.has_sinusoids = spec.positions == "sinusoid"
        tables = [nn.Embedding(len(column.tags) + self.hides_tags, width) for column in columns]
        for table, column in zip(tables, columns, strict=True):
            share_parts(table, column.parts, spread=0.3)
        self.tags = nn.ModuleList(tables)
        self.blocks = nn.ModuleList(DiTBlock(spec) for _ in range(spec.depth))
        modulations = 6 * spec.depth + 2
        self.condition = nn.Linear(context, modulations * width)
        # An embedding of the step followed by a linear layer is itself just an embedding.
        self.step = nn.Embedding(diffusion.told_steps, modulations * width)

        # adaLN-Zero: each block starts as the identity. The last shift is the exception, so that
        # the encoder learns from the first update on.
        with torch.no_grad():
            self.step.weight.zero_()
            self.condition.weight[: -2 * width].zero_()
            self.condition.weight[-width:].zero_()
            start = torch.tensor([0.0, 1.0, 0.0] * 2 * spec.depth + [0.0, 0.0])
            self.condition.bias.copy_(start.repeat_interleave(width))

    def forward(self, condition: Tensor, noisy: Tensor, t: Tensor, mask: Tensor) -> Tensor:  # (B, N, width)
        modulation = (condition + self.step(t)[:, None]).split(self.width, -1)
        x = reduce(torch.add, (self._embed(table, noisy[..., c]) for c, table in enumerate(self.tags)))
        x = x + sinusoids(x) if self.has_sinusoids else x
        for i, block in enumerate(self.blocks):
            x = block(x, modulation[6 * i : 6 * i + 6], mask)
        return modulate(x, *modulation[-2:])

    def _embed(self, table: Any, tags: Tensor) -> Tensor:
        return table(tags % table.num_embeddings if self.hides_tags else tags)  # UNKNOWN is -1, and so the last row
