"""Tags as text, for sentences that lie end to end. Files and the Python API both build on this."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from difftag.arrays import Floats, Ints
from difftag.config.settings import SchemeName
from difftag.corpus import segmentation
from difftag.errors import UsageError, quote, suggestion
from difftag.formats.block import BLANK
from difftag.model.spec import Column
from difftag.predict.decoding import Decoding
from difftag.predict.predictor import Prediction, Predictor
from difftag.text.spans import Scheme, Span, spans_in
from difftag.text.tokens import Token

Given = Mapping[str, Sequence[str]]
"""For some columns, each word's tag or BLANK."""


@dataclass(frozen=True)
class Options(Decoding):
    columns: tuple[str, ...] = ()  # by default, all of the model's
    keep: bool = False
    confidence: bool = False
    scheme: SchemeName | None = None  # by default, the model's


class Reading(NamedTuple):
    """One answer for some sentences. What was not asked for is empty."""

    tags: dict[str, list[str]]
    confidence: dict[str, Floats]  # of each word's tag
    spans: list[Span]
    span_confidence: Floats
    probabilities: Floats  # of each sentence's reading, when there are several; NaN if it has no such


class Labeller:
    def __init__(self, predictor: Predictor, options: Options) -> None:
        self.predictor, self.options = predictor, options
        self.columns = predictor.model.chosen(options.columns)
        self.task = predictor.model.recipe.task
        if options.scheme and self.task != "ner":
            raise UsageError("--scheme applies only to models of named entities")
        if options.keep and self.task == "segment":
            raise UsageError("--keep does not apply to a segmenter, which always keeps the spaces that it is given")
        if options.keep and options.scheme and options.scheme != self.columns[0].scheme_name:
            raise UsageError(f"--keep needs the given tags in the model's own scheme, {self.columns[0].scheme}")

    def complaints(self, given: Given, lengths: Ints) -> Iterator[tuple[int, str]]:
        """The place of each given tag that cannot be kept, and why."""
        for column in self.columns.values():
            tags = given[column.name]
            unknown = {tag for tag in set(tags) - {BLANK} if tag not in column.ids}
            # New combinations of features are normal. They stay, but cannot inform their neighbours.
            for i, tag in enumerate(tags if unknown and column.name != "feats" else ()):
                if tag in unknown:
                    yield i, f"the model has no {column.name} tag {quote(tag)}{suggestion(tag, column.tags)}"
            if column.scheme:
                yield from column.scheme.illegal([tag if tag in column.ids else None for tag in tags], lengths)

    def ids(self, given: Given, words: int) -> Ints:
        known = {name: [None if tag == BLANK else tag for tag in tags] for name, tags in given.items()}
        return self.predictor.model.tag_ids(known, words)

    def label(self, words: list[str], lengths: Ints, given: Given | None = None) -> list[Reading]:
        """Tag words, keeping the `given` tags, of which there must be no `complaints`."""
        ids = self.ids(given, len(words)) if given else None
        prediction = self.predictor.predict(
            words, lengths, self.options, ids, self.options.confidence, columns=list(self.columns)
        )
        with self.predictor.stopwatch("write"):
            return [self._reading(prediction, r, lengths, given) for r in range(self.options.readings)]

    def segment(self, lines: Sequence[str]) -> list[tuple[list[list[Token]], Reading]]:
        """Each reading's words, line by line. Its spans are the words, and its sentences the lines."""
        stretches = [line.split() for line in lines]
        units, lengths = segmentation.graphemes(stretch for line in stretches for stretch in line)
        owners = np.repeat(np.arange(len(lines)), list(map(len, stretches)))
        readings = []
        for reading in (
            self.label(units, lengths) if self.options.n_best == 1 else self._best_lines(units, lengths, owners)
        ):
            if len(reading.probabilities):
                scores = np.bincount(owners, np.log(reading.probabilities + 1e-300), len(lines))
                reading = reading._replace(probabilities=np.exp(scores))
            readings.append((segmentation.tokens_of(units, reading.spans, lengths, owners, len(lines)), reading))
        return readings

    def _best_lines(self, units: list[str], lengths: Ints, owners: Ints) -> list[Reading]:
        """The best readings of whole lines, as combinations of their stretches' best."""
        count = self.options.n_best
        found = self.predictor.predict(units, lengths, self.options, None, self.options.confidence)
        ranks, missing = np.zeros((count, len(lengths)), np.int64), np.zeros((count, len(lengths)), bool)
        for line in np.split(np.arange(len(lengths)), np.flatnonzero(np.diff(owners)) + 1):
            total, steps = np.zeros(1), []
            for stretch in line:
                sums = (total[:, None] + found.sentence_scores[:, stretch]).ravel()
                steps.append(np.argsort(-sums, kind="stable")[:count])
                total = sums[steps[-1]]
            kept = np.arange(count)
            for stretch, step in zip(line[::-1], steps[::-1], strict=True):
                kept, ranks[:, stretch] = np.divmod(step[kept], count)
            missing[:, line] = np.isinf(total)[:, None]
        ranks[missing] = 0
        each = np.repeat(ranks, lengths, axis=1), np.arange(len(units))
        scores = np.where(missing, -np.inf, found.sentence_scores[ranks, np.arange(len(lengths))])
        merged = Prediction(
            found.tags[each], scores, found.tag_scores[each], found.span_terms[each], found.probe_scores
        )
        return [self._reading(merged, r, lengths, None) for r in range(count)]

    def _reading(self, prediction: Prediction, r: int, lengths: Ints, given: Given | None) -> Reading:
        tags, confidence, spans, span_confidence = {}, {}, [], np.zeros(0)
        for c, column in self.columns.items():
            tags[column.name] = column.named(prediction.tags[r, :, c])
            if self.options.confidence:
                confidence[column.name] = np.exp(prediction.tag_scores[r, :, c])
            if given and column.name == "feats":
                _restore(column, given[column.name], tags[column.name], confidence.get(column.name))
            if column.scheme:
                spans = spans_in(tags[column.name], lengths)
                if self.options.scheme:
                    tags[column.name] = Scheme(self.options.scheme).write(spans, lengths)
        if spans and self.options.confidence:  # words outside spans add nothing
            span_confidence = np.exp(np.add.reduceat(prediction.span_terms[r], [span.start for span in spans]))
        scores = prediction.sentence_scores[r].astype(np.float64)[: len(lengths) * (self.options.readings > 1)]
        return Reading(tags, confidence, spans, span_confidence, np.where(np.isinf(scores), np.nan, np.exp(scores)))


def _restore(column: Column, given: Sequence[str], tags: list[str], confidence: Floats | None) -> None:
    """Put back the given tags that the model does not know."""
    for i, tag in enumerate(given):
        if tag != BLANK and tag not in column.ids:
            tags[i] = tag
            if confidence is not None:
                confidence[i] = 1.0
