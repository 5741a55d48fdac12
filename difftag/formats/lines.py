"""A sentence per line: `word/TAG` text, and formats that come out as CoNLL-U."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from difftag.arrays import Ints
from difftag.errors import quote
from difftag.formats.block import BLANK, Block, Cells, Chunk, Format, group, row_numbers
from difftag.formats.conllu import Conllu, ConlluBlock
from difftag.formats.table import Spans, Table
from difftag.text.tokens import Token

ANY_LINE = r"\n"

_SENTENCE_ID = re.compile(r"\n# sent_id = ([0-9]+)")
_REST = "\t_\t_\t_\t_\t_\t_\t_\t"
_SPACED, _GLUED = f"{_REST}_\n", f"{_REST}SpaceAfter=No\n"


@dataclass
class SlashBlock(Block):
    cuts: Ints  # the slash in each field of the table
    separator = ""

    @property
    def spans(self) -> Spans:
        """Each word's slash and tag."""
        kept = np.repeat(np.isin(np.arange(len(self.table.counts)), self.sentences.rows), self.table.counts)
        return Spans(self.cuts[kept], self.table.fields.ends[kept])

    def tags(self, column: str) -> list[str]:
        return [text[1:] for text in self.table.cut(self.spans)]

    def write(self, tags: Cells, notes: Cells) -> str:
        columns = [*tags.values(), *notes.values()]
        return self.table.spliced([(self.spans, ["/" + "/".join(parts) for parts in zip(*columns, strict=True)])])

    def labelled(self, lines: list[str], number: int, facts: Mapping[str, str]) -> list[str]:
        return ["\t".join([*facts.values(), *lines])]


class Slash(Format):
    """`word/TAG`, split at the last slash. A word still to be tagged is `word/_`."""

    boundary = ANY_LINE

    def parse(self, chunk: Chunk) -> SlashBlock:
        table = Table(chunk.text, at_spaces=True)
        (starts, ends), rows = table.fields, np.repeat(np.arange(len(table.counts)), table.counts)
        slashes = np.append(-1, np.flatnonzero(table.codes == ord("/")))
        cuts = slashes[np.searchsorted(slashes, ends) - 1]
        complaints: dict[int, str] = {}
        for i in np.flatnonzero(cuts <= starts)[::-1].tolist():
            found = quote(chunk.text[starts[i] : ends[i]])
            complaints[int(rows[i])] = (
                f"found {found}, expected word/TAG or word/{BLANK}; plain words are --format text"
            )
        complaints |= table.undecodable()

        sentences = group(rows, np.ones(len(table.counts), bool), complaints)
        sentences.extents[:, 0] -= 1  # each line is both a sentence and its own break
        kept = np.isin(rows, sentences.rows)
        words = table.cut(Spans(starts[kept], cuts[kept]))
        numbers = row_numbers(chunk, table)
        return SlashBlock(chunk.source, table, numbers, sentences, complaints, words, cuts)


class Converted(Format):
    """Text that is turned into CoNLL-U, and read as that."""

    boundary = ANY_LINE
    read_size = 1 << 17

    @abstractmethod
    def split(self, text: str) -> Iterable[tuple[int, list[Token]]]:
        """Each sentence, with the row of `text` on which it starts."""

    def skipped(self, text: str) -> str:
        return "".join(f"# skipped = {line}\n" for line in text.split("\n") if line)

    def parse(self, chunk: Chunk) -> ConlluBlock:
        return self.convert(chunk, self.split(chunk.text))

    @staticmethod
    def convert(chunk: Chunk, sentences: Iterable[tuple[int, list[Token]]]) -> ConlluBlock:
        rows, texts = [], []
        for number, (row, tokens) in enumerate(sentences, 1):
            rows.append(row)
            texts.append(as_conllu(tokens, number))
        block = Conllu().parse(Chunk(chunk.source, 0, "".join(texts)))
        block.numbers = chunk.line + np.repeat(np.array(rows, np.int64), [text.count("\n") for text in texts])
        # A word's fault shows again in the text comment, and both point to the same input line.
        block.complaints = {row: why for row, why in block.complaints.items() if block.table.initials[row] != ord("#")}
        return block


class Text(Converted):
    """Words between spaces and tabs."""

    def split(self, text: str) -> Iterator[tuple[int, list[Token]]]:
        for row, line in enumerate(text.split("\n")):
            if words := re.findall("[^ \t]+", line):
                yield row, [(word, (word,), True) for word in words]  # type: ignore[misc]  # a Token is slow to make


def renumbered(text: str, before: int) -> str:
    """A converted chunk's sentences count from 1. Make them follow so many others."""
    return _SENTENCE_ID.sub(lambda found: f"\n# sent_id = {int(found[1]) + before}", f"\n{text}")[1:]


def as_conllu(tokens: list[Token], sentence_id: int) -> str:
    text, lines, number = [], [], 0
    for form, words, space_after in tokens:
        text.append(form + " " if space_after else form)
        rest = _SPACED if space_after else _GLUED
        if len(words) > 1:
            lines.append(f"{number + 1}-{number + len(words)}\t{form}{rest}")
            rest = _SPACED
        for word in words:
            number += 1
            lines.append(f"{number}\t{word}{rest}")
    return f"# sent_id = {sentence_id}\n# text = {''.join(text).rstrip(' ')}\n{''.join(lines)}\n"
