"""Gold tags beside predicted ones for the same words, and the scores that follow."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from difftag.arrays import Bools, Ints
from difftag.columns import Answers, metrics
from difftag.columns.metrics import Scores
from difftag.corpus.corpus import Corpus

_FLOOR = 0.5  # points of error, so that one perfect column does not hide the others
_ALL_TAGS = 3  # UPOS, XPOS and FEATS


@dataclass(frozen=True)
class Comparison:
    """Each column's answers. What counts as right is up to the column's kind."""

    gold: Corpus
    answers: dict[str, Answers]

    @classmethod
    def joined(cls, parts: Sequence["Comparison"]) -> "Comparison":
        """One after another. They have the same columns, and come from models of one recipe."""
        answers = {name: _joined([part.answers[name] for part in parts]) for name in parts[0].answers}
        return cls(Corpus.joined([part.gold for part in parts]), answers)

    def summary(self) -> Scores:
        """Everything that `eval` reports."""
        kinds = self.gold.kinds
        scores = {kinds[name].score_name(name): kinds[name].scores(answers) for name, answers in self.answers.items()}
        summary: Scores = {"sentences": len(self.gold.lengths), "words": len(self.gold.words), "scores": scores}
        if any(kind.tags_graphemes for kind in kinds.values()):
            summary |= {"sentences": len(self.gold.text), "words": sum(map(len, self.gold.text))}
        if len(self._of_tags) >= _ALL_TAGS:
            summary["all_tags"] = _ratio(self.counts["all_tags"])
        return summary

    @cached_property
    def counts(self) -> dict[str, Ints]:
        """For each measure, a numerator and a denominator for each sentence. Their sums' ratio is the score."""
        counts = {key: value for of_column in self._column_counts.values() for key, value in of_column.items()}
        if len(self._of_tags) > 1:
            counts |= self._jointly("all_tags", self._of_tags)
        if 0 < len(self._of_tags) < len(self.answers):
            counts |= self._jointly("all_columns", list(self.answers))
        return counts

    def headline(self) -> float:
        """The one number that chooses between networks: span F1, or accuracy.

        For several columns, the error rate is their geometric mean, so that a noisy one cannot outweigh the rest.
        """
        errors = np.array([100 - (_ratio(self.main_counts(name)) or 0.0) for name in self._of_tags])
        return float(100 - errors[0] if len(errors) == 1 else 100 + _FLOOR - np.exp(np.log(errors + _FLOOR).mean()))

    def joint_score(self) -> float:
        """The share of words whose every tag is right. With one column, or no word that has all, the first's score."""
        jointly = _ratio(self.counts["all_tags"]) if "all_tags" in self.counts else None
        return jointly if jointly is not None else _ratio(self.main_counts(next(iter(self.answers)))) or 0.0

    def main_counts(self, column: str) -> Ints:  # (2, sentences)
        """Those of a column's accuracy, or of its span F1."""
        return next(iter(self._column_counts[column].values()))

    def matches(self, column: str) -> tuple[Bools, Bools]:
        """Which words have a gold tag in a column, and which of all words have it predicted."""
        return metrics.matches(*self.gold.kinds[column].comparable(self.answers[column]))

    @property
    def _of_tags(self) -> list[str]:
        return [name for name in self.answers if self.gold.kinds[name].is_tag]

    @cached_property
    def _column_counts(self) -> dict[str, dict[str, Ints]]:
        return {name: self.gold.kinds[name].counts(name, answers) for name, answers in self.answers.items()}

    def _jointly(self, measure: str, columns: list[str]) -> dict[str, Ints]:
        scored, right = np.all([self.matches(name) for name in columns], axis=0)
        return metrics.by_sentence(measure, scored, right, self.gold.lengths)


def _joined(parts: list[Answers]) -> Answers:
    joined: dict[str, Any] = {}
    for field in fields(Answers):
        values = [getattr(part, field.name) for part in parts]
        if isinstance(values[0], np.ndarray):
            joined[field.name] = np.concatenate(values)
        elif isinstance(values[0], list):
            joined[field.name] = list(chain.from_iterable(values))
    return replace(parts[0], **joined)


def _ratio(counts: Ints) -> float | None:
    right, total = counts.sum(1).tolist()
    return 100 * right / total if total else None
