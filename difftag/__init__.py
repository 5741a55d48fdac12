"""Sequence tagging by structured diffusion, with its baselines on one shared core."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from difftag.errors import DifftagError

if TYPE_CHECKING:
    from difftag.tagging.tagger import Entity, Tagged, Tagger, load

__version__ = "0.1.0"
__all__ = ["DifftagError", "Entity", "Tagged", "Tagger", "load"]


def __getattr__(name: str) -> Any:
    """Import NumPy only on first use, so that `difftag --help` answers at once."""
    if name in __all__:
        return getattr(import_module("difftag.tagging.tagger"), name)
    raise AttributeError(f"module 'difftag' has no attribute {name!r}")
