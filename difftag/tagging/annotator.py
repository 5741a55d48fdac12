"""What fills in a record: a labeller, which tags its words, or a segmenter, which finds them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np

from difftag.arrays import Floats
from difftag.config.names import SchemeName
from difftag.errors import OptionError, quote
from difftag.model.column import Column
from difftag.predict.decoding import Decoding
from difftag.predict.predictor import Predictor
from difftag.tagging.pipeline import Pipeline
from difftag.text.record import Record

Given = Mapping[str, Sequence[str]]
"""For some columns, each word's tag or BLANK."""


@dataclass(frozen=True)
class Options(Decoding):
    """What to write, besides how to decode it."""

    columns: tuple[str, ...] = ()  # by default, all of the model's
    keep: bool = False
    confidence: bool = False
    scheme: SchemeName | None = None  # by default, the model's

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.scheme not in (None, *get_args(SchemeName)):
            raise OptionError(
                f"`scheme` must be one of {', '.join(get_args(SchemeName))}, not {quote(str(self.scheme))}"
            )


class Annotator(ABC):
    """A pipeline with the options of one call. Files and the Python API both go through it."""

    def __init__(self, pipeline: Pipeline, options: Options) -> None:
        self.pipeline, self.predictor, self.options = pipeline, pipeline.predictor, options
        self.columns: list[Column] = pipeline.chosen(options.columns)
        self.known = pipeline.columns  # those whose given tags it can use, whether or not it writes them

    @property
    def predictors(self) -> list[Predictor]:
        """All that it runs."""
        return [self.predictor]

    @abstractmethod
    def complaints(self, record: Record, given: Given) -> Iterator[tuple[int, str]]:
        """The place of each word that keeps its sentence from being annotated, and why."""

    @abstractmethod
    def annotate(self, record: Record, given: Given) -> list[Record]:
        """A copy of the record for each reading. There must be no `complaints`."""

    def probabilities(self, scores: Floats) -> Floats | None:
        """A reading's `Record.probabilities`, from their logarithms."""
        return np.where(np.isinf(scores), np.nan, np.exp(scores)) if self.options.readings > 1 else None
