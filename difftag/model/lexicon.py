"""How a network sees words: as rows of feature and character tables."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from itertools import accumulate, count, repeat
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from difftag.arrays import Bools, Ints
from difftag.config.templates import Template
from difftag.model.features import is_part, values_of
from difftag.model.pieces import Subwords, WordList

if TYPE_CHECKING:
    from difftag.config.settings import EmbeddingSettings

MAX_SPELLING = 20
"""A longer word is seen as its first and last halves of this."""

_MAX_FORM = 64
_MADE_UP_LENGTH = 16  # words
_PLAIN = str.maketrans("’‘ʼ“”„\u00a0\u202f", "'''\"\"\"  ", "\u00ad\u200b\u200e\u200f\u2060\ufeff")
_PADDING, _UNSEEN = 0, 1  # the first two character rows


def normalise(word: str) -> str:
    """The word as the tagger sees it: bounded, in NFKC, with plain quotes, no invisible marks and no spaces around."""
    word = _middle_out(word, 8 * _MAX_FORM)
    if not word.isascii():
        word = unicodedata.normalize("NFKC", word.translate(_PLAIN)) or word
    return _middle_out(word.strip() or word, _MAX_FORM)


def _middle_out(word: str, limit: int) -> str:
    return word if len(word) <= limit else word[: limit // 2] + word[-limit // 2 :]


class Rows(NamedTuple):
    """Some words, as rows of a network's tables."""

    features: Ints  # (words, F)
    characters: Ints  # (words, MAX_SPELLING)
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

    def to_json(self) -> dict[str, Any]:
        data = {field.name: getattr(self, field.name) for field in fields(self)}
        return data | {"pieces": self.pieces and asdict(self.pieces)}

    @classmethod
    def learn(cls, words: Sequence[str], lengths: Ints, settings: "EmbeddingSettings") -> "Lexicon":
        seen = {word: normalise(word) for word in dict.fromkeys(words)}
        occurrences = Counter(map(seen.__getitem__, words))
        forms = list(occurrences)
        lowered = [word.lower() for word in forms]
        features: dict[str, list[str]] = {}
        for feature in dict.fromkeys(Template.parse(template).feature for template in settings.features):
            values, counts = values_of(feature, forms, lowered), Counter[str]()
            for value, times in zip(values, occurrences.values(), strict=True):
                counts[value] += times
            # An affix that only one word has says nothing that the word itself does not.
            least = 2 if is_part(feature) else 1
            features[feature] = [
                v for v, types in Counter(values).items() if types >= least and counts[v] >= settings.min_count
            ]
        characters = "".join(sorted({c for word in forms for c in word})) if settings.characters != "none" else ""
        known = [word for word in forms if occurrences[word] >= settings.min_count]
        lexicon = cls(features, characters, [], [] if "form" in features else known)
        if not settings.bigrams:
            return lexicon
        id_of = dict(zip(forms, lexicon.encode(forms).features[:, 0].tolist(), strict=True))
        word_ids = np.array([id_of[seen[word]] for word in words])
        keys = np.delete(lexicon._pair_keys(word_ids), np.cumsum(lengths) - 1)
        pairs, counted = np.unique(keys, return_counts=True)
        return replace(lexicon, bigrams=pairs[counted > settings.min_count].tolist())

    def joined(self, other: "Lexicon") -> "Lexicon":
        """With the values of another lexicon of the same features, after its own."""
        features = {name: list(dict.fromkeys(values + other.features[name])) for name, values in self.features.items()}
        characters = "".join(dict.fromkeys(self.characters + other.characters))
        lexicon = Lexicon(features, characters, [], list(dict.fromkeys(self.words + other.words)), self.pieces)
        rows = {value: row for row, value in enumerate(lexicon._first_values)}
        keys = {rows[first] * lexicon.size + rows[second] for first, second in self.pairs + other.pairs}
        return replace(lexicon, bigrams=sorted(keys))

    @property
    def pairs(self) -> list[tuple[str | None, str | None]]:
        """The bigrams, as values of the first feature. None is an unknown word."""
        values = self._first_values
        return [(values[key // self.size], values[key % self.size]) for key in self.bigrams]

    @cached_property
    def size(self) -> int:
        return 1 + sum(map(len, self.features.values()))

    @cached_property
    def starts(self) -> dict[str, int]:
        """Each feature's first row."""
        return dict(zip(self.features, accumulate(map(len, self.features.values()), initial=1), strict=False))

    def encode(self, forms: list[str]) -> Rows:
        lowered = [word.lower() for word in forms]
        features = np.empty((len(forms), len(self._rows)), np.int64)
        for i, (feature, rows) in enumerate(self._rows.items()):
            features[:, i] = list(map(rows.get, values_of(feature, forms, lowered), repeat(0)))

        unused = np.zeros((len(forms), 1), np.int64)
        characters = self._spell(forms) if self.characters else unused
        return Rows(features, characters, self.pieces.encode(forms) if self.pieces else unused)

    def bigram_rows(self, word_ids: Ints) -> Ints:
        """The row of each word with its successor, from the words' first features (..., N)."""
        keys = self._pair_keys(word_ids)
        found = np.searchsorted(self._bigram_keys[:-1], keys)
        return np.where(self._bigram_keys[found] == keys, found + 1, 0)

    @property
    def vocabulary(self) -> list[str]:
        return self.features.get("form", self.words)

    def made_up(self, count: int, seed: int) -> list[str]:
        """Words drawn by Zipf's law. The commoner a word was in training, the earlier it tends to have been met."""
        words = [word for word in self.vocabulary if word.isprintable() and word.strip()] or ["a"]
        weights = 1 / np.arange(10, len(words) + 10)
        return [words[i] for i in np.random.default_rng(seed).choice(len(words), count, p=weights / weights.sum())]

    def made_up_sentences(self, words: int, seed: int) -> tuple[list[str], Ints]:
        """Up to so many `made_up` words, and the lengths of their sentences."""
        lengths = np.full(max(words, 0) // _MADE_UP_LENGTH, _MADE_UP_LENGTH)
        return self.made_up(lengths.sum(), seed), lengths

    @cached_property
    def known(self) -> frozenset[str]:
        return frozenset(self.vocabulary)

    def knows(self, words: Sequence[str]) -> Bools:
        """Which of `words` occurred in training."""
        return np.array([normalise(word) in self.known for word in words], bool)

    @property
    def _first_values(self) -> list[str | None]:
        """The value in each row of the first feature."""
        return [None, *next(iter(self.features.values()))]

    def _spell(self, forms: list[str]) -> Ints:
        spelled = np.array([_middle_out(word, MAX_SPELLING) for word in forms], f"U{MAX_SPELLING}")
        codes = spelled.view(np.uint32).reshape(len(forms), MAX_SPELLING)
        return self._character_rows[np.minimum(codes, len(self._character_rows) - 1)]

    def _pair_keys(self, word_ids: Ints) -> Ints:
        keys = word_ids * self.size
        keys[..., :-1] += word_ids[..., 1:]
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
