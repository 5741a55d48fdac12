"""A sentence on each line, as `word/TAG`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from difftag.arrays import Bools, Ints
from difftag.errors import quote
from difftag.formats import confidence
from difftag.formats.block import LABEL
from difftag.formats.reader import ANY_LINE, Chunk, Expected, Reader
from difftag.formats.table import Ranges, Table
from difftag.formats.tabular import TableBlock, group, table_text
from difftag.text.cells import is_probability
from difftag.text.record import BLANK, Record

_MOST_SLASHES = 32  # at a token's end that may come before tags, lemmas and probabilities


def slashed(reading: Record) -> list[str]:
    """What follows each word: its tags and any probabilities, each after a slash."""
    columns = [*reading.tags.values(), *confidence.notes_of(reading).values()]
    return [f"/{text}".replace(" ", "\xa0") for text in map("/".join, zip(*columns, strict=True))]


@dataclass
class SlashBlock(TableBlock):
    """Lines of tagged words. Each field of the table is a word with its tags."""

    cuts: Ints  # in each field, the slash that ends the word
    several: Mapping[int, dict[str, str]]  # by field, the tags of a word that has several, or a probability
    first_column: str  # the one that a lone tag belongs to

    separator = ""

    @property
    def has_label(self) -> bool:
        return self.first_column == LABEL

    @property
    def word_ranges(self) -> Ranges:
        return Ranges(self.table.fields.starts[self._kept], self.cuts[self._kept])

    def cells(self, column: str) -> list[str]:
        tags = super().cells(column)
        if column == self.first_column:
            tags = [text[1:].replace("\xa0", " ") or BLANK for text in self.table.cut(self._tag_ranges)]
        for i, field in enumerate(np.flatnonzero(self._kept).tolist() if self.several else ()):
            if field in self.several:
                tags[i] = self.several[field].get(column, BLANK)
        return tags

    def spliced(self, reading: Record) -> str:
        return self.table.spliced([(self._tag_ranges, slashed(reading))])

    def labelled(self, lines: list[str], number: int, facts: Mapping[str, str]) -> list[str]:
        return ["\t".join([*facts.values(), *lines])]

    def marks(self) -> Sequence[tuple[int, str, str]]:
        return ()

    @property
    def _kept(self) -> Bools:
        """The fields that are words of sound sentences."""
        return np.repeat(np.isin(np.arange(len(self.table.counts)), self.sentences.rows), self.table.counts)

    @property
    def _tag_ranges(self) -> Ranges:
        return Ranges(self.cuts[self._kept], self.table.fields.ends[self._kept])


class Slash(Reader):
    """`word/TAG`, split at the last slash, or before the several tags that `tag` writes. `word/_` has no tag yet."""

    boundary = ANY_LINE

    def __init__(self, expected: Expected | None = None) -> None:
        self.expected = expected
        self.first_column = expected.written[0] if expected else LABEL

    def parse(self, chunk: Chunk) -> SlashBlock:
        table = Table(table_text(chunk), " ")
        (starts, ends), rows = table.fields, np.repeat(np.arange(len(table.counts)), table.counts)
        slashes = np.append([-1, -1], np.flatnonzero(table.codes == ord("/")))
        last = np.searchsorted(slashes, ends) - 1
        cuts, several = slashes[last], {}
        has_several = slashes[last - 1] > starts
        # `tag` gives every word as many tags, so beside `use/VERB`, `OS/X/PROPN` has one.
        for i in np.flatnonzero(has_several & ~np.isin(rows, rows[~has_several])).tolist():
            word, several[i] = self._split(table.text[starts[i] : ends[i]])
            cuts[i] = starts[i] + len(word)
        complaints: dict[int, str] = {}
        for i in np.flatnonzero(cuts <= starts)[::-1].tolist():
            found = quote(table.text[starts[i] : ends[i]])
            complaints[int(rows[i])] = f"found {found}, expected word/TAG or word/_; plain words are --format text"
        complaints |= table.undecodable()

        every_line = np.ones(len(table.counts), bool)
        sentences = group(rows, ~every_line, complaints, openers=every_line)
        kept = np.isin(rows, sentences.rows)
        words = table.cut(Ranges(starts[kept], cuts[kept]))
        return SlashBlock(chunk, table, sentences, complaints, words, len(every_line), cuts, several, self.first_column)

    def _split(self, token: str) -> tuple[str, dict[str, str]]:
        """A token with several slashes, as its word and its tags by column.

        `1/2/NUM` is the word `1/2`, and so is `1/2/NUM/CD/0.998/0.997`.
        """
        parts = token.rsplit("/", _MOST_SLASHES)
        if len(parts) > 3 and not parts[-1] and is_probability(parts[-2]):  # a word outside any entity
            parts.pop()
        while len(parts) > 2 and is_probability(parts[-1]) and "/".join(parts[:-2]):
            parts.pop()
        for size in range(1, len(parts) - 1) if self.expected else ():
            word = "/".join(parts[:size])
            if word and (tags := self._as_columns(word, parts[size:])):
                return word, tags
        return "/".join(parts[:-1]), {self.first_column: parts[-1] or BLANK}

    def _as_columns(self, word: str, cells: list[str]) -> dict[str, str] | None:
        """The cells by column, if they are tags of the model's columns in their order, a lemma perhaps among them."""
        assert self.expected
        tags: dict[str, str] = {}
        recognisers = dict(self.expected.recognisers)
        last = next(reversed(recognisers))  # which may follow a lemma, whose own slashes would hide it
        if len(cells) > 1 and last not in self.expected.free_text and recognisers[last](cells[-1], word):
            del recognisers[last]
            tags[last], cells = cells[-1], cells[:-1]
        after = len(tags)
        for column, recognises in recognisers.items():
            if cells and len(tags) > after and column in self.expected.free_text:
                rest = "/".join(cells)
                if len(cells) == 1 or (len(cells) == word.count("/") + 1 and recognises(rest, word)):
                    return tags | {column: rest}
            elif cells and column not in self.expected.free_text and recognises(cells[0], word):
                tags[column], cells = cells[0], cells[1:]
        return None if cells else tags
