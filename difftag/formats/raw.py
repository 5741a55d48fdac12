"""Untokenised text: prose for a tokeniser, or lines for a segmenter."""

import re
from collections.abc import Iterator

import numpy as np

from difftag.errors import UsageError
from difftag.formats.block import MAX_WORDS, Block, Chunk
from difftag.formats.lines import ANY_LINE, Converted, Text
from difftag.formats.table import Table
from difftag.text.tokens import Token
from difftag.tokenizer.tables import Tokenizer

# A line of 40 to 100 characters that ends in no stop, or in a title such as "Mr.", was wrapped.
_UNWRAPPED = r"""^(?:.{0,39}|.{101,}|.*(?<!\b[A-Z])(?<!\b[A-Z][a-z])(?<!\bMrs)[.!?…。][ "'”’»)\]]*)\n"""


class Prose(Converted):
    """Running text. A line break ends a sentence, unless the line looks wrapped."""

    boundary = _UNWRAPPED

    def __init__(self, tokenizer: Tokenizer | None) -> None:
        if tokenizer is None or not tokenizer.spaced:
            raise UsageError(
                "this model's language has no spaces between words: cut raw text with a segmenter model first"
            )
        self.tokenizer = tokenizer

    def split(self, text: str) -> Iterator[tuple[int, list[Token]]]:
        row = start = 0
        for end in [*(found.end() for found in re.finditer(self.boundary, text, re.MULTILINE)), len(text)]:
            passage = text[start:end]
            if not passage.isspace():
                yield from ((row, sentence) for sentence in self.tokenizer.sentences(passage))
            row, start = row + passage.count("\n"), end


class TypedProse(Prose):
    """Prose from a keyboard, where Enter always ends a sentence."""

    boundary = ANY_LINE


class Unsegmented(Text):
    """A sentence per line, for a segmenter to cut into words."""

    def lines(self, chunk: Chunk) -> tuple[dict[int, str], dict[int, str]]:
        """The lines that hold text, and complaints about those that cannot be segmented. Both by row."""
        lines = {row: line for row, line in enumerate(chunk.text.split("\n")) if line.strip()}
        too_long = f"this line has more than {MAX_WORDS:,} characters, the limit for a segmenter"
        return lines, {row: too_long for row, line in lines.items() if len(line) > MAX_WORDS} | Table(
            chunk.text
        ).undecodable()

    def block(self, chunk: Chunk, lines: dict[int, str], complaints: dict[int, str], words: list[list[Token]]) -> Block:
        """The chunk as CoNLL-U, given the words of each sound line. A faulty line is one word."""
        sound, whole = iter(words), {row: " ".join(lines[row].split()) for row in complaints}
        block = self.convert(chunk, ((r, [Token(whole[r], (whole[r],))] if r in whole else next(sound)) for r in lines))
        faulty = np.flatnonzero(np.isin(block.lines, [chunk.line + row for row in complaints])).tolist()
        return block.without([(i, complaints[block.lines[i] - chunk.line]) for i in faulty])
