"""Tagged sentences for a person to read: words over their coloured tags."""

import zlib
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from difftag.cli.terminal import console, inert
from difftag.errors import DifftagError, InputError, UsageError
from difftag.files import name_of
from difftag.formats.block import Block
from difftag.formats.reader import Chunk
from difftag.formats.writers.writer import Writer
from difftag.predict.trace import trace
from difftag.tagging.labeller import Labeller
from difftag.tagging.outputs import Route
from difftag.tagging.results import Tagged, sentences_in
from difftag.tagging.stream import Stream
from difftag.text.record import Record

_COLOURS = ("cyan", "green", "yellow", "magenta", "blue", "red")
_FIXED = {"NOUN": "cyan", "PROPN": "blue", "VERB": "green", "ADJ": "yellow", "PUNCT": "dim", "O": "dim", "_": "dim"}
_WIDTH = 100  # when the output is not a terminal
_GAP = 2
_HIDDEN = "?"


class _Screen(Writer):
    """Prints each sentence as it comes, and so leaves the stream no text to write."""

    copies_faults = False

    def __init__(self) -> None:
        self.screen = console()
        self.width = self.screen.width if self.screen.is_terminal else _WIDTH

    def render(self, block: Block, readings: list[Record]) -> list[Tagged]:
        return sentences_in(readings)

    def write(self, rendered: list[Tagged]) -> str:
        for tagged in (reading for sentence in rendered for reading in (sentence, *sentence.alternatives)):
            if tagged.probability is not None:
                self.screen.print(f"probability {tagged.probability:.4g}", style="dim")
            for line in _lines(tagged, self.width):
                self.screen.print(line, soft_wrap=True)
        return ""


def show(stream: Stream, routes: Iterable[Route]) -> None:
    for route in routes:
        deque(stream.written(route, _Screen()), maxlen=0)


def show_trace(stream: Stream, route: Route) -> None:
    """The first sentence, over the noisy tags that each call saw and the best tags that it gave."""
    labeller, screen = stream.annotator, console()
    if not isinstance(labeller, Labeller):
        raise UsageError("--trace shows either tags or entities, and not segmentation")
    reader = stream.reader(route, labeller)
    for chunk in (chunk for chunk in reader.chunks(stream.files.input(route.source)) if isinstance(chunk, Chunk)):
        block, given = stream.sound(reader.parse(chunk), labeller)
        if block.faults and not stream.on_fault and not block.until_fault().record.words:
            raise InputError(block.faults[:1])
        if block.record.words:
            break
    else:
        raise DifftagError(f"{name_of(route.source)}: holds no sentences")
    lengths = block.record.lengths[:1]
    words = block.record.words[: lengths[0]]
    ids = labeller.ids({name: tags[: len(words)] for name, tags in given.items()}, len(words))
    found = trace(labeller.predictor, words, lengths, labeller.options, ids)
    for c, column in ((c, column) for c, column in labeller.decoded.items() if column in labeller.columns):
        rows = {}
        for t, seen, best in zip(*found, strict=True):
            for role, tags in [("sees", seen), ("says", best)]:
                rows[f"t={t} {role}"] = [_HIDDEN if i < 0 else column.tags[i] for i in tags[:, c]]
        for line in _lines(Tagged(words, rows), screen.width if screen.is_terminal else _WIDTH, [column.name, *rows]):
            screen.print(line, soft_wrap=True)


def _lines(tagged: Tagged, width: int, titles: Sequence[str] = ()) -> Iterator[Text]:
    rows = [[(inert(word), "bold") for word in tagged.words]]
    for column, tags in tagged.columns.items():
        rows.append([(inert(tag), _colour(tag)) for tag in tags])
        if column in tagged.confidence:
            rows.append([(f"{p:.2f}", "dim" if p >= 0.9 else "red") for p in tagged.confidence[column]])
    margin = max((cell_len(title) + _GAP for title in titles), default=0)
    starts = [set_cell_size(inert(title), margin) for title in titles] or [""] * len(rows)
    lines = list(map(Text, starts))
    for stack in zip(*rows, strict=True):
        size = max(cell_len(text) for text, _ in stack)
        if lines[0].cell_len > margin and lines[0].cell_len + size + _GAP > width:
            yield from [*lines, Text()]
            lines = list(map(Text, starts))
        for line, (text, style) in zip(lines, stack, strict=True):
            line.append(text, style).append(" " * (size - cell_len(text) + _GAP))
    yield from [*lines, Text()]


def _colour(tag: str) -> str:
    kind = tag[2:] if tag[1:2] == "-" else tag
    return _FIXED.get(tag) or _COLOURS[zlib.crc32(kind.encode()) % len(_COLOURS)]
