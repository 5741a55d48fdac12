"""A loaded model: its tagger, the tokeniser and lemmatiser around it, and any network for entities."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from difftag import devices
from difftag.arrays import Ints
from difftag.columns import Kind, Lemmas
from difftag.errors import OptionError, UsageError, quote
from difftag.model.archive import ENTITIES, ENTITY_MODEL, LEMMATIZER, TAGGER, TOKENIZER, Component, ModelFile, reading
from difftag.model.column import Column
from difftag.model.spec import ModelSpec
from difftag.predict.onnx_scorer import OnnxScorer
from difftag.predict.predictor import Predictor
from difftag.text.tokens import Tokenizer
from difftag.tokenizer.plain import Punctuation, Spaces

if TYPE_CHECKING:
    from difftag.lemmatizer.lemmatizer import Lemmatizer

LEMMA = Column("lemma", Lemmas(), tags=(), order=0)
"""The lemmatiser's column, which has no closed set of tags."""

type Settings = tuple[str, int | None, int | None]
"""The device, the threads and the batch size that a model is loaded with."""


class Pipeline:
    """A model's components. Each but the tagger is parsed when it is first used."""

    def __init__(
        self,
        predictor: Predictor,
        components: Mapping[str, Component] | None = None,
        path: Path = Path("the model"),
        settings: Settings = ("cpu", 1, None),
    ) -> None:
        self.predictor, self.components, self.path, self.settings = predictor, components or {}, path, settings
        lemmas = [LEMMA] if LEMMATIZER in self.components else []
        self.columns = {column.name: column for column in [*predictor.spec.columns, *lemmas]}
        self.extra_columns: dict[str, Column] = {}  # written only if they are asked for
        if ENTITIES in self.components:
            with reading(path):
                column = Column.from_json(self.components[ENTITIES].description())
            self.extra_columns[column.name] = column

    @classmethod
    def load(
        cls, file: ModelFile, device: str = "auto", threads: int | None = None, batch_size: int | None = None
    ) -> "Pipeline":
        """On a CPU the tagger runs as its exported graphs, so that torch is never imported."""
        if not all(count is None or (isinstance(count, int) and count > 0) for count in (threads, batch_size)):
            raise OptionError("`threads` and `batch_size` must be at least 1")
        with reading(file.path):
            spec = ModelSpec.from_json(file.description(TAGGER))
            graphs = file.graph_index(TAGGER)
        rest = file.companions(), file.path, (device, threads, batch_size)
        is_buildable = not spec.transformer or find_spec("transformers")  # the graphs need no such package
        device = devices.choose("cpu" if device == "auto" and not is_buildable else device, spec.parameters)
        if device == "cpu" and graphs is not None:
            with reading(file.path):
                scorer = OnnxScorer(graphs, file.read)
                return cls(Predictor(spec, scorer, batch_size, threads or devices.usable_cores()), *rest)
        from difftag.nn.storage import load_network

        network = load_network(spec, file, device)
        if device != "cpu":
            batch_size = batch_size or devices.gpu_batch_size(network.state_width)
        return cls(Predictor(spec, network, batch_size), *rest)

    def with_predictor(self, predictor: Predictor) -> "Pipeline":
        """The same components, parsed anew, around another predictor."""
        return Pipeline(predictor, self.components, self.path, self.settings)

    @property
    def all_columns(self) -> dict[str, Column]:
        return self.columns | self.extra_columns

    @property
    def kinds(self) -> dict[str, Kind]:
        return {name: column.kind for name, column in self.columns.items()}

    @property
    def is_segmenter(self) -> bool:
        """Whether the network finds words, and not their tags."""
        return self.predictor.spec.columns[0].kind.tags_graphemes

    def chosen(self, names: Sequence[str]) -> list[Column]:
        """The columns with these names, or else all but the extra ones, in the model's order."""
        offered = self.all_columns
        for name in names:
            if name not in offered:
                raise UsageError(f"this model has no column {quote(name)}; it has {', '.join(offered)}")
        return [column for name, column in offered.items() if name in (names or self.columns)]

    def for_lemmas(self, words: list[str], lengths: Ints) -> list[str]:
        """Sentences as the lemmatiser is to read them. A lemma gets no capital that its word lacked."""
        return self.predictor.spec.truecased(words, lengths, lower_too=False)

    @cached_property
    def tokenizer(self) -> Tokenizer:
        if TOKENIZER not in self.components:
            return Spaces() if self.is_segmenter else Punctuation()
        with reading(self.path):
            return tokenizer_from(self.components[TOKENIZER])

    @cached_property
    def lemmatizer(self) -> "Lemmatizer":
        from difftag.lemmatizer.lemmatizer import Lemmatizer

        with reading(self.path):
            component = self.components[LEMMATIZER]
            return Lemmatizer.from_stored(component.description(), component.arrays())

    @cached_property
    def entities(self) -> "Pipeline":
        """The model that writes the extra column, with this one's tokeniser."""
        with reading(self.path), ModelFile(self.path, self.components[ENTITIES].files[ENTITY_MODEL]) as file:
            predictor = Pipeline.load(file, *self.settings).predictor
        predictor.stopwatch = self.predictor.stopwatch
        components = {name: component for name, component in self.components.items() if name == TOKENIZER}
        return Pipeline(predictor, components, self.path, self.settings)


def tokenizer_from(component: Component) -> Tokenizer:
    description = component.description()
    if description.pop("kind", None) == "tables":
        from difftag.tokenizer.tables import TableTokenizer

        return TableTokenizer(**description)
    from difftag.tokenizer.learned import LearnedTokenizer

    return LearnedTokenizer.from_stored(description, component.arrays())
