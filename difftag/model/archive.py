"""The model file: the zip that `torch.save` writes, with the model's description and graphs added.

Nothing in it is code. This module reads it without torch.
"""

import json
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from difftag.devices import is_out_of_memory
from difftag.errors import DifftagError
from difftag.model.spec import Model

FORMAT = 1

BUNDLED = Path(__file__).parent.parent / "bundled"

_DESCRIPTION = "difftag/model.json"


class Archive:
    """The members under the zip's top folder."""

    def __init__(self, file: Path | IO[bytes], mode: Any = "r") -> None:
        self.zip = zipfile.ZipFile(file, mode)
        self.top = self.zip.namelist()[0].partition("/")[0]

    def read(self, name: str) -> bytes:
        return self.zip.read(f"{self.top}/{name}")

    def write(self, name: str, data: bytes) -> None:
        self.zip.writestr(zipfile.ZipInfo(f"{self.top}/{name}"), data)  # with no date, so that runs repeat

    def share(self, name: str, data: bytes) -> str:
        """The name of a member that holds `data`: one of torch's tensors if it can, else a new one."""
        checksum = zlib.crc32(data)
        for member in self.zip.infolist():
            if (member.file_size, member.CRC) == (len(data), checksum) and self.zip.read(member) == data:
                return member.filename.partition("/")[2]
        self.write(name, data)
        return name

    def describe(self, model: Model) -> None:
        self.write(_DESCRIPTION, json.dumps({"format": FORMAT, **model.to_json()}, separators=(",", ":")).encode())


def locate(model: str | os.PathLike[str]) -> Path:
    """A model's file. A bare name is a bundled model's, unless a file here has that name."""
    path = Path(model)
    bundled = BUNDLED / f"{path.name}.pt"
    return bundled if os.fspath(model) == path.name and not path.is_file() and bundled.is_file() else path


@contextmanager
def open_model(path: Path) -> Iterator[tuple[Model, Archive]]:
    """Open a model file. Whatever is amiss with it, while it is open, is reported in one line."""
    if path.is_dir():
        raise DifftagError(f"{path}: is a folder; expected a model file, such as {path / 'model.pt'}")
    if not path.exists():
        names = ", ".join(sorted(model.stem for model in BUNDLED.glob("*.pt")))
        raise DifftagError(f"{path}: no such model file; the bundled models are {names}")
    try:
        archive = Archive(path)
        description = json.loads(archive.read(_DESCRIPTION))
        version = int(description["format"])
    except (zipfile.BadZipFile, LookupError, ValueError, TypeError) as error:
        raise DifftagError(f"{path}: not a difftag model, or a damaged one") from error
    with archive.zip:
        if version > FORMAT:
            raise DifftagError(f"{path}: has model format {version}, but this difftag reads up to {FORMAT}; upgrade it")
        try:
            yield Model.from_json(description), archive
        except (DifftagError, OSError):
            raise
        except Exception as error:  # zipfile, ONNX Runtime and torch each have their own
            if is_out_of_memory(error):
                raise
            cause = str(error).strip().partition("\n")[0]
            raise DifftagError(f"{path}: the model is damaged: {cause}") from error
