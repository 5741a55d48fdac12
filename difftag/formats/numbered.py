"""Reading a file that has an item on each line, such as a word list or word vectors."""

from collections.abc import Iterator
from pathlib import Path

from difftag.errors import Fault, InputError, quote
from difftag.files import Input
from difftag.formats.reader import MAX_CHARACTERS
from difftag.text.spacing import with_plain_line_ends


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers."""
    number, partial = 0, ""
    for piece in Input(path).pieces(1 << 20):
        *lines, partial = with_plain_line_ends(partial + piece).split("\n")
        yield from ((number + i, line) for i, line in enumerate(lines, 1) if line.strip())
        number += len(lines)
        if len(partial) > MAX_CHARACTERS:
            raise InputError([Fault(str(path), number + 1, f"a line of over {MAX_CHARACTERS:,} characters")])
    if partial.strip():
        yield number + 1, partial


def check_decoded(word: str, path: Path, number: int) -> None:
    """Refuse a word that holds bytes which are not text."""
    if any("\udc80" <= character <= "\udcff" for character in word):
        raise InputError([Fault(str(path), number, f"the word {quote(word)} is not UTF-8")])
