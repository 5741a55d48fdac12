"""Cutting a file into chunks of whole sentences, each as soon as it is complete."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from difftag.errors import Fault
from difftag.files import Input

if TYPE_CHECKING:
    from difftag.formats.block import Block

MAX_CHARACTERS = 10_000_000
"""In a sentence, and so in a line."""

BLANK_LINE = r"^[ \t\r]*\n"
ANY_LINE = r"\n"

_LONE_RETURN = re.compile(r"\r(?!\n)")


class Expected(NamedTuple):
    """What a model is about to write, so that a reader can tell its kind of tag from the user's other cells."""

    recognisers: Mapping[str, Callable[[str, str], bool]]  # for each of its columns in order, given a cell and a word
    written: tuple[str, ...]
    free_text: frozenset[str] = frozenset()  # the columns that may hold anything, as lemmas may
    keeps: bool = False  # whether only blank cells are to be written
    entities: str | None = None  # the column of a second network, if that is written too


class Chunk(NamedTuple):
    """Whole sentences of a file, and where in it they start."""

    source: str
    line: int
    offset: int  # in characters
    text: str
    context: Any = None  # what the rest of the file says of how to read these


class Overflow(NamedTuple):
    """Part of a sentence that is past the limit. The first part carries the fault."""

    text: str
    fault: Fault | None


class Reader(ABC):
    """Reads one file. Chunks come in turn, and each can then be parsed alone, in any process."""

    boundary: str = BLANK_LINE  # matches a line after which a file can be cut
    read_size: ClassVar[int] = 1 << 18
    is_prose: ClassVar[bool] = False  # whether the file is a document that starts with a paragraph

    @abstractmethod
    def parse(self, chunk: Chunk) -> "Block": ...

    def chunks(self, file: Input) -> Iterator[Chunk | Overflow]:
        return self.cut_up(file.name, file.pieces(self.read_size))

    def closed(self, text: str) -> str:
        """The last chunk of a file, ended so that another file can follow it."""
        return text if text.endswith("\n") else text + "\n"

    def last_boundary(self, text: str) -> int:
        """Where the last whole sentence ends in `text`, which is whole lines."""
        found = re.match(f"(?s:.*)(?:{self.boundary})", text, re.MULTILINE)
        return found.end() if found else 0

    def cut_up(self, source: str, pieces: Iterable[str]) -> Iterator[Chunk | Overflow]:
        """The chunks of a text that comes in `pieces`. Their lines end in LF or CRLF."""
        line, offset, overflowing = 1, 0, False
        held: list[str] = []  # whole lines that end no sentence
        partial, size = "", 0

        def taken(text: str) -> Chunk:
            nonlocal line, offset
            chunk = Chunk(source, line, offset, text)
            line, offset = line + text.count("\n"), offset + len(text)
            return chunk

        for piece in pieces:
            text = partial + (_LONE_RETURN.sub("\n", piece) if "\r" in piece else piece)
            whole = text.rfind("\n") + 1
            if overflowing:
                found = re.compile(self.boundary, re.MULTILINE).search(text, 0, whole)
                end = found.end() if found else whole or max(0, len(text) - 1)
                yield Overflow(taken(text[:end]).text, None)
                text, whole, overflowing = text[end:], max(0, whole - end), not found
            if end := self.last_boundary(text[:whole]):
                yield taken("".join([*held, text[:end]]))
                held, size = [], 0
            held.append(text[end:whole])
            partial, size = text[whole:], size + whole - end
            if size + len(partial) > MAX_CHARACTERS:
                # The last character stays, to keep the rest of its line from seeming blank.
                long = taken("".join([*held, partial[:-1]]))
                yield Overflow(long.text, endless(source, long.line))
                held, partial, size, overflowing = [], partial[-1:], 0, True
        if text := "".join([*held, partial]):
            yield Overflow(self.closed(text), None) if overflowing else taken(self.closed(text))


def endless(source: str, line: int) -> Fault:
    message = f"no end of sentence within {MAX_CHARACTERS:,} characters, the limit; is --format right?"
    return Fault(source, line, message)
