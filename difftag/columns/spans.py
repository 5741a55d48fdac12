"""Columns whose tags mark spans: named entities, and the words that a segmenter finds."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any, ClassVar, Self

import numpy as np

from difftag.arrays import Bools, Ints
from difftag.columns import metrics
from difftag.columns.kind import Answers, Complaints, Gold, Kind
from difftag.columns.metrics import Scores
from difftag.text.batches import starts_of
from difftag.text.cells import is_entity_label
from difftag.text.record import BLANK
from difftag.text.spans import OUTSIDE, Scheme, Span, spans_in


class SpanKind(Kind):
    """What all columns of spans share. They are scored by whole spans."""

    @property
    def scheme(self) -> Scheme:
        raise NotImplementedError

    def items(self, tags: Sequence[str | None], lengths: Ints) -> list[Span]:
        return spans_in([tag or OUTSIDE for tag in tags], lengths)

    def spans(self, answers: Answers) -> tuple[list[Span], list[Span]]:
        """The gold spans and the predicted ones."""
        gold, predicted = _where_known(answers)
        return spans_in(gold, answers.lengths), spans_in(predicted, answers.lengths)

    def scores(self, answers: Answers) -> Scores:
        gold, predicted = self.spans(answers)
        scores = metrics.span_scores(gold, predicted)
        if answers.span_terms is not None:
            truth = set(gold)
            confidence = np.exp([answers.span_terms[start:end].sum() for start, end, _ in predicted])
            scores |= metrics.calibration(confidence, np.array([span in truth for span in predicted], bool))
        return scores

    def counts(self, column: str, answers: Answers) -> dict[str, Ints]:
        """F1 is twice the right spans, over the gold and the predicted ones."""
        gold, predicted = self.spans(answers)
        starts = starts_of(answers.lengths)

        def per_sentence(spans: Collection[Span]) -> Ints:
            owners = np.searchsorted(starts, [span.start for span in spans], "right") - 1
            return np.bincount(owners, minlength=len(starts))

        return {"f1": np.array([2 * per_sentence({*gold} & {*predicted}), per_sentence(gold + predicted)])}

    def errors(self, answers: Answers, wrong: Bools) -> list[tuple[int, int]]:
        """Gold and predicted spans that overlap are one mistake."""
        groups: list[tuple[int, int]] = []
        gold, predicted = self.spans(answers)
        for start, end, _ in sorted({*gold} ^ {*predicted}):
            if groups and start < groups[-1][1]:
                groups[-1] = groups[-1][0], max(end, groups[-1][1])
            else:
                groups.append((start, end))
        return [(start, end) for start, end in groups if wrong[start:end].any()]


@dataclass(frozen=True)
class Entities(SpanKind):
    """Named entities, in a scheme such as IOB2."""

    known_scheme: Scheme | None = None  # None until a file has shown it

    name: ClassVar[str] = "entities"
    classes_are: ClassVar[str] = "types"
    marks_entities: ClassVar[bool] = True

    @property
    def scheme(self) -> Scheme:
        assert self.known_scheme is not None
        return self.known_scheme

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, "scheme": self.scheme.name}

    def gold(self, cells: list[str], words: list[str], in_misc: bool) -> Gold:
        """A blank is unknown, unless the file marks only its entities in MISC, and so never says O."""
        blank = OUTSIDE if in_misc and OUTSIDE not in cells else None
        return [blank if cell == BLANK else cell for cell in cells]

    def fitted(self, gold: Gold, lengths: Ints) -> Self:
        return replace(self, known_scheme=self.known_scheme or Scheme.detect(gold, lengths))

    def faults(self, gold: Gold, lengths: Ints, strict: bool) -> Complaints:
        """Tags that are no labels, and when `strict`, those that cannot follow one another."""
        labels = [tag or None for tag in gold]
        for i, complaint in self.scheme.misspelt(gold):
            labels[i] = None
            if gold[i]:
                yield i, complaint
        if strict:
            yield from self.scheme.illegal(labels, lengths)

    def mended(self, gold: Gold, lengths: Ints) -> tuple[Gold, list[tuple[int, str]]]:
        tags, notes = list(gold), []
        for i in self.scheme.stray_starts(gold, lengths):
            tags[i] = f"B{str(gold[i])[1:]}"
            notes.append((i, f"{gold[i]} starts an entity, so it is read as {tags[i]}"))
        return tags, notes

    def classes(self, gold: Gold) -> Counter[str]:
        return Counter(tag[2:] for tag in gold if tag and tag != OUTSIDE)

    def statistics(self, gold: Gold, lengths: Ints) -> dict[str, Any]:
        types = Counter(span.type for span in self.items(gold, lengths))
        return {"scheme": str(self.scheme), "entities": dict(types.most_common())}

    def tagset(self, gold: Gold) -> tuple[str, ...]:
        types = self.classes(gold)
        return self.scheme.tagset(types) if types else ()

    def recognises(self, tagset: Collection[str], cell: str, word: str) -> bool:
        return cell in tagset or is_entity_label(cell)

    def refusals(self, column: str, tagset: Collection[str], given: Sequence[str], lengths: Ints) -> Complaints:
        yield from super().refusals(column, tagset, given, lengths)
        yield from self.scheme.illegal([tag if tag in tagset else None for tag in given], lengths)

    def in_scheme(self, scheme: Scheme) -> "Entities":
        return Entities(scheme)

    def rewritten(self, tags: Sequence[str | None], lengths: Ints, other: Kind) -> Gold:
        if other.scheme is None or other.scheme == self.scheme:
            return list(tags)
        written = other.scheme.write(self.items(tags, lengths), lengths)
        return [old and new for old, new in zip(tags, written, strict=True)]

    def scores(self, answers: Answers) -> Scores:
        """As conlleval counts spans, and also strictly by the scheme."""
        gold, predicted = _where_known(answers)
        predicted_scheme = answers.predicted_kind.scheme or self.scheme
        strict = metrics.span_scores(
            self.scheme.strict_spans(gold, answers.lengths), predicted_scheme.strict_spans(predicted, answers.lengths)
        )
        return super().scores(answers) | {
            "mode": "conlleval",
            "scheme": str(self.scheme),
            "strict": strict,
            "scored_words": int(_in_complete_sentence(answers).sum()),
        }

    def score_name(self, column: str) -> str:
        return "ner"


class WordBoundaries(SpanKind):
    """Segmentation as tagging: each grapheme begins, continues or ends a word, or is one."""

    name = "word boundaries"
    tags_graphemes = True

    COLUMN = "words"
    TYPE = "W"

    @property
    def scheme(self) -> Scheme:
        return Scheme("bioes")

    def tagset(self, gold: Gold) -> tuple[str, ...]:
        return self.scheme.tagset([self.TYPE])[1:]

    def spans(self, answers: Answers) -> tuple[list[Span], list[Span]]:
        """The gold spans are the file's own words. One that holds a space is a word that no tags can show."""
        sizes = (len("".join(token.form.split())) for sentence in answers.text for token in sentence)
        word_ends = set(accumulate(sizes))
        cuts = [i for i, end in enumerate(accumulate(map(len, answers.words)), 1) if end in word_ends]
        gold = [Span(start, end, self.TYPE) for start, end in pairwise([0, *cuts])]
        return gold, self.items(answers.predicted, answers.lengths)

    def scores(self, answers: Answers) -> Scores:
        return {key: value for key, value in super().scores(answers).items() if key != "per_type"}


def _in_complete_sentence(answers: Answers) -> Bools:
    """The words of sentences with no unknown gold tag. Only there can spans be scored."""
    known = np.array([tag is not None for tag in answers.gold])
    return np.repeat(np.logical_and.reduceat(known, starts_of(answers.lengths)), answers.lengths)


def _where_known(answers: Answers) -> tuple[list[str], list[str]]:
    """The gold and the predicted tags, with O throughout the sentences that cannot be scored."""
    complete = _in_complete_sentence(answers).tolist()

    def masked(tags: Sequence[str | None]) -> list[str]:
        return [tag if tag and is_scored else OUTSIDE for tag, is_scored in zip(tags, complete, strict=True)]

    return masked(answers.gold), masked(answers.predicted)
