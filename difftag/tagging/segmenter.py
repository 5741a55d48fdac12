"""Running a model of the `segment` task, which cuts the stretches between spaces into words."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from difftag.arrays import Floats, Ints
from difftag.errors import OptionError
from difftag.formats import block
from difftag.predict.predictor import Prediction
from difftag.tagging.annotator import Annotator, Given, Options
from difftag.tagging.pipeline import Pipeline
from difftag.text.batches import positions_of, starts_of
from difftag.text.graphemes import graphemes
from difftag.text.record import Record
from difftag.text.spans import Scheme, spans_in


class Segmenter(Annotator):
    """Takes a record whose words are stretches between spaces, and gives records of the words in those."""

    def __init__(self, pipeline: Pipeline, options: Options) -> None:
        super().__init__(pipeline, options)
        [self.column], self.columns = self.columns, []
        if options.scheme:
            self.column.kind.in_scheme(Scheme(options.scheme))
        if options.keep:
            raise OptionError("`keep` does not apply to a segmenter, which always keeps the spaces that it is given")

    def complaints(self, record: Record, given: Given) -> Iterator[tuple[int, str]]:
        text = record.running
        sizes = text.ends[np.cumsum(record.lengths) - 1] - text.starts[record.firsts]
        for first in record.firsts[sizes > block.MAX_WORDS].tolist():
            yield first, f"this line has more than {block.MAX_WORDS:,} characters, the limit for a segmenter"

    def annotate(self, record: Record, given: Given) -> list[Record]:
        units, lengths = graphemes(record.words)
        found = self.predictor.predict(units, lengths, self.options, None, self.options.confidence)
        ranks = np.repeat(np.arange(self.options.readings)[:, None], len(lengths), axis=1)
        scores = np.zeros((self.options.readings, len(record.lengths)))
        for line, (first, end) in enumerate(record.bounds if self.options.readings > 1 else ()):
            if self.options.n_best > 1:
                ranks[:, first:end], scores[:, line] = _best_combinations(found.sentence_scores[:, first:end])
            else:
                scores[:, line] = found.sentence_scores[:, first:end].sum(1)
        return [self._reading(record, units, lengths, found, *each) for each in zip(ranks, scores, strict=True)]

    def _reading(
        self, record: Record, units: list[str], lengths: Ints, found: Prediction, ranks: Ints, scores: Floats
    ) -> Record:
        """The words that follow from each stretch's reading of the given rank."""
        chosen = np.repeat(ranks, lengths), np.arange(len(units))
        spans = spans_in(self.column.named(found.tags[chosen][:, 0]), lengths)
        firsts = np.array([span.start for span in spans], np.int64)
        words = ["".join(units[start:end]) for start, end, _ in spans]

        stretches = np.searchsorted(starts_of(lengths), firsts, "right") - 1
        sizes = np.array(list(map(len, words)), np.int64)
        before = starts_of(sizes)
        within = before - before[np.arange(len(words)) - positions_of(np.bincount(stretches))]
        text = record.running
        starts, in_file = text.starts[stretches] + within, text.file_starts[stretches] + within
        text = replace(text, starts=starts, ends=starts + sizes, file_starts=in_file, file_ends=in_file + sizes)

        lines = np.searchsorted(record.firsts, stretches, "right") - 1
        confidence = {}
        if self.options.confidence:
            confidence["word"] = np.exp(np.add.reduceat(found.span_terms[chosen], firsts)) if words else np.zeros(0)
        return Record(
            words,
            np.bincount(lines, minlength=len(record.lengths)),
            text,
            confidence=confidence,
            probabilities=self.probabilities(scores),
            is_drawn=self.options.decode == "sample",
        )


def _best_combinations(scores: Floats) -> tuple[Ints, Floats]:  # (count, stretches), (count,)
    """A line's best readings, as a rank for each stretch, from the stretches' own best (count, stretches).

    If one stretch's two best score -1 and -4, and the next one's -2 and -3, the line's two best have the
    ranks (0, 0) and (0, 1), and score -3 and -4. A reading that does not exist scores -inf.
    """
    count = len(scores)
    totals, steps = np.zeros(1), []
    for stretch in scores.T:
        sums = (totals[:, None] + stretch).ravel()
        steps.append(np.argsort(-sums, kind="stable")[:count])
        totals = sums[steps[-1]]
    ranks, kept = np.zeros(scores.shape, np.int64), np.arange(count)
    for i in reversed(range(len(steps))):
        kept, ranks[:, i] = np.divmod(steps[i][kept], count)
    ranks[np.isinf(totals)] = 0
    return ranks, totals
