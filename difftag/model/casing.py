"""Truecasing: a sentence in capitals, lower case or title case is read with its words as they are usually written."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from difftag.arrays import Ints
from difftag.model.lexicon import Lexicon
from difftag.text.batches import positions_of, starts_of

_LONGEST = 64  # letters; a longer word stays as it is
_INITIAL = 0.01  # the weight of a sentence's first word, whose capital says little
_RARE = 3  # words seen fewer times than this stand in for the unknown
_ENDING = 4  # letters, at most
_LEAST_EXAMPLES = 3  # of an ending
_LEAST_CASED = 2  # words, for a sentence to be in capitals or in lower case
_LEAST_TITLED = 3  # ordinary words with a capital, for it to be in title case
_MOST_LOWER = 0.3  # the share of words in lower case that a title may have
_DOTLESS = str.maketrans("ı", "i", "\u0307")  # Turkish has two kinds of i, which Python's capitals mix up


@dataclass(frozen=True)
class Casing:
    """How training text wrote its words. A word's ending tells whether it has a capital, but for some exceptions."""

    endings: dict[str, bool]  # the longest that a word has decides
    exceptions: list[str]
    opens_with_capital: bool  # whether most sentences do

    @classmethod
    def learn(cls, words: Sequence[str], lengths: Ints, others: Set[str] = frozenset()) -> "Casing | None":
        """From sentences, and from `others` of unknown frequency. None if the script has no case."""
        if sum(map(_is_cased, words)) < len(words) / 4:
            return None
        spellings: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        for word in sorted(others):
            spellings[_key(word)][word] += _INITIAL * (1 + word.islower()) / 4
        for word, place in zip(words, positions_of(lengths).tolist(), strict=True):
            spellings[_key(word)][word] += 1 if place else _INITIAL
        usual, votes = [], defaultdict[str, Counter[bool]](Counter)
        for counts in spellings.values():
            word, seen = max(counts, key=counts.__getitem__), sum(counts.values())
            if not _is_cased(word) or len(word) > _LONGEST:
                continue
            # What only ever began a sentence is as good as unknown.
            if seen >= 1 or not word.istitle() or word in others:
                usual.append(word)
            for ending in _endings(word.lower()) if 1 <= seen < _RARE else ():
                votes[ending][not word.islower()] += 1

        endings: dict[str, bool] = {}
        for ending in sorted(votes, key=len):
            has_capital = votes[ending][True] > votes[ending][False]
            if votes[ending].total() >= _LEAST_EXAMPLES and has_capital != _has_capital(ending, endings):
                endings[ending] = has_capital
        exceptions = [word for word in usual if _guess(word.upper(), endings) != word]
        return cls(endings, exceptions, sum(words[i][:1].islower() for i in starts_of(lengths)) < len(lengths) / 2)

    def restored(self, words: list[str], lengths: Ints, lexicon: Lexicon, lower_too: bool) -> list[str]:
        """Sentences that lie end to end, with those in capitals or title case put in the usual case.

        With `lower_too`, so are those that are all in lower case.
        """
        if not words:
            return words
        starts, is_lower = starts_of(lengths), np.fromiter(map(str.islower, words), bool, len(words))
        lower = np.concatenate([[0], is_lower.cumsum()])
        few_are_lower = lower[starts + lengths] - lower[starts] <= _MOST_LOWER * lengths
        opens_in_lower = is_lower.take(starts, mode="clip") & lower_too
        restored = words
        for i in np.flatnonzero(few_are_lower | opens_in_lower).tolist():
            place = slice(starts[i], starts[i] + lengths[i])
            if self._is_unusual(words[place], lexicon, lower_too):
                restored = list(words) if restored is words else restored
                first, *rest = map(self._usual, words[place])
                restored[place] = [first[:1].upper() + first[1:] if self.opens_with_capital else first, *rest]
        return restored

    def _is_unusual(self, sentence: list[str], lexicon: Lexicon, lower_too: bool) -> bool:
        text = "".join(sentence)
        if text.isupper() or (lower_too and text.islower()):
            return sum(map(_is_cased, sentence)) >= _LEAST_CASED
        if sum(map(str.islower, sentence)) > _MOST_LOWER * sum(map(_is_cased, sentence)):
            return False
        usual = (self._usual(word) for word in sentence[1:] if word[:1].isupper())
        return sum(word.islower() and word in lexicon.known for word in usual) >= _LEAST_TITLED

    def _usual(self, word: str) -> str:
        is_mixed = not (word.isupper() or word[1:] == word[1:].lower())  # as `McCoy` is, on purpose
        return word if is_mixed or len(word) > _LONGEST else self._remembered(word)

    @cached_property
    def _remembered(self) -> Callable[[str], str]:
        return lru_cache(1 << 15)(lambda word: self._exceptions.get(_key(word)) or _guess(word, self.endings))

    @cached_property
    def _exceptions(self) -> dict[str, str]:
        return {_key(word): word for word in self.exceptions}


def _key(word: str) -> str:
    """What all the ways to write a word have in common."""
    return word.casefold().translate(_DOTLESS)


def _is_cased(word: str) -> bool:
    return word.lower() != word.upper()


def _endings(word: str) -> list[str]:
    """Longest first, down to the empty one."""
    return [word[len(word) - size :] for size in range(min(_ENDING, len(word)), -1, -1)]


def _has_capital(word: str, endings: dict[str, bool]) -> bool:
    return next((endings[ending] for ending in _endings(word) if ending in endings), False)


def _guess(word: str, endings: dict[str, bool]) -> str:
    lower = word.lower().replace("i\u0307", "i")
    return lower.capitalize() if _has_capital(lower, endings) else lower
