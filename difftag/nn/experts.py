"""Experts: small models beside a network, which make other mistakes than it does.

Each puts words in context as the network does, and shares its heads. Their mistakes differ only if each learns alone.
So in training the heads see the states of one at a time, and in tagging a weighted sum of them all.
"""

from collections.abc import Iterator
from dataclasses import replace

import torch
from torch import Tensor, nn

from difftag.model.architecture import Architecture, BlocksSpec, RecurrentSpec
from difftag.model.lexicon import Lexicon
from difftag.nn.embeddings import CharacterLSTM
from difftag.nn.encoders import Encoder
from difftag.nn.linear import LinearEncoder, TemplateWeights

_LINEAR_GAIN = 4  # makes up for the small weights that the heads start with
_FEATURE_WIDTH = 32


class Expert(nn.Module):
    """Its `words` give vectors of `word_width`, and its `encoder` states that `project` fits to the heads."""

    def __init__(self, words: nn.Module, word_width: int, encoder: nn.Module, project: nn.Module, share: float) -> None:
        super().__init__()
        self.words, self.word_width = words, word_width
        self.encoder, self.project = encoder, project
        self.share = share  # of the scores, in tagging

    def forward(self, vectors: Tensor, bigrams: Tensor, mask: Tensor) -> Tensor:  # (B, N, width)
        return self.project(self.encoder(vectors, bigrams, mask))


class SpeltWords(nn.Module):
    """Word vectors from a few features, and from an LSTM over the characters."""

    def __init__(self, features: TemplateWeights, lexicon: Lexicon, spec: RecurrentSpec) -> None:
        super().__init__()
        self.features = features
        self.spelling = CharacterLSTM(len(lexicon.characters) + 2, spec.width)
        self.project = nn.Sequential(nn.Linear(_FEATURE_WIDTH + spec.width, spec.width), nn.LayerNorm(spec.width))

    def forward(self, features: Tensor, characters: Tensor, pieces: Tensor) -> Tensor:  # (types, width)
        return self.project(torch.cat([self.features(features, characters, pieces), self.spelling(characters)], -1))


def experts_of(shape: Architecture, lexicon: Lexicon) -> Iterator[tuple[str, Expert]]:
    """Those that an architecture has, by name."""
    if shape.linear.features:
        yield "linear", _linear(shape, lexicon)
    if shape.recurrent:
        yield "recurrent", _recurrent(shape, shape.recurrent, lexicon)


def _linear(shape: Architecture, lexicon: Lexicon) -> Expert:
    """A linear model over feature templates, which gives each word a few numbers in place of its tags' scores."""
    spec = shape.linear
    words = TemplateWeights(lexicon, replace(shape.embedding, features=spec.features), spec.width)
    encoder = LinearEncoder(lexicon, shape.embedding, words.offsets, spec.width)
    project = nn.Linear(spec.width, shape.encoder.width, bias=False)
    project.weight.data *= _LINEAR_GAIN
    return Expert(words, len(words.offsets) * spec.width, encoder, project, spec.share)


def _recurrent(shape: Architecture, spec: RecurrentSpec, lexicon: Lexicon) -> Expert:
    """One LSTM over each word's characters, and one over the sentence."""
    features = TemplateWeights(lexicon, replace(shape.embedding, features=spec.features), _FEATURE_WIDTH)
    blocks = BlocksSpec("lstm", spec.width, 1, spec.hidden, 1, shape.encoder.dropout, "distance")
    encoder = Encoder(replace(lexicon, bigrams=[]), shape.embedding, blocks)
    project = nn.Linear(spec.width, shape.encoder.width, bias=False)
    return Expert(SpeltWords(features, lexicon, spec), spec.width, encoder, project, spec.share)
