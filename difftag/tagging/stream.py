"""Tagging files as they arrive, chunk by chunk, in constant memory."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from difftag.arrays import Floats
from difftag.errors import DifftagError, Fault, InputError, UsageError
from difftag.files import STANDARD, identity, name_of, uncompressed
from difftag.formats import FileOptions
from difftag.formats.block import BLANK, Block, Chunk, Format, Overflow
from difftag.formats.columns import ColumnsBlock
from difftag.formats.conllu import ConlluBlock
from difftag.formats.lines import renumbered
from difftag.formats.raw import Prose, TypedProse, Unsegmented
from difftag.tagging.forking import CAN_FORK, forked_map
from difftag.tagging.labeller import Labeller, Reading
from difftag.text.spans import is_label

_DECIMALS = np.array([f"{i / 1000:.3f}" for i in range(1001)] + [""], object)
_CHUNK_TYPES = {"NP", "VP", "PP"}  # syntactic chunks are written like entities


class Answer(NamedTuple):
    """One reading of a chunk."""

    block: Block
    reading: Reading


class Outcome(NamedTuple):
    """What became of one chunk."""

    result: Any  # its answers, or its text
    faults: list[Fault]
    sentences: int = 0
    words: int = 0
    skipped: int = 0


class Stream:
    """Tags files in turn. With `on_fault`, a faulty sentence is reported and copied; otherwise it is an error."""

    def __init__(
        self,
        labeller: Labeller,
        files: FileOptions,
        on_fault: Callable[[Fault], None] | None = None,
        typed: bool = False,
    ) -> None:
        if files.format == "slash" and not labeller.options.columns:  # it has room for one tag
            labeller = Labeller(labeller.predictor, replace(labeller.options, columns=(labeller.columns[0].name,)))
        self.labeller, self.files, self.on_fault, self.typed = labeller, files, on_fault, typed
        self.stopwatch = labeller.predictor.stopwatch
        self.sentences = self.words = self.skipped = 0

    def converts(self, path: Path) -> bool:
        """Whether `path` is plain text, which comes out as CoNLL-U."""
        return self.labeller.task == "segment" or self.files.format_of(path) in ("text", "raw")

    def plan(self, inputs: list[Path], output: str, model: Path) -> dict[Path, list[Path]]:
        """Which inputs go to which file."""
        for path in inputs:
            if path != STANDARD and (path.is_dir() or not path.exists()):
                raise DifftagError(
                    f"{path}: {'is a folder; name the files in it' if path.is_dir() else 'no such file'}"
                )
        if not is_folder(output):
            plan = {Path(output): inputs}
        else:
            plan = {}
            for path in inputs:
                name = Path("stdin.conllu" if path == STANDARD else path.name)
                if self.converts(path):
                    name = Path(f"{uncompressed(name).stem}.conllu{name.suffix if uncompressed(name) != name else ''}")
                if (target := Path(output, name)) in plan:
                    raise UsageError(f"{plan[target][0]} and {path} would both be written to {target}")
                plan[target] = [path]
            Path(output).mkdir(parents=True, exist_ok=True)
        _protect([*inputs, model], plan)
        return plan

    def tag(self, path: Path) -> Iterator[str]:
        """The tagged text, in pieces that are whole sentences."""
        for outcome in self._reported(self._in_parallel(self._reader(path), path)):
            yield renumbered(outcome.result, self.sentences) if self.converts(path) else outcome.result

    def answers(self, path: Path) -> Iterator[list[Answer]]:
        """Each chunk's readings."""
        reader = self._reader(path)
        outcomes = self._reported(self._outcome(reader, chunk) for chunk in reader.chunks(path))
        return (outcome.result for outcome in outcomes if not isinstance(outcome.result, str))

    def _reported(self, outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
        for outcome in outcomes:
            yield outcome
            for fault in outcome.faults:
                if self.on_fault is None:
                    raise InputError([fault])
                self.on_fault(fault)
            self.sentences += outcome.sentences + outcome.skipped
            self.words += outcome.words
            self.skipped += outcome.skipped

    def _in_parallel(self, reader: Format, path: Path) -> Iterator[Outcome]:
        """Start here, which fills the word cache. If plenty of text keeps coming, go on in a process for each core."""
        predictor, chunks, large = self.labeller.predictor, reader.chunks(path), 0

        def in_worker(chunk: Chunk | Overflow) -> tuple[Outcome, Counter[str]]:
            predictor.workers = 1
            self.stopwatch.seconds.clear()
            return self._written(self._outcome(reader, chunk)), self.stopwatch.seconds

        for chunk in chunks:
            large += len(chunk.text) > reader.read_size // 4
            if large > 1 and predictor.workers > 1 and predictor.is_light and CAN_FORK:
                for outcome, seconds in forked_map(in_worker, chunk, chunks, predictor.workers):
                    self.stopwatch.seconds.update(seconds)
                    yield outcome
                return
            yield self._written(self._outcome(reader, chunk))

    def _outcome(self, reader: Format, chunk: Chunk | Overflow) -> Outcome:
        if isinstance(chunk, Overflow):
            faults = [chunk.fault] if chunk.fault else []
            return Outcome(reader.skipped(chunk.text) if self.on_fault else "", faults, skipped=len(faults))
        answers = self._answer(reader, chunk)
        block = answers[0].block
        if block.complaints and not self.on_fault:  # what comes before the fault is still good
            before = "".join(line + "\n" for line in chunk.text.split("\n")[: block.faults[0].line - chunk.line])
            answers = self._answer(reader, chunk._replace(text=before[: reader.cut(before)]))
        skipped = block.sentences.dropped if block.complaints else 0
        return Outcome(answers, block.faults, len(block.lengths), len(block.words), skipped)

    def _written(self, outcome: Outcome) -> Outcome:
        with self.stopwatch("write"):
            return outcome if isinstance(outcome.result, str) else outcome._replace(result=self._write(outcome.result))

    def _reader(self, path: Path) -> Format:
        if self.labeller.task == "segment":
            if self.files.format not in (None, "raw", "text"):
                raise UsageError(f"a segmenter reads raw lines, not --format {self.files.format}")
            return Unsegmented()
        if self.files.format_of(path) == "raw":
            return (TypedProse if self.typed else Prose)(self.labeller.predictor.model.tokenizer)
        return self.files.reader(path, self._is_label)

    def _is_label(self, values: list[str]) -> bool:
        """Whether a column holds this model's kind of tag. Any other column is the user's, and stays."""
        if self.labeller.task == "ner":
            return all(v == BLANK or (is_label(v) and v[2:] not in _CHUNK_TYPES) for v in values)
        known, filled = next(iter(self.labeller.columns.values())).ids, [v for v in values if v != BLANK]
        return not filled or 2 * sum(v in known for v in filled) > len(filled)

    def _answer(self, reader: Format, chunk: Chunk) -> list[Answer]:
        if isinstance(reader, Unsegmented):
            return self._segment(reader, chunk)
        with self.stopwatch("read"):
            block, given = reader.parse(chunk), None
            if self.labeller.options.keep:
                given = self.given(block)
                if complaints := list(self.labeller.complaints(given, block.lengths)):
                    block = block.without(complaints)
                    given = self.given(block)
        return [Answer(block, r) for r in self.labeller.label(block.words, block.lengths, given)]

    def given(self, block: Block) -> dict[str, list[str]]:
        """The input's tags. Even the columns not asked for inform the rest. Only CoNLL-U holds several."""
        model, asked = self.labeller.predictor.model, list(self.labeller.columns.values())
        if (
            isinstance(block, ColumnsBlock)
            and block.layout.label is None
            and block.layout.width > block.layout.word + 1
        ):
            raise DifftagError(
                f"{block.source}: --keep finds no {asked[0].name} tags; name their field with --label-column, "
                "or their kind with --columns"
            )
        held = model.columns if isinstance(block, ConlluBlock) else asked[:1]
        given = {column.name: [tag or BLANK for tag in block.tags(column.name)] for column in held}
        return {column.name: [BLANK] * len(block.words) for column in asked} | given

    def _segment(self, reader: Unsegmented, chunk: Chunk) -> list[Answer]:
        lines, complaints = reader.lines(chunk)
        readings = self.labeller.segment([line for row, line in lines.items() if row not in complaints])
        return [
            Answer(reader.block(chunk, lines, complaints, tokens), reading._replace(tags={}, confidence={}))
            for tokens, reading in readings
        ]

    def _write(self, answers: list[Answer]) -> str:
        texts = [block.write(reading.tags, self._notes(reading, len(block.words))) for block, reading in answers]
        return (
            texts[0]
            if len(texts) == 1
            else _interleave(answers, texts, "rank" if self.labeller.options.n_best > 1 else "draw")
        )

    def _notes(self, reading: Reading, size: int) -> dict[str, list[str]]:
        notes = {f"{_title(name)}Prob": _decimals(values) for name, values in reading.confidence.items()}
        if self.labeller.options.confidence and self.labeller.task == "segment":
            notes["WordProb"] = _decimals(reading.span_confidence)
        if self.labeller.options.confidence and self.labeller.task == "ner":
            values = np.full(size, np.nan)
            for span, probability in zip(reading.spans, reading.span_confidence.tolist(), strict=True):
                values[span.start : span.end] = probability
            notes["EntityProb"] = _decimals(values)
        return notes


def is_folder(output: str) -> bool:
    return output != "-" and (output.endswith(("/", os.sep)) or Path(output).is_dir())


def _protect(inputs: list[Path], outputs: Iterable[Path]) -> None:
    """Refuse to write over an input: its own tags would be gone."""
    read = {identity(path): path for path in inputs}
    for output in outputs:
        if (same := identity(output, 1)) and same in read:
            raise UsageError(f"{name_of(read[same])} is both input and output; write to another file")


def _title(column: str) -> str:
    return column[0].upper() + column[1:]


def _decimals(probabilities: Floats) -> list[str]:
    """To three places, and empty for NaN."""
    places = np.nan_to_num(np.rint(np.minimum(probabilities, 1) * 1000), nan=1001).astype(np.int64)
    return _DECIMALS[places].tolist()


def _interleave(answers: list[Answer], texts: list[str], counter: str) -> str:
    """Follow each sentence with its other readings, each under its number and probability."""
    lines = [text.split("\n") for text in texts]
    first, pieces, done = answers[0].block, [], 0
    for i, (start, end) in enumerate(first.sentences.extents.tolist()):
        copies = []
        for number, ((block, reading), own) in enumerate(zip(answers, lines, strict=True), 1):
            if not np.isnan(probability := reading.probabilities[i]):
                facts = {counter: str(number), "probability": f"{probability:.4g}"}
                copies.append("\n".join(block.labelled(own[slice(*block.sentences.extents[i])], number, facts)))
        pieces += [*lines[0][done:start], f"\n{first.separator}".join(copies)]
        done = end
    return "\n".join(pieces + lines[0][done:])
