"""The writer of each output format."""

from collections.abc import Callable

from difftag.config.settings import OutputName
from difftag.formats.writers.conllu import ConlluWriter
from difftag.formats.writers.csv import CsvWriter
from difftag.formats.writers.jsonl import JsonlWriter
from difftag.formats.writers.lines import ColumnsWriter, SlashWriter
from difftag.formats.writers.vertical import VerticalWriter
from difftag.formats.writers.writer import Writer


def writer_for(format: OutputName, offsets: bool, titles: Callable[[], tuple[list[str], list[str]]]) -> Writer:
    """A new writer, for one output. `titles` gives those that a header needs: see `CsvWriter`."""
    match format:
        case "conllu":
            return ConlluWriter(offsets)
        case "vertical":
            return VerticalWriter()
        case "csv":
            return CsvWriter(*titles())
        case "jsonl":
            return JsonlWriter()
        case "columns":
            return ColumnsWriter()
        case "slash":
            return SlashWriter()
