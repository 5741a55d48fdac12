"""Filling frozen dataclasses from loosely typed values, naming everything that does not fit."""

import dataclasses
import math
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

from difftag.config.settings import Files
from difftag.errors import DifftagError, quote, suggestion

_type_hints = cache(get_type_hints)  # a grid builds thousands of recipes
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Leaf(NamedTuple):
    """A value as it was written, with no type yet: `no` may be text, and `010` is ten."""

    value: Any
    where: str


type Flat = dict[str, Leaf]
"""Values by dotted key, such as `train.epochs`."""


def flatten(values: dict[str, Any], where: str, prefix: str = "") -> Flat:
    flat: Flat = {}
    for key, value in values.items():
        if isinstance(value, dict):
            flat |= flatten(value, where, f"{prefix}{key}.")
        else:
            flat[prefix + key] = Leaf(value, where)
    return flat


def build[T](cls: type[T], values: Flat, problems: list[str] | None = None) -> T:
    """An instance of `cls`, or an error that lists `problems` and every wrong key or value."""
    problems, hints, typed = list(problems or ()), _hints(cls), {}
    for key, leaf in values.items():
        try:
            if key not in hints:
                raise ValueError(_unknown(key, hints))
            typed[key] = _convert(leaf.value, hints[key], key)
        except ValueError as error:
            problems.append(f"{leaf.where}: {error}")
    if problems:
        raise DifftagError("\n".join(problems))
    return _assemble(cls, typed, "")


def _hints(cls: Any, prefix: str = "") -> dict[str, Any]:
    hints: dict[str, Any] = {}
    for name, hint in _type_hints(cls, include_extras=True).items():
        hints |= _hints(hint, f"{prefix}{name}.") if dataclasses.is_dataclass(hint) else {prefix + name: hint}
    return hints


def _assemble(cls: Any, typed: dict[str, Any], prefix: str) -> Any:
    values = {}
    for field in dataclasses.fields(cls):
        if dataclasses.is_dataclass(field.type):
            values[field.name] = _assemble(field.type, typed, f"{prefix}{field.name}.")
        elif prefix + field.name in typed:
            values[field.name] = typed[prefix + field.name]
    return cls(**values)


def _unknown(key: str, hints: dict[str, Any]) -> str:
    if inside := [name for name in hints if name.startswith(f"{key}.")]:
        return f"{key} is a section, not a value; it has {', '.join(inside)}"
    # A key may be misspelt, or be in the wrong section.
    last = key.rpartition(".")[2]
    moved = [name for name in hints if name.endswith(f".{last}")]
    hint = f"; did you mean {' or '.join(moved)}?" if moved and "." not in key else suggestion(key, hints)
    return f"unknown key {quote(key)}{hint}"


def _convert(value: Any, hint: Any, key: str) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return (
            None if value in (None, "auto") else _convert(value, next(a for a in arguments if a is not NoneType), key)
        )
    if hint is Files:
        return (value,) if isinstance(value, str) else tuple(value)
    if origin is tuple:
        items = [item.strip() for item in value.split(",")] if isinstance(value, str) else value or ()
        return tuple(_convert(item, arguments[0], key) for item in items)
    if value is None or isinstance(value, list | tuple):
        raise ValueError(f"{key} takes one value, found {'none' if value is None else 'a list'}")
    text = str(value)
    if origin is Annotated:
        number, (low, high) = _convert(value, arguments[0], key), arguments[1]
        if not low <= number <= high:
            raise ValueError(f"{key} must be between {low:,} and {high:,.10g}, found {text}")
        return number
    if origin is Literal:
        if text.lower() not in arguments:
            raise ValueError(f"{key} cannot be {quote(text)}{suggestion(text, arguments)}")
        return text.lower()
    try:
        converted = _BOOLEANS[text.lower()] if hint is bool else hint(text)
        if hint is float and not math.isfinite(converted):
            raise ValueError
    except (KeyError, ValueError):
        expected = {bool: "true or false", int: "a whole number", float: "a number such as 0.5 or 3e-5"}[hint]
        raise ValueError(f"{key} must be {expected}, found {quote(text)}") from None
    return converted
