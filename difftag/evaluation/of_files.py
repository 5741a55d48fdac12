"""Scoring a tagged file against a gold one."""

from collections.abc import Sequence

from difftag.columns import Answers, kind_of
from difftag.columns.metrics import Scores
from difftag.config.names import SchemeName, Task
from difftag.corpus import segmentation
from difftag.corpus.corpus import Corpus
from difftag.corpus.labelled import LabelledFile
from difftag.errors import Fault, InputError, quote
from difftag.evaluation import alignment
from difftag.evaluation.comparison import Comparison


def compare(
    gold: LabelledFile,
    predicted: LabelledFile,
    task: Task,
    columns: Sequence[str],
    scheme: SchemeName | None,
    raw: bool,
) -> Comparison | Scores:
    """A comparison of the words' tags. If the files cut the text differently, or with `raw`, the aligned scores."""
    kinds = {name: kind_of(name, task, scheme) for name in columns or gold.default_columns(task)}
    if kind_of("", task).tags_graphemes:
        truth, guess = (segmentation.as_characters(file.with_text(file.corpus({}))) for file in (gold, predicted))
        _check_same(truth, guess, "character")
        return _comparison(truth, guess)

    truth = gold.corpus(kinds)
    if not columns and (held := predicted.held(kinds)):
        truth = truth.only(held)
    is_cut_alike = truth.words == predicted.words and truth.sentences() == predicted.corpus({}).sentences()
    if is_cut_alike and not raw:
        return _comparison(truth, predicted.corpus(truth.kinds))
    if not columns and not predicted.held(kinds):  # it is a tokeniser's output
        truth = truth.only(())
    truth, guess = gold.with_text(truth), predicted.with_text(predicted.corpus(truth.kinds))
    if alignment.characters_of(truth) != alignment.characters_of(guess):
        size = min(len(truth.words), len(guess.words)) - 1
        if truth.words[:size] == guess.words[:size] or len(truth.lengths) == len(guess.lengths):
            _check_same(truth, guess, "word")
        _check_same(segmentation.as_characters(truth), segmentation.as_characters(guess), "character")
    return alignment.scores(truth, guess)


def _comparison(gold: Corpus, predicted: Corpus) -> Comparison:
    answers = {
        name: Answers(tags, predicted.tags[name], predicted.kinds[name], gold.words, gold.lengths, gold.text)
        for name, tags in gold.tags.items()
    }
    return Comparison(gold, answers)


def _check_same(gold: Corpus, predicted: Corpus, unit: str) -> None:
    """Fail at the first word, or other `unit`, where the two files differ."""
    start, others = 0, predicted.sentences()
    for i, sentence in enumerate(gold.sentences()):
        other = others[i] if i < len(others) else ()
        if sentence != other:
            differing = (k for k, (a, b) in enumerate(zip(sentence, other, strict=False)) if a != b)
            place = next(differing, min(len(sentence), len(other)))
            expected, found = (quote(s[place]) if place < len(s) else f"no more {unit}s" for s in (sentence, other))
            where = f"sentence {gold.ids[i] or i + 1}, word {place + 1}" if unit == "word" else f"character {place + 1}"
            line = int(predicted.lines[min(start + place, len(predicted.lines) - 1)])
            gold_line = gold.lines[start + min(place, len(sentence) - 1)]
            message = f"{where}: found {found}, expected {expected} as in {gold.source}:{gold_line}"
            raise InputError([Fault(predicted.source, line, message)])
        start += len(sentence)
    if len(others) > len(gold.lengths):
        raise InputError(
            [Fault(predicted.source, int(predicted.lines[start]), f"goes on after the end of {gold.source}")]
        )
