"""Whether the full stop after a short word is an abbreviation's or a sentence's.

The network tags the gaps on its two sides apart. Here they are made to agree, with the help of the vocabulary.
"""

from collections.abc import Collection

from difftag.tokenizer.characters import Kind
from difftag.tokenizer.constraints import Odds
from difftag.tokenizer.features import ATTRIBUTES
from difftag.tokenizer.keys import Keys
from difftag.tokenizer.units import Units
from difftag.tokenizer.vocabulary import is_attested, is_never_last, is_often_first, is_ordinary

# All in log odds.
_BOTH = -2.0  # for a stop that is part of a word and also ends the sentence
_NEITHER = -3.0  # for a stop that is a token of its own inside a sentence
_CERTAIN = 2.0
_HINT = 1.0
_STRONG_HINT = 3.0

_PAIR, _STOP, _ENDING, _OPENER, _CASE = map(ATTRIBUTES.index, ("span2", "stop", "ending", "opener", "case"))


def settle_full_stops(text: str, units: Units, table: Keys, odds: Odds, determiners: Collection[str]) -> None:
    """Where the two gaps say that a stop is both or neither, the less certain gives way, unless both are sure.

    An abbreviation that keeps its stop ends a sentence only before a capital.
    """
    words = units.before_full_stops()
    if not len(words):
        return
    doubtful = (odds.inside[words] > -_CERTAIN) | (odds.closes[words + 1] < _CERTAIN)
    for word in words[doubtful].tolist():
        first = word == units.passage_starts[word]
        previous = "" if first else text[units.starts[word - 1] : units.ends[word - 1]]
        hint = _hint(units, table, word, previous in determiners)
        kept, closes = odds.inside.item(word) + hint, odds.closes.item(word + 1) - hint
        choices = [(kept, 1, -1), (closes, -1, 1), (_NEITHER, -1, -1)]
        if units.capital[word + 2]:
            choices.append((kept + closes + _BOTH, 1, 1))
        _, odds.inside[word], odds.closes[word + 1] = max(choices)
        if odds.closes[word + 1] < 0 and _is_last_number(units, word + 2):
            odds.closes[word + 3] += _STRONG_HINT  # `Fig. 7. The` only looks like an item of a list


def _hint(units: Units, table: Keys, word: int, after_determiner: bool) -> float:
    """How much more the word looks like an abbreviation than the network thinks."""
    following = word + 2
    attested, kind = is_attested(table.item(_PAIR, word)), units.kinds.item(following)
    if units.capital[following]:
        if attested:
            return _HINT * is_never_last(table.item(_ENDING, word))
        return -_HINT * is_often_first(table.item(_CASE, following))
    if kind == Kind.CASED:  # lower case says little if the sentence itself began with it
        return _HINT * (attested + table.item(_OPENER, word))
    if attested:
        return _STRONG_HINT if kind == Kind.DIGIT else _HINT
    if units.capital[word] or not _is_count(units, following):
        return 0
    return -_STRONG_HINT if is_ordinary(table.item(_STOP, word)) else -2 * _HINT * after_determiner


def _is_count(units: Units, at: int) -> bool:
    """Whether a number is there, and then a longish word in lower case: `20 people`."""
    if units.kinds.item(at) != Kind.DIGIT or units.last[at] or not units.spaced[at]:
        return False
    return bool(units.kinds.item(at + 1) == Kind.CASED and units.lengths[at + 1] > 3 and not units.capital[at + 1])


def _is_last_number(units: Units, at: int) -> bool:
    """Whether a number is there, and then a stop, a space and a capital."""
    if units.kinds.item(at) != Kind.DIGIT or units.last[at] or units.last[at + 1]:
        return False
    return bool(units.kinds.item(at + 1) == Kind.STOP and units.spaced[at + 1] and units.capital[at + 2])
