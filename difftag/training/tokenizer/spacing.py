"""Spaces in a corpus: which scripts go without them, and where they would be if the corpus has no raw text."""

import re
from collections import Counter
from functools import cache
from itertools import pairwise
from random import Random

from difftag.text.tokens import Token
from difftag.tokenizer.characters import PLAIN, Kind, kind_of
from difftag.training.tokenizer.gold import Sentence, spaced

kind = cache(kind_of)

_NEVER_SPACED = {Kind.CJK, Kind.HIRAGANA, Kind.KATAKANA, Kind.THAI, Kind.LAO, Kind.KHMER, Kind.MYANMAR, Kind.TIBETAN}
_ENCLITIC = re.compile(r"'[^\W\d_]{1,3}|n't|-[^\W\d_].*", re.IGNORECASE)
_PROCLITIC = re.compile(r".*[^\W\d_]'|[#@$£¿¡]")
_JOINERS = ("-", "/", "–")


def has_raw_text(sentences: list[Sentence]) -> bool:
    return any(not each.space_after for sentence in sentences for each in sentence[:-1])


def unspaced_scripts(sentences: list[Sentence]) -> frozenset[Kind]:
    """The scripts in which one word often follows another with no space."""
    counts = Counter(
        (kind(right.form[0]), left.space_after)
        for sentence in sentences
        for left, right in pairwise(sentence)
        if kind(left.form[-1]) >= Kind.CASED
    )
    touching = {script: count for (script, space), count in counts.items() if script >= Kind.CASED and not space}
    if sum(touching.values()) < 0.05 * counts.total():  # a few quoted words of Chinese
        return frozenset()
    scripts = {script for script, count in touching.items() if 3 * count > counts[script, True]}
    if scripts - {Kind.CASED}:  # names in Latin letters touch the words around them, but are not cut
        scripts.discard(Kind.CASED)
    return frozenset(scripts)


def with_whole_units(sentence: Sentence, unspaced: frozenset[Kind]) -> Sentence:
    """Tokens that meet inside a run of letters, as `do` and `n't` do, become one multiword token."""
    merged = sentence[:1]
    for right in sentence[1:]:
        left = merged[-1]
        if not left.space_after and all(
            each >= Kind.CASED and each not in unspaced for each in (kind(left.form[-1]), kind(right.form[0]))
        ):
            merged[-1] = Token(left.form + right.form, left.words + right.words, right.space_after)
        else:
            merged.append(right)
    return merged


class Typist:
    """Puts back plausible spacing between bare words. Where writers differ, it does so at random."""

    def __init__(self, sentences: list[Sentence], random: Random) -> None:
        self._random = random
        forms = Counter(each.form for sentence in sentences for each in sentence)
        # A corpus that cuts `well-known` has more lone hyphens than hyphenated words. In any other they are dashes.
        self._cut_at = {
            mark for mark in _JOINERS if forms[mark] > sum(n for form, n in forms.items() if mark in form[1:-1])
        }

    def respaced(self, sentence: Sentence) -> Sentence:
        forms = [each.form.translate(PLAIN) for each in sentence]
        spaces = [True] * (len(sentence) + 1)  # before each token, and after the last
        open_quotes: set[str] = set()
        loose = self._random.random() < 0.4  # French style: « Oui ! »
        for at, form in enumerate(forms):
            before, after = forms[at - 1] if at else " ", forms[at + 1] if at + 1 < len(forms) else " "
            first = kind(form[0])
            if first in _NEVER_SPACED or "\u3001" <= form[0] <= "\u303f" or "\uff01" <= form[0] <= "\uff60":
                spaces[at] = spaces[at + 1] = False
            elif form.isalpha():
                if before.isdecimal() and len(form) < 4 and self._random.random() < 0.1:
                    spaces[at] = False
            elif form in ('"', "'"):
                closes = form in open_quotes or after == " " or (form == "'" and before[-1] == "s")
                spaces[at if closes else at + 1] = False
                open_quotes = open_quotes - {form} if closes else open_quotes | {form}
            elif form in _JOINERS:
                tight = 0.8 if form in self._cut_at or (before[-1].isdecimal() and after[0].isdecimal()) else 0.0
                if before[-1].isalnum() and after[0].isalnum() and self._random.random() < tight:
                    spaces[at] = spaces[at + 1] = False
            elif loose and form[0] in "«»!?:;%":
                continue
            elif _ENCLITIC.fullmatch(form):
                spaces[at] &= not before[-1].isalnum()
            elif _PROCLITIC.fullmatch(form) or (first == Kind.OPENER and len(form) == 1):
                spaces[at + 1] = False
            elif form in ",;:%،" or (first in (Kind.STOP, Kind.CLOSER) and not form[-1].isalnum()):
                spaces[at] = False
        return [spaced(each, space) for each, space in zip(sentence, spaces[1:], strict=True)]
