"""Tagged sentences for a person to read: words over their coloured tags."""

import zlib
from collections.abc import Iterable, Iterator

from rich.cells import cell_len
from rich.text import Text

from difftag.cli.terminal import console, inert
from difftag.stream import Answer
from difftag.tagger import Tagged, results

_COLOURS = ("cyan", "green", "yellow", "magenta", "blue", "red")
_FIXED = {"NOUN": "cyan", "PROPN": "blue", "VERB": "green", "ADJ": "yellow", "PUNCT": "dim", "O": "dim", "_": "dim"}
_WIDTH = 100  # when the output is not a terminal
_GAP = 2


def show(chunks: Iterable[list[Answer] | str]) -> None:
    screen = console()
    width = screen.width if screen.is_terminal else _WIDTH
    for answers in (chunk for chunk in chunks if not isinstance(chunk, str)):
        sentences = [results(r if r.tags else r._replace(spans=[]), block.words, block.lengths) for block, r in answers]
        for readings in zip(*sentences, strict=True):
            for tagged in readings:
                if len(readings) > 1 and tagged.probability is None:
                    continue
                if tagged.probability is not None:
                    screen.print(f"probability {tagged.probability:.4g}", style="dim")
                for line in _lines(tagged, width):
                    screen.print(line, soft_wrap=True)


def _lines(tagged: Tagged, width: int) -> Iterator[Text]:
    rows = [[(inert(word), "bold") for word in tagged.words]]
    for column, tags in tagged.columns.items():
        rows.append([(inert(tag), _colour(tag)) for tag in tags])
        if column in tagged.confidence:
            rows.append([(f"{p:.2f}", "dim" if p >= 0.9 else "red") for p in tagged.confidence[column]])
    lines = [Text() for _ in rows]
    for stack in zip(*rows, strict=True):
        size = max(cell_len(text) for text, _ in stack)
        if lines[0].cell_len and lines[0].cell_len + size + _GAP > width:
            yield from [*lines, Text()]
            lines = [Text() for _ in rows]
        for line, (text, style) in zip(lines, stack, strict=True):
            line.append(text, style).append(" " * (size - cell_len(text) + _GAP))
    yield from [*lines, Text()]


def _colour(tag: str) -> str:
    kind = tag[2:] if tag[1:2] == "-" else tag
    return _FIXED.get(tag) or _COLOURS[zlib.crc32(kind.encode()) % len(_COLOURS)]
