"""Truecasing: a sentence in capitals, lower case or title case is read with its words as they are usually written."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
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
_LEAST_TITLED = 4  # ordinary words with a capital, for it to be in title case
_MOST_LOWER = 0.1  # the share of its words in lower case, as `'s` is. With more, the capitals mostly mark a name
_GLANCE = 3  # one word in so many shows that most sentences have more


@dataclass(frozen=True)
class Casing:
    """How training text wrote its words. A word's ending tells whether it has a capital, but for some exceptions."""

    endings: dict[str, bool]  # the longest that a word has decides
    exceptions: list[str]
    opens_with_capital: bool  # whether most sentences do
    dotless_i: bool  # whether I goes with ı, and İ with i, as in Turkish

    @classmethod
    def learn(cls, words: Sequence[str], lengths: Ints) -> "Casing | None":
        """From sentences that lie end to end. None if the script has no case."""
        if sum(map(_is_cased, words)) < len(words) / 4:
            return None
        opens_with_capital = sum(words[i][:1].islower() for i in starts_of(lengths)) < len(lengths) / 2
        casing = cls({}, [], opens_with_capital, dotless_i=sum("ı" in word for word in words) > len(words) / 50)
        usual, votes = dict(casing._commonest(words, lengths)), defaultdict[str, Counter[bool]](Counter)
        for word, seen in usual.items():
            for ending in _endings(casing._lower(word)) if 1 <= seen < _RARE else ():
                votes[ending][not word.islower()] += 1
        for ending in sorted(votes, key=len):
            has_capital = votes[ending][True] > votes[ending][False]
            if votes[ending].total() >= _LEAST_EXAMPLES and has_capital != casing._has_capital(ending):
                casing.endings[ending] = has_capital
        return replace(casing, exceptions=[word for word in usual if casing._guess(word) != word])

    def with_new_words(self, words: Sequence[str], lengths: Ints, lexicon: Lexicon) -> "Casing":
        """With the case of those words that `lexicon` has in no case."""
        known = set(map(self._key, lexicon.vocabulary))
        new = [word for word, _ in self._commonest(words, lengths) if self._key(word) not in known]
        return replace(self, exceptions=self.exceptions + [word for word in new if self._guess(word) != word])

    def restored(self, words: list[str], lengths: Ints, lexicon: Lexicon, lower_too: bool) -> list[str]:
        """Sentences that lie end to end, with those in capitals or title case put in the usual case.

        With `lower_too`, so are those that are all in lower case.
        """
        starts, restored = starts_of(lengths), words
        is_lower = np.zeros(len(words), bool)
        is_lower[::_GLANCE] = np.fromiter(map(str.islower, words[::_GLANCE]), bool)
        lower = np.concatenate([[0], is_lower.cumsum()])
        few_are_lower = lower[starts + lengths] - lower[starts] <= _MOST_LOWER * lengths
        for start, length, has_few in zip(starts.tolist(), lengths.tolist(), few_are_lower.tolist(), strict=True):
            may_be_unusual = has_few or (lower_too and not words[start][:1].isupper())
            if may_be_unusual and self._is_unusual(words[start : start + length], lexicon, lower_too):
                restored = list(words) if restored is words else restored
                first, *rest = map(self._usual, words[start : start + length])
                restored[start : start + length] = [self._capital(first) if self.opens_with_capital else first, *rest]
        return restored

    def _commonest(self, words: Sequence[str], lengths: Ints) -> Iterator[tuple[str, float]]:
        """Each word's commonest spelling, and its count. A capital that only ever began a sentence tells nothing."""
        spellings: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        for word, place in zip(words, positions_of(lengths).tolist(), strict=True):
            spellings[self._key(word)][word] += 1 if place else _INITIAL
        for counts in spellings.values():
            word, seen = max(counts, key=counts.__getitem__), sum(counts.values())
            if _is_cased(word) and len(word) <= _LONGEST and (seen >= 1 or not word.istitle()):
                yield word, seen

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
        exceptions = {self._key(word): word for word in self.exceptions}
        return lru_cache(1 << 15)(lambda word: exceptions.get(self._key(word)) or self._guess(word))

    def _guess(self, word: str) -> str:
        lower = self._lower(word)
        return self._capital(lower) if self._has_capital(lower) else lower

    def _has_capital(self, word: str) -> bool:
        return next((self.endings[ending] for ending in _endings(word) if ending in self.endings), False)

    def _key(self, word: str) -> str:
        """What all the ways to write a word have in common."""
        return self._lower(word).casefold()

    def _lower(self, word: str) -> str:
        return (word.replace("I", "ı") if self.dotless_i else word).replace("İ", "i").lower()

    def _capital(self, word: str) -> str:
        return ("İ" if self.dotless_i and word.startswith("i") else word[:1].title()) + word[1:]


def _is_cased(word: str) -> bool:
    return word.lower() != word.upper()


def _endings(word: str) -> list[str]:
    """Longest first, down to the empty one."""
    return [word[len(word) - size :] for size in range(min(_ENDING, len(word)), -1, -1)]
