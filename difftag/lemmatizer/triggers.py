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
        keys = _keys(self.letters.hashes(), self.kinds)
        keys[IRREGULAR] = digest("never found")
        self._index = Index(keys)

        # The windows of a word in which there can be a trigger.
        lengths = [sorted(set(self.letters.lengths[self.kinds == kind].tolist())) for kind in (ENDING, PREFIX, INFIX)]
        self._ending_lengths = np.array(lengths[ENDING][::-1])  # so that wildcards come last
        fronts = [(0, length) for length in lengths[PREFIX]]
        fronts += [(place, place + length) for place in range(1, LAST_PLACE + 1) for length in lengths[INFIX]]
        self._front_places, self._front_ends = np.array(fronts).T.copy()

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
        owners, windows = (self._ending_lengths <= words.lengths[:, None]).nonzero()
        ends = words.ends.take(owners)
        letters = words.substrings(ends - self._ending_lengths.take(windows), ends)
        return self._find(words, owners, np.zeros(len(owners), np.int64), _keys(letters, np.array([ENDING])))

    def fronts(self, words: Words) -> Matches:
        """The prefixes and infixes to try, in the order of the words. A word's first is `SAME_FRONT`."""
        owners, windows = (self._front_ends <= words.lengths[:, None]).nonzero()
        places, starts = self._front_places.take(windows), words.starts.take(owners)
        letters = words.substrings(starts + places, starts + self._front_ends.take(windows))
        return self._find(words, owners, places, _keys(letters, np.where(places, INFIX, PREFIX)))

    def _find(self, words: Words, owners: Ints, places: Ints, keys: Hashes) -> Matches:
        found, rows = self._index.find(keys)
        # A word with no letter or digit, such as `_`, takes no edits.
        allowed = (rows < IRREGULAR) | (words.shapes.take(owners.take(found)) != SYMBOLS)
        found = found[allowed]
        return Matches(owners.take(found), places.take(found), rows[allowed])


def _keys(letters: Hashes, kinds: Ints) -> Hashes:
    return letters * 3 + kinds.view(np.uint64)
