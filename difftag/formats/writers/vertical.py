"""Writing any input as a vertical file, for the Corpus Workbench and Sketch Engine."""

from typing import Any

import numpy as np

from difftag.formats import markup
from difftag.formats.block import Block
from difftag.formats.writers.lines import cells_of
from difftag.formats.writers.writer import Converter, Copy, Place, Writer, by_sentence, copies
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
        tags = _tags_by_word(block.whole)
        pieces: Pieces = []
        done = 0  # words
        for run in (run for run in block.converted(readings) if run[0].words):
            bounds, lines = run[0].bounds, [_lines(reading) for reading in run]
            outside = [_split(tags.pop(done + start, [])) for start, _ in bounds]
            closing = [after for after, _, _ in outside[1:]]
            last = _split(tags.pop(done + bounds[-1][1], []))
            tags[done + bounds[-1][1]] = [*last[1], *last[2]]
            for each in lines:
                for word in range(len(each)):
                    if done + word in tags:
                        each[word] = "\n".join([*tags[done + word], each[word]])
                for (start, end), (_, _, opening), after in zip(bounds, outside, [*closing, last[0]], strict=True):
                    each[start] = "\n".join([*opening, each[start]])
                    each[end - 1] = "\n".join([each[end - 1], *after])
            sentences = copies(run, [by_sentence(reading, each) for reading, each in zip(run, lines, strict=True)])
            pieces += [(tag, None) for tag in outside[0][0]]
            for (_, between, _), sentence in zip(outside, sentences, strict=True):
                pieces += [*((tag, None) for tag in between), ("", sentence)]
            done += bounds[-1][1]
        return pieces + [(tag, None) for tag in tags.get(done, [])]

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


def _tags_by_word(record: Record) -> dict[int, list[str]]:
    """The tags that stand before each word. One inside a word counts as after it."""
    text = record.running
    words = np.searchsorted(text.starts, [place for place, _ in text.markup]).tolist()
    tags: dict[int, list[str]] = {}
    for word, (_, tag) in zip(words, text.markup, strict=True):
        tags.setdefault(word, []).append(tag)
    return tags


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
