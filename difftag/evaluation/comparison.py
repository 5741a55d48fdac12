"""Gold tags beside predicted ones, from a model or from a second file."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from difftag.arrays import Bools, Floats
from difftag.config.settings import UD_COLUMNS, SchemeName, Task
from difftag.corpus import segmentation
from difftag.corpus.corpus import Corpus, Document
from difftag.errors import DifftagError, Fault, InputError, quote
from difftag.evaluation import metrics
from difftag.evaluation.metrics import Scores
from difftag.model.spec import Model
from difftag.predict.decoding import Decoding
from difftag.predict.predictor import Predictor
from difftag.predict.trace import trace
from difftag.text.batches import starts_of
from difftag.text.spans import OUTSIDE, Scheme, Span, spans_in

_FLOOR = 0.5  # points of error, so that one perfect column does not hide the others
_CONTEXT = 6  # words on each side


@dataclass(frozen=True)
class Comparison:
    task: Task
    gold: Corpus
    predicted: dict[str, list[Any]]
    scheme: Scheme | None = None  # of the predicted tags
    # The rest only a model can give.
    unknown: Bools | None = None
    confidence: dict[str, Floats] = field(default_factory=dict)
    gold_probability: dict[str, Floats] = field(default_factory=dict)
    span_terms: Floats | None = None

    @classmethod
    def of_model(cls, predictor: Predictor, gold: Corpus, how: Decoding, probabilities: bool = True) -> "Comparison":
        model = predictor.model
        columns = {c: column for c, column in enumerate(model.columns) if column.name in gold.tags}
        scheme, comparable = model.columns[0].scheme, gold
        if scheme and scheme != gold.scheme:
            comparable = _in_scheme(gold, scheme)
        probe = model.tag_ids(comparable.tags, len(gold.words)) if probabilities else None
        found = predictor.predict(gold.words, gold.lengths, how, probe=probe)
        tags = {column.name: column.named(found.tags[0, :, c]) for c, column in columns.items()}
        plain = cls(model.recipe.task, gold, tags, scheme)
        if not probabilities:
            return plain
        return replace(
            plain,
            unknown=~model.lexicon.knows(gold.words),
            confidence={column.name: np.exp(found.tag_scores[0, :, c]) for c, column in columns.items()},
            gold_probability={column.name: np.exp(found.probe_scores[:, c]) for c, column in columns.items()},
            span_terms=found.span_terms[0],
        )

    @classmethod
    def of_files(
        cls, gold: Document, predicted: Document, task: Task, columns: tuple[str, ...], scheme: SchemeName | None
    ) -> "Comparison":
        if task == "segment":
            truth, guess = (_as_characters(document) for document in (gold, predicted))
        else:
            columns = columns or gold.default_columns(task)
            columns = tuple(filter(predicted.fills, columns)) or columns
            truth = gold.corpus(task, columns, scheme, legal=False)
            guess = predicted.corpus(task, columns, truth.scheme.name if truth.scheme else None, legal=False)
        _check_aligned(truth, guess, "character" if task == "segment" else "word")
        return cls(task, truth, guess.tags, guess.scheme)

    def summary(self) -> Scores:
        """Everything that `eval` reports."""
        gold = self.gold
        scores: Scores = {}
        summary: Scores = {"sentences": len(gold.text or gold.lengths), "words": len(gold.words), "scores": scores}
        if self.task == "tag":
            scores |= {column: self._tag_scores(column) for column in gold.tags}
        else:
            scores["ner" if self.task == "ner" else segmentation.COLUMN] = self._span_scores()
        if self.task == "segment":
            summary["words"] = scores[segmentation.COLUMN]["gold"]
        if set(UD_COLUMNS) <= set(gold.tags):
            scored, right = np.all([metrics.matches(*self.pair(column)) for column in UD_COLUMNS], axis=0)
            summary["all_tags"] = metrics.percent(right[scored])
        return summary

    def by_sentence(self) -> dict[str, list[list[int]]]:
        """For each measure, a numerator and a denominator for each sentence. Their sums' ratio is the score."""
        starts, counts = starts_of(self.gold.lengths), {}
        if self.task != "tag":  # F1 is twice the right spans, over the gold and the predicted ones
            gold, predicted = self._spans
            spans = [[*set(gold) & set(predicted)] * 2, gold + predicted]
            owners = (np.searchsorted(starts, [span.start for span in side], "right") - 1 for side in spans)
            return {"f1": [np.bincount(side, minlength=len(starts)).tolist() for side in owners]}
        matches = {column: np.array(metrics.matches(*self.pair(column))) for column in self.gold.tags}
        if len(matches) > 1:
            matches["all_tags"] = np.all(list(matches.values()), axis=0)
        for name, (scored, right) in matches.items():
            counts[name] = hits, totals = np.add.reduceat([right & scored, scored], starts, axis=1, dtype=int)
            counts[f"{name}_sentences"] = np.array([(hits == totals) & (totals > 0), totals > 0], int)
        return {name: sides.tolist() for name, sides in counts.items()}

    def after_each_call(self, predictor: Predictor, how: Decoding) -> list[Scores]:
        """The `whole_score` of a diffusion model's best tags at each step, if it never stopped early."""
        found, columns = (
            trace(predictor, self.gold.words, self.gold.lengths, how),
            predictor.model.chosen([*self.predicted]),
        )
        scores = []
        for t, best in zip(found.steps, found.best, strict=True):
            tags = {column.name: column.named(best[:, c]) for c, column in columns.items()}
            scores.append({"t": t, "score": replace(self, predicted=tags).whole_score()})
        return scores

    def whole_score(self) -> float:
        """Span F1, or the share of words that are right in every column. If no word has all, in the first."""
        counts = self.by_sentence()
        whole = counts.get("all_tags")
        right, scored = whole if whole and any(whole[1]) else next(iter(counts.values()))
        return 100 * sum(right) / max(sum(scored), 1)

    def headline(self) -> float:
        """The one number that chooses between models: span F1, or accuracy.

        For several columns, the error rate is their geometric mean, so that a noisy one cannot outweigh the rest.
        """
        if self.task != "tag":
            return float(metrics.span_scores(*self._spans)["f1"])
        pairs = (metrics.matches(*self.pair(column)) for column in self.gold.tags)
        errors = np.array([100 - (metrics.percent(right[scored]) or 0.0) for scored, right in pairs])
        return float(100 + _FLOOR - np.exp(np.log(errors + _FLOOR).mean()))

    def pair(self, column: str) -> tuple[list[str | None], list[str | None]]:
        """A column's gold and predicted tags, as they are compared."""
        gold, predicted = self.gold.tags[column], self.predicted[column]
        if self.scheme and self.scheme != self.gold.scheme:
            return _in_scheme(self.gold, self.scheme).tags[column], predicted
        if column != "feats":
            return gold, predicted
        plain = {bundle: bundle and metrics.universal_features(bundle) for bundle in {*gold, *predicted}}
        return [plain[bundle] for bundle in gold], [plain[bundle] for bundle in predicted]

    def disagreements(self, count: int) -> list[Scores]:
        """Words whose gold tag is not the predicted one. From a model, the least probable gold tags first."""
        found = []
        for column in self.gold.tags:
            scored, right = metrics.matches(*self.pair(column))
            chance = self.gold_probability.get(column, np.zeros(len(right)))
            # The model gives no chance to a FEATS bundle that it never saw, which says nothing of the bundle.
            unseen = (chance == 0) & (column == "feats") & bool(self.gold_probability)
            found += [(2.0 if unseen[i] else chance[i], i, column) for i in np.flatnonzero(scored & ~right).tolist()]
        return [self._describe(i, column) for _, i, column in sorted(found)[:count]]

    def _describe(self, i: int, column: str) -> Scores:
        gold, starts = self.gold, starts_of(self.gold.lengths)
        sentence = int(np.searchsorted(starts, i, "right")) - 1
        start, end = starts[sentence], starts[sentence] + gold.lengths[sentence]
        row = {
            "file": gold.source,
            "line": int(gold.lines[i]),
            "sentence": gold.ids[sentence] or str(sentence + 1),
            "column": column,
            "word": gold.words[i],
            "given": gold.tags[column][i],
            "predicted": self.predicted[column][i] or "_",
            "left": " ".join(gold.words[max(start, i - _CONTEXT) : i]),
            "right": " ".join(gold.words[i + 1 : min(end, i + 1 + _CONTEXT)]),
        }
        if self.confidence:
            row["probability"] = float(self.confidence[column][i])
            row["given_probability"] = float(self.gold_probability[column][i])
        return row

    def _tag_scores(self, column: str) -> Scores:
        scores = metrics.tag_scores(*self.pair(column), self.gold.lengths, self.unknown)
        if self.confidence:
            # A probability is of the whole tag, the features that udeval ignores included.
            scored, right = metrics.matches(self.gold.tags[column], self.predicted[column])
            scores |= metrics.calibration(self.confidence[column][scored], right[scored])
        return scores

    def _span_scores(self) -> Scores:
        gold, predicted = self._spans
        scores = metrics.span_scores(gold, predicted)
        if self.task == "ner" and self.gold.scheme and self.scheme:
            sides = zip((self.gold.scheme, self.scheme), self._span_tags, strict=True)
            strict = metrics.span_scores(*(scheme.strict_spans(tags, self.gold.lengths) for scheme, tags in sides))
            scores |= {"mode": "conlleval", "scheme": str(self.gold.scheme), "strict": strict}
            scores["scored_words"] = int(self._complete.sum())
        else:
            del scores["per_type"]
        if self.span_terms is not None:
            sureness = np.exp([self.span_terms[start:end].sum() for start, end, _ in predicted])
            truth = set(gold)
            scores |= metrics.calibration(sureness, np.array([span in truth for span in predicted], bool))
        return scores

    @cached_property
    def _complete(self) -> Bools:
        """The words of sentences with no unknown gold tag. Only there can spans be scored."""
        [tags] = self.gold.tags.values()
        known = np.logical_and.reduceat(np.array([tag is not None for tag in tags]), starts_of(self.gold.lengths))
        return np.repeat(known, self.gold.lengths)

    @cached_property
    def _span_tags(self) -> list[list[str]]:
        sides = (*self.gold.tags.values(), *self.predicted.values())
        return [
            [tag if tag and ok else OUTSIDE for tag, ok in zip(tags, self._complete.tolist(), strict=True)]
            for tags in sides
        ]

    @cached_property
    def _spans(self) -> list[list[Span]]:
        return [spans_in(tags, self.gold.lengths) for tags in self._span_tags]


