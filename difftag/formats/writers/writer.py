"""What every writer offers. Writing has two steps, so that the costly one can run in any process."""

from abc import ABC, abstractmethod
from collections import Counter
from typing import Any, ClassVar, NamedTuple

from difftag.formats.block import Block
from difftag.formats.confidence import facts_of
from difftag.text.record import Record
from difftag.text.running import Outline


class Writer(ABC):
    """Writes one output, from one input after another."""

    copies_faults: ClassVar[bool] = True  # whether a faulty sentence of any input is in the output

    def begin(self, name: str, is_prose: bool) -> str:
        """What comes before an input's sentences."""
        return ""

    @abstractmethod
    def render(self, block: Block, readings: list[Record]) -> Any:
        """All the work on a block that does not depend on the blocks before it."""

    @abstractmethod
    def write(self, rendered: Any) -> str:
        """The text of the next block."""

    def skipped(self, text: str) -> str:
        """What stands for text that was too long to parse."""
        return ""

    def end(self) -> str:
        """What comes after an input's sentences."""
        return ""


class Rewriter(Writer):
    """For a format that is its own output: each chunk keeps every byte but its tags."""

    def render(self, block: Block, readings: list[Record]) -> str:
        return block.rewritten(readings)

    def write(self, rendered: str) -> str:
        return rendered

    def skipped(self, text: str) -> str:
        return text.replace("\r\n", "\n")


class Copy(NamedTuple):
    """One reading of one sentence, as text."""

    text: str
    facts: dict[str, str]  # its number and probability, if there are several readings


class Place(NamedTuple):
    """Where a sentence stands in the output."""

    number: int  # from 1
    id: str  # the input's own, or else that number
    opens_paragraph: bool
    document: str | None  # the name of the one that it opens


class OutlineWriter(Writer):
    """A writer of any input in its own format, which follows the documents and paragraphs from block to block."""

    copies_faults = False
    names_every_input: ClassVar[bool] = True  # as a document; otherwise only those of prose

    def __init__(self) -> None:
        self._count = 0
        self._input = ""
        self._names: Counter[str] = Counter()
        self._paragraph = False  # whether the next sentence opens one
        self._document: str | None = None  # the name of the one that it opens
        self._current: str | None = None  # the name that the input gave last

    def begin(self, name: str, is_prose: bool) -> str:
        self._current = None
        self._input, self._paragraph = " ".join(name.split()), is_prose
        self._document = "" if is_prose or self.names_every_input else None
        return ""

    def places(self, outline: Outline) -> list[Place]:
        """The places of the next block's sentences."""
        places = []
        for opens, document, name in zip(outline.paragraphs.tolist(), outline.documents, outline.ids, strict=True):
            self._count += 1
            document = self._document if document is None else document
            if document and document == self._current:  # as a table names it on every row
                document = None
            if document is not None:
                self._current = document
                document = " ".join(document.split()) or self._new_name()
            places.append(Place(self._count, name or str(self._count), opens or self._paragraph, document))
            self._paragraph, self._document = False, None
        self._paragraph |= outline.next_paragraph
        self._document = self._document if outline.next_document is None else outline.next_document
        return places

    def _new_name(self) -> str:
        """A document with no name of its own gets its file's, and after the first a number too."""
        self._names[self._input] += 1
        return self._input if self._names[self._input] == 1 else f"{self._input}-{self._names[self._input]}"


class Converter(OutlineWriter):
    """A writer whose sentences can be rendered apart, and only then be given their places."""

    @abstractmethod
    def sentences(self, reading: Record) -> list[str]:
        """The text of each sentence of one reading."""

    @abstractmethod
    def placed(self, sentence: list[Copy], place: Place) -> str:
        """A sentence's readings, with whatever has to come before them."""

    def render(self, block: Block, readings: list[Record]) -> tuple[list[list[Copy]], Outline]:
        runs = (run for run in block.converted(readings) if run[0].words)
        return [sentence for run in runs for sentence in copies(run, list(map(self.sentences, run)))], block.outline

    def write(self, rendered: tuple[list[list[Copy]], Outline]) -> str:
        sentences, outline = rendered
        return "".join(map(self.placed, sentences, self.places(outline)))


def copies(readings: list[Record], texts: list[list[str]]) -> list[list[Copy]]:
    """Each sentence's readings, from each reading's sentences."""
    if len(readings) == 1:
        return [[Copy(text, {})] for text in texts[0]]
    return [
        [Copy(texts[r][i], facts) for r, reading in enumerate(readings) if (facts := facts_of(reading, r + 1, i))]
        for i in range(len(texts[0]))
    ]


def by_sentence(reading: Record, lines: list[str], separator: str = "\n") -> list[str]:
    """Join a text for each word into one for each sentence."""
    return [separator.join(lines[start:end]) for start, end in reading.bounds]
