"""Where each input's tags go, and in which format."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from difftag.config.names import FormatName, OutputName
from difftag.errors import DifftagError, OptionError, UsageError
from difftag.files import STANDARD, identity, name_of, uncompressed
from difftag.formats.options import SUFFIXES, output_named_by

_RUNNING_TEXT = ("raw", "text", "xml")
# Suffixes that promise what is never written. Each has any input format that may still use it, and some advice.
_MISLEADING = {
    ".xml": ("vertical", "`to` vertical keeps an input's markup"),
    ".json": ("jsonl", "for JSON, name the file .jsonl"),
    **dict.fromkeys((".xlsx", ".xls", ".ods"), ("", "for a spreadsheet, name the file .csv")),
}


@dataclass(frozen=True)
class Route:
    """One input on its way to an output."""

    source: Path
    format: FormatName
    target: Path
    to: OutputName
    is_rewritten: bool  # whether the output is the input itself, with nothing changed but its tags

    @property
    def is_running_text(self) -> bool:
        return self.format in _RUNNING_TEXT


def is_folder(output: str) -> bool:
    return output != "-" and (output.endswith(("/", os.sep)) or Path(output).is_dir())


def plan(
    inputs: Sequence[tuple[Path, FormatName]], output: str, to: OutputName | None, offsets: bool, model: Path
) -> dict[Path, list[Route]]:
    """The routes to each output file. With a folder as the `output`, each input gets a file of its own."""
    routes: dict[Path, list[Route]] = {}
    for source, format in inputs:
        if source != STANDARD and (source.is_dir() or not source.exists()):
            raise DifftagError(
                f"{source}: {'is a folder; name the files in it' if source.is_dir() else 'no such file'}"
            )
        target = Path(output, _name_in_folder(source, format, to)) if is_folder(output) else Path(output)
        if is_folder(output) and target in routes:
            raise UsageError(f"{routes[target][0].source} and {source} would both be written to {target}")
        routes.setdefault(target, []).append(route := _route(source, format, target, to))
        if (first := routes[target][0]).to != route.to:
            raise OptionError(
                f"{name_of(first.source)} would be written as {first.to}, and {name_of(source)} as {route.to}; "
                "choose one with `to`, or write to a folder"
            )
        if offsets and route.to == "conllu" and route.is_rewritten:
            raise OptionError(f"`offsets` needs the text that the words came from, and {name_of(source)} is CoNLL-U")
        if offsets and route.to in ("vertical", "columns", "slash"):
            raise OptionError(f"`offsets` has no place in {route.to} output; conllu, csv and jsonl have one")
    _protect([*(source for source, _ in inputs), model], routes)
    if is_folder(output):
        Path(output).mkdir(parents=True, exist_ok=True)
    return routes


def _route(source: Path, format: FormatName, target: Path, to: OutputName | None) -> Route:
    """The output's format is `to`, or else the one that its suffix names, or else the input's own."""
    named, suffix = output_named_by(target), uncompressed(target).suffix.lower()
    if to is None and suffix in _MISLEADING:
        allowed, advice = _MISLEADING[suffix]
        if format != allowed:
            raise OptionError(f"{target}: no output format has this suffix; {advice}")
    has_same_suffix = source != STANDARD and uncompressed(source).suffix.lower() == suffix
    if to is None and named is not None and not (has_same_suffix and format not in _RUNNING_TEXT):
        changes_delimiter = output_named_by(source) == "csv"
        return Route(source, format, target, named, named == format and not changes_delimiter)
    usual: OutputName = "conllu" if format in _RUNNING_TEXT else format  # type: ignore[assignment]
    return Route(source, format, target, to or usual, (to or usual) == format)


def _name_in_folder(source: Path, format: FormatName, to: OutputName | None) -> str:
    """The input's name, with the suffix of the new format if it changes."""
    to = to or ("conllu" if format in _RUNNING_TEXT else None)
    if source != STANDARD and to in (None, format):
        return source.name
    name = Path("stdin" if source == STANDARD else source.name)
    suffix = next(iter(SUFFIXES[to or format]), ".txt")  # type: ignore[index]
    return uncompressed(name).stem + suffix + (name.suffix if uncompressed(name) != name else "")


def _protect(inputs: list[Path], outputs: Iterable[Path]) -> None:
    """Refuse to write over an input: its own tags would be gone."""
    read = {identity(path): path for path in inputs}
    for output in outputs:
        if (same := identity(output, 1)) and same in read:
            raise UsageError(f"{name_of(read[same])} is both input and output; write to another file")