def gold_for(model: Model, document: Document, columns: tuple[str, ...], scheme: SchemeName | None) -> Corpus:
    """A gold file as `model` is scored on it: in `columns`, or else those of the model's that it fills."""
    task = model.recipe.task
    if task == "segment":
        return segmentation.as_graphemes(replace(document.corpus(task, ()), text=document.text()))
    names = [column.name for column in model.chosen(columns).values()]
    if not columns and task == "ner" and not document.fills(names[0]):
        gold = document.corpus(task, document.default_columns(task), scheme, legal=False)  # under another key
        return replace(gold, tags=dict(zip(names, gold.tags.values(), strict=True)))
    if not columns and document.format != "conllu":
        names = [name for name in names if name in document.default_columns(task)] or names[:1]
    elif not columns:
        names = list(filter(document.fills, names)) or names
    return document.corpus(task, names, scheme, legal=False)


def _in_scheme(corpus: Corpus, scheme: Scheme) -> Corpus:
    [(column, tags)] = corpus.tags.items()
    written = scheme.write(spans_in([tag or OUTSIDE for tag in tags], corpus.lengths), corpus.lengths)
    return replace(corpus, tags={column: [old and new for old, new in zip(tags, written, strict=True)]}, scheme=scheme)


def _as_characters(document: Document) -> Corpus:
    """A segmented file as one run of tagged characters, so that its sentence breaks do not matter."""
    corpus, text = document.corpus("segment", ()), document.text()
    words = ["".join(token.form.split()) for sentence in text for token in sentence]
    sizes = [sum(len("".join(token.form.split())) for token in sentence) for sentence in text]
    spans = (Span(a, b, "W") for a, b in pairwise(accumulate(map(len, words), initial=0)) if a < b)
    lengths, lines = np.array([sum(sizes)]), np.repeat(corpus.lines[starts_of(corpus.lengths)], sizes)
    tags: list[str | None] = list(segmentation.SCHEME.write(spans, lengths))
    characters = list("".join(words))
    return Corpus(
        corpus.source, characters, lengths, lines, [""], {segmentation.COLUMN: tags}, segmentation.SCHEME, text
    )


