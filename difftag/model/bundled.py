"""The models that come with difftag, and finding a model by its name."""

import os
from pathlib import Path
from typing import NamedTuple

from difftag.config.languages import code_of

FOLDER = Path(__file__).parent.parent / "bundled"


class BundledModel(NamedTuple):
    """A model that `difftag.load` opens by its name."""

    name: str
    summary: str  # its language, what it writes and whose conventions it follows
    card: Path  # a page with its scores, its data and their credit


def names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.pt"))


def models() -> list[BundledModel]:
    """The bundled models. Each summary is the paragraph under its card's title."""
    cards = {name: FOLDER / f"{name}.md" for name in names()}
    return [
        BundledModel(name, " ".join(card.read_text("utf-8").split("\n\n")[1].split()), card)
        for name, card in cards.items()
    ]


def locate(model: str | os.PathLike[str]) -> Path:
    """A model's file. A language's code or name is a bundled model's, unless a file here has that name."""
    path = Path(model)
    bundled = FOLDER / f"{code_of(path.name) or path.name}.pt"
    return bundled if os.fspath(model) == path.name and not path.is_file() and bundled.is_file() else path
