"""A loaded model: its tagger, and the tokeniser and lemmatiser that go before and after it."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from difftag import devices
from difftag.arrays import Ints
from difftag.columns import Kind, Lemmas
from difftag.errors import OptionError, UsageError, quote
from difftag.model.archive import LEMMATIZER, TAGGER, TOKENIZER, Component, ModelFile, reading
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


class Pipeline:
    """A model's components. Each but the tagger is parsed when it is first used."""

    def __init__(
        self, predictor: Predictor, components: Mapping[str, Component] | None = None, path: Path = Path("the model")
    ) -> None:
        self.predictor, self.components, self.path = predictor, components or {}, path
        lemmas = [LEMMA] if LEMMATIZER in self.components else []
        self.columns = {column.name: column for column in [*predictor.spec.columns, *lemmas]}

    @classmethod
    def load(
        cls, file: ModelFile, device: str = "auto", threads: int | None = None, batch_size: int | None = None
    ) -> "Pipeline":
        """On a CPU the tagger runs as its exported graphs, so that torch is never imported."""
        if not all(count is None or (isinstance(count, int) and count > 0) for count in (threads, batch_size)):
            raise OptionError("`threads` and `batch_size` must be at least 1")
        with reading(file.path):
            spec = ModelSpec.from_json(file.description(TAGGER))
            found = {name: file.component(name) for name in (TOKENIZER, LEMMATIZER)}
            graphs = file.graph_index(TAGGER)
        components = {name: component for name, component in found.items() if component}
        is_buildable = not spec.transformer or find_spec("transformers")  # the graphs need no such package
        device = devices.choose("cpu" if device == "auto" and not is_buildable else device, spec.parameters)
        if device == "cpu" and graphs is not None:
            with reading(file.path):
                scorer = OnnxScorer(graphs, file.read)
                return cls(
                    Predictor(spec, scorer, batch_size, threads or devices.usable_cores()), components, file.path
                )
        from difftag.nn.storage import load_network

        network = load_network(spec, file, device)
        if device != "cpu":
            batch_size = batch_size or devices.gpu_batch_size(network.state_width)
        return cls(Predictor(spec, network, batch_size), components, file.path)

    def with_predictor(self, predictor: Predictor) -> "Pipeline":
        """The same components, parsed anew, around another predictor."""
        return Pipeline(predictor, self.components, self.path)

    @property
    def kinds(self) -> dict[str, Kind]:
        return {name: column.kind for name, column in self.columns.items()}

    @property
    def is_segmenter(self) -> bool:
        """Whether the network finds words, and not their tags."""
        return self.predictor.spec.columns[0].kind.tags_graphemes

    def chosen(self, names: Sequence[str]) -> list[Column]:
        """The columns with these names, or else all, in the model's order."""
        for name in names:
            if name not in self.columns:
                raise UsageError(f"this model has no column {quote(name)}; it has {', '.join(self.columns)}")
        return [column for name, column in self.columns.items() if name in names or not names]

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


def tokenizer_from(component: Component) -> Tokenizer:
    description = component.description()
    if description.pop("kind", None) == "tables":
        from difftag.tokenizer.tables import TableTokenizer

        return TableTokenizer(**description)
    from difftag.tokenizer.learned import LearnedTokenizer

    return LearnedTokenizer.from_stored(description, component.arrays())
