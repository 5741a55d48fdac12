"""The places where the gold tags and the predicted ones differ. Some are the annotators' mistakes."""

from collections.abc import Sequence

import numpy as np

from difftag.columns.metrics import Scores
from difftag.evaluation.comparison import Comparison
from difftag.text.batches import starts_of
from difftag.text.record import BLANK

_CONTEXT = 6  # words on each side
_LAST = 2.0  # sorts after every probability


def disagreements(comparison: Comparison, count: int) -> list[Scores]:
    """A row for each wrong tag or entity. From a model, the least probable gold tags come first."""
    found = []
    for column, answers in comparison.answers.items():
        kind, (scored, right) = comparison.gold.kinds[column], comparison.matches(column)
        chances = np.zeros(len(right))
        if answers.gold_probability is not None:
            # A model gives no chance to a bundle or a lemma that it never saw, which says nothing of that one.
            chances = np.where((answers.gold_probability == 0) & kind.is_open, _LAST, answers.gold_probability)
        for start, end in kind.errors(answers, scored & ~right):
            worst = start + int(np.where(right[start:end], np.inf, chances[start:end]).argmin())
            found.append((chances[worst], start, end, worst, column))
    return [_row(comparison, column, start, end, worst) for _, start, end, worst, column in sorted(found)[:count]]


def _row(comparison: Comparison, column: str, start: int, end: int, worst: int) -> Scores:
    """For the words from `start` to `end`, with the line and the probabilities of the `worst` of them."""
    gold, answers, firsts = comparison.gold, comparison.answers[column], starts_of(comparison.gold.lengths)
    sentence = int(np.searchsorted(firsts, start, "right")) - 1
    first, last = firsts[sentence], firsts[sentence] + gold.lengths[sentence]

    def shown(cells: Sequence[str | None]) -> str:
        return " ".join(cell or BLANK for cell in cells[start:end])

    row: Scores = {
        "file": gold.sources[sentence],
        "line": int(gold.lines[worst]),
        "sentence": gold.ids[sentence] or str(sentence + 1),
        "column": column,
        "word": shown(gold.words),
        "given": shown(answers.gold),
        "predicted": shown(answers.predicted),
        "left": " ".join(gold.words[max(first, start - _CONTEXT) : start]),
        "right": " ".join(gold.words[end : min(last, end + _CONTEXT)]),
    }
    if answers.confidence is not None and answers.gold_probability is not None:
        row["probability"] = float(answers.confidence[worst])
        row["given_probability"] = float(answers.gold_probability[worst])
    return row
