"""The file formats. Each reads blocks of sentences, and writes them back with only the tags changed."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from difftag.config.settings import FormatName
from difftag.files import uncompressed
from difftag.formats.block import Format
from difftag.formats.columns import Columns, Vertical
from difftag.formats.conllu import Conllu
from difftag.formats.lines import Slash, Text

_SUFFIXES: dict[str, FormatName] = {
    ".conll": "columns", ".iob2": "columns", ".bio": "columns", ".tsv": "columns", ".vrt": "vertical", ".txt": "raw",
}  # fmt: skip


@dataclass(frozen=True)
class FileOptions:
    """What the user said about how to read files. The rest follows from each file."""

    format: FormatName | None = None
    word_column: int | None = None
    label_column: int | None = None

    def format_of(self, path: Path) -> FormatName:
        return self.format or _SUFFIXES.get(uncompressed(path).suffix.lower(), "conllu")

    def arguments(self) -> list[str]:
        """The same, for the command line."""
        return [f"--{name.replace('_', '-')}={value}" for name, value in vars(self).items() if value]

    def reader(self, path: Path, is_label: Callable[[list[str]], bool] = bool) -> Format:
        """A reader for `path`. With no model to cut it into words, raw text is split at spaces."""
        match self.format_of(path):
            case "conllu":
                return Conllu()
            case "columns":
                return Columns(self.word_column, self.label_column, is_label)
            case "vertical":
                return Vertical(self.word_column, self.label_column, is_label)
            case "slash":
                return Slash()
            case "text" | "raw":
                return Text()
