"""Which format a file is in, and which reader it gets."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from difftag.config.names import FormatName, LineBreaks, OutputName
from difftag.files import Input, check_encoding, uncompressed
from difftag.formats.conllu import Conllu
from difftag.formats.prose import Lines, Prose
from difftag.formats.reader import Expected, Reader
from difftag.text.tokens import Tokenizer
from difftag.tokenizer.plain import Punctuation, Spaces

if TYPE_CHECKING:
    from difftag.config.settings import CorpusSettings

SUFFIXES: dict[OutputName, tuple[str, ...]] = {
    "conllu": (".conllu", ".conllup"),
    "columns": (".tsv", ".conll", ".iob2", ".bio"),
    "vertical": (".vrt",),
    "csv": (".csv",),
    "jsonl": (".jsonl", ".ndjson"),
    "slash": (),
}
"""The suffixes that name each format that can be written. A file that is named for the user gets the first."""

_INPUTS: dict[str, Any] = {suffix: name for name, suffixes in SUFFIXES.items() for suffix in suffixes}
_INPUTS |= {".csv": "columns", ".txt": "raw", ".xml": "xml"}


def output_named_by(path: Path) -> OutputName | None:
    suffix = uncompressed(path).suffix.lower()
    return next((name for name, suffixes in SUFFIXES.items() if suffix in suffixes), None)


@dataclass(frozen=True)
class FileOptions:
    """What the user said about how to read files. The rest follows from each file."""

    format: FormatName | None = None
    word_column: int | None = None
    label_column: int | None = None
    encoding: str = "utf-8"
    line_breaks: LineBreaks = "auto"

    def __post_init__(self) -> None:
        check_encoding(self.encoding)

    @classmethod
    def of(cls, corpus: "CorpusSettings") -> "FileOptions":
        return cls(corpus.format, corpus.word_column, corpus.label_column, corpus.encoding)

    def arguments(self) -> list[str]:
        """The same, for the command line."""
        given = (field.name for field in fields(self) if getattr(self, field.name) != field.default)
        return [f"--{name.replace('_', '-')}={getattr(self, name)}" for name in given]

    def format_of(self, path: Path) -> FormatName:
        by_suffix = _INPUTS.get(uncompressed(path).suffix.lower(), "conllu")
        return by_suffix if self.format is None or (self.format, by_suffix) == ("raw", "xml") else self.format

    def input(self, path: Path, on_read: Callable[[bytes], object] | None = None) -> Input:
        return Input(path, self.encoding, on_read)

    def reader(
        self, path: Path, tokenizer: Callable[[], Tokenizer] | None = None, expected: Expected | None = None
    ) -> Reader:
        """A reader for `path`. To tag it, give what loads the model's `tokenizer`, and the tags that are `expected`.

        Without those the file is read as labelled data, and raw text has its words between spaces.
        """
        format = self.format_of(path)
        if format in ("raw", "text"):
            return (
                Prose(tokenizer(), self.line_breaks)
                if tokenizer and format == "raw"
                else Lines(Spaces(only_plain=True))
            )
        if format == "conllu":
            return Conllu()
        # The other readers are imported only when they are needed, which keeps the start of `tag` short.
        if format == "columns":
            from difftag.formats.columns import Columns

            return Columns(self.word_column, self.label_column, expected)
        if format == "vertical":
            from difftag.formats.vertical import Vertical

            return Vertical(self.word_column, self.label_column, expected)
        if format == "slash":
            from difftag.formats.slash import Slash

            return Slash(expected)
        if format == "xml":
            from difftag.formats.xml import Xml

            return Xml(tokenizer() if tokenizer else Punctuation(), self.line_breaks)
        from difftag.formats.jsonl import Jsonl

        keeps = expected is not None and expected.keeps
        return Jsonl(tokenizer or Punctuation, self.line_breaks, is_labelled=tokenizer is None, keeps=keeps)
