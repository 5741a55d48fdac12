"""How a network sees words: as rows of feature and character tables."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, count, repeat
from typing import Any, NamedTuple

import numpy as np

from difftag.arrays import Bools, Ints
from difftag.config.settings import EmbeddingSettings
from difftag.model.pieces import Subwords, WordList
from difftag.text.features import Template, is_part, values_of

MAX_CHARACTERS = 20
"""A longer word is seen as its first and last halves of this."""

_MAX_VIEW = 64
_PLAIN = str.maketrans("’‘ʼ“”„\u00a0\u202f", "'''\"\"\"  ", "\u00ad\u200b\u200e\u200f\u2060\ufeff")
_PADDING, _UNSEEN = 0, 1  # the first two character rows


def view(word: str) -> str:
    """The word as the tagger sees it: bounded, in NFKC, with plain quotes, no invisible marks and no spaces around."""
    word = _middle_out(word, 8 * _MAX_VIEW)
    if not word.isascii():
        word = unicodedata.normalize("NFKC", word.translate(_PLAIN)) or word
    return _middle_out(word.strip() or word, _MAX_VIEW)


def _middle_out(word: str, limit: int) -> str:
    return word if len(word) <= limit else word[: limit // 2] + word[-limit // 2 :]


class Rows(NamedTuple):
    """Some words, as rows of a network's tables."""

    features: Ints  # (words, F)
    characters: Ints  # (words, MAX_CHARACTERS)
    pieces: Ints  # (words, P)


@dataclass(frozen=True)
class Lexicon:
    """What training saw. In each table, row 0 stands for everything else."""

    features: dict[str, list[str]]  # the values of each feature; their rows follow one another
    characters: str
    bigrams: list[int]  # sorted keys of the pairs of neighbouring words that occurred often enough
    words: list[str]  # the training words, unless they are the feature `form`
    pieces: Subwords | WordList | None = None

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Lexicon":
        pieces = data["pieces"]
        return replace(cls(**data), pieces=pieces and (WordList if "words" in pieces else Subwords)(**pieces))

    @classmethod
    def learn(cls, words: Sequence[str], lengths: Ints, settings: EmbeddingSettings) -> "Lexicon":
        seen = {word: view(word) for word in dict.fromkeys(words)}
        occurrences = Counter(map(seen.__getitem__, words))
        views = list(occurrences)
        lowered = [word.lower() for word in views]
        features: dict[str, list[str]] = {}
        for feature in dict.fromkeys(Template.parse(template).feature for template in settings.features):
            values, counts = values_of(feature, views, lowered), Counter[str]()
            for value, times in zip(values, occurrences.values(), strict=True):
                counts[value] += times
            # An affix that only one word has says nothing that the word itself does not.
            least = 2 if is_part(feature) else 1
            features[feature] = [
                v for v, types in Counter(values).items() if types >= least and counts[v] >= settings.min_count
            ]
        characters = "".join(sorted({c for word in views for c in word})) if settings.characters != "none" else ""
        known = [word for word in views if occurrences[word] >= settings.min_count]
        lexicon = cls(features, characters, [], [] if "form" in features else known)
        if not settings.bigrams:
            return lexicon
        head_of = dict(zip(views, lexicon.encode(views).features[:, 0].tolist(), strict=True))
        heads = np.array([head_of[seen[word]] for word in words])
        keys = np.delete(lexicon._pair_keys(heads), np.cumsum(lengths) - 1)
        pairs, counted = np.unique(keys, return_counts=True)
        return replace(lexicon, bigrams=pairs[counted > settings.min_count].tolist())

    @cached_property
    def size(self) -> int:
        return 1 + sum(map(len, self.features.values()))

    @cached_property
    def starts(self) -> dict[str, int]:
        """Each feature's first row."""
        return dict(zip(self.features, accumulate(map(len, self.features.values()), initial=1), strict=False))

    def encode(self, views: list[str]) -> Rows:
        lowered = [word.lower() for word in views]
        features = np.empty((len(views), len(self._rows)), np.int64)
        for i, (feature, rows) in enumerate(self._rows.items()):
            features[:, i] = list(map(rows.get, values_of(feature, views, lowered), repeat(0)))

        unused = np.zeros((len(views), 1), np.int64)
        characters = self._spell(views) if self.characters else unused
        return Rows(features, characters, self.pieces.encode(views) if self.pieces else unused)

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

    def _spell(self, views: list[str]) -> Ints:
        spelled = np.array([_middle_out(word, MAX_CHARACTERS) for word in views], f"U{MAX_CHARACTERS}")
        codes = spelled.view(np.uint32).reshape(len(views), MAX_CHARACTERS)
        return self._character_rows[np.minimum(codes, len(self._character_rows) - 1)]

    def _pair_keys(self, heads: Ints) -> Ints:
        keys = heads * self.size
        keys[..., :-1] += heads[..., 1:]
        return keys

    @cached_property
    def _rows(self) -> dict[str, dict[str, int]]:
        return {name: dict(zip(values, count(self.starts[name]))) for name, values in self.features.items()}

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
