"""The model file: the zip that `torch.save` writes, with named components added.

    torch's own members       the tagger's weights
    difftag/model.json        the format version, and the names of the components
    difftag/NAME/spec.json    a component's description
    difftag/NAME/...          its arrays, or its exported graphs

Nothing in it is code. This module reads it without torch.
"""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Self

import numpy as np
from numpy.typing import NDArray

from difftag.config import languages
from difftag.devices import is_out_of_memory
from difftag.errors import DifftagError, first_line
from difftag.model import bundled, format1

FORMAT = 2
MANIFEST = "difftag/model.json"

TAGGER, TOKENIZER, LEMMATIZER, ENTITIES = "tagger", "tokenizer", "lemmatizer", "entities"
"""The names of components."""

ENTITY_MODEL = "model.pt"
"""In the component of entities, a whole model file. The component's description is that model's column."""


@dataclass(frozen=True)
class Component:
    """A small component's files, not yet parsed."""

    files: Mapping[str, bytes]  # by their names within its folder

    @classmethod
    def of(cls, description: dict[str, Any], arrays: Mapping[str, NDArray[Any]]) -> "Component":
        files = {"spec.json": as_json(description)}
        for name, array in arrays.items():
            np.save(saved := io.BytesIO(), array, allow_pickle=False)
            files[f"{name}.npy"] = saved.getvalue()
        return cls(files)

    def description(self) -> dict[str, Any]:
        return json.loads(self.files["spec.json"])

    def arrays(self) -> dict[str, NDArray[Any]]:
        saved = {name.removesuffix(".npy"): data for name, data in self.files.items() if name.endswith(".npy")}
        return {name: np.load(io.BytesIO(data), allow_pickle=False) for name, data in saved.items()}


class Archive:
    """The members under the zip's top folder."""

    def __init__(self, file: Path | IO[bytes], mode: Any = "r") -> None:
        self.zip = zipfile.ZipFile(file, mode)
        self.top = self.zip.namelist()[0].partition("/")[0]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.zip.close()

    def names(self) -> list[str]:
        return [name.partition("/")[2] for name in self.zip.namelist()]

    def read(self, name: str) -> bytes:
        return self.zip.read(f"{self.top}/{name}")

    def write(self, name: str, data: bytes) -> None:
        """Descriptions are compressed, and so are sparse arrays. The rest would gain little, and open slowly."""
        is_sparse = name.endswith(".npy") and 2 * data.count(0) > len(data)
        method = zipfile.ZIP_DEFLATED if is_sparse or name.endswith("/spec.json") else zipfile.ZIP_STORED
        self.zip.writestr(zipfile.ZipInfo(f"{self.top}/{name}"), data, method)  # with no date, so that runs repeat

    def share(self, name: str, data: bytes) -> str:
        """The name of a member that holds `data`: one of torch's tensors if it can, else a new one."""
        checksum = zlib.crc32(data)
        for member in self.zip.infolist():
            if (member.file_size, member.CRC) == (len(data), checksum) and self.zip.read(member) == data:
                return member.filename.partition("/")[2]
        self.write(name, data)
        return name

    def describe(self, components: Mapping[str, Component], recipe: dict[str, Any]) -> None:
        """Add the components, and the recipe that made them, which is for people to read."""
        self.write(MANIFEST, as_json({"format": FORMAT, "components": list(components)}))
        self.write("difftag/recipe.json", as_json(recipe))
        for name, component in components.items():
            for file, data in component.files.items():
                self.write(f"difftag/{name}/{file}", data)


class ModelFile(Archive):
    """A model file of any released format, read as the current one."""

    def __init__(self, path: Path, contents: bytes | None = None) -> None:
        """With `contents`, the `path` only names the file in messages."""
        self.path, self.contents = path, contents
        if contents is None:
            _check_exists(path)
        try:
            super().__init__(self.reopened())
            manifest = json.loads(self.read(MANIFEST))
            version = int(manifest["format"])
        except (zipfile.BadZipFile, zlib.error, LookupError, ValueError, TypeError, NotImplementedError) as error:
            order = "" if path.suffix == ".pt" else "; name the model before the text, as in: difftag tag en novel.txt"
            raise DifftagError(f"{path}: not a difftag model, or a damaged one{order}") from error
        if version > FORMAT:
            raise DifftagError(f"{path}: has model format {version}, but this difftag reads up to {FORMAT}; upgrade it")
        with reading(path):
            self._migrated = format1.components(manifest) if version == 1 else {}
            self.components: list[str] = list(self._migrated or manifest["components"])

    @property
    def fingerprint(self) -> int:
        """A number that changes when any member does."""
        return zlib.crc32(repr([(member.filename, member.CRC) for member in self.zip.infolist()]).encode())

    def reopened(self) -> Path | IO[bytes]:
        """The file, for another reader such as `torch.load`."""
        return self.path if self.contents is None else io.BytesIO(self.contents)

    def description(self, component: str) -> dict[str, Any]:
        return self._migrated.get(component) or json.loads(self.read(f"difftag/{component}/spec.json"))

    def component(self, name: str) -> Component | None:
        if name not in self.components:
            return None
        if self._migrated:
            return Component.of(self._migrated[name], {})
        folder = f"difftag/{name}/"
        return Component(
            {file.removeprefix(folder): self.read(file) for file in self.names() if file.startswith(folder)}
        )

    def companions(self) -> dict[str, Component]:
        """The components beside the tagger."""
        with reading(self.path):
            return {name: found for name in self.components if name != TAGGER and (found := self.component(name))}

    def graph_index(self, component: str) -> dict[str, Any] | None:
        """For each stage of a network, its graph's member and those of its large tensors. None if it has no graphs."""
        if self._migrated:
            return format1.graph_index(json.loads(self.read(format1.GRAPH_INDEX)))
        name = graph_index_of(component)
        return json.loads(self.read(name)) if name in self.names() else None


def network_file(path: Path, for_entities: bool) -> ModelFile:
    """A model file, or the one within it if that has the network that is wanted."""
    file = ModelFile(path)
    if not for_entities or ENTITIES not in file.components:
        return file
    with file, reading(path):
        return ModelFile(path, file.read(f"difftag/{ENTITIES}/{ENTITY_MODEL}"))


def graph_index_of(component: str) -> str:
    return f"difftag/{component}/graphs.json"


def as_json(data: Any) -> bytes:
    return json.dumps(data, separators=(",", ":")).encode()


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Around the parsing of a model file's members, and nothing else: any failure is the file's fault."""
    try:
        yield
    except (DifftagError, OSError):
        raise
    except Exception as error:  # zipfile, ONNX Runtime and torch each have their own
        if is_out_of_memory(error):
            raise
        raise DifftagError(f"{path}: the model is damaged: {first_line(error)}") from error


def _check_exists(path: Path) -> None:
    if path.is_dir():
        raise DifftagError(f"{path}: is a folder; expected a model file, such as {path / 'model.pt'}")
    if not path.exists():
        advice = languages.how_to_train(str(path))
        raise DifftagError(f"{path}: no such model file; the bundled models are {', '.join(bundled.names())}{advice}")
