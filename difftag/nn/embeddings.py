"""What depends on a word alone, and is therefore computed once per word type."""

import torch
from torch import Tensor, nn

from difftag.model.architecture import EmbeddingSpec
from difftag.model.lexicon import Lexicon
from difftag.nn.layers import BiLSTM, Window
from difftag.nn.tables import Table

_CHARACTER_WIDTH = 32
_LENGTH_GROUPS = (6, 11)  # characters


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
        if not (self.training and characters.is_cpu):
            return self._read(characters, lengths)
        # Most words are short, and on a CPU their padding would cost more than they do.
        ordered, order = lengths.sort(stable=True)
        groups = order.tensor_split(torch.searchsorted(ordered, torch.tensor(_LENGTH_GROUPS)))
        parts = [self._read(characters[group, : lengths[group[-1]]], lengths[group]) for group in groups if len(group)]
        return torch.cat(parts)[order.argsort()]

    def _read(self, characters: Tensor, lengths: Tensor) -> Tensor:
        states = self.lstm(self.table(characters), lengths)
        is_last = torch.arange(characters.shape[1], device=characters.device) == lengths[:, None] - 1
        return torch.cat([(states[:, :, 0] * is_last[..., None]).sum(1), states[:, 0, 1]], -1)[:, : self.width]


class WordEmbedding(nn.Module):
    """The sum of a word's feature vectors, joined with its spelling and with its pretrained vectors."""

    def __init__(self, lexicon: Lexicon, spec: EmbeddingSpec, width: int, vectors: nn.Module | None) -> None:
        super().__init__()
        self.table = Table(lexicon.size, spec.width)
        reader = {"none": None, "conv": CharacterConv, "lstm": CharacterLSTM}[spec.characters]
        self.spelling = reader(len(lexicon.characters) + 2, spec.character_width) if reader else None
        self.vectors = vectors
        joined = spec.width + spec.character_width * bool(reader) + 2 * spec.vector_width * bool(vectors)
        self.project = nn.Sequential(nn.Linear(joined, width), nn.LayerNorm(width))

    def forward(self, features: Tensor, characters: Tensor, pieces: Tensor) -> Tensor:  # (types, width)
        parts = [self.table(features).sum(1)]
        if self.spelling is not None:
            parts.append(self.spelling(characters))
        if self.vectors is not None:  # the mean of the word's pieces, and its last piece
            vectors, counts = self.vectors(pieces), (pieces > 0).sum(1, keepdim=True).clamp(min=1)
            is_last = torch.arange(pieces.shape[1], device=pieces.device) == counts - 1
            parts += [vectors.sum(1) / counts, (vectors * is_last[..., None]).sum(1)]
        return self.project(torch.cat(parts, -1))


class Bigrams(nn.Module):
    """A vector for each word together with the word after it."""

    def __init__(self, lexicon: Lexicon, spec: EmbeddingSpec, width: int, spread: float = 0.05) -> None:
        super().__init__()
        self.table = Table(len(lexicon.bigrams) + 1, width, spread)
        self.dropout = spec.bigram_dropout

    def forward(self, bigrams: Tensor) -> Tensor:  # (B, N, width)
        if self.training and self.dropout:
            bigrams = bigrams * (torch.rand(bigrams.shape, device=bigrams.device) >= self.dropout)
        return self.table(bigrams)
