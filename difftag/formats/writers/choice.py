"""The writer of each output format. Each is imported only when it is needed, which keeps the start of `tag` short."""

from collections.abc import Callable

from difftag.config.names import OutputName
from difftag.formats.writers.writer import Writer


def writer_for(format: OutputName, offsets: bool, titles: Callable[[], tuple[list[str], list[str]]]) -> Writer:
    """A new writer, for one output. `titles` gives those that a header needs: see `CsvWriter`."""
    if format == "conllu":
        from difftag.formats.writers.conllu import ConlluWriter

        return ConlluWriter(offsets)
    if format == "vertical":
        from difftag.formats.writers.vertical import VerticalWriter

        return VerticalWriter()
    if format == "csv":
        from difftag.formats.writers.csv import CsvWriter

        return CsvWriter(*titles())
    if format == "jsonl":
        from difftag.formats.writers.jsonl import JsonlWriter

        return JsonlWriter()
    from difftag.formats.writers.lines import ColumnsWriter, SlashWriter

    return ColumnsWriter() if format == "columns" else SlashWriter()
