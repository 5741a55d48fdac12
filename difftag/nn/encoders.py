"""Encoders, which put word vectors (B, N, width) in context. No word's result depends on padding."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from difftag.config.settings import EmbeddingSettings, EncoderSettings
from difftag.model.lexicon import Lexicon
from difftag.nn.embeddings import Bigrams
from difftag.nn.layers import Attention, BiLSTM, Dropout, FeedForward, Window


class ConvBlock(nn.Module):
    """A gated residual layer over each word and its two neighbours."""

    def __init__(self, settings: EncoderSettings, layer: int) -> None:
        super().__init__()
        self.window = Window(settings.width, 2 * settings.hidden, dilation=1 + layer // 2)
        self.out = nn.Linear(settings.hidden, settings.width)
        self.dropout = Dropout(settings.dropout)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        return x + self.out(self.dropout(F.glu(self.window(x * mask[..., None]))))


class TransformerBlock(nn.Module):
    def __init__(self, settings: EncoderSettings, layer: int) -> None:
        super().__init__()
        self.attention = Attention(settings.width, settings.heads)
        self.feed_forward = FeedForward(settings.width, settings.hidden)
        self.norms = nn.ModuleList(nn.LayerNorm(settings.width) for _ in range(2))
        self.dropout = Dropout(settings.dropout)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        x = x + self.dropout(self.attention(self.norms[0](x), mask))
        return x + self.dropout(self.feed_forward(self.norms[1](x)))


class LSTMBlock(nn.Module):
    """A residual bidirectional LSTM."""

    def __init__(self, settings: EncoderSettings, layer: int) -> None:
        super().__init__()
        self.lstm = BiLSTM(settings.width, settings.hidden)
        self.out = nn.Linear(2 * settings.hidden, settings.width)
        self.dropout = Dropout(settings.dropout)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        return x + self.out(self.dropout(self.lstm(x, mask.sum(1)).flatten(2)))


class Encoder(nn.Module):
    def __init__(self, lexicon: Lexicon, embedding: EmbeddingSettings, settings: EncoderSettings) -> None:
        super().__init__()
        self.bigrams = None
        if lexicon.bigrams:
            self.bigrams = Bigrams(lexicon, embedding, half := (embedding.width + 1) // 2)
            self.project = nn.Linear(2 * half, settings.width, bias=False)
        block = {"conv": ConvBlock, "transformer": TransformerBlock, "lstm": LSTMBlock}[settings.kind]
        self.blocks = nn.ModuleList(block(settings, layer) for layer in range(settings.depth))
        self.norm = nn.LayerNorm(settings.width)
        self.dropout = Dropout(settings.dropout)

    def forward(self, x: Tensor, bigrams: Tensor, mask: Tensor) -> Tensor:  # (B, N, width)
        if self.bigrams is not None:  # a word is in two: with the word before it, and with the word after
            after = self.bigrams(bigrams)
            x = x + self.project(torch.cat([F.pad(after, (0, 0, 1, 0))[:, :-1], after], -1))
        x = self.dropout(x)
        for block in self.blocks:
            x = block(x, mask)
        return self.dropout(self.norm(x))
