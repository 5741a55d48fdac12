"""Sentences that a Python program gives as lists of words, tuples or `conllu` tokens, as a record."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from difftag.errors import DifftagError, UsageError, quote
from difftag.formats import block
from difftag.text.record import BLANK, Record

_NOT_IN_A_WORD = re.compile("[\0\t\n\r\ud800-\udfff]")


class Listed:
    """Some sentences, the first of which has the number `first`. Empty ones are no part of the record."""

    def __init__(self, sentences: Sequence[Any], first: int) -> None:
        self.first = first
        self.items = [self._items(sentence, number) for number, sentence in enumerate(sentences, first)]
        self.sizes = np.array(list(map(len, self.items)), np.int64)
        words = [item if type(item) is str else _word_of(item) for items in self.items for item in items]
        try:
            is_sound = all(words) and not _NOT_IN_A_WORD.search(" ".join(words))
        except TypeError:
            is_sound = False
        for i, word in enumerate(() if is_sound else words):
            if not isinstance(word, str) or not word or _NOT_IN_A_WORD.search(word):
                found = quote(word) if isinstance(word, str) else type(word).__name__
                raise self.error(i, f"expected a word, with no tab or line break, found {found}")
        self.record = Record(words, self.sizes[self.sizes > 0])

    def given(self, column: str, in_tuples: Sequence[str]) -> list[str]:
        """Each word's tag. A token may hold any column, and a tuple has the word and then those `in_tuples`."""
        place = in_tuples.index(column) + 1 if column in in_tuples else None
        return [_tag_of(item, column, place) for items in self.items for item in items]

    def error(self, word: int, message: str) -> DifftagError:
        """About the word at this place in the record."""
        ends = np.cumsum(self.sizes)
        i = int(np.searchsorted(ends, word, "right"))
        return DifftagError(f"sentence {self.first + i}, word {word - ends[i] + self.sizes[i] + 1}: {message}")

    @staticmethod
    def _items(sentence: Any, number: int) -> Sequence[Any]:
        if isinstance(sentence, str):
            raise UsageError("a sentence must be a list of words, not a string; to tag prose, call the tagger itself")
        items = word_tokens(sentence) if len(sentence) and isinstance(next(iter(sentence)), Mapping) else sentence
        if len(items) > block.MAX_WORDS:
            raise DifftagError(f"sentence {number}: {block.too_many_words(len(items))}")
        return items


def word_tokens(sentence: Iterable[Any]) -> list[Any]:
    """A `TokenList`'s words, without its ranges and empty nodes."""
    return [token for token in sentence if not (isinstance(token, Mapping) and isinstance(token.get("id"), tuple))]


def as_written(tokens: Sequence[Any]) -> str:
    """Some words as text. Tokens say in MISC where no space follows."""
    glued = (isinstance(token, Mapping) and _misc(token).get("SpaceAfter") == "No" for token in tokens)
    return "".join(_word_of(token) + ("" if tight else " ") for token, tight in zip(tokens, glued, strict=True)).strip()


def _word_of(item: Any) -> Any:
    if isinstance(item, Mapping):
        return item.get("form")
    return item[0] if isinstance(item, tuple | list) and item else item


def _misc(token: Mapping[str, Any]) -> Mapping[str, Any]:
    misc = token.get("misc")
    return misc if isinstance(misc, Mapping) else {}


def _tag_of(item: Any, column: str, place: int | None) -> str:
    tag = None
    if isinstance(item, Mapping):
        tag = item[column] if column in item else _misc(item).get(column)
    elif not isinstance(item, str) and place is not None and place < len(item):
        tag = item[place]
    if isinstance(tag, Mapping):
        tag = "|".join(f"{key}={value}" for key, value in tag.items())
    return BLANK if tag in (None, "") else str(tag)
