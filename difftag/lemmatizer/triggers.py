"""Which edits to try on a word.

An edit is tried where its trigger occurs: the letters that it replaces, with as few letters of context as make it
worth trying. The English ending `s` → `` needs none, but `t` → `d`, as in `sent`, may need the `n`.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self
from unicodedata import category

import numpy as np

from difftag.arrays import Ints
from difftag.lemmatizer.edits import ENDING, INFIX, NO_ENDING, NO_FRONT, PREFIX, Edit
from difftag.lemmatizer.spelling import SYMBOLS
from difftag.lemmatizer.tables import Index, Strings, Table, digest
from difftag.lemmatizer.words import Words
from difftag.text.hashing import Hashes

SAME_ENDING, SAME_FRONT, IRREGULAR = range(3)
"""The first rows of `Triggers`. The third stands for the ending of a lemma that only the lexicon offers."""

LAST_PLACE = 32
"""No infix is looked for further into a word."""


class Trigger(NamedTuple):
    edit: Edit
    letters: str  # a wildcard has none, and so is tried on every word


class Matches(NamedTuple):
    """Triggers found in words."""

    owners: Ints  # which word
    places: Ints  # where in it an infix starts, or else 0
    rows: Ints  # which trigger


@dataclass(eq=False)
class Triggers(Table):
    """A row for each trigger."""

    kinds: Ints
    letters: Strings
    cuts: Ints  # how many letters its edit removes
    pastes: Strings  # what its edit puts in their place
    edits: Hashes  # names its edit
    marks: Ints  # how many marks its edit puts in, such as the `+` between Korean morphemes

    def __post_init__(self) -> None:
        self.paste_hashes = self.pastes.hashes()
        keys = self.letters.hashes() * np.uint64(3) + self.kinds.astype(np.uint64)
        keys[IRREGULAR] = digest("never found")
        self._index = Index(keys)
        # Only triggers of these lengths need be looked for.
        self._lengths = [np.unique(self.letters.lengths[self.kinds == kind]) for kind in (ENDING, PREFIX, INFIX)]
        self._lengths[ENDING] = self._lengths[ENDING][::-1].copy()  # so that wildcards come last

    @classmethod
    def of(cls, learnt: list[Trigger]) -> Self:
        triggers = [Trigger(NO_ENDING, ""), Trigger(NO_FRONT, ""), Trigger(NO_ENDING, ""), *learnt]
        edits = [trigger.edit for trigger in triggers]
        names = [f"{edit.kind}\n{edit.old}\n{edit.new}" for edit in edits]
        names[IRREGULAR] = "irregular"
        return cls(
            kinds=np.array([edit.kind for edit in edits]),
            letters=Strings.of([trigger.letters for trigger in triggers]),
            cuts=np.array([len(edit.old) for edit in edits]),
            pastes=Strings.of([edit.new for edit in edits]),
            edits=np.array(list(map(digest, names)), np.uint64),
            marks=np.array([sum(category(letter)[0] in "PS" for letter in edit.new) for edit in edits]),
        )

    def endings(self, words: Words) -> Matches:
        """The endings to try, in the order of the words. Every word has `SAME_ENDING`."""
        owners, lengths = self._fitting(words.lengths, ENDING)
        ends = words.ends.take(owners)
        return self._find(words, ENDING, owners, np.zeros_like(owners), words.substrings(ends - lengths, ends))

    def fronts(self, words: Words) -> Matches:
        """The prefixes and then the infixes to try. A word's first is `SAME_FRONT`."""
        owners, lengths = self._fitting(words.lengths, PREFIX)
        starts = words.starts.take(owners)
        prefixes = self._find(words, PREFIX, owners, np.zeros_like(owners), words.substrings(starts, starts + lengths))
        if not len(self._lengths[INFIX]):
            return prefixes
        owners, places = (np.arange(1, LAST_PLACE + 1) < words.lengths[:, None]).nonzero()
        places += 1
        fitting, lengths = self._fitting(words.lengths.take(owners) - places, INFIX)
        owners, places = owners.take(fitting), places.take(fitting)
        starts = words.starts.take(owners) + places
        infixes = self._find(words, INFIX, owners, places, words.substrings(starts, starts + lengths))
        return Matches(*map(np.concatenate, zip(prefixes, infixes, strict=True)))

    def _fitting(self, room: Ints, kind: int) -> tuple[Ints, Ints]:
        """Pairs of a position in `room` and a length of trigger that fits there."""
        positions, which = (self._lengths[kind] <= room[:, None]).nonzero()
        return positions, self._lengths[kind].take(which)

    def _find(self, words: Words, kind: int, owners: Ints, places: Ints, letters: Hashes) -> Matches:
        found, rows = self._index.find(letters * np.uint64(3) + np.uint64(kind))
        # A word with no letter or digit, such as `_`, takes no edits.
        allowed = (rows < IRREGULAR) | (words.shapes.take(owners.take(found)) != SYMBOLS)
        found = found[allowed]
        return Matches(owners.take(found), places.take(found), rows[allowed])
