"""How a network sees words: as rows of feature and character tables."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np

from difftag.arrays import Bools, Ints
from difftag.settings import EmbeddingSettings

MAX_CHARACTERS = 20
"""A longer word is seen as its first and last halves of this."""

_MAX_VIEW = 64
_PLAIN = str.maketrans("’‘ʼ“”„\u00a0\u202f", "'''\"\"\"  ", "\u00ad\u200b\u200e\u200f\u2060\ufeff")
_RUNS = re.compile(r"(.)\1+")
_PADDING, _UNSEEN = 0, 1  # the first two character rows


def view(word: str) -> str:
    """The word as the tagger sees it: bounded, in NFKC, with plain quotes and no invisible marks."""
    word = _middle_out(word, 8 * _MAX_VIEW)
    if not word.isascii():
        word = unicodedata.normalize("NFKC", word.translate(_PLAIN)) or word
    return _middle_out(word, _MAX_VIEW)


def _middle_out(word: str, limit: int) -> str:
    return word if len(word) <= limit else word[: limit // 2] + word[-limit // 2 :]


def _kind(character: str) -> str:
    if character.isalpha() or unicodedata.category(character).startswith("M"):
        return "X" if character.isupper() else "x" if character.islower() else "a"
    return "d" if character.isdigit() else character if character.isascii() else unicodedata.category(character)[0]


_ASCII_KINDS = {code: _kind(chr(code)) for code in range(128)}


def _shape(word: str) -> str:
    """`McCoy-2000` is `XxXxx-dd`: the kinds of character, with runs cut to two."""
    kinds = word.translate(_ASCII_KINDS) if word.isascii() else "".join(map(_kind, word))
    return _RUNS.sub(lambda run: run[0][:2], kinds)


def feature_values(feature: str, views: list[str], lowered: list[str]) -> list[str]:
    match feature.rstrip("0123456789"):
        case "form":
            return views
        case "lower":
            return lowered
        case "shape":
            return list(map(_shape, views))
        case "length":
            return [str(len(word)) for word in views]
        case "prefix":
            size = int(feature[-1])
            return [word[:size] for word in lowered]
        case _:
            size = int(feature[-1])
            return [word[-size:] for word in lowered]


@dataclass(frozen=True)
class Lexicon:
    """What training saw. In each table, row 0 stands for everything else."""

    features: dict[str, list[str]]  # the values of each feature; their rows follow one another
    characters: str
    bigrams: list[int]  # sorted keys of the pairs of neighbouring words that occurred twice or more
    words: list[str]  # the training words, unless they are the feature `form`

    @classmethod
    def learn(cls, words: Sequence[str], lengths: Ints, settings: EmbeddingSettings) -> "Lexicon":
        counts: Counter[str] = Counter()
        for word, count in Counter(words).items():
            counts[view(word)] += count
        views = list(counts)
        lowered = [word.lower() for word in views]
        features: dict[str, list[str]] = {}
        for feature in settings.features:
            values = Counter(feature_values(feature, views, lowered))
            # An affix that only one word has says nothing that the word itself does not.
            least = 2 if feature.startswith(("prefix", "suffix")) else 1
            features[feature] = [value for value, types in values.items() if types >= least]
        characters = "".join(sorted({c for word in views for c in word})) if settings.characters != "none" else ""
        lexicon = cls(features, characters, [], [] if "form" in features else views)
        if not settings.bigrams:
            return lexicon
        head_of = dict(zip(views, lexicon.encode(views)[0][:, 0].tolist(), strict=True))
        heads = np.array([head_of[view(word)] for word in words])
        keys = np.delete(lexicon._pair_keys(heads), np.cumsum(lengths) - 1)
        pairs, times = np.unique(keys, return_counts=True)
        return cls(features, characters, pairs[times > 1].tolist(), lexicon.words)

    @cached_property
    def size(self) -> int:
        return 1 + sum(map(len, self.features.values()))

    def encode(self, views: list[str]) -> tuple[Ints, Ints]:
        """The rows of each word's features (words, F) and characters (words, MAX_CHARACTERS)."""
        lowered = [word.lower() for word in views]
        features = np.empty((len(views), len(self._rows)), np.int64)
        for i, (feature, rows) in enumerate(self._rows.items()):
            features[:, i] = list(map(rows.get, feature_values(feature, views, lowered), repeat(0)))

        spelled = np.array([_middle_out(word, MAX_CHARACTERS) for word in views], f"U{MAX_CHARACTERS}")
        codes = spelled.view(np.uint32).reshape(len(views), MAX_CHARACTERS)
        table = self._character_rows
        return features, table[np.minimum(codes, len(table) - 1)]

    def bigram_rows(self, heads: Ints) -> Ints:
        """The row of each word with its successor, from the words' first features (..., N)."""
        keys = self._pair_keys(heads)
        found = np.searchsorted(self._bigram_keys[:-1], keys)
        return np.where(self._bigram_keys[found] == keys, found + 1, 0)

    @property
    def vocabulary(self) -> list[str]:
        return self.features.get("form", self.words)

    def knows(self, words: Sequence[str]) -> Bools:
        """Which of `words` occurred in training."""
        known = set(self.vocabulary)
        return np.array([view(word) in known for word in words], bool)

    def _pair_keys(self, heads: Ints) -> Ints:
        keys = heads * self.size
        keys[..., :-1] += heads[..., 1:]
        return keys

    @cached_property
    def _rows(self) -> dict[str, dict[str, int]]:
        rows, start = {}, 1
        for feature, values in self.features.items():
            rows[feature] = dict(zip(values, range(start, start + len(values)), strict=True))
            start += len(values)
        return rows

    @cached_property
    def _character_rows(self) -> Ints:
        codes = [ord(character) for character in self.characters]
        rows = np.full(max(codes, default=0) + 2, _UNSEEN)
        rows[codes] = np.arange(len(codes)) + 2
        rows[0] = _PADDING
        return rows

    @cached_property
    def _bigram_keys(self) -> Ints:
        return np.array([*self.bigrams, -1], np.int64)
