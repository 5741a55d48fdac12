"""A run's checkpoint: all that it needs to go on after any step."""

import pickle
import zipfile
import zlib
from functools import partial
from typing import Any

import torch

from difftag.errors import DifftagError
from difftag.experiments.folder import RunFolder
from difftag.files import save_with, whole_file

FORMAT = 2
"""Format 1 holds the same. Its runs differ only in their recipes, which `RunFolder.continued` sees to."""


def save(folder: RunFolder, state: dict[str, Any]) -> None:
    with whole_file(folder.checkpoint) as file:
        save_with(partial(torch.save, {"format": FORMAT, **state}), file)


def load(folder: RunFolder) -> dict[str, Any]:
    path = folder.checkpoint
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.testzip():  # torch does not check
                raise zipfile.BadZipFile
        state: dict[str, Any] = torch.load(path, map_location="cpu", weights_only=True)
        version = state["format"]
    except (
        zipfile.BadZipFile,
        zlib.error,
        RuntimeError,
        pickle.UnpicklingError,
        EOFError,
        LookupError,
        ValueError,
    ) as error:
        raise DifftagError(f"{path}: not a checkpoint, or a damaged one; --overwrite starts anew") from error
    if version > FORMAT:
        raise DifftagError(f"{path}: has format {version}, but this difftag reads up to {FORMAT}; upgrade it")
    return state
