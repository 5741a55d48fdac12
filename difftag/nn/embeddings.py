"""What depends on a word alone, and is therefore computed once per word type."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from difftag.data.lexicon import Lexicon
from difftag.nn.layers import BiLSTM, Window
from difftag.settings import EmbeddingSettings

_CHARACTER_WIDTH = 32


class Table(nn.Embedding):
    """Rows that training updates sparsely. Row 0, for the unseen, stays zero."""

    def __init__(self, rows: int, width: int) -> None:
        super().__init__(rows, width, padding_idx=0, sparse=True)
        nn.init.normal_(self.weight[1:], std=0.05)


class CharacterConv(nn.Module):
    """The strongest answer of each filter to any five characters in a row."""

    def __init__(self, characters: int, width: int) -> None:
        super().__init__()
        self.table = nn.Embedding(characters, _CHARACTER_WIDTH // 2, padding_idx=0)
        self.filters = Window(_CHARACTER_WIDTH // 2, width, radius=2)

    def forward(self, characters: Tensor) -> Tensor:  # (types, width)
        answers = self.filters(self.table(characters)) * (characters > 0)[..., None]
        return answers.max(1).values.relu()


class CharacterLSTM(nn.Module):
    """The last states of an LSTM that reads the word forwards, and one that reads it backwards."""

    def __init__(self, characters: int, width: int) -> None:
        super().__init__()
        self.table = nn.Embedding(characters, _CHARACTER_WIDTH, padding_idx=0)
        self.lstm = BiLSTM(_CHARACTER_WIDTH, (width + 1) // 2)
        self.width = width

    def forward(self, characters: Tensor) -> Tensor:  # (types, width)
        lengths = (characters > 0).sum(1).clamp(min=1)
        states = self.lstm(self.table(characters), lengths)
        is_last = torch.arange(characters.shape[1], device=characters.device) == lengths[:, None] - 1
        return torch.cat([(states[:, :, 0] * is_last[..., None]).sum(1), states[:, 0, 1]], -1)[:, : self.width]


class WordEmbedding(nn.Module):
    """The sum of a word's feature vectors, joined with a summary of its spelling."""

    def __init__(self, lexicon: Lexicon, settings: EmbeddingSettings, width: int) -> None:
        super().__init__()
        self.table = Table(lexicon.size, settings.width)
        reader = {"none": None, "conv": CharacterConv, "lstm": CharacterLSTM}[settings.characters]
        self.spelling = reader(len(lexicon.characters) + 2, settings.character_width) if reader else None
        joined = settings.width + (settings.character_width if reader else 0)
        self.project = nn.Sequential(nn.Linear(joined, width), nn.LayerNorm(width))

    def forward(self, features: Tensor, characters: Tensor) -> Tensor:  # (types, width)
        parts = [self.table(features).sum(1)]
        if self.spelling is not None:
            parts.append(self.spelling(characters))
        return self.project(torch.cat(parts, -1))


class BigramEmbedding(nn.Module):
    """What each word makes with the word before it, and with the word after it."""

    def __init__(self, lexicon: Lexicon, settings: EmbeddingSettings, width: int) -> None:
        super().__init__()
        self.table = Table(len(lexicon.bigrams) + 1, (settings.width + 1) // 2)
        self.project = nn.Linear(2 * self.table.embedding_dim, width, bias=False)
        self.dropout = settings.bigram_dropout

    def forward(self, bigrams: Tensor) -> Tensor:  # (B, N, width)
        if self.training:
            bigrams = bigrams * (torch.rand(bigrams.shape, device=bigrams.device) >= self.dropout)
        after = self.table(bigrams)
        return self.project(torch.cat([F.pad(after, (0, 0, 1, 0))[:, :-1], after], -1))
