"""Reading text as it arrives, from files and pipes."""

import codecs
import io
import os
import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from queue import Queue
from threading import Event, Thread
from typing import IO

from difftag.errors import DifftagError, UsageError, quote
from difftag.files import compression
from difftag.files.paths import STANDARD, name_of

_PIPE_PIECE = 1 << 16


@dataclass(frozen=True)
class Input:
    """A text file to read, compressed or not."""

    path: Path
    encoding: str = "utf-8"
    on_read: Callable[[bytes], object] | None = None  # is shown the file's own bytes, as they are read
    begun: Iterator[str] | None = None  # all its pieces, if the first have been looked at

    @property
    def name(self) -> str:
        return name_of(self.path)

    @property
    def can_be_read_again(self) -> bool:
        return self.path != STANDARD and self.path.is_file()

    def pieces(self, size: int) -> Iterator[str]:
        """The text after any byte order mark, in pieces of about `size` bytes, or less when no more has arrived.

        Line ends stay as they are, and a CRLF is never cut in two. Bytes that are not text become
        lone surrogates, for the parser to report with their line.
        """
        return self.begun or self._pieces(size)

    def peek(self, size: int, is_enough: Callable[[str], bool]) -> "Input":
        """Show `is_enough` the first pieces until it says so. The result is this input, with those still to come."""
        pieces, head = self.pieces(size), []
        for piece in pieces:
            head.append(piece)
            if is_enough(piece):
                break
        return replace(self, begun=chain(head, pieces))

    def _pieces(self, size: int) -> Iterator[str]:
        characters = codecs.getincrementaldecoder(self.encoding)("surrogateescape")
        decoder = io.IncrementalNewlineDecoder(characters, translate=False)
        started = False
        try:
            for data in self._bytes(size):
                text = decoder.decode(data)
                yield text if started else text.removeprefix("\ufeff")
                started = started or bool(text)
            yield decoder.decode(b"", final=True)
        except (*compression.ERRORS, UnicodeError) as error:
            if isinstance(error, OSError) and error.filename:
                raise
            raise DifftagError(f"{self.name}: cannot be read to its end: {error}") from error

    def _bytes(self, size: int) -> Iterator[bytes]:
        stored = self._stored_bytes(size)
        kind = compression.COMPRESSIONS.get(self.path.suffix.lower())
        return compression.decompressed(stored, kind, size) if kind else stored

    def _stored_bytes(self, size: int) -> Iterator[bytes]:
        # Unbuffered, so that a read returns what is there, and holds no lock at exit.
        is_standard = self.path == STANDARD
        file = open(0 if is_standard else self.path, "rb", buffering=0, closefd=not is_standard)  # noqa: SIM115
        read = _read_through if stat.S_ISREG(os.fstat(file.fileno()).st_mode) else _read_ahead
        for data in read(file, size):
            if self.on_read:
                self.on_read(data)
            yield data


def check_encoding(name: str) -> None:
    try:
        "".encode(name)
    except (LookupError, ValueError) as error:
        raise UsageError(f"unknown encoding {quote(name)}; expected one such as latin-1, cp1251 or utf-16") from error


def _read_through(file: IO[bytes], size: int) -> Iterator[bytes]:
    with file:
        while data := file.read(size):
            yield data


def _read_ahead(pipe: IO[bytes], size: int) -> Iterator[bytes]:
    """Drain a pipe while the caller works: a fast producer fills batches, a slow one never waits."""
    pieces: Queue[bytes | OSError] = Queue(maxsize=max(1, size // _PIPE_PIECE))
    abandoned = Event()

    def drain() -> None:
        try:
            with pipe:
                while not abandoned.is_set() and (piece := pipe.read(_PIPE_PIECE)):
                    pieces.put(piece)
            pieces.put(b"")
        except OSError as error:
            pieces.put(error)

    Thread(target=drain, daemon=True).start()
    ready = bytearray()
    try:
        while piece := pieces.get():
            if isinstance(piece, OSError):
                raise piece
            ready += piece
            if pieces.empty() or len(ready) >= size:
                yield bytes(ready)
                ready.clear()
        yield bytes(ready)
    finally:
        abandoned.set()
