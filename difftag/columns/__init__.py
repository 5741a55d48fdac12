"""Kinds of column. Each owns its blank cell, its tag set, its constraints and its scores."""

from typing import Any

from difftag.columns.kind import Answers, Kind
from difftag.columns.spans import Entities, WordBoundaries
from difftag.columns.tags import Bundles, Lemmas, Tags
from difftag.config.names import SchemeName, Task
from difftag.text.spans import Scheme

__all__ = ["Answers", "Bundles", "Entities", "Kind", "Lemmas", "Tags", "WordBoundaries", "from_json", "kind_of"]

_BY_COLUMN: dict[str, type[Kind]] = {"feats": Bundles, "lemma": Lemmas}
_BY_NAME: dict[str, type[Kind]] = {kind.name: kind for kind in (Tags, Bundles, Lemmas, WordBoundaries)}


def kind_of(column: str, task: Task = "tag", scheme: SchemeName | None = None) -> Kind:
    """What a column is, under a recipe's `task`. This is the one place that the two decide it."""
    if task == "segment":
        return WordBoundaries()
    if task == "ner":
        return Entities(Scheme(scheme) if scheme else None)
    return _BY_COLUMN.get(column, Tags)()


def from_json(data: dict[str, Any]) -> Kind:
    """The kind that `Kind.to_json` described."""
    return Entities(Scheme(data["scheme"])) if data["name"] == Entities.name else _BY_NAME[data["name"]]()
