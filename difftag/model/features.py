"""The values that features such as `shape` and `suffix3` have for words."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache, partial

from difftag.config.templates import AFFIX_SIZES

_short_runs = lru_cache(4096)(partial(re.compile(r"(.)(?=\1\1)").sub, ""))


def values_of(feature: str, forms: list[str], lowered: list[str]) -> list[str]:
    parts = [FEATURES[name](forms, lowered) for name in feature.split("+")]
    return parts[0] if len(parts) == 1 else list(map(" ".join, zip(*parts, strict=True)))


def is_identity(feature: str) -> bool:
    """Whether a feature names the word itself, and so says nothing of an unknown word."""
    return not {"form", "lower"}.isdisjoint(feature.split("+"))


def is_part(feature: str) -> bool:
    """Whether a feature is a piece of the word, and so is worth learning only if several words have it."""
    return bool(re.search("fix|first|last", feature)) and not is_identity(feature)


def _character_kind(character: str) -> str:
    if character.isalpha() or unicodedata.category(character).startswith("M"):
        return "X" if character.isupper() else "x" if character.islower() else "a"
    return "d" if character.isdigit() else character if character.isascii() else unicodedata.category(character)[0]


_ASCII_KINDS = {code: _character_kind(chr(code)) for code in range(128)}


def _shape(word: str) -> str:
    """`McCoy-2000` is `XxXxx-dd`: the kinds of character, with runs cut to two."""
    return _short_runs(word.translate(_ASCII_KINDS) if word.isascii() else "".join(map(_character_kind, word)))


def _kind(word: str) -> str:
    """One of a few classes of word."""
    if word.isdigit():
        return "year" if len(word) == 4 else "digits"
    letters, digits = any(map(str.isalpha, word)), any(map(str.isdigit, word))
    if digits or not letters:
        return "mixed" if letters else "number" if digits else "symbol"
    case = "capitals" if word.isupper() else "capitalised" if word[0].isupper() else "plain"
    return case + "-" * ("-" in word)


_Values = Callable[[list[str], list[str]], list[str]]


def _cut(part: slice) -> _Values:
    return lambda _, lowered: [word[part] for word in lowered]


FEATURES: dict[str, _Values] = {
    "form": lambda forms, _: forms,
    "lower": lambda _, lowered: lowered,
    "shape": lambda forms, _: list(map(_shape, forms)),
    "kind": lambda forms, _: list(map(_kind, forms)),
    "length": lambda forms, _: [str(len(word)) for word in forms],
    "first": lambda _, lowered: [word.partition(" ")[0] for word in lowered],
    "last": lambda _, lowered: [word.rpartition(" ")[2] for word in lowered],
    **{f"prefix{size}": _cut(slice(size)) for size in AFFIX_SIZES},
    **{f"suffix{size}": _cut(slice(-size, None)) for size in AFFIX_SIZES},
}
