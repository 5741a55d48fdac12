"""Writing any input as CSV, for spreadsheets."""

from collections.abc import Sequence

from difftag.formats import confidence
from difftag.formats.delimited import quoted
from difftag.formats.writers.writer import Converter, Copy, Place, by_sentence
from difftag.text.batches import positions_of
from difftag.text.record import Record


class CsvWriter(Converter):
    """A header, and a row for each word with its document, sentence and offsets. No cell is a formula."""

    def __init__(self, titles: Sequence[str], facts: Sequence[str]) -> None:
        """`titles` are those of the tags and their probabilities, and `facts` those of a sentence's readings."""
        super().__init__()
        self._header = ",".join(quoted(["document", "sentence", *facts, "id", "form", "start", "end", *titles], ","))
        self._facts, self._name = facts, ""

    def begin(self, name: str, is_prose: bool) -> str:
        header, self._header = self._header, ""
        return super().begin(name, is_prose) + (header and header + "\n")

    def sentences(self, reading: Record) -> list[str]:
        return by_sentence(reading, _rows(reading))

    def placed(self, sentence: list[Copy], place: Place) -> str:
        if place.document is not None:
            [self._name] = quoted([place.document], ",")
        rows = ""
        for text, facts in sentence:
            head = ",".join([self._name, str(place.number), *(facts.get(key, "") for key in self._facts), ""])
            rows += head + text.replace("\n", f"\n{head}") + "\n"
        return rows


def _rows(reading: Record) -> list[str]:
    text = reading.running
    numbers = (positions_of(reading.lengths) + 1, text.file_starts, text.file_ends)
    ids, starts, ends = (map(str, values.tolist()) for values in numbers)
    tags = (quoted(tags, ",") for tags in reading.tags.values())
    cells = (ids, quoted(reading.words, ","), starts, ends, *tags, *confidence.notes_of(reading).values())
    return list(map(",".join, zip(*cells, strict=True)))
