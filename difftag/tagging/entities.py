"""Tagging with both of a model's networks: its tagger, and the one that finds entities."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from difftag.errors import OptionError
from difftag.predict.predictor import Predictor
from difftag.tagging.annotator import Annotator, Given, Options
from difftag.tagging.labeller import Labeller
from difftag.tagging.pipeline import Pipeline
from difftag.text.record import Record

_OTHER_SEED = 0x5EED5EED


def entity_labeller(pipeline: Pipeline, options: Options) -> Labeller:
    """For the extra column. With the tagger's seed, its draws would follow the tagger's."""
    return Labeller(pipeline.entities, replace(options, columns=(), seed=options.seed ^ _OTHER_SEED))


class WithEntities(Annotator):
    """Gives each word its tags and lemma, and then marks the entities. Neither network sees the other's answers."""

    def __init__(self, pipeline: Pipeline, options: Options) -> None:
        super().__init__(pipeline, options)
        *names, entity_name = (column.name for column in self.columns)
        if options.n_best > 1:
            raise OptionError(f"`n_best` ranks either {entity_name} or the other columns; ask for them apart")
        self.of_tags = Labeller(pipeline, replace(options, columns=tuple(names), scheme=None))
        self.of_entities = entity_labeller(pipeline, options)
        self.known = self.of_tags.known | self.of_entities.known

    @property
    def predictors(self) -> list[Predictor]:
        return [self.of_tags.predictor, self.of_entities.predictor]

    def complaints(self, record: Record, given: Given) -> Iterator[tuple[int, str]]:
        return chain(self.of_tags.complaints(record, given), self.of_entities.complaints(record, given))

    def annotate(self, record: Record, given: Given) -> list[Record]:
        return list(map(_joined, self.of_tags.annotate(record, given), self.of_entities.annotate(record, given)))


def _joined(tagged: Record, marked: Record) -> Record:
    probabilities = marked.probabilities
    if probabilities is not None and tagged.probabilities is not None:
        probabilities = probabilities * tagged.probabilities
    return replace(
        marked,
        tags={**tagged.tags, **marked.tags},
        confidence={**tagged.confidence, **marked.confidence},
        probabilities=probabilities,
    )
