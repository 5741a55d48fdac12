"""Tokenisers that need no training."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from difftag.config.names import LineBreaks
from difftag.text.hashing import code_points
from difftag.text.spacing import is_space, runs
from difftag.text.tokens import Tokens

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"


class _ByLine:
    """Every line break ends a sentence."""

    def sure_end(self, text: str, line_breaks: LineBreaks = "auto") -> int:
        return len(text)


@dataclass(frozen=True)
class Spaces(_ByLine):
    """Each line is a sentence, and its tokens are what lies between white space."""

    only_plain: bool = False  # whether only spaces and tabs count, so that a no-break space is part of a word

    def split(self, text: str, line_breaks: LineBreaks = "auto", before: str = "") -> Tokens:
        codes = code_points(text)
        starts, ends = runs(~(np.isin(codes, list(b" \t\n")) if self.only_plain else is_space(codes)))
        lines = np.searchsorted(np.flatnonzero(codes == ord("\n")), starts)
        return Tokens(starts, ends, np.diff(lines, append=-1) != 0, {})


class Punctuation(_ByLine):
    """For labelled text that comes with no tokens: words, numbers, and each mark alone.

    In a script without spaces, each grapheme is a token.
    """

    def split(self, text: str, line_breaks: LineBreaks = "auto", before: str = "") -> Tokens:
        token, sentence_end = _patterns()
        starts, ends = np.array([found.span() for found in token.finditer(text)], np.int64).reshape(-1, 2).T
        stops = [found.end() for found in sentence_end.finditer(text)]
        return Tokens(starts, ends, np.diff(np.searchsorted(stops, starts, "right"), append=-1) != 0, {})


@cache
def _patterns() -> tuple[Any, Any]:
    import regex  # slow to import, and seldom needed

    token = rf"\d++(?:[.,:]\d++)++|[\w--[{_UNSPACED}]]++|\p{{RI}}{{2}}(?=\p{{RI}})|(?!\s)\X"
    sentence_end = r"""\n|[。！？][」』”’）]*+|(?<=\p{Ll}{3}|[\d)"”’»])[.!?]["”’»)]*+(?=\s++["“‘«(]?\p{Lu})"""
    return regex.compile(token, regex.VERSION1), regex.compile(sentence_end)
