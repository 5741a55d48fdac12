"""Scores as tables."""

from collections.abc import Iterator
from typing import Any

from difftag.cli.terminal import console, inert, print_table

_NAMES = {"upos": "UPOS", "xpos": "XPOS", "feats": "UFeats", "lemma": "Lemmas"}
_MEASURES = {
    "accuracy": "accuracy",
    "unknown_word_accuracy": "unknown words",
    "sentence_accuracy": "sentences",
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "calibration_error": "calibration error",
}
_MOST_TAGS = 50
_CONTEXT = 28  # characters on each side of a suspect


def print_headlines(summaries: dict[str, dict[str, Any]], stderr: bool = True) -> None:
    rows = {
        f"{split} {name}".strip(): scores for split, summary in summaries.items() for name, scores in _rows(summary)
    }
    keys = [key for key in _MEASURES if any(key in scores for scores in rows.values())]
    print_table(
        ["", *map(_MEASURES.__getitem__, keys)], ([name, *map(row.get, keys)] for name, row in rows.items()), stderr
    )


def _rows(summary: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    for column, scores in summary["scores"].items():
        if "strict" in scores:
            yield f"{column}, as conlleval", scores
            yield f"{column}, strict {scores['scheme']}", scores["strict"]
        else:
            yield _NAMES.get(column, column), scores
    if "all_tags" in summary:
        yield "AllTags", {"f1" if "tokens" in summary["scores"] else "accuracy": summary["all_tags"]}


def print_scores(summary: dict[str, Any], details: bool) -> None:
    words, lines = summary["words"], [f"{summary['sentences']:,} sentences, {summary['words']:,} words"]
    for column, scores in summary["scores"].items():
        if (scored := scores.get("scored_words", words)) < words:
            lines.append(f"{inert(column)}: scored {scored:,} of {words:,} words; the rest lack gold tags")
    console().print("\n".join(lines), end="\n\n")
    print_headlines({"": summary}, stderr=False)
    if details and summary.get("calls"):
        header = ["denoiser call", "step", "AllTags" if len(summary["scores"]) > 1 else "score"]
        print_table(header, ([i, *call.values()] for i, call in enumerate(summary["calls"], 1)))
    for column, scores in summary["scores"].items() if details else ():
        parts = sorted(scores.get("per_tag", scores.get("per_type", {})).items(), key=lambda item: -item[1]["gold"])
        if parts:
            title = column if len(parts) <= _MOST_TAGS else f"{column}, the commonest {_MOST_TAGS} of {len(parts)}"
            rows = ([tag, s["precision"], s["recall"], s["f1"], s["gold"]] for tag, s in parts[:_MOST_TAGS])
            print_table([title, "precision", "recall", "F1", "gold"], rows)
        if scores.get("confusions"):
            print_table([f"gold {column}", "predicted", "times"], (list(row.values()) for row in scores["confusions"]))


def print_suspects(suspects: list[dict[str, Any]]) -> None:
    """Three short lines for each, so that a narrow terminal shows them whole."""
    from rich.text import Text

    screen = console()
    for s in suspects:
        word = Text(inert(f"[{s['word']}]"), style="bold")
        left, right = inert(s["left"])[-_CONTEXT:], inert(s["right"])[:_CONTEXT]
        given, predicted = inert(s["given"]), inert(s["predicted"])
        tags = [f"given {given} ({s['given_probability']:.1e}),", f"predicted {predicted} ({s['probability']:.3f})"]
        title = f"  {inert(s['column'])}: "
        separator = " " if len(title) + len(" ".join(tags)) <= 80 else "\n" + " " * len(title)
        screen.print(inert(f"{s['file']}:{s['line']}, sentence {s['sentence']}"), style="dim", soft_wrap=True)
        screen.print(Text.assemble(f"  {left} " if left else "  ", word, f" {right}".rstrip()), soft_wrap=True)
        screen.print(title + separator.join(tags), end="\n\n", soft_wrap=True)
