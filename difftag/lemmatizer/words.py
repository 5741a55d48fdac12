"""The words to lemmatise, with the hashes that rules, the lexicon and features all need."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from difftag.arrays import Ints
from difftag.lemmatizer.spelling import Orthography, shape_of
from difftag.lemmatizer.tables import Strings, digest
from difftag.text.hashing import Hashes

type Tags = tuple[str | None, ...]
"""A word's tag in each column, with the part of speech first. None is an unknown tag."""

type Key = tuple[Any, ...]
"""All that a lemma depends on: the word, whether it starts its sentence, and then its `Tags`."""

ANY, FIRST_TAG, ALL_TAGS, SHAPE, SHAPE_AND_TAG = range(5)
"""The kinds of context: what two uses of a word may have in common."""


def key_columns(
    words: list[str], lengths: Ints, tags: Mapping[str, Sequence[str | None]], names: tuple[str, ...]
) -> list[Sequence[Any]]:
    """A list for each field of the words' keys. A column that `tags` lacks has unknown tags."""
    initial = [False] * len(words)
    for start in (lengths.cumsum() - lengths)[lengths > 0].tolist():
        initial[start] = True
    return [words, initial, *(tags[name] if name in tags else [None] * len(words) for name in names)]


def parts_of(tags: Tags) -> list[str]:
    """The single features in tags, each with its column. `VERB` and `Mood=Ind|Tense=Past` have three."""
    return [f"{column} {part}" for column, tag in enumerate(tags) if tag for part in re.split(r"[|+]", tag)]


def hash_tags(keys: list[Key], parts: int) -> Hashes:  # (words, 2 + parts)
    """Odd hashes of each word's first tag, of all its tags together, and of their first parts. A missing part is 0."""
    rows = b"".join([_hashed_tags(key[2:], parts) for key in keys])
    return np.frombuffer(rows, np.uint64).reshape(-1, 2 + parts)


@lru_cache(4096)
def _hashed_tags(tags: Tags, parts: int) -> bytes:
    written = [tag or "" for tag in tags]
    names = ["first " + "".join(written[:1]), "all " + "\t".join(written), *parts_of(tags)[:parts]]
    return np.array([*map(digest, names), *[0] * (2 + parts - len(names))], np.uint64).tobytes()


def contexts_of(tags: Hashes, shapes: Hashes) -> Hashes:  # (words, kinds of context)
    """Two words share a kind of context if they have the same number in its column."""
    contexts = np.zeros((len(tags), 5), np.uint64)
    contexts[:, FIRST_TAG : ALL_TAGS + 1] = tags[:, :2]
    contexts[:, SHAPE] = shapes
    contexts[:, SHAPE_AND_TAG] = shapes + tags[:, 0]
    return contexts


class Words:
    """Words out of their sentences. An empty word is read as `_`, since no lemma may be empty."""

    def __init__(self, keys: list[Key], tag_parts: int, orthography: Orthography) -> None:
        self.written: list[str] = [key[0] or "_" for key in keys]
        self.initial = np.array([key[1] for key in keys], bool)
        self.tags = hash_tags(keys, tag_parts)
        self.shapes = np.fromiter(map(shape_of, self.written), np.uint64, len(keys))
        self.contexts = contexts_of(self.tags, self.shapes)
        self.forms = list(map(orthography.fold, self.written))
        # The forms are laid end to end, and a place in a form is a place in that text.
        text = Strings.of(self.forms)
        self.starts, self.ends, self.lengths = text.starts, text.ends, text.lengths
        self.substrings = text.substrings()
        self.hashes = self.substrings(self.starts, self.ends)

    def __len__(self) -> int:
        return len(self.written)
