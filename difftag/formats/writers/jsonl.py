"""Writing any input as JSON Lines, for programs: an object for each paragraph."""

import json
import math
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from difftag.arrays import Floats, Ints
from difftag.formats.block import Block
from difftag.formats.writers.writer import OutlineWriter, Place
from difftag.text.record import Record
from difftag.text.running import Outline

Json = dict[str, Any]

_LONGEST = 100_000  # characters; a paragraph that goes on past this is continued in another object
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def as_line(data: Any) -> str:
    """JSON that is one line for every reader, also for those that end lines where Unicode does."""
    line = _encode(data)
    if line.isascii():
        return line
    return line.replace("\x85", r"\u0085").replace("\u2028", r"\u2028").replace("\u2029", r"\u2029")


def sentences_of(readings: list[Record]) -> list[Json]:
    """Each sentence with its words, at the offsets that they have in their file."""
    best, *others = map(_sentences, readings)
    if others:
        for i, sentence in enumerate(best):
            sentence["alternatives"] = [other[i] for other in others if other[i]["probability"] is not None]
    return best


def _sentences(reading: Record) -> list[Json]:
    starts, ends = reading.running.file_starts.tolist(), reading.running.file_ends.tolist()
    columns: dict[str, list[Any]] = {"form": reading.words, "start": starts, "end": ends, **reading.tags}
    columns |= {f"{name}_probability": _rounded(values) for name, values in reading.confidence.items()}
    words = [dict(zip(columns, row, strict=False)) for row in zip(*columns.values(), strict=True)]
    sentences = [{"start": starts[a], "end": ends[b - 1], "words": words[a:b]} for a, b in reading.bounds]
    if reading.probabilities is not None:
        for sentence, probability in zip(sentences, reading.probabilities.tolist(), strict=True):
            sentence["probability"] = None if np.isnan(probability) else float(f"{probability:.4g}")
    return sentences


def entities_of(reading: Record) -> list[list[Json]]:
    """Each sentence's entities, with the text that they have in the source."""
    found: list[list[Json]] = [[] for _ in reading.lengths]
    probabilities = None if reading.entity_confidence is None else _rounded(reading.entity_confidence)
    for start, end, kind in reading.entities:
        text, start_char, end_char = reading.located(start, end)
        entity: Json = {"start": start_char, "end": end_char, "type": kind, "text": text}
        if probabilities:
            entity["probability"] = probabilities[start]
        found[reading.sentence_of(start)].append(entity)
    return found


def _rounded(probabilities: Floats) -> list[float | None]:
    return [None if math.isnan(p) else p for p in np.minimum(probabilities.astype(float), 1).round(3).tolist()]


class JsonlWriter(OutlineWriter):
    """An object for each paragraph, or for each sentence that is in none. Offsets index the object's own text."""

    def __init__(self) -> None:
        super().__init__()
        self._name = ""
        self._in_paragraph = False
        self._size = 0  # the characters so far of the object that is being measured
        self._held: Json | None = None  # the object that is being filled, with its text in pieces

    def render(self, block: Block, readings: list[Record]) -> tuple[list[list[Record]], Outline]:
        return [run for run in block.converted(readings) if run[0].words], block.outline

    def write(self, rendered: tuple[list[list[Record]], Outline]) -> str:
        runs, outline = rendered
        places = iter(self.places(outline))
        lines = [self._add(run, list(islice(places, len(run[0].lengths)))) for run in runs]
        is_complete = outline.next_paragraph or not self._in_paragraph
        return "".join(lines) + (self._flush() if is_complete else "")

    def end(self) -> str:
        return self._flush()

    def _add(self, readings: list[Record], places: list[Place]) -> str:
        """Put sentences in their objects, and give the lines of those that are then complete."""
        best = readings[0]
        text, starts = best.running.text, best.running.starts[best.firsts].tolist()
        # A sentence's piece of text runs up to the next sentence. The first one's has all that comes before it.
        lefts, rights = [0, *starts[1:]], [*starts[1:], len(text)]
        opens, shifts = [], []
        for place, start, left, right in zip(places, starts, lefts, rights, strict=True):
            if place.opens_paragraph or place.document is not None:
                self._in_paragraph = place.opens_paragraph
            opens.append(place.opens_paragraph or not self._in_paragraph or self._size > _LONGEST)
            shifts.append(-start if opens[-1] else self._size - left)
            self._size = right + shifts[-1]

        shifted = [_shifted(reading, np.array(shifts)) for reading in readings]
        lines = []
        for i, (sentence, entities) in enumerate(zip(sentences_of(shifted), entities_of(shifted[0]), strict=True)):
            if opens[i] or self._held is None:
                lines.append(self._flush())
                self._name = self._name if places[i].document is None else places[i].document or ""
                self._held = {"document": self._name, "text": [], "sentences": [], "entities": []}
            self._held["text"].append(text[starts[i] if opens[i] else lefts[i] : rights[i]])
            self._held["sentences"].append(sentence)
            self._held["entities"] += entities
        return "".join(lines)

    def _flush(self) -> str:
        held, self._held = self._held, None
        if held is None:
            return ""
        return as_line(held | {"text": "".join(held["text"])[: held["sentences"][-1]["end"]]}) + "\n"


def _shifted(reading: Record, shifts: Ints) -> Record:
    """With each sentence's offsets in its text, plus its shift, as those of the file."""
    text, moves = reading.running, np.repeat(shifts, reading.lengths)
    return replace(reading, text=replace(text, file_starts=text.starts + moves, file_ends=text.ends + moves))
