"""A UD treebank's licence, as the metadata in its README states it."""

import re
from pathlib import Path

README_NAMES = ("README.md", "README.txt")

_LINE = re.compile(r"^Licen[cs]e:[ \t]*(\S.{0,100})", re.MULTILINE)
_NON_COMMERCIAL = re.compile(r"\bNC\b|non-?commercial", re.IGNORECASE)


def terms(folder: Path) -> str:
    """What to tell the user of the licence of the treebank in a folder."""
    readmes = (path.read_text("utf-8", "replace") for name in README_NAMES if (path := folder / name).is_file())
    stated = [licence.strip() for text in readmes for licence in _LINE.findall(text)]
    if not stated:
        return f"its licence is unknown, since no README in {folder} states it; some treebanks are non-commercial"
    licence = stated[-1]  # the metadata comes after the prose
    warning = ", which is non-commercial: it forbids commercial use" if _NON_COMMERCIAL.search(licence) else ""
    return f"its licence is {licence}{warning}"
