"""The features of a gap: attributes of the units around it, combined by templates."""

from collections.abc import Sequence

import numpy as np

from difftag.arrays import Bools, Ints
from difftag.tokenizer.characters import COMMA, Kind
from difftag.tokenizer.keys import Keys
from difftag.tokenizer.lines import LAYOUT, PHRASE
from difftag.tokenizer.units import LONGEST_SPAN, Units
from difftag.tokenizer.vocabulary import MULTIWORD, STEM, Vocabulary, is_lower_case

ATTRIBUTES = (
    "word",  # in lower case; the unit's kind if the word is rare
    "shape",  # kind and capitals, or the mark itself; whether a space follows; and whether a number starts its line
    "length",  # and whether it has a vowel
    "case",  # these five are the vocabulary's facts
    "stop",
    "ending",
    "follower",
    "leader",
    "stem_follower",
    "suffix1",
    "suffix2",
    "suffix3",
    "stem",
    "head",  # the stretch between spaces, up to this unit's end
    "tail",  # the stretch, from this unit's start
    "repeats",  # whether the next unit is the same, as in `$$$`
    "since",  # how far back the last stop, or the passage's start, is
    "opener",  # whether the first word since then has a capital
    "until",  # how far ahead the next stop, or the passage's end, is
    "span1",  # the vocabulary's code for the token of 1, 2 or 3 units that starts here
    "span2",
    "span3",
    "bond1",  # the vocabulary's code for the unit, and for the pair that it starts
    "bond2",
    "begins",  # the size and code of the longest known token that starts here
    "ends",  # of the longest that ends here
    "across",  # of the longest that goes on after this unit
    "begins_size",  # the sizes alone
    "ends_size",
    "across_size",
    *LAYOUT,
)

_AFFIXES = np.array([[1], [2], [3]])
_DISTANCES = np.array([0, 1, 2, 3, 4, 5, 6, 6, 7, 7, 7, 8, 8, 8, 8, 8, *[9] * 8, *[10] * 16, 11], np.uint32)
_SIZE_CODES = 2 * MULTIWORD * np.arange(1, LONGEST_SPAN + 1, dtype=np.uint16)[:, None]


def attributes(units: Units, vocabulary: Vocabulary, unspaced: bool) -> Keys:  # (len(ATTRIBUTES), U + 1)
    """Every unit's attributes. The last column, of zeros, stands for what is beyond a passage."""
    table = np.zeros((len(ATTRIBUTES), len(units) + 1), np.uint32)
    rows = dict(zip(ATTRIBUTES, table[:, :-1], strict=True))
    entries = vocabulary.entries.rows(units.spans())
    facts = vocabulary.facts[2:].take(entries[0], axis=1)
    known, rows["case"][:], rows["stop"][:], rows["ending"][:], rows["leader"][:], rows["follower"][:] = facts
    rows["word"][:] = words = np.where(known, units.words, units.kinds)
    # With no spaces to go by, an opening quote has to differ from a closing one.
    marks = words + units.kinds if unspaced else words
    shapes = np.where(units.kinds < Kind.ADDRESS.value, marks, units.kinds)
    rows["shape"][:] = 8 * shapes + units.capital + units.all_capitals + units.spaced * np.uint8(4)
    rows["shape"][units.line_starts] += units.kinds[units.line_starts] == Kind.DIGIT.value
    rows["length"][:] = 2 * np.minimum(units.lengths, 9) + units.has_vowel

    sizes = np.minimum(units.lengths, _AFFIXES)
    rows["suffix1"][:], rows["suffix2"][:], rows["suffix3"][:] = units.keys(units.limits - sizes, units.limits)
    rows["stem"][:] = units.keys(units.firsts, units.firsts + np.minimum(units.lengths, STEM))
    rows["stem_follower"][:] = vocabulary.facts[-1].take(vocabulary.entries.rows(rows["stem"]))
    apart = units.last.copy()
    apart[:-1] |= units.firsts[1:] > units.limits[:-1]
    rows["repeats"][:-1] = (units.words[:-1] == units.words[1:]) & ~apart[:-1]
    first, last = units.extents(apart)
    rows["head"][:] = units.keys(units.firsts.take(first), units.limits)
    rows["tail"][:] = units.keys(units.firsts, units.limits.take(last))
    first, last = units.extents(units.last | (units.kinds == Kind.STOP.value))
    rows["since"][:] = _DISTANCES.take(units.places - first, mode="clip")
    rows["opener"][:] = units.capital.take(first)
    rows["until"][:] = _DISTANCES.take(last - units.places, mode="clip")

    rows["bond1"][:], rows["bond2"][:] = vocabulary.facts[1].take(entries[:2])
    tokens = vocabulary.facts[0].take(entries)
    rows["span1"][:], rows["span2"][:], rows["span3"][:] = tokens[:3]
    matches = _longest_matches((tokens + _SIZE_CODES) * (tokens > 0))
    for name, match in zip(("begins", "ends", "across"), matches, strict=True):
        rows[name][:], rows[f"{name}_size"][:] = match, match // (2 * MULTIWORD)
    table[-len(LAYOUT) :, :-1] = units.layout
    [phrases] = (rows["heading"] == PHRASE + 1).nonzero()
    if len(phrases):
        table[-len(LAYOUT) : -1, phrases[~is_lower_case(rows["case"][phrases + 1])]] = 0
    return table


