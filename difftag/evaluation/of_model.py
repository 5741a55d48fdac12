"""Scoring a model on a gold file: on its words, or from its untokenised text."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from difftag.columns import Answers, Entities, Kind
from difftag.columns.metrics import Scores
from difftag.config.names import SchemeName
from difftag.corpus import segmentation
from difftag.corpus.corpus import Corpus
from difftag.corpus.labelled import LabelledFile
from difftag.errors import OptionError
from difftag.evaluation import alignment
from difftag.evaluation.comparison import Comparison
from difftag.predict.decoding import Decoding
from difftag.predict.trace import trace
from difftag.tagging.annotator import Options
from difftag.tagging.pipeline import LEMMA, Pipeline
from difftag.tagging.stream import annotator_for
from difftag.text.record import Record
from difftag.text.spans import Scheme
from difftag.tokenizer.passages import tokenize


def part_for(pipeline: Pipeline, file: LabelledFile, columns: Sequence[str]) -> Pipeline:
    """The model, or its part for entities if those are asked for, or are all that the file has."""
    extra = pipeline.extra_columns.keys() & columns
    if extra and extra != set(columns):
        raise OptionError(f"{extra.pop()} is scored apart from the other columns; name it alone in `columns`")
    is_implied = pipeline.extra_columns and not columns and file.guess_task() == "ner"
    return pipeline.entities if extra or is_implied else pipeline


def gold_for(pipeline: Pipeline, file: LabelledFile, columns: Sequence[str], scheme: SchemeName | None) -> Corpus:
    """A gold file in `columns`, or else in those of the model's that it fills."""
    if pipeline.is_segmenter:
        return file.corpus({})
    kinds: dict[str, Kind] = {}
    for column in pipeline.chosen(columns):  # the file's scheme need not be the model's
        kinds[column.name] = Entities(Scheme(scheme) if scheme else None) if column.kind.marks_entities else column.kind
    if not columns and not file.held(kinds):  # a lone cell of tags is then the first column's
        kinds = dict(list(kinds.items())[:1])
    return file.corpus(kinds, needed=columns)


def as_tagged(pipeline: Pipeline, file: LabelledFile, gold: Corpus) -> Corpus:
    """A file's gold data in the units that the model tags."""
    return segmentation.as_graphemes(file.with_text(gold)) if pipeline.is_segmenter else gold


def compare(pipeline: Pipeline, gold: Corpus, how: Decoding = Decoding(), probabilities: bool = True) -> Comparison:  # noqa: B008
    """Tag the gold words. With `probabilities`, also find how likely the gold and the predicted tags are."""
    predictor, spec = pipeline.predictor, pipeline.predictor.spec
    gold = gold.only(pipeline.columns)
    probe = None
    if probabilities:
        probe = spec.tag_ids({c.name: gold.written_as(c.name, c.kind) for c in spec.columns}, len(gold.words))
    found = predictor.predict(gold.words, gold.lengths, how, probe=probe)
    tags = {column.name: column.named(found.tags[0, :, c]) for c, column in enumerate(spec.columns)}
    unknown = ~spec.lexicon.knows(gold.words) if probabilities else None

    def answers(name: str, predicted: list[str]) -> Answers:
        kind = pipeline.columns[name].kind
        return Answers(gold.tags[name], predicted, kind, gold.words, gold.lengths, gold.text, unknown)

    by_column = {name: answers(name, tags[name]) for name in gold.tags if name in tags}
    for c, column in enumerate(spec.columns if probabilities else ()):
        if column.name in by_column:
            confidence, of_gold = np.exp(found.tag_scores[0, :, c]), np.exp(found.probe_scores[:, c])
            by_column[column.name] = replace(
                by_column[column.name], confidence=confidence, gold_probability=of_gold, span_terms=found.span_terms[0]
            )
    if LEMMA.name in gold.tags and LEMMA.name not in tags:
        words = pipeline.for_lemmas(gold.words, gold.lengths)
        lemmas, confidence = pipeline.lemmatizer.lemmatize(words, gold.lengths, tags)
        by_column[LEMMA.name] = answers(LEMMA.name, lemmas)
        if probabilities:
            of_gold = pipeline.lemmatizer.probabilities(words, gold.lengths, tags, gold.tags[LEMMA.name])
            by_column[LEMMA.name] = replace(by_column[LEMMA.name], confidence=confidence, gold_probability=of_gold)
    return Comparison(gold, by_column)


def after_each_call(pipeline: Pipeline, comparison: Comparison, how: Decoding) -> list[Scores]:
    """The `joint_score` of a diffusion model's best tags at each step, if it never stopped early."""
    columns = [
        (c, column) for c, column in enumerate(pipeline.predictor.spec.columns) if column.name in comparison.answers
    ]
    if not columns:
        return []
    gold, scores = comparison.gold, []
    found = trace(pipeline.predictor, gold.words, gold.lengths, how)
    for t, best in zip(found.steps, found.best, strict=True):
        answers = {x.name: replace(comparison.answers[x.name], predicted=x.named(best[:, c])) for c, x in columns}
        scores.append({"t": t, "score": Comparison(gold, answers).joint_score()})
    return scores


def from_raw_text(pipeline: Pipeline, gold: Corpus, how: Decoding, text: str | None = None) -> Scores:
    """Tokenise and tag the text that the gold tokens make, or another layout of that `text`, and score all of it."""
    if pipeline.is_segmenter:  # which takes a sentence on each line
        gold = replace(gold, paragraphs=list(range(len(gold.text))))
    text = text or gold.untokenised()
    record = Record.of_text(text, tokenize(text, pipeline.tokenizer))
    [reading] = annotator_for(pipeline, Options(how.decode, how.seed, columns=tuple(gold.tags))).annotate(record, {})
    size = len(reading.lengths)
    predicted = Corpus(
        reading.words,
        reading.lengths,
        np.zeros(len(reading.words), np.int64),
        [str(pipeline.path)] * size,
        [""] * size,
        {name: list(tags) for name, tags in reading.tags.items()},
        {name: pipeline.columns[name].kind for name in reading.tags},
        reading.running.tokens(reading.words, reading.lengths),
    )
    return alignment.scores(gold, predicted)
