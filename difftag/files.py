"""Reading text as it arrives, and writing files that appear whole or not at all."""

import bz2
import codecs
import gzip
import hashlib
import io
import lzma
import os
import shutil
import stat
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from queue import Queue
from threading import Event, Thread
from typing import IO, Any

from difftag.errors import DifftagError

STANDARD = Path("-")
"""Standard input or standard output."""

_COMPRESSORS: dict[str, Callable[[IO[bytes], str], Any]] = {
    ".gz": lambda file, mode: gzip.GzipFile("", mode, 6, file, mtime=0),
    ".xz": lzma.LZMAFile,
    ".bz2": bz2.BZ2File,  # type: ignore[dict-item]
}
_PIECE = 1 << 16


def name_of(path: Path) -> str:
    return "<stdin>" if path == STANDARD else str(path)


def uncompressed(path: Path) -> Path:
    """`path` without its compression suffix."""
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSORS else path


def identity(path: Path, descriptor: int = 0) -> tuple[int, int] | None:
    """What tells a regular file from all others, under any name. For STANDARD, the `descriptor`'s file."""
    with suppress(OSError):
        status = os.stat(descriptor if path == STANDARD else path)
        return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None
    return None


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_text(path: Path, size: int) -> Iterator[str]:
    """Yield the text in pieces of about `size` bytes, or less when no more has arrived yet.

    Line ends become LF. Bytes that are not UTF-8 become lone surrogates, for the parser to
    report with their line; `encode` turns them back.
    """
    utf8 = codecs.getincrementaldecoder("utf-8-sig")("surrogateescape")
    decoder = io.IncrementalNewlineDecoder(utf8, translate=True)
    for data in _read_bytes(path, size):
        yield decoder.decode(data)
    yield decoder.decode(b"", final=True)


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _read_bytes(path: Path, size: int) -> Iterator[bytes]:
    # Unbuffered, so that a read returns what is there, and holds no lock at exit.
    file = io.FileIO(0, closefd=False) if path == STANDARD else io.FileIO(path)
    compressor = _COMPRESSORS.get(path.suffix.lower())
    status = os.fstat(file.fileno())
    try:
        if compressor is None and not stat.S_ISREG(status.st_mode):
            yield from _read_ahead(file, size)
            return
        with file, compressor(file, "rb") if compressor else file as stream:
            if compressor and stat.S_ISREG(status.st_mode) and status.st_size == 0:
                raise EOFError("the compressed file is empty")
            yield from iter(lambda: stream.read(size), b"")
    except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
        raise DifftagError(f"{name_of(path)}: cannot be read to its end: {error}") from error


def _read_ahead(pipe: io.FileIO, size: int) -> Iterator[bytes]:
    """Drain a pipe while the caller works: a fast producer fills batches, a slow one never waits."""
    pieces: Queue[bytes | OSError] = Queue(maxsize=max(1, size // _PIECE))
    abandoned = Event()

    def drain() -> None:
        try:
            with pipe:
                while not abandoned.is_set() and (piece := pipe.read(_PIECE)):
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


@contextmanager
def whole_file(path: Path) -> Iterator[IO[bytes]]:
    """Write beside `path`, and take its place only once everything is on disk."""
    if path.exists() and not path.is_file():  # a device or a named pipe cannot be replaced
        with path.open("wb") as stream:
            yield stream
        return
    target = path.resolve()
    partial = target.with_name(f".{target.name[:100]}.{os.getpid()}.partial")
    try:
        with partial.open("w+b") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(partial)):
            error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def save_with(save: Callable[[IO[bytes]], object], file: IO[bytes]) -> None:
    """Call a writer such as `torch.save`, which hides a full disk behind an error of its own."""
    try:
        save(file)
    except RuntimeError as error:
        if isinstance(error.__context__, OSError):
            raise error.__context__ from None
        raise


def write_text(path: Path, text: str) -> None:
    with whole_file(path) as file:
        file.write(encode(text))


@contextmanager
def open_output(path: Path) -> Iterator[Callable[[str], None]]:
    """A function that writes text to standard output at once, or to a whole file, compressed by suffix."""
    with ExitStack() as stack:
        stream = stack.enter_context(os.fdopen(1, "wb", closefd=False) if path == STANDARD else whole_file(path))
        compressor = _COMPRESSORS.get(path.suffix.lower())
        if compressor:
            stream = stack.enter_context(compressor(stream, "wb"))

        def write(text: str) -> None:
            stream.write(encode(text))
            if not compressor:
                stream.flush()

        yield write
