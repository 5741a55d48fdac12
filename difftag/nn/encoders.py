"""Encoders, which put word vectors (B, N, width) in context. No word's result depends on padding."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from difftag.model.architecture import BlocksSpec, EmbeddingSpec
from difftag.model.lexicon import Lexicon
from difftag.nn.embeddings import Bigrams
from difftag.nn.layers import Attention, BiLSTM, Dropout, FeedForward, Window, sinusoids


class ConvBlock(nn.Module):
    """A gated residual layer over each word and its two neighbours."""

    def __init__(self, spec: BlocksSpec, layer: int) -> None:
        super().__init__()
        self.window = Window(spec.width, 2 * spec.hidden, dilation=1 + layer // 2)
        self.out = nn.Linear(spec.hidden, spec.width)
        self.dropout = Dropout(spec.dropout)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        return x + self.out(self.dropout(F.glu(self.window(x * mask[..., None]))))


class TransformerBlock(nn.Module):
    """Self-attention and a feed-forward layer, each after a norm."""

    def __init__(self, spec: BlocksSpec, layer: int) -> None:
        super().__init__()
        self.attention = Attention(spec.width, spec.heads, by_distance=spec.positions == "distance")
        self.feed_forward = FeedForward(spec.width, spec.hidden)
        self.norms = nn.ModuleList(nn.LayerNorm(spec.width) for _ in range(2))
        self.dropout = Dropout(spec.dropout)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        x = x + self.dropout(self.attention(self.norms[0](x), mask))
        return x + self.dropout(self.feed_forward(self.norms[1](x)))


class LSTMBlock(nn.Module):
    """A residual bidirectional LSTM."""

    def __init__(self, spec: BlocksSpec, layer: int) -> None:
        super().__init__()
        self.lstm = BiLSTM(spec.width, spec.hidden)
        self.out = nn.Linear(2 * spec.hidden, spec.width)
        self.dropout = Dropout(spec.dropout)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        return x + self.out(self.dropout(self.lstm(x, mask.sum(1)).flatten(2)))


class Encoder(nn.Module):
    """A stack of blocks over the word vectors and their bigrams."""

    def __init__(self, lexicon: Lexicon, embedding: EmbeddingSpec, spec: BlocksSpec) -> None:
        super().__init__()
        self.bigrams = None
        if lexicon.bigrams:
            self.bigrams = Bigrams(lexicon, embedding, half := (embedding.width + 1) // 2)
            self.project = nn.Linear(2 * half, spec.width, bias=False)
        block = {"conv": ConvBlock, "transformer": TransformerBlock, "lstm": LSTMBlock}[spec.kind]
        self.blocks = nn.ModuleList(block(spec, layer) for layer in range(spec.depth))
        self.has_sinusoids = spec.positions == "sinusoid"
        self.norm = nn.LayerNorm(spec.width)
        self.dropout = Dropout(spec.dropout)

    def forward(self, x: Tensor, bigrams: Tensor, mask: Tensor) -> Tensor:  # (B, N, width)
        if self.bigrams is not None:  # a word is in two: with the word before it, and with the word after
            after = self.bigrams(bigrams)
            x = x + self.project(torch.cat([F.pad(after, (0, 0, 1, 0))[:, :-1], after], -1))
        x = self.dropout(x + sinusoids(x) if self.has_sinusoids else x)
        for block in self.blocks:
            x = block(x, mask)
        return self.dropout(self.norm(x))
