"""Running text: prose for a tokeniser, or lines that are each a sentence."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from difftag.arrays import Ints
from difftag.config.names import LineBreaks
from difftag.errors import InputError
from difftag.files import Input
from difftag.formats import block, reader
from difftag.formats.block import TextBlock
from difftag.formats.reader import ANY_LINE, Chunk, Overflow, Reader
from difftag.text.hashing import code_points
from difftag.text.record import Record
from difftag.text.spacing import count_lines, with_plain_line_ends
from difftag.text.tokens import Tokenizer, Tokens
from difftag.tokenizer.passages import TokenTooLong, passages

_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


class Surroundings(NamedTuple):
    """The context of a chunk of running text."""

    before: str = ""  # the end of the paragraph that it goes on with
    space_after: str = ""  # the white space that later chunks start with, if it was waited for


class Prose(Reader):
    """Untokenised text, which a tokeniser cuts into sentences and words."""

    read_size = 1 << 17
    is_prose = True

    def __init__(self, tokenizer: Tokenizer, line_breaks: LineBreaks = "auto") -> None:
        self.tokenizer, self.line_breaks = tokenizer, line_breaks

    def chunks(self, file: Input) -> Iterator[Chunk | Overflow]:
        line, offset = 1, 0
        try:
            pieces = file.pieces(self.read_size)
            for text, before in passages(pieces, self.tokenizer, self.line_breaks, reader.MAX_CHARACTERS):
                yield Chunk(file.name, line, offset, text, Surroundings(before))
                line, offset = line + count_lines(text), offset + len(text)
        except TokenTooLong:
            raise InputError([reader.endless(file.name, line)]) from None

    def parse(self, chunk: Chunk) -> TextBlock:
        before, space_after = chunk.context or Surroundings()
        tokens = self.tokenizer.split(with_plain_line_ends(chunk.text), self.line_breaks, before)
        return text_block(chunk._replace(text=chunk.text + space_after), tokens, self.is_prose)


class Lines(Prose):
    """A sentence on each line, with white space between its words."""

    boundary = ANY_LINE
    is_prose = False

    def chunks(self, file: Input) -> Iterator[Chunk | Overflow]:
        return Reader.chunks(self, file)

    def closed(self, text: str) -> str:
        return text


def text_block(chunk: Chunk, tokens: Tokens, has_paragraphs: bool) -> TextBlock:
    """The block of a chunk of running text, whose `tokens` these are."""
    record = Record.of_text(chunk.text, tokens, chunk.offset)
    line_ends = np.flatnonzero(code_points(with_plain_line_ends(chunk.text)) == ord("\n"))
    rows = np.searchsorted(line_ends, record.running.starts)
    if has_paragraphs:
        record = with_paragraphs(record, line_ends)
    whole = TextBlock(chunk.source, record, chunk.line + rows)
    return whole.without(complaints) if (complaints := faults_in(record)) else whole


def with_paragraphs(record: Record, line_ends: Ints) -> Record:
    """Mark the sentences that follow a blank line. The text starts at the start of a line, or with a word."""
    text = record.running
    starts = np.append(text.starts[record.firsts], len(text.text))
    ends_before = text.ends[np.cumsum(record.lengths) - 1]
    breaks = np.searchsorted(line_ends, starts) - np.append(-1, np.searchsorted(line_ends, ends_before))
    outline = replace(text.outline, paragraphs=breaks[:-1] > 1, next_paragraph=bool(breaks[-1] > 1))
    return replace(record, text=replace(text, outline=outline))


def faults_in(record: Record) -> list[tuple[int, str]]:
    """The first word of each sentence that is too long, and each word with a character that is not text."""
    long = np.flatnonzero(record.lengths > block.MAX_WORDS)
    complaints = [(int(record.firsts[i]), block.too_many_words(record.lengths[i])) for i in long]
    text = record.running
    if not text.text.isascii() or "\0" in text.text:
        found = list(_NOT_TEXT.finditer(text.text))
        words = np.searchsorted(text.ends, [match.start() for match in found], "right").tolist()
        complaints += [(word, block.bad_byte(ord(match[0]))) for word, match in zip(words, found, strict=True)]
    return complaints


def with_spaces_after(chunks: Iterable[Chunk | Overflow]) -> Iterator[Chunk | Overflow]:
    """Hold each chunk back until all the white space after its last word is known."""
    held: Chunk | None = None
    spaces: list[str] = []
    for chunk in chunks:
        if isinstance(chunk, Chunk) and held is not None and held.text.isspace():  # the file starts with it
            chunk, held = held._replace(text=held.text + chunk.text), None
        if isinstance(chunk, Chunk) and held is not None:
            spaces.append(chunk.text[: len(chunk.text) - len(chunk.text.lstrip())])
            if len(spaces[-1]) == len(chunk.text):
                continue
        if held is not None:
            yield _followed_by(held, spaces)
        held, spaces = chunk if isinstance(chunk, Chunk) else None, []
        if held is None:
            yield chunk
    if held is not None:
        yield _followed_by(held, spaces)


def _followed_by(chunk: Chunk, spaces: list[str]) -> Chunk:
    return chunk._replace(context=(chunk.context or Surroundings())._replace(space_after="".join(spaces)))
