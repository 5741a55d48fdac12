"""What a path names."""

import hashlib
import os
import stat
from pathlib import Path

from difftag.files.compression import COMPRESSIONS

STANDARD = Path("-")
"""Standard input or standard output."""


def name_of(path: Path) -> str:
    return "<stdin>" if path == STANDARD else str(path)


def uncompressed(path: Path) -> Path:
    """`path` without its compression suffix."""
    return path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path


def identity(path: Path, descriptor: int = 0) -> tuple[int, int] | None:
    """What tells a regular file from all others, under any name. For STANDARD, the `descriptor`'s file."""
    try:
        status = os.stat(descriptor if path == STANDARD else path)
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def descriptor_of(path: Path) -> int | None:
    """The open file that a path such as /dev/stdout or /dev/fd/3 stands for."""
    own = (Path("/dev/fd"), Path(f"/proc/{os.getpid()}/fd"))
    for _ in range(8):  # links followed
        if path.name.isdecimal() and path.parent.resolve() in own:
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def joint_hash(hashes: list[str]) -> str:
    """That of several files together, from each one's `sha256`."""
    return hashes[0] if len(hashes) == 1 else hashlib.sha256(" ".join(hashes).encode()).hexdigest()
