"""Tagging a record's words: from the predictor's tag ids to tags, entities and lemmas as text."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from difftag.arrays import Floats, Ints
from difftag.errors import OptionError
from difftag.model.column import Column
from difftag.predict.predictor import Prediction
from difftag.tagging.annotator import Annotator, Given, Options
from difftag.tagging.pipeline import LEMMA, Pipeline
from difftag.text.record import BLANK, Record
from difftag.text.spans import Scheme, spans_in


class Labeller(Annotator):
    """Gives each word its tags, and then its lemma."""

    def __init__(self, pipeline: Pipeline, options: Options) -> None:
        super().__init__(pipeline, options)
        first = self.columns[0].kind
        self.written_kind = first.in_scheme(Scheme(options.scheme)) if options.scheme else first
        if options.keep and self.written_kind != first:
            raise OptionError(f"`keep` needs the given tags in the model's own scheme, {first.scheme}")
        self.has_lemmas = LEMMA in self.columns
        # The lemmatiser reads tags, whether or not they are to be written.
        needed = {column.name for column in self.columns} | set(pipeline.lemmatizer.columns if self.has_lemmas else ())
        of_network = list(enumerate(self.predictor.spec.columns))
        self.decoded = {c: column for c, column in of_network if column.name in needed} or dict(of_network[:1])

    def complaints(self, record: Record, given: Given) -> Iterator[tuple[int, str]]:
        for column in self.columns if given else ():
            yield from column.kind.refusals(column.name, column.ids, given[column.name], record.lengths)

    def ids(self, given: Given, words: int) -> Ints | None:  # (words, C)
        """The given tags, as the predictor takes them."""
        known = {name: [None if tag == BLANK else tag for tag in tags] for name, tags in given.items()}
        return self.predictor.spec.tag_ids(known, words) if given else None

    def annotate(self, record: Record, given: Given) -> list[Record]:
        options, ids = self.options, self.ids(given, len(record.words))
        prediction = self.predictor.predict(
            record.words, record.lengths, options, ids, options.confidence, columns=list(self.decoded)
        )
        return [self._reading(record, prediction, r, given) for r in range(options.readings)]

    def _reading(self, record: Record, prediction: Prediction, r: int, given: Given) -> Record:
        options, stopwatch = self.options, self.predictor.stopwatch
        tags, confidence = {}, {}
        for c, column in self.decoded.items():
            tags[column.name] = column.named(prediction.tags[r, :, c])
            scores = prediction.tag_scores[r, :, c]
            confidence[column.name] = np.exp(scores) if options.confidence else scores
            _keep_unknown(column, given.get(column.name, ()), tags[column.name], confidence[column.name])
        if self.has_lemmas:
            with stopwatch("lemmatise"):
                words = self.pipeline.for_lemmas(record.words, record.lengths)
                lemmas, chances = self.pipeline.lemmatizer.lemmatize(words, record.lengths, tags)
                tags[LEMMA.name], confidence[LEMMA.name] = lemmas, np.array(chances)
                _keep_unknown(LEMMA, given.get(LEMMA.name, ()), lemmas, confidence[LEMMA.name])
        reading = replace(
            record,
            tags={column.name: tags[column.name] for column in self.columns},
            confidence={column.name: confidence[column.name] for column in self.columns if options.confidence},
            probabilities=self.probabilities(prediction.sentence_scores[r]),
            is_drawn=options.decode == "sample",
        )
        return self._with_entities(reading, prediction.span_terms[r]) if self.written_kind.marks_entities else reading

    def _with_entities(self, reading: Record, span_terms: Floats) -> Record:
        column, lengths = self.columns[0], reading.lengths
        tags, confidence = reading.tags[column.name], None
        if self.options.confidence:
            confidence = np.full(len(tags), np.nan)
            for start, end, _ in spans_in(tags, lengths):
                confidence[start:end] = np.exp(span_terms[start:end].sum())
        written = [tag or BLANK for tag in column.kind.rewritten(tags, lengths, self.written_kind)]
        all_tags = {**reading.tags, column.name: written}
        return replace(reading, tags=all_tags, entity_column=column.name, entity_confidence=confidence)


def _keep_unknown(column: Column, given: Sequence[str], tags: list[str], confidence: Floats) -> None:
    """Put back the given values that are not among the column's tags, and that decoding thus could not keep."""
    for i, tag in enumerate(given if column.kind.is_open else ()):
        if tag != BLANK and tag not in column.ids:
            tags[i], confidence[i] = tag, 1.0
