"""Sequence tagging by structured diffusion, with its baselines on one shared core."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from difftag.errors import DifftagError

if TYPE_CHECKING:
    from difftag.tagging.results import Document, Entity, Tagged
    from difftag.tagging.tagger import Tagger, load

# ONNX Runtime reads this as it starts. Without it, it stores a device id and uploads events.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__version__ = "0.2.0"
__all__ = ["DifftagError", "Document", "Entity", "Tagged", "Tagger", "load"]


def __getattr__(name: str) -> Any:
    """Import NumPy only on first use, so that `difftag --help` answers at once."""
    if name in __all__:
        module = "tagger" if name in ("Tagger", "load") else "results"
        return getattr(import_module(f"difftag.tagging.{module}"), name)
    raise AttributeError(f"module 'difftag' has no attribute {name!r}")
