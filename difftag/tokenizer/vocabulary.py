"""What the treebank shows of each word, and of each token of several units."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from difftag.tokenizer.keys import KeyTable

FACTS = ("token", "bond", "known", "case", "stop", "ending", "follower")
"""The columns of `Vocabulary.facts`. Each is a small code for some rounded counts, and 0 for what was never seen.

token: how often these units are one token, and whether that is ever a multiword token.
bond: how often a unit is in one token with each neighbour, or the two units of a pair are with each other.
known: whether the word is common enough to have features of its own.
case: how often it is in lower case inside a sentence, and how often it starts one.
stop: how often it is an abbreviation, how often it has no stop after it, and whether a longer word starts with it.
ending: how often it is a sentence's last word.
follower: whether what comes after it, or after words with this stem, is like `des` as one word or as two.
"""

STEM = 4
"""The letters of a word that count as its stem."""

MULTIWORD = 32
"""The flag in a `token` code. Every code is below twice this."""


class Vocabulary(NamedTuple):
    entries: KeyTable
    facts: NDArray[np.uint8]  # (len(FACTS), len(entries))
