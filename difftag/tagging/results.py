"""What the Python API gives back: documents, sentences and entities."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from difftag.tagging import display
from difftag.text.record import Record

if TYPE_CHECKING:
    from conllu import TokenList


class Entity(NamedTuple):
    """A named entity. `start` and `end` count its sentence's words, and every end is exclusive."""

    start: int
    end: int
    type: str
    text: str  # as the source has it
    probability: float | None = None
    start_char: int | None = None  # in the document's text; None if only words were given
    end_char: int | None = None


@dataclass(slots=True, repr=False)
class Tagged:
    """One tagged sentence. It iterates as tuples of a word and its tags."""

    words: list[str]
    columns: dict[str, list[str]]
    confidence: dict[str, list[float]] = field(default_factory=dict)
    entities: list[Entity] = field(default_factory=list)
    probability: float | None = None
    alternatives: list["Tagged"] = field(default_factory=list)
    offsets: list[tuple[int, int]] = field(default_factory=list)  # of each word, in the document's text
    source: Any = field(default=None, compare=False)  # that text, or the sentence that was given
    listed: Sequence[str] | None = field(default=None, compare=False)  # the columns in its tuples, if not all
    entity_column: str | None = field(default=None, compare=False)

    @property
    def tags(self) -> list[str]:
        """The first column's tags."""
        return next(iter(self.columns.values()))

    @property
    def text(self) -> str:
        """The sentence as its document has it, or else its words between spaces."""
        return self.source[self.offsets[0][0] : self.offsets[-1][1]] if self.offsets else " ".join(self.words)

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[tuple[str, ...]]:
        names = self.columns if self.listed is None else self.listed
        return zip(self.words, *map(self.columns.__getitem__, names), strict=True)

    def __repr__(self) -> str:
        return f"<Tagged {display.brief(self.words, self.columns)}>"

    def __str__(self) -> str:
        return display.as_table(self.words, self.columns, self.confidence)

    def _repr_html_(self) -> str:
        return display.as_html(self.words, self.columns, self.confidence)

    def to_conllu(self) -> "TokenList":
        """A copy of the `TokenList` that was tagged, or a new one, with the tags filled in."""
        from difftag.tagging.token_lists import as_token_list

        return as_token_list(self)


@dataclass(slots=True, repr=False)
class Document:
    """A text, cut into tagged sentences."""

    text: str
    sentences: list[Tagged]

    @property
    def entities(self) -> list[Entity]:
        return [entity for sentence in self.sentences for entity in sentence.entities]

    def __len__(self) -> int:
        return len(self.sentences)

    def __iter__(self) -> Iterator[Tagged]:
        return iter(self.sentences)

    def __repr__(self) -> str:
        return display.first_few([display.brief(s.words, s.columns) for s in self._shown()], len(self), "Document")

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.sentences))

    def _repr_html_(self) -> str:
        return "".join(sentence._repr_html_() for sentence in self._shown()) + display.html_for_rest(len(self))

    def _shown(self) -> list[Tagged]:
        return self.sentences[: display.MOST_SENTENCES]


def sentences_in(readings: list[Record], listed: Sequence[str] | None = None) -> list[Tagged]:
    """Cut readings into their sentences. Each has the others' as its alternatives."""
    best, *others = (_sentences(reading, listed) for reading in readings)
    for sentence, *alternatives in zip(best, *others, strict=True) if others else ():
        sentence.alternatives = [other for other in alternatives if other.probability is not None]
    return best


def _sentences(reading: Record, listed: Sequence[str] | None) -> list[Tagged]:
    words, tags, text = reading.words, reading.tags.items(), reading.text
    confidence = [(name, values.tolist()) for name, values in reading.confidence.items()]
    offsets = list(zip(text.file_starts.tolist(), text.file_ends.tolist(), strict=True)) if text else []
    sentences = [
        Tagged(
            words[a:b],
            {name: values[a:b] for name, values in tags},
            {name: values[a:b] for name, values in confidence},
            offsets=offsets[a:b],
            listed=listed,
            entity_column=reading.entity_column,
        )
        for a, b in reading.bounds
    ]
    if reading.probabilities is not None:
        for sentence, probability in zip(sentences, reading.probabilities.tolist(), strict=True):
            sentence.probability = None if np.isnan(probability) else probability
    for start, end, kind in reading.entities:
        number = reading.sentence_of(start)
        first = reading.bounds[number][0]
        chance = None if reading.entity_confidence is None else float(reading.entity_confidence[start])
        entity = Entity(start - first, end - first, kind, " ".join(words[start:end]), chance)
        if text:
            source, start_char, end_char = reading.located(start, end)
            entity = entity._replace(text=source, start_char=start_char, end_char=end_char)
        sentences[number].entities.append(entity)
    return sentences
