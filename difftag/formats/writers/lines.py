"""Writing any input as plain lines: a word on each, or a sentence on each."""

from difftag.formats import confidence
from difftag.formats.slash import slashed
from difftag.formats.writers.writer import Converter, Copy, Place, by_sentence
from difftag.text.record import BLANK, Record


def cells_of(reading: Record) -> list[list[str]]:
    """The words, each column's tags, and any probabilities."""
    notes = ([value or BLANK for value in values] for values in confidence.notes_of(reading).values())
    return [reading.words, *reading.tags.values(), *notes]


class ColumnsWriter(Converter):
    """A word and its tags on each line, between tabs, and a blank line after each sentence."""

    def sentences(self, reading: Record) -> list[str]:
        return by_sentence(reading, list(map("\t".join, zip(*cells_of(reading), strict=True))))

    def placed(self, sentence: list[Copy], place: Place) -> str:
        heads = ("".join(f"# {key} = {value}\n" for key, value in copy.facts.items()) for copy in sentence)
        return "".join(f"{head}{copy.text}\n\n" for head, copy in zip(heads, sentence, strict=True))


class SlashWriter(Converter):
    """A sentence on each line, as `word/TAG`. A space inside a word becomes a no-break space."""

    def sentences(self, reading: Record) -> list[str]:
        words = (word.replace(" ", "\xa0") for word in reading.words)
        return by_sentence(reading, list(map(str.__add__, words, slashed(reading))), " ")

    def placed(self, sentence: list[Copy], place: Place) -> str:
        return "".join("\t".join([*facts.values(), text]) + "\n" for text, facts in sentence)
