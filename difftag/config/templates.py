"""Feature templates, as recipes write them: `suffix3`, `kind+suffix2` or `lower@-1`."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from difftag.errors import quote, suggestion

AFFIX_SIZES = range(1, 10)
NAMES = (
    *("form", "lower", "shape", "kind", "length", "first", "last"),
    *(f"{side}{size}" for side in ("prefix", "suffix") for size in AFFIX_SIZES),
)

_TEMPLATE = re.compile(r"([^@]*)(?:@([+-]?[0-9]))?")


class Template(NamedTuple):
    """A feature of a word, or of one of its neighbours."""

    feature: str  # one of NAMES, or several joined by +
    offset: int  # which neighbour's feature it is

    @classmethod
    def parse(cls, text: str) -> "Template":
        if not (found := _TEMPLATE.fullmatch(text)):
            raise ValueError(f"{quote(text)} must end in an offset from @-9 to @+9, or in none")
        for name in found[1].split("+"):
            if name not in NAMES:
                raise ValueError(f"there is no feature {quote(name)}{suggestion(name, NAMES)}")
        return cls(found[1], int(found[2] or 0))


def by_offset(texts: Iterable[str]) -> list[Template]:
    """Templates in the order that their rows have in a linear model's table."""
    return sorted(map(Template.parse, texts), key=lambda template: template.offset)
