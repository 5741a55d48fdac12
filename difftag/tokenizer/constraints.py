"""Constraints on the network's tags that hold in any language."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from difftag.arrays import Floats
from difftag.tokenizer.characters import Kind
from difftag.tokenizer.units import Units

_LONGEST_UNIT = 4
_IRISH_NAME = re.compile(r"O['’](?<!\w..)(?=[A-Z])")


class Odds(NamedTuple):
    """The network's log odds for the gap after each unit. A constraint overrules them in place."""

    inside: Floats  # that the gap is inside a token
    closes: Floats  # that it ends a sentence


def keep_closers(units: Units, odds: Odds) -> None:
    """A closing bracket or quotation mark never starts a sentence. One that touches the next word may be opening."""
    [closers] = (units.kinds[1:] == Kind.CLOSER.value).nonzero()
    if len(closers):
        odds.closes[closers[units.spaced[closers + 1]]] = -np.inf


def keep_names(text: str, units: Units, odds: Odds) -> None:
    """`O'Brien` is one token. Treebanks have too few such names to teach that."""
    for found in _IRISH_NAME.finditer(text):
        odds.inside[slice(*units.ends.searchsorted(found.span(), "right"))] = 1


def cut_units(text: str, units: Units, odds: Odds, endings: Collection[str]) -> None:
    """A few small letters after a number are a unit, as in `5kg`, unless they are one of `endings`, as in `5th`."""
    [numbers] = (units.kinds[:-1] == Kind.DIGIT.value).nonzero()
    if not len(numbers):
        return
    for number in numbers[(units.kinds[numbers + 1] == Kind.CASED.value) & ~units.spaced[numbers]].tolist():
        start, middle, end = units.starts[number], units.ends[number], units.ends[number + 1]
        before, letters, after = text[max(start - 1, 0) : start], text[middle:end], text[end : end + 1]
        in_name = before.isalpha() or before in ("_", "@", "#") or after.isdecimal() or after == "_"
        if letters.islower() and len(letters) <= _LONGEST_UNIT and not in_name:
            odds.inside[number] = 1 if letters in endings else -1
