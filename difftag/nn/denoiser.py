"""The Diffusion Transformer (Peebles and Xie 2023) over noisy tags, conditioned word by word."""

from collections.abc import Sequence
from functools import reduce

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from difftag.config.settings import DenoiserSettings, DiffusionSettings
from difftag.nn.layers import Attention, Dropout, FeedForward
from difftag.nn.tables import share_parts


def modulate(x: Tensor, shift: Tensor, scale: Tensor) -> Tensor:
    return F.layer_norm(x, x.shape[-1:]) * scale + shift


class DiTBlock(nn.Module):
    def __init__(self, settings: DenoiserSettings) -> None:
        super().__init__()
        self.attention = Attention(settings.width, settings.heads)
        self.feed_forward = FeedForward(settings.width, settings.hidden)
        self.dropout = Dropout(settings.dropout)

    def forward(self, x: Tensor, modulation: Sequence[Tensor], mask: Tensor) -> Tensor:
        shift_a, scale_a, gate_a, shift_f, scale_f, gate_f = modulation
        x = x + gate_a * self.dropout(self.attention(modulate(x, shift_a, scale_a), mask))
        return x + gate_f * self.dropout(self.feed_forward(modulate(x, shift_f, scale_f)))


class DiT(nn.Module):
    """Every norm is modulated by a linear function of the word's vector and the step's.

    Being linear, that function splits in two: `condition` is the word's half, and runs once.
    """

    def __init__(
        self, settings: DenoiserSettings, context: int, tagsets: Sequence[Sequence[str]], diffusion: DiffusionSettings
    ) -> None:
        super().__init__()
        self.width = width = settings.width
        self.masked = diffusion.noise == "mask"  # each table then ends in a row for a hidden tag
        tables = [nn.Embedding(len(tags) + self.masked, width) for tags in tagsets]
        for table, tags in zip(tables, tagsets, strict=True):
            share_parts(table, tags, spread=0.3)
        self.tags, self.rows = nn.ModuleList(tables), [table.num_embeddings for table in tables]
        self.blocks = nn.ModuleList(DiTBlock(settings) for _ in range(settings.depth))
        modulations = 6 * settings.depth + 2
        self.condition = nn.Linear(context, modulations * width)
        # An embedding of the step followed by a linear layer is itself just an embedding.
        self.step = nn.Embedding(1 if self.masked else diffusion.steps + 1, modulations * width)

        # adaLN-Zero: each block starts as the identity. The last shift is the exception, so that
        # the encoder learns from the first update on.
        with torch.no_grad():
            self.step.weight.zero_()
            self.condition.weight[: -2 * width].zero_()
            self.condition.weight[-width:].zero_()
            start = torch.tensor([0.0, 1.0, 0.0] * 2 * settings.depth + [0.0, 0.0])
            self.condition.bias.copy_(start.repeat_interleave(width))

    def forward(self, condition: Tensor, noisy: Tensor, t: Tensor, mask: Tensor) -> Tensor:  # (B, N, width)
        modulation = (condition + self.step(t)[:, None]).split(self.width, -1)
        columns = [noisy[..., c] % rows if self.masked else noisy[..., c] for c, rows in enumerate(self.rows)]
        x = reduce(torch.add, (table(tags) for table, tags in zip(self.tags, columns, strict=True)))
        for i, block in enumerate(self.blocks):
            x = block(x, modulation[6 * i : 6 * i + 6], mask)
        return modulate(x, *modulation[-2:])
