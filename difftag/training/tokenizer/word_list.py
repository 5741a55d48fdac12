"""A list of a language's words, which shows a tokeniser more of them than its treebank has."""

import re
from pathlib import Path

from difftag.errors import DifftagError, Fault, InputError
from difftag.formats.numbered import check_decoded, numbered_lines

MAX_WORDS = 1_000_000

_AFTER_WORD = re.compile(r"\t|[ ,;][0-9.]+(?:[ ,;]|$)")


def read_word_list(path: Path) -> list[str]:
    """A word on each line. The rest of a line, from a tab or a count on, is passed over."""
    words = []
    for number, line in numbered_lines(path):
        word = " ".join(_AFTER_WORD.split(line.strip(), maxsplit=1)[0].strip('"').split())
        check_decoded(word, path, number)
        words += [word] if word else []
        if len(words) > MAX_WORDS:
            raise InputError([Fault(str(path), number, f"a word list may have up to {MAX_WORDS:,} words")])
    if not words:
        raise DifftagError(f"{path}: holds no words")
    return words
