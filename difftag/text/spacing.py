"""White space in running text, found for all characters at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from difftag.arrays import Bools, Ints

_SPACES = (
    "\t\n\v\f\r\x1c\x1d\x1e\x1f \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000"
)
_IS_SPACE = np.zeros(ord(max(_SPACES)) + 2, bool)
_IS_SPACE[list(map(ord, _SPACES))] = True


def is_space(codes: NDArray[Any]) -> Bools:
    """Which code points are white space, as `str.isspace` has it."""
    return _IS_SPACE.take(codes, mode="clip")


def runs(inside: Bools) -> tuple[Ints, Ints]:
    """The start and the end of each run of true values."""
    edges = np.flatnonzero(np.diff(inside, prepend=False, append=False))
    return edges[::2], edges[1::2]


def with_plain_line_ends(text: str) -> str:
    """The text with LF as its only line end, and every character still in its place: CRLF becomes a space and LF."""
    return text.replace("\r\n", " \n").replace("\r", "\n") if "\r" in text else text


def count_lines(text: str) -> int:
    """How many line ends there are, of any kind."""
    return with_plain_line_ends(text).count("\n")
