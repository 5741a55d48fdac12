"""Writing any input as a vertical file, for the Corpus Workbench and Sketch Engine."""

from collections import deque
from heapq import merge
from operator import itemgetter
from typing import Any

from difftag.formats import markup
from difftag.formats.block import Block
from difftag.formats.confidence import facts_of
from difftag.formats.writers.lines import cells_of
from difftag.formats.writers.writer import Converter, Copy, Place, Writer, by_sentence
from difftag.formats.xml import XmlBlock
from difftag.text.record import Record


def _lines(reading: Record) -> list[str]:
    return list(map("\t".join, zip(*map(markup.escaped, cells_of(reading)), strict=True)))


def _elements(sentence: list[Copy], attributes: str = "") -> str:
    """An `s` element for each reading."""
    facts = (markup.reading_element(facts) + "\n" if facts else "" for _, facts in sentence)
    return "".join(f"<s{attributes}>\n{head}{copy.text}\n</s>\n" for head, copy in zip(facts, sentence, strict=True))


class VerticalWriter(Converter):
    """A word and its tags on each line, inside `text`, `p` and `s` elements."""

    def __init__(self) -> None:
        super().__init__()
        self._open: list[str] = []  # the elements, outermost first
        self._markup = _MarkupWriter()

    def render(self, block: Block, readings: list[Record]) -> Any:
        return self._markup.render(block, readings) if isinstance(block, XmlBlock) else super().render(block, readings)

    def write(self, rendered: Any) -> str:
        return self._markup.write(rendered) if isinstance(rendered, list) else super().write(rendered)

    def sentences(self, reading: Record) -> list[str]:
        return by_sentence(reading, _lines(reading))

    def placed(self, sentence: list[Copy], place: Place) -> str:
        head = ""
        if place.document is not None:
            head = f"{self._close(0)}<text{markup.attribute('id', place.document)}>\n"
            self._open = ["text"]
        if place.opens_paragraph:
            head += f"{self._close(1)}<p>\n"
            self._open = ["text", "p"]
        return head + _elements(sentence, "" if place.id == str(place.number) else markup.attribute("id", place.id))

    def end(self) -> str:
        return self._close(0)

    def _close(self, depth: int) -> str:
        closed, self._open = self._open[depth:], self._open[:depth]
        return "".join(f"</{name}>\n" for name in reversed(closed))


Pieces = list[tuple[str, list[Copy] | None]]
"""Tags of the input, each with None, and sentences, each with an empty tag."""


class _MarkupWriter(Writer):
    """For prose inside XML: its own tags pass through, each on a line, and `s` is added where it has none."""

    def __init__(self) -> None:
        self._in_sentence = False  # one of the input's own

    def render(self, block: Block, readings: list[Record]) -> Pieces:
        assert isinstance(block, XmlBlock)
        waiting = deque(block.tags)
        pieces: Pieces = []
        previous: list[Copy] = []
        for run in (run for run in block.converted(readings) if run[0].words):
            lines, starts = list(map(_lines, run)), [reading.running.file_starts.tolist() for reading in run]
            for i, (first, end) in enumerate(run[0].bounds):
                closing, between, opening = _split([tag for _, tag in _taken(waiting, starts[0][first])])
                pieces += _after(previous, closing) + [(tag, None) for tag in between]
                inner = _taken(waiting, starts[0][end - 1])  # one inside a word counts as after it
                previous = []
                for r, reading in enumerate(run):
                    own = slice(*reading.bounds[i])
                    rows = merge(inner, zip(starts[r][own], lines[r][own], strict=True), key=itemgetter(0))
                    if (facts := facts_of(reading, r + 1, i)) or len(run) == 1:
                        previous.append(Copy("\n".join([*opening, *(text for _, text in rows)]), facts))
        closing, between, opening = _split([tag for _, tag in waiting])
        return pieces + _after(previous, closing) + [(tag, None) for tag in between + opening]

    def write(self, rendered: Pieces) -> str:
        written = []
        for tag, sentence in rendered:
            if sentence is None:
                if markup.name_of(tag) == "s":
                    self._in_sentence = markup.opened_by(tag) == "s"
                written.append(tag + "\n")
            else:
                is_enclosed = self._in_sentence and len(sentence) == 1
                written.append(sentence[0].text + "\n" if is_enclosed else _elements(sentence))
        return "".join(written)


def _taken(tags: deque[tuple[int, str]], place: int) -> list[tuple[int, str]]:
    """Take the tags that come before a place in the file."""
    taken = []
    while tags and tags[0][0] < place:
        taken.append(tags.popleft())
    return taken


def _after(sentence: list[Copy], closing: list[str]) -> Pieces:
    """A sentence, if there is one, with the tags that close inside it."""
    if not sentence:
        return [(tag, None) for tag in closing]
    return [("", [Copy("\n".join([text, *closing]), facts) for text, facts in sentence])]


def _split(tags: list[str]) -> tuple[list[str], list[str], list[str]]:
    """The tags between two sentences: those that close inside the first, the rest, and those that open in the second.

    `</i>`, `</p>`, `<p>`, `<b>` gives `</i>`; `</p>` and `<p>`; and `<b>`.
    """
    first, last = 0, len(tags)
    while first < last and tags[first].startswith("</") and markup.is_inline(tags[first]):
        first += 1
    while first < last and markup.opened_by(tags[last - 1]) and markup.is_inline(tags[last - 1]):
        last -= 1
    return tags[:first], tags[first:last], tags[last:]
