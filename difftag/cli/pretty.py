"""Tagged sentences for a person to read: words over their coloured tags."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from difftag.cli.terminal import console, inert
from difftag.errors import DifftagError, UsageError
from difftag.files import name_of
from difftag.predict.trace import trace
from difftag.tagging.stream import Answer, Stream
from difftag.tagging.tagger import Tagged, results

_COLOURS = ("cyan", "green", "yellow", "magenta", "blue", "red")
_FIXED = {"NOUN": "cyan", "PROPN": "blue", "VERB": "green", "ADJ": "yellow", "PUNCT": "dim", "O": "dim", "_": "dim"}
_WIDTH = 100  # when the output is not a terminal
_GAP = 2
_HIDDEN = "?"


def show(chunks: Iterable[list[Answer]]) -> None:
    screen = console()
    width = screen.width if screen.is_terminal else _WIDTH
    for answers in chunks:
        sentences = [results(r if r.tags else r._replace(spans=[]), block.words, block.lengths) for block, r in answers]
        for readings in zip(*sentences, strict=True):
            for tagged in readings:
                if len(readings) > 1 and tagged.probability is None:
                    continue
                if tagged.probability is not None:
                    screen.print(f"probability {tagged.probability:.4g}", style="dim")
                for line in _lines(tagged, width):
                    screen.print(line, soft_wrap=True)


def show_trace(stream: Stream, path: Path) -> None:
    """The first sentence, over the noisy tags that each call saw and the best tags that it gave."""
    labeller, screen = stream.labeller, console()
    if labeller.task == "segment":
        raise UsageError("--trace shows tags and entities, not segmentation")
    blocks = (answers[0].block for answers in stream.answers(path))
    if (block := next((block for block in blocks if block.words), None)) is None:
        raise DifftagError(f"{name_of(path)}: holds no sentences")
    words, given = block.words[: block.lengths[0]], None
    if labeller.options.keep:
        given = labeller.ids(stream.given(block), len(block.words))[: len(words)]
    found = trace(labeller.predictor, words, block.lengths[:1], labeller.options, given)
    for c, column in labeller.columns.items():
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
