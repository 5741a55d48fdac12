"""The model that a run starts from (`--init`), and its description widened to new words and tags."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from difftag.arrays import Ints
from difftag.columns.kind import Gold
from difftag.config.settings import Recipe
from difftag.corpus.corpus import Corpus
from difftag.crf import UNKNOWN
from difftag.errors import DifftagError
from difftag.model.archive import network_file
from difftag.model.column import Column
from difftag.model.spec import ModelSpec
from difftag.nn.network import Network
from difftag.nn.storage import float_weights
from difftag.tagging.pipeline import Pipeline
from difftag.training.listener import Listener
from difftag.training.transfer import transfer

# A column is in another tag set if over this share of its tags is new, and as much of what the parent says is not used.
_MOST_APART, _MOST_APART_IF_OPEN = 0.05, 0.3
_SAMPLE_WORDS = 20_000  # that show what it says


class Parent:
    """A trained model, whose network and components a new one takes over."""

    def __init__(self, path: Path, for_entities: bool) -> None:
        self.path, self.for_entities = path, for_entities
        with network_file(path, for_entities) as file:
            self.pipeline = Pipeline.load(file, "cpu", threads=1)
        self.spec = self.pipeline.predictor.spec

    def described(self, recipe: Recipe) -> Recipe:
        """`recipe`, as far as its lexicon and schedule depend on the network, which is the parent's."""
        shape = self.spec.architecture
        embedding = replace(
            recipe.embedding,
            features=shape.embedding.features,
            characters=shape.embedding.characters,  # type: ignore[arg-type]
            bigrams=bool(self.spec.lexicon.bigrams),
        )
        pretrained = str(self.path) if self.spec.transformer else None
        encoder = replace(recipe.encoder, kind=shape.encoder.kind, pretrained=pretrained)  # type: ignore[arg-type]
        order = max(column.order for column in self.spec.columns)
        linear = replace(recipe.linear, features=shape.linear.features)
        recurrent = replace(recipe.recurrent, features=shape.recurrent.features if shape.recurrent else ())
        return replace(recipe, embedding=embedding, encoder=encoder, linear=linear, recurrent=recurrent, order=order)

    def familiar(self, gold: Corpus) -> Corpus:
        """With its words as the parent reads them, and its entities in the parent's scheme."""
        own = self.spec.columns[0].kind
        kinds = {name: own if kind.marks_entities and own.marks_entities else kind for name, kind in gold.kinds.items()}
        tags = {name: gold.written_as(name, kind) for name, kind in kinds.items()}
        return replace(gold, words=self.spec.truecased(gold.words, gold.lengths), tags=tags, kinds=kinds)

    def widened(self, new: ModelSpec, gold: Corpus, others: list[str], listener: Listener) -> ModelSpec:
        """The parent's description, with the words and tags of `new`. `others` are all the data's columns."""
        old = self.spec
        if self.pipeline.is_segmenter != new.columns[0].kind.tags_graphemes:
            finds = "finds words" if self.pipeline.is_segmenter else "tags words"
            raise DifftagError(f"{self.path}: this model {finds}, so it cannot be the start of this recipe's")
        sample = gold.first(_SAMPLE_WORDS)
        predicted = self.tags(sample.words, sample.lengths, new)
        columns = {column.name: self._widened(column, gold, predicted, listener) for column in new.columns}
        # Spans are a model's only column. Otherwise it keeps those that the data lacks.
        if not any(column.kind.scheme for column in (*old.columns, *new.columns)):
            kept = {
                column.name: column for column in old.columns if column.name in columns or column.name not in others
            }
            columns = kept | columns
        spec = replace(
            old,
            lexicon=old.lexicon.joined(new.lexicon),
            columns=tuple(columns.values()),
            casing=old.casing.with_new_words(gold.words, gold.lengths, old.lexicon) if old.casing else new.casing,
        )
        return replace(spec, combinations=self._combinations(spec))

    def continues(self, column: Column) -> bool:
        """Whether a widened column has all the tags of the parent's."""
        own = self._own(column)
        return own is not None and own.kind == column.kind and column.tags[: len(own.tags)] == own.tags

    def network(self, spec: ModelSpec) -> Network:
        """One for the widened `spec`, with the parent's weights."""
        network = Network(spec)
        with network_file(self.path, self.for_entities) as file:
            transfer(float_weights(file), self.spec, list(map(self._own, spec.columns)), network, spec)
        continued = list(map(self.continues, spec.columns))
        for head in compress(network.heads, continued):  # what tags share would move the old ones too
            network.inherited.update(weight for name, weight in head.named_parameters() if name.endswith(".vectors"))
        if not any(continued):  # then there is nothing to forget
            network.inherited.clear()
        return network

    def tags(
        self, words: list[str], lengths: Ints, spec: ModelSpec, given: Mapping[str, Gold] | None = None
    ) -> dict[str, list[str]]:
        """The parent's tags around any `given` ones, in those columns of `spec` that it has."""
        ids = self.spec.tag_ids(given, len(words)) if given else None
        found = self.pipeline.predictor.predict(words, lengths, given=ids).tags[0]
        owns = {column.name: own for column in spec.columns if (own := self._own(column))}
        return {name: own.named(found[:, self.spec.columns.index(own)]) for name, own in owns.items()}

    def _own(self, column: Column) -> Column | None:
        """The parent's column that does the same job. Entities are one column, whatever a file calls it."""
        same = (
            own
            for own in self.spec.columns
            if own.kind.marks_entities == column.kind.marks_entities
            if own.name == column.name or own.kind.marks_entities
        )
        return next(same, None)

    def _widened(self, column: Column, gold: Corpus, predicted: Mapping[str, list[str]], listener: Listener) -> Column:
        own, kind = self._own(column), column.kind
        if own is None:
            listener.note(f"{column.name} is a new column")
            return column
        wanted, given = kind.classes(gold.tags[column.name]), own.kind.classes(list(predicted[column.name]))
        new, unused = _share_outside(wanted, own.kind.classes(list(own.tags))), _share_outside(given, wanted)
        if own.kind != kind or min(new, unused) > (_MOST_APART_IF_OPEN if kind.is_open else _MOST_APART):
            listener.note(f"{column.name} is in another tag set, which takes the place of the model's")
            return column
        return replace(own, name=column.name, tags=tuple(dict.fromkeys(own.tags + column.tags)))

    def _combinations(self, spec: ModelSpec) -> list[list[int]]:
        """Those that the parent knows, as far as they are of columns that go on."""
        if not self.spec.combinations or len(spec.columns) < 2:
            return []
        old = np.array(self.spec.combinations)
        places = {column.name: c for c, column in enumerate(self.spec.columns)}
        tags = [old[:, places[c.name]] if self.continues(c) else np.full(len(old), UNKNOWN) for c in spec.columns]
        return np.column_stack([*tags, old[:, -1]]).tolist()


def _share_outside(counts: Counter[str], others: Counter[str]) -> float:
    return sum(count for name, count in counts.items() if name not in others) / max(counts.total(), 1)
