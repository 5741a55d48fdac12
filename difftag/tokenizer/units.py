"""Units: the pieces of text that are never cut. The tokeniser tags the gap after each."""

from collections.abc import Collection
from functools import cache

import numpy as np
from numpy.typing import NDArray

from difftag.arrays import Bools, Ints
from difftag.text.hashing import Substrings
from difftag.tokenizer.addresses import addresses
from difftag.tokenizer.characters import FULL_STOP, KIND, UPPER, VOWEL, Kind, graphemes
from difftag.tokenizer.keys import Keys, keys_of
from difftag.tokenizer.lines import LAYOUT, LONG_WORD, Lines

LONGEST_SPAN = 6
"""The most units in a token that the vocabulary can know."""

_SPAN_SIZES = np.arange(1, LONGEST_SPAN + 1)[:, None]


@cache
def _runs(unspaced: frozenset[Kind]) -> NDArray[np.uint8]:
    """By kind: 1 for letters that run together, 2 for digits, and 0 for what stands alone."""
    runs = np.zeros(KIND + 1, np.uint8)
    runs[Kind.CASED :] = 1
    runs[Kind.DIGIT] = 2
    runs[list(unspaced)] = 0
    return runs


class Units:
    """A text's U units: runs of letters, runs of digits, addresses, and single graphemes of any other kind.

    `Don't pay $25.` has the units `Don` `'` `t` `pay` `$` `25` `.`. A letter of an unspaced script stands alone.
    A passage is the text between two sure ends. No passage sees the units of another.
    """

    def __init__(self, text: str, unspaced: Collection[Kind], lines: Lines) -> None:
        """`text` holds something other than white space."""
        traits, codes, offsets = graphemes(text)
        kinds = traits & KIND
        runs = _runs(frozenset(unspaced))
        run = runs.take(kinds)
        joined = np.zeros(len(kinds) + 1, bool)  # to the grapheme before
        joined[1:-1] = run[1:] & run[:-1]
        for start, end in addresses(text):
            if offsets is not None:
                start, end = offsets.searchsorted([start, end]).tolist()
            joined[start + 1 : end] = True
            kinds[start:end] = Kind.ADDRESS
        visible = kinds != Kind.SPACE.value
        # In graphemes:
        self.firsts: Ints = (visible & ~joined[:-1]).nonzero()[0]
        self.limits: Ints = (visible & ~joined[1:]).nonzero()[0] + 1
        self.lengths = self.limits - self.firsts
        # In characters:
        self.starts: Ints = self.firsts if offsets is None else offsets[self.firsts]
        self.ends: Ints = self.limits if offsets is None else offsets[self.limits]

        self.kinds = kinds.take(self.firsts)
        self.capital: Bools = traits.take(self.firsts) & UPPER > 0
        self.all_capitals: Bools = self.capital & (traits.take(self.limits - 1) & UPPER > 0)
        self.has_vowel: Bools = np.bitwise_or.reduceat(traits, self.firsts) & VOWEL > 0
        self.first_codes = codes.take(self.firsts)
        self._substrings = Substrings(codes)
        self.words = self.keys(self.firsts, self.limits)

        self.places = np.arange(len(self.firsts))
        self.last = np.zeros(len(self.firsts), bool)  # of its passage
        line_ends = self.ends.searchsorted(lines.ends)
        self.last[line_ends] = lines.sure
        self.line_starts = (line_ends + 1) % len(self.firsts)
        self.passage_starts, self.passage_ends = self.extents(self.last)
        broken = line_ends[~lines.sure]
        self.layout = np.zeros((len(LAYOUT), len(self.firsts)), np.uint8)
        self.layout[:, line_ends] = lines.layout
        self.layout[-1] = lines.layout[-1].take(line_ends.searchsorted(self.places))  # the style is the whole line's
        self.spaced = self.last.copy()  # whether white space follows
        self.spaced[:-1] |= self.firsts[1:] > self.limits[:-1]
        if unspaced and len(broken):  # wrapping such a script puts a break where there was no space
            self.spaced[broken] = (runs.take(self.kinds[broken]) & runs.take(self.kinds[broken + 1])) == 1

    def __len__(self) -> int:
        return len(self.firsts)

    def keys(self, firsts: Ints, limits: Ints) -> Keys:
        """The key of the graphemes from each first up to its limit."""
        return keys_of(self._substrings(firsts, limits))

    def extents(self, closes: Bools) -> tuple[Ints, Ints]:
        """For each unit, the first and the last unit of its group, given the units that close a group."""
        [lasts] = closes.nonzero()
        sizes = lasts + 1
        sizes[1:] -= sizes[:-1].copy()
        return (lasts - sizes + 1).repeat(sizes), lasts.repeat(sizes)

    def before_full_stops(self) -> Ints:
        """The short words that touch a full stop, with a space and then more of the passage after it."""
        [words] = (self.first_codes[1:-1] == FULL_STOP).nonzero()
        if not len(words):
            return words
        short = (self.kinds[words] == Kind.CASED.value) & (self.lengths[words] < LONG_WORD) & ~self.spaced[words]
        return words[short & self.spaced[words + 1] & ~self.last[words + 1]]

    def spans(self) -> Keys:  # (LONGEST_SPAN, U)
        """The key of the 1, 2, 3... units from each on, with or without spaces. It is 0 past a passage's end."""
        spans = np.zeros((LONGEST_SPAN, len(self)), np.uint32)
        spans[0] = self.words
        for more in range(1, min(LONGEST_SPAN, len(self))):
            spans[more, :-more] = spans[more - 1, :-more] * np.uint32(0x9E3779B1) + self.words[more:]
        spans *= self.places + _SPAN_SIZES <= self.passage_ends + 1
        return spans
