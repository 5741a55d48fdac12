"""Tagging files as they arrive, chunk by chunk, in constant memory."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from difftag.config.names import FormatName
from difftag.errors import Fault, InputError, UsageError
from difftag.files import STANDARD, uncompressed
from difftag.formats import confidence
from difftag.formats.block import Block
from difftag.formats.options import FileOptions
from difftag.formats.prose import Lines, Prose, with_spaces_after
from difftag.formats.reader import Chunk, Expected, Overflow, Reader
from difftag.formats.writers.choice import writer_for
from difftag.formats.writers.writer import Rewriter, Writer
from difftag.tagging.annotator import Annotator, Given, Options
from difftag.tagging.entities import WithEntities, entity_labeller
from difftag.tagging.forking import CAN_FORK, forked_map
from difftag.tagging.labeller import Labeller
from difftag.tagging.outputs import Route
from difftag.tagging.pipeline import Pipeline
from difftag.tagging.segmenter import Segmenter
from difftag.text.record import Record
from difftag.tokenizer.plain import Spaces


class Outcome(NamedTuple):
    """What became of one chunk."""

    rendered: Any  # by the writer; None for text that was too long to parse
    faults: list[Fault]
    words: int = 0
    skipped: int = 0  # sentences
    overflow: str = ""


@dataclass
class Tally:
    """How much a stream has done."""

    bytes: int = 0  # of the input files, as they are stored
    words: int = 0
    copied: int = 0  # faulty sentences that went out untagged
    left_out: int = 0  # and those that the output's format has no place for


def annotator_for(pipeline: Pipeline, options: Options) -> Annotator:
    if extra := pipeline.extra_columns.keys() & options.columns:
        is_alone = extra == set(options.columns)
        return entity_labeller(pipeline, options) if is_alone else WithEntities(pipeline, options)
    return (Segmenter if pipeline.is_segmenter else Labeller)(pipeline, options)


class Stream:
    """Takes files through an annotator. With `on_fault`, a faulty sentence is reported and passed over."""

    def __init__(
        self, pipeline: Pipeline, options: Options, files: FileOptions, on_fault: Callable[[Fault], None] | None = None
    ) -> None:
        self.pipeline, self.files, self.on_fault = pipeline, files, on_fault
        self.annotator = annotator_for(pipeline, options)
        self.stopwatch, self.tally = pipeline.predictor.stopwatch, Tally()

    def format_of(self, path: Path) -> FormatName:
        """A segmenter takes any file for lines of text, unless it is JSONL or XML."""
        found = self.files.format_of(path)
        if not self.pipeline.is_segmenter or found in ("jsonl", "xml"):
            return found
        if self.files.format not in (None, "raw", "text"):
            raise UsageError(f"a segmenter reads raw lines, not --format {self.files.format}")
        return "text"

    def text(self, routes: Sequence[Route], offsets: bool = False) -> Iterator[str]:
        """One output file, in pieces."""
        writers: dict[str, Writer] = {}
        for route in routes:
            annotator = self._annotator(route)
            if route.to not in writers and not route.is_rewritten:
                writers[route.to] = writer_for(route.to, offsets, partial(_titles, annotator))
            writer = Rewriter() if route.is_rewritten else writers[route.to]
            yield from self.written(route, writer, keeps_spaces=offsets and route.to == "conllu")

    def written(self, route: Route, writer: Writer, keeps_spaces: bool = False) -> Iterator[str]:
        """One input, as a writer gives it."""
        annotator = self._annotator(route)
        reader = self.reader(route, annotator)
        chunks = reader.chunks(self.files.input(route.source, self._count))
        if keeps_spaces and isinstance(reader, Prose):
            chunks = with_spaces_after(chunks)
        name = "stdin" if route.source == STANDARD else uncompressed(route.source).name
        yield writer.begin(name, reader.is_prose)
        for outcome in self._mapped(lambda chunk: self._outcome(annotator, reader, writer, chunk), chunks, reader):
            with self.stopwatch("write"):
                text = writer.skipped(outcome.overflow) if outcome.rendered is None else writer.write(outcome.rendered)
            yield text
            if outcome.faults and self.on_fault is None:
                yield writer.end()
                raise InputError(outcome.faults[:1])
            self._report(outcome, is_copied=writer.copies_faults or route.is_running_text)
        yield writer.end()

    def reader(self, route: Route, annotator: Annotator) -> Reader:
        if self.pipeline.is_segmenter and route.format == "text":
            return Lines(self.pipeline.tokenizer)
        columns, written = self.pipeline.all_columns, tuple(column.name for column in annotator.columns)
        expected = Expected(
            {name: column.recognises for name, column in columns.items()},
            written,
            frozenset(name for name, column in columns.items() if not column.kind.is_tag),
            annotator.options.keep,
            written[-1] if isinstance(annotator, WithEntities) else None,
        )
        reader = self.files.reader(route.source, lambda: self.pipeline.tokenizer, expected)
        if type(reader) is Prose and route.to == "vertical":
            from difftag.formats.xml import ProseOrXml

            return ProseOrXml(reader)
        return reader

    def sound(self, block: Block, annotator: Annotator) -> tuple[Block, Given]:
        """A block less the sentences that the annotator refuses, and the tags that it is to keep."""
        given = self._given(block)
        if complaints := list(annotator.complaints(block.record, given)):
            block = block.without(complaints)
            given = self._given(block)
        return block, given

    def _given(self, block: Block) -> Given:
        """Even the columns that are not asked for inform the rest."""
        return {name: block.cells(name) for name in self.annotator.known if self.annotator.options.keep}

    def _annotator(self, route: Route) -> Annotator:
        options, columns = self.annotator.options, self.annotator.columns
        if route.to == "slash" and not options.columns and columns:  # it has room for one tag
            return annotator_for(self.pipeline, replace(options, columns=(columns[0].name,)))
        return self.annotator

    def _outcome(self, annotator: Annotator, reader: Reader, writer: Writer, chunk: Chunk | Overflow) -> Outcome:
        if isinstance(chunk, Overflow):
            faults = [chunk.fault] if chunk.fault else []
            return Outcome(None, faults, skipped=len(faults), overflow=chunk.text if self.on_fault else "")
        with self.stopwatch("read"):
            block, given = self.sound(reader.parse(chunk), annotator)
            faults, skipped = block.faults, block.dropped
            if faults and self.on_fault is None:  # what comes before the fault is still good
                block = block.until_fault()
                given = self._given(block)
        readings = annotator.annotate(block.record, given)
        with self.stopwatch("write"):
            return Outcome(writer.render(block, readings), faults, len(readings[0].words), skipped)

    def _mapped(
        self, work: Callable[[Chunk | Overflow], Outcome], chunks: Iterator[Chunk | Overflow], reader: Reader
    ) -> Iterable[Outcome]:
        """Start here, which fills the word cache. If plenty of text keeps coming, go on in a process for each core."""
        predictors, large = self.annotator.predictors, 0
        workers = predictors[0].workers if CAN_FORK and all(each.is_light for each in predictors) else 1

        def in_worker(chunk: Chunk | Overflow) -> tuple[Outcome, Counter[str]]:
            for predictor in predictors:
                predictor.workers = 1
            self.stopwatch.seconds.clear()
            return work(chunk), self.stopwatch.seconds

        for chunk in chunks:
            large += len(chunk.text) > reader.read_size // 4
            if large > 1 and workers > 1:
                for outcome, seconds in forked_map(in_worker, chunk, chunks, workers):
                    self.stopwatch.seconds.update(seconds)
                    yield outcome
                return
            yield work(chunk)

    def _report(self, outcome: Outcome, is_copied: bool) -> None:
        for fault in outcome.faults:
            assert self.on_fault
            self.on_fault(fault)
        self.tally.words += outcome.words
        self.tally.copied += outcome.skipped if is_copied else 0
        self.tally.left_out += 0 if is_copied else outcome.skipped

    def _count(self, data: bytes) -> None:
        self.tally.bytes += len(data)


def _titles(annotator: Annotator) -> tuple[list[str], list[str]]:
    """What a table of the annotator's records has a column for: each word's cells, and each reading's facts."""
    empty = annotator.annotate(Record.of_text("", Spaces().split("")), {})[0]
    facts = ["draw" if empty.is_drawn else "rank", "probability"] if annotator.options.readings > 1 else []
    return [*empty.tags, *confidence.notes_of(empty)], facts