def _longest_matches(matches: Keys) -> tuple[Keys, Keys, Keys]:
    """The best match that begins at, ends at, and goes on after each unit. `matches[n, u]` covers units u to u + n."""
    ends, across = matches[0].copy(), np.zeros_like(matches[0])
    longer = np.zeros_like(across)
    for more in range(min(LONGEST_SPAN, len(ends)) - 1, 0, -1):
        np.maximum(ends[more:], matches[more, :-more], out=ends[more:])
        np.maximum(longer, matches[more], out=longer)
        np.maximum(across[more - 1 :], longer[: len(ends) - more + 1], out=across[more - 1 :])
    return np.maximum(longer, matches[0]), ends, across


def plain_gaps(units: Units, table: Keys) -> Bools:
    """The gaps that need no network in most languages: a space before a word in lower case, or the gap before a comma.

    The gap follows a word or a comma. The word has a space before it, and is not known as a multiword token or as part
    of a longer token.
    """
    word = units.kinds >= Kind.CASED.value
    comma = (units.first_codes == COMMA) & units.spaced
    plain = (word | comma) & units.spaced
    plain[:-1] &= word[1:] & ~units.capital[1:]
    plain[:-1] |= word[:-1] & comma[1:]
    plain &= ~units.last & (units.layout[0] == 0)
    plain[1:] &= units.spaced[:-1] | comma[1:]
    plain &= table[ATTRIBUTES.index("span1"), :-1] < MULTIWORD
    plain &= table[ATTRIBUTES.index("across"), :-1] == 0
    return plain


class Templates:
    """Recipes for features. `word@0 shape@1` pairs the word before a gap with the shape of the unit after it."""

    def __init__(self, templates: Sequence[str]) -> None:
        self.templates = list(templates)
        parts = [template.split() for template in templates]
        atoms = sorted({atom for part in parts for atom in part})
        offsets = np.array([int(atom.partition("@")[2]) for atom in atoms])
        self._window = np.arange(offsets.min(), offsets.max() + 1)[:, None]
        self._offsets = offsets - offsets.min()
        self._attributes = np.array([[ATTRIBUTES.index(atom.partition("@")[0])] for atom in atoms])
        # The templates that have a first atom, a second and so on, and which atom that is.
        self._order = sorted(parts, key=len, reverse=True)
        self._steps = [
            np.array([atoms.index(part[step]) for part in self._order if step < len(part)])
            for step in range(len(self._order[0]))
        ]
        self._seeds = np.arange(1, len(parts) + 1, dtype=np.uint32)[:, None] * np.uint32(0x85EBCA6B)

    def features(self, units: Units, table: Keys, gaps: Ints) -> Keys:  # (F, G)
        """The key of each template at each of `gaps`, given the units' attributes."""
        near = gaps + self._window
        near[(near < units.passage_starts.take(gaps)) | (near > units.passage_ends.take(gaps))] = len(units)
        atoms = table.take(near.take(self._offsets, axis=0) + self._attributes * table.shape[1])
        keys = self._seeds.repeat(len(gaps), axis=1)
        for step in self._steps:
            part = keys[: len(step)]
            part ^= atoms.take(step, axis=0)
            part *= np.uint32(0x9E3779B1)
            part ^= part >> np.uint32(15)
        return keys
