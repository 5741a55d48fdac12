"""Sequence tagging by structured diffusion, with its baselines on one shared core."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from difftag.errors import DifftagError

if TYPE_CHECKING:
    from difftag.model.bundled import models
    from difftag.tagging.results import Document, Entity, Tagged
    from difftag.tagging.tagger import Tagger, load

# ONNX Runtime reads this as it starts. Without it, it stores a device id and uploads events.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__version__ = "0.2.0"
__all__ = ["DifftagError", "Document", "Entity", "Tagged", "Tagger", "load", "models"]
_MODULES = {"Tagger": "tagging.tagger", "load": "tagging.tagger", "models": "model.bundled"}


def __getattr__(name: str) -> Any:
    """Import NumPy only on first use, so that `difftag --help` answers at once."""
    if name in __all__:
        return getattr(import_module(f"difftag.{_MODULES.get(name, 'tagging.results')}"), name)
    raise AttributeError(f"module 'difftag' has no attribute {name!r}")
