"""One column of a trained model."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from difftag import columns
from difftag.arrays import Bools, Ints
from difftag.columns import Kind
from difftag.crf import Chain, Grammar
from difftag.text.spans import joins


@dataclass(frozen=True)
class Column:
    """A column's name and kind, and the tags that a network chooses from."""

    name: str
    kind: Kind
    tags: tuple[str, ...]
    order: int  # how many tags before it each tag's score looks at
    temperature: float = 1.0  # divides the scores, so that probabilities are calibrated

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Column":
        kind = columns.from_json(data["kind"])
        return cls(data["name"], kind, tuple(data["tags"]), data["order"], data["temperature"])

    def to_json(self) -> dict[str, Any]:
        kind = self.kind.to_json()
        return {
            "name": self.name,
            "kind": kind,
            "tags": self.tags,
            "order": self.order,
            "temperature": self.temperature,
        }

    @cached_property
    def grammar(self) -> Grammar | None:
        """Which sequences of tags are legal, if not all are."""
        return Grammar(*self.kind.scheme.grammar(self.tags)) if self.kind.scheme else None

    @cached_property
    def joins(self) -> Bools:  # (K, K)
        """Which pairs of tags lie within one span."""
        return np.array([[joins(before, tag) for tag in self.tags] for before in self.tags])

    @cached_property
    def ids(self) -> dict[Any, int]:
        return {tag: i for i, tag in enumerate(self.tags)}

    @property
    def parts(self) -> list[list[str]]:
        """Each tag's pieces, which other tags may share."""
        return list(map(self.kind.parts, self.tags))

    @property
    def moves(self) -> int:
        """The scores that decoding weighs at each word."""
        return len(self.tags) ** (max(self.order, bool(self.kind.scheme)) + 1)

    def calibrated(self, chain: Chain) -> Chain:
        return chain.scaled(1 / self.temperature)

    def named(self, ids: Ints) -> list[str]:
        return self._names[ids].tolist()

    def recognises(self, cell: str, word: str) -> bool:
        """Whether a cell holds this column's kind of value, as opposed to something of the user's."""
        return self.kind.recognises(self.ids, cell, word)

    @cached_property
    def _names(self) -> Any:
        return np.array(self.tags, object)
