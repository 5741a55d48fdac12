"""`eval --report`: one self-contained HTML page. The template escapes all corpus text."""

from collections import Counter
from importlib.resources import files
from pathlib import PurePath
from typing import Any

import jinja2

from difftag.columns import metrics
from difftag.evaluation.comparison import Comparison
from difftag.evaluation.suspects import disagreements

_MATRIX_TAGS = 24
_ERRORS = 300


def render(comparison: Comparison, system: str) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["score"] = lambda value: "n/a" if value is None else f"{value:.2f}"
    environment.filters["count"] = "{:,}".format
    template = environment.from_string(files(__package__).joinpath("report.html").read_text("utf-8"))
    summary, columns = comparison.summary(), list(comparison.answers)
    matrices = {key: _matrix(comparison, column) for key, column in zip(summary["scores"], columns, strict=True)}
    errors = disagreements(comparison, _ERRORS)
    return template.render(
        summary=summary, matrices=matrices, errors=errors, system=system, gold=PurePath(comparison.gold.source).name
    )


def _matrix(comparison: Comparison, column: str) -> dict[str, Any]:
    """The confusion matrix of the tags that are most often confused, in order of frequency."""
    pairs = metrics.confusions(*comparison.gold.kinds[column].comparable(comparison.answers[column]))
    frequency: Counter[str] = Counter()
    trouble: Counter[str] = Counter()
    for (gold, predicted), count in pairs.items():
        frequency[gold] += count
        for tag in (gold, predicted):
            trouble[tag] += count * (gold != predicted)
    tags = sorted((tag for tag, _ in trouble.most_common(_MATRIX_TAGS)), key=lambda tag: -frequency[tag])
    worst = max((count for (gold, predicted), count in pairs.items() if gold != predicted), default=1)
    return {"tags": tags, "counts": pairs, "worst": worst, "left_out": len(trouble) - len(tags)}
