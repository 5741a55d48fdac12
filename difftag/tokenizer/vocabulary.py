"""What the treebank shows of each word, and of each token of several units."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from difftag.arrays import Bools
from difftag.tokenizer.keys import Keys, KeyTable

FACTS = ("token", "bond", "known", "case", "stop", "ending", "leader", "follower")
"""The columns of `Vocabulary.facts`. Each is a small code for some rounded counts, and 0 for what was never seen.

token: how often these units are one token, and whether that is ever a multiword token. Below 5, it is only listed.
bond: how often a unit is in one token with each neighbour, or the two units of a pair are with each other;
    and whether a word list has it.
known: whether the word is common enough to have features of its own.
case: how often it is in lower case inside a sentence, and how often it starts one.
stop: how often it is an abbreviation, how often it has no stop after it, and whether a longer word starts with it.
ending: how often it is a sentence's last word.
leader: whether it comes after a bare `de`, as a mass noun does, or after a `du` that is two words.
follower: whether what comes after it, or after words with this stem, is like `des` as one word or as two.
"""

STEM = 4
"""The letters of a word that count as its stem."""

MULTIWORD = 32
"""The flag in a `token` code. Every code is below twice this."""


def is_lower_case(cases: Keys) -> Bools:
    """By their `case` codes: whether words are mostly in lower case inside a sentence."""
    return cases % 5 >= 3


def is_often_first(case: int) -> bool:
    """By its `case` code: whether a word is no name, and starts a sentence in a good share of its uses."""
    return case % 5 >= 3 and case % 25 >= 10


def is_attested(token: int) -> bool:
    """By its `token` code: whether a span was seen as one token at least twice."""
    return token % MULTIWORD >= 10


def is_ordinary(stop: int) -> bool:
    """By its `stop` code: whether a word is common with no stop, and hardly ever an abbreviation."""
    return stop % 5 >= 3 and stop % 15 < 5


def is_never_last(ending: int) -> bool:
    """By its `ending` code: whether a word is common enough to judge, and hardly ever ends a sentence."""
    return ending >= 10 and ending % 5 == 0


class Vocabulary(NamedTuple):
    entries: KeyTable
    facts: NDArray[np.uint8]  # (len(FACTS), len(entries))