def _check_aligned(gold: Corpus, predicted: Corpus, unit: str) -> None:
    """Fail at the first word where the two files differ."""
    start, others = 0, predicted.sentences()
    for i, sentence in enumerate(gold.sentences()):
        other = others[i] if i < len(others) else ()
        if sentence != other:
            place = next((k for k, pair in enumerate(zip(sentence, other, strict=False)) if pair[0] != pair[1]), None)
            place = min(len(sentence), len(other)) if place is None else place
            expected, found = (quote(s[place]) if place < len(s) else f"no more {unit}s" for s in (sentence, other))
            where = f"sentence {gold.ids[i] or i + 1}, word {place + 1}" if unit == "word" else f"character {place + 1}"
            line = int(predicted.lines[min(start + place, len(predicted.lines) - 1)])
            gold_line = gold.lines[start + min(place, len(sentence) - 1)]
            message = f"{where}: found {found}, expected {expected} as in {gold.source}:{gold_line}"
            if unit == "word" and "".join(gold.words) == "".join(predicted.words):
                message += "; to score the cutting into words, use --task segment"
            raise InputError([Fault(predicted.source, line, message)])
        start += len(sentence)
    if len(others) > len(gold.lengths):
        raise DifftagError(f"{predicted.source}:{predicted.lines[start]}: goes on after the end of {gold.source}")
