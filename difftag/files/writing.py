"""Writing UTF-8 text, and files that appear whole or not at all."""

import errno
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import IO

from difftag.files.compression import COMPRESSIONS
from difftag.files.paths import STANDARD, descriptor_of

_PARTIAL = re.compile(r"\.(.*)\.([0-9]{1,9})\.partial", re.DOTALL)
_LONGEST_NAME = 60  # characters of a file's name that go into that of its partial file
_WINDOWS = os.name == "nt"


@contextmanager
def whole_file(path: Path) -> Iterator[IO[bytes]]:
    """Write beside `path`, and take its place only once everything is on disk."""
    if (descriptor := descriptor_of(path)) is not None:  # the shell may have opened it for appending
        with os.fdopen(descriptor, "wb", closefd=False) as stream:
            yield stream
    elif path.exists() and not path.is_file():  # a device or a named pipe cannot be replaced
        with path.open("wb") as stream:
            yield stream
    else:
        with _replacing(path) as stream:
            yield stream


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    target = path.resolve()
    name = target.name[:_LONGEST_NAME]
    partial = target.with_name(f".{name}.{os.getpid()}.partial")
    for leftover in _abandoned(target.parent).pop(name, []):
        with suppress(OSError):
            leftover.unlink()
    try:
        with partial.open("w+b") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        _replace(partial, target)
    except OSError as error:
        if error.errno and error.filename in (None, str(partial)):
            error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


@lru_cache(64)  # a folder may get very many outputs, and is listed once
def _abandoned(folder: Path) -> dict[str, list[Path]]:
    """The partial files that killed processes left in a folder, by the name that they were to get."""
    found: dict[str, list[Path]] = {}
    with suppress(OSError):
        for match in filter(None, map(_PARTIAL.fullmatch, os.listdir(folder))):
            if not _is_running(int(match[2])):
                found.setdefault(match[1], []).append(folder / match[0])
    return found


def _is_running(process: int) -> bool:
    if _WINDOWS:  # which cannot ask, but refuses to delete a file that is in use
        return False
    try:
        os.kill(process, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


def _replace(partial: Path, target: Path) -> None:
    """Windows cannot replace a file while a program is reading it, so there this waits a while."""
    for _ in range(50 if _WINDOWS else 0):
        with suppress(PermissionError):
            partial.replace(target)
            return
        time.sleep(0.1)
    partial.replace(target)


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
        file.write(_encode(text))


@contextmanager
def open_output(path: Path) -> Iterator[Callable[[str], None]]:
    """A function that writes text to standard output at once, or to a whole file, compressed by suffix."""
    with ExitStack() as stack:
        if path == STANDARD:
            stack.enter_context(_closed_pipe_as_on_posix())
        stream = stack.enter_context(os.fdopen(1, "wb", closefd=False) if path == STANDARD else whole_file(path))
        compression = COMPRESSIONS.get(path.suffix.lower())
        if compression:
            stream = stack.enter_context(compression.writer(stream))

        def write(text: str) -> None:
            stream.write(_encode(text))
            if not compression:
                stream.flush()

        yield write


@contextmanager
def _closed_pipe_as_on_posix() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if _WINDOWS and error.errno == errno.EINVAL and not error.filename:
            raise BrokenPipeError from error
        raise


def _encode(text: str) -> bytes:
    """Lone surrogates turn back into the bytes that they were read from."""
    return text.encode("utf-8", "surrogateescape")
