"""Prose inside XML. Only the prose is tagged, and the markup passes through to vertical output."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from difftag.arrays import Ints
from difftag.config.names import LineBreaks
from difftag.errors import InputError
from difftag.files import Input
from difftag.formats import markup, reader
from difftag.formats.block import TextBlock
from difftag.formats.prose import Prose, Surroundings, faults_in
from difftag.formats.reader import Chunk, Overflow, Reader
from difftag.text.hashing import code_points
from difftag.text.record import Record
from difftag.text.running import Outline
from difftag.text.spacing import count_lines, with_plain_line_ends
from difftag.text.tokens import Tokenizer
from difftag.tokenizer.passages import tokenize

_LONGEST_FIRST_TAG = 10_000
_DOCUMENTS = ("text", "doc")
_PIECE = re.compile(
    r"""(?P<comment><!--.*?(?:-->|\Z) | <!DOCTYPE[^\[<>]*+\[.*?(?:\]\s*+>|\Z))
    | <!\[CDATA\[(?P<literal>.*?)(?:\]\]>|\Z)
    | (?P<tag><(?:/?[^\W\d]|[?!][A-Za-z]) (?:="[^"<]*+(?:"|\Z)|='[^'<]*+(?:'|\Z)|[^<>])*+ (?:(?P<end>>)|\Z))
    | (?P<escape>&(?:\#[0-9]{1,7}|\#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,30});)""",
    re.DOTALL | re.VERBOSE,
)


@dataclass
class XmlBlock(TextBlock):
    """Sentences, and the tags that stood among them."""

    tags: Sequence[tuple[int, str]] = ()  # each with its place in the file


class Xml(Reader):
    """Marked-up prose. A file need not be well formed: it is read as tags, escapes, and the text between them."""

    read_size = 1 << 16

    def __init__(self, tokenizer: Tokenizer, line_breaks: LineBreaks = "auto") -> None:
        self.tokenizer, self.line_breaks = tokenizer, line_breaks

    def chunks(self, file: Input) -> Iterator[Chunk | Overflow]:
        """Each chunk ends with a tag that ends a sentence."""
        line, offset, held, searched = 1, 0, "", 0
        for piece in file.pieces(self.read_size):
            held += piece
            end = 0
            for found in _PIECE.finditer(held, searched):
                if found.end() == len(held) and not found["end"]:
                    break
                searched = found.end()
                end = found.end() if found["tag"] and not markup.is_inline(found[0]) else end
            if end:
                yield Chunk(file.name, line, offset, held[:end])
                line, offset, held, searched = line + count_lines(held[:end]), offset + end, held[end:], searched - end
            if len(held) > reader.MAX_CHARACTERS:
                raise InputError([reader.endless(file.name, line)])
        if held:
            yield Chunk(file.name, line, offset, held)

    def parse(self, chunk: Chunk) -> TextBlock:
        prose = _Stripped(chunk.text)
        record = Record.of_text(prose.text, tokenize(prose.text, self.tokenizer, self.line_breaks))
        text = record.running
        starts, ends = prose.places(text.starts, text.ends)
        outline = _outline(prose.tags, starts[record.firsts])
        text = replace(text, file_starts=starts + chunk.offset, file_ends=ends + chunk.offset, is_verbatim=False)
        record = replace(record, text=replace(text, outline=outline))
        line_ends = np.flatnonzero(code_points(with_plain_line_ends(chunk.text)) == ord("\n"))
        tags = [(chunk.offset + place, tag) for place, tag in prose.tags]
        whole = XmlBlock(chunk.source, record, chunk.line + np.searchsorted(line_ends, starts), tags=tags)
        return whole.without(complaints) if (complaints := faults_in(record)) else whole


class _Stripped:
    """The text of some XML, with a blank line for each tag that ends a sentence, and the tags by their places."""

    def __init__(self, source: str) -> None:
        self.tags: list[tuple[int, str]] = []
        self._pieces: list[str] = []
        self._ranges: list[tuple[int, int, int]] = []  # each piece's start in the text, and its range in the source
        self._size = done = 0
        for found in _PIECE.finditer(source):
            self._add(source[done : found.start()], done, found.start())
            done = found.end()
            if found["literal"] is not None:
                self._add(found["literal"], *found.span("literal"))
            elif found["escape"] or not found[0].endswith(">"):  # a tag that never ends is text
                self._add(html.unescape(found[0]) if found["escape"] else found[0], *found.span())
            else:
                is_break = bool(found["tag"]) and not markup.is_inline(found[0])
                self.tags.append((found.start(), " ".join(found[0].split())))
                self._add("\n\n" if is_break else " " if markup.name_of(found[0]) == "lb" else "", *found.span())
        self._add(source[done:], done, len(source))
        self.text = "".join(self._pieces)

    def places(self, starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
        """Ranges of the text, as ranges of the source."""
        in_text, lefts, rights = np.array(self._ranges, np.int64).reshape(-1, 3).T
        first, last = (np.searchsorted(in_text, places, "right") - 1 for places in (starts, ends - 1))
        piece_ends = np.append(in_text[1:], self._size)
        return lefts[first] + starts - in_text[first], rights[last] - (piece_ends[last] - ends)

    def _add(self, piece: str, start: int, end: int) -> None:
        if piece:
            self._pieces.append(piece)
            self._ranges.append((self._size, start, end))
            self._size += len(piece)


def _outline(tags: list[tuple[int, str]], sentence_starts: Ints) -> Outline:
    """Each element that ends sentences opens a paragraph, unless it is a sentence or a document."""
    outline = Outline.flat(len(sentence_starts) + 1)
    owners = np.searchsorted(sentence_starts, [place for place, _ in tags]).tolist()
    for i, (_, tag) in zip(owners, tags, strict=True):
        name = markup.name_of(tag)
        if markup.opened_by(tag) in _DOCUMENTS:
            outline.documents[i] = markup.id_in(tag)
        outline.paragraphs[i] |= name not in ("", "s") and not markup.is_inline(tag)
    return outline.with_last_as_next()


class ProseOrXml(Reader):
    """Raw text on its way to a vertical file. It is XML if it starts with a tag that cannot be inside a sentence."""

    read_size = Prose.read_size
    is_prose = True

    def __init__(self, prose: Prose) -> None:
        self.prose, self.xml = prose, Xml(prose.tokenizer, prose.line_breaks)

    def chunks(self, file: Input) -> Iterator[Chunk | Overflow]:
        start = ""

        def is_enough(piece: str) -> bool:
            nonlocal start
            start = (start + piece).lstrip()
            return len(start) > _LONGEST_FIRST_TAG or ">" in start or start[:1] not in "<"

        file = file.peek(self.read_size, is_enough)
        found = _PIECE.match(start[:_LONGEST_FIRST_TAG])
        is_xml = found is not None and bool(found["end"]) and not markup.is_inline(found[0])
        return (self.xml if is_xml else self.prose).chunks(file)

    def parse(self, chunk: Chunk) -> TextBlock:
        return (self.prose if isinstance(chunk.context, Surroundings) else self.xml).parse(chunk)
