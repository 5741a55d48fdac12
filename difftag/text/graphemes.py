"""Graphemes: what a reader takes for one character, such as a letter with its accents, or a flag."""

from collections.abc import Iterable

import numpy as np

from difftag.arrays import Ints


def graphemes(stretches: Iterable[str]) -> tuple[list[str], Ints]:
    """The graphemes of `stretches` end to end, and how many each has."""
    import regex  # slow to import, and needed only here

    # Alone, \X looks back over a whole run of flags for each one.
    parts = list(map(regex.compile(r"\p{RI}{2}(?=\p{RI})|\X").findall, stretches))
    return [grapheme for part in parts for grapheme in part], np.array(list(map(len, parts)), np.int64)
