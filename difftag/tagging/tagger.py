"""The Python interface: `difftag.load` gives a `Tagger`."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

import numpy as np

from difftag import devices
from difftag.arrays import Ints
from difftag.config.settings import SchemeName, column_names
from difftag.errors import DifftagError, UsageError
from difftag.formats.block import BLANK, MAX_WORDS, too_many_words
from difftag.formats.conllu import FIELDS
from difftag.formats.raw import Prose
from difftag.model.archive import locate, open_model
from difftag.predict.onnx_scorer import GraphScorer
from difftag.predict.predictor import Predictor
from difftag.tagging.labeller import Labeller, Options, Reading

if TYPE_CHECKING:
    from conllu import TokenList

T = TypeVar("T", bound=Sized)

_GPU_BATCH_SIZE = 16_384
_READ_AHEAD = 32_768  # words


class Entity(NamedTuple):
    start: int
    end: int  # exclusive
    type: str
    text: str
    probability: float | None = None


@dataclass(slots=True)
class Tagged:
    """One tagged sentence. It iterates as tuples of a word and its tags."""

    words: list[str]
    columns: dict[str, list[str]]
    confidence: dict[str, list[float]] = field(default_factory=dict)
    entities: list[Entity] = field(default_factory=list)
    probability: float | None = None
    alternatives: list["Tagged"] = field(default_factory=list)
    source: Any = field(default=None, repr=False, compare=False)

    @property
    def tags(self) -> list[str]:
        """The first column's tags."""
        return next(iter(self.columns.values()))

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[tuple[str, ...]]:
        return zip(self.words, *self.columns.values(), strict=True)

    def to_conllu(self) -> "TokenList":
        """A copy of the `TokenList` that was tagged, or a new one, with the tags filled in."""
        from copy import deepcopy

        from conllu import Token, TokenList
        from conllu.parser import parse_dict_value

        if isinstance(self.source, TokenList):
            sentence = deepcopy(self.source)
        else:
            blank = dict.fromkeys(FIELDS)
            sentence = TokenList([Token(blank, id=i, form=word) for i, word in enumerate(self.words, 1)])
        for column, tags in self.columns.items():
            for token, tag in zip(_word_tokens(sentence), tags, strict=True):
                if column in FIELDS or column in token:
                    token[column] = parse_dict_value(tag) if column == "feats" else tag
                else:
                    misc = (token.get("misc") or {}) | {column: tag}
                    token["misc"] = {key: value for key, value in misc.items() if (key, value) != (column, BLANK)}
        return sentence


class Tagger:
    """A loaded model. Threads may share one."""

    def __init__(self, predictor: Predictor) -> None:
        self.predictor = predictor

    @property
    def tagsets(self) -> dict[str, tuple[str, ...]]:
        """The tags that each column can have."""
        return {column.name: column.tags for column in self.predictor.model.columns}

    def tag(
        self,
        sentences: Iterable[Sequence[Any]],
        *,
        columns: Sequence[str] = (),
        keep: bool = False,
        confidence: bool = False,
        decode: Literal["greedy", "sample"] = "greedy",
        seed: int = 0,
        n_best: int = 1,
        draws: int = 1,
        scheme: SchemeName | None = None,
    ) -> Iterator[Tagged]:
        """Tag sentences, lazily and in order. The options are those of `difftag tag`.

        A sentence is a `conllu.TokenList` or a list of words. For `keep`, a word may be a tuple of
        the word and a tag, or None, for each column.
        """
        names = column_names([columns] if isinstance(columns, str) else columns)
        labeller = Labeller(self.predictor, Options(decode, seed, n_best, draws, names, keep, confidence, scheme))
        if labeller.task == "segment":
            raise UsageError("this model is a segmenter: call segment(), with lines of text")
        return (tagged for first, group in _groups(sentences) for tagged in _tag(labeller, group, first))

    def segment(self, lines: Iterable[str]) -> Iterator[list[str]]:
        """Cut each line into words, lazily and in order. The model must be a segmenter."""
        labeller = Labeller(self.predictor, Options())
        if labeller.task != "segment":
            raise UsageError("this model is not a segmenter: call tokenize() to cut prose into words")
        groups = _groups([lines] if isinstance(lines, str) else lines)
        return ([token.form for token in line] for _, group in groups for line in labeller.segment(group)[0][0])

    def tokenize(self, text: str) -> Iterator[list[str]]:
        """Cut prose into sentences of words, as the model's treebank does."""
        sentences = Prose(self.predictor.model.tokenizer).split(text.replace("\r\n", "\n"))
        return ([word for token in tokens for word in token.words] for _, tokens in sentences)


def load(
    model: str | os.PathLike[str], device: str = "auto", threads: int | None = None, batch_size: int | None = None
) -> Tagger:
    """Open a model file, or a bundled model. On a CPU this runs its exported graphs, and never imports torch."""
    if (threads is not None and threads < 1) or (batch_size is not None and batch_size < 1):
        raise UsageError("threads and batch_size must be at least 1")
    with open_model(path := locate(model)) as (description, archive):
        buildable = not description.transformer or find_spec("transformers")  # the graphs need no such package
        for_gpu = description.parameters >= devices.LARGE_MODEL and buildable
        device = devices.resolve("cpu" if device == "auto" and not for_gpu else device)
        if device == "cpu":
            return Tagger(
                Predictor(description, GraphScorer(archive.read), batch_size, threads or devices.usable_cores())
            )
        from difftag.nn.network import load_network

        return Tagger(Predictor(description, load_network(description, path, device), batch_size or _GPU_BATCH_SIZE))


def _groups(sentences: Iterable[T]) -> Iterator[tuple[int, list[T]]]:
    """Group sentences, with the index of each group's first. From an iterator, groups start small."""
    wanted = _READ_AHEAD if isinstance(sentences, Sized) else 1
    group, size, first = [], 0, 0
    for sentence in sentences:
        group.append(sentence)
        size += len(sentence) + 1
        if size >= wanted:
            yield first, group
            group, size, first, wanted = [], 0, first + len(group), min(4 * size, _READ_AHEAD)
    if group:
        yield first, group


def _tag(labeller: Labeller, sentences: list[Sequence[Any]], first: int) -> Iterator[Tagged]:
    names = [column.name for column in labeller.columns.values()]
    words: list[str] = []
    given: dict[str, list[str]] = {c.name: [] for c in labeller.predictor.model.columns if labeller.options.keep}
    bounds = [0]
    for number, sentence in enumerate(sentences, first + 1):
        if isinstance(sentence, str):
            raise UsageError("a sentence must be a list of words, not a string; tokenize() cuts prose into words")
        items = _word_tokens(sentence) if len(sentence) and isinstance(sentence[0], Mapping) else sentence
        if len(items) > MAX_WORDS:
            raise DifftagError(f"sentence {number}: {too_many_words(len(items))}")
        words += [x if isinstance(x, str) else x["form"] if isinstance(x, dict) else x[0] for x in items]
        bounds.append(len(words))
        for name, tags in given.items():
            tags += [_given_tag(item, name, names) for item in items]

    sizes = np.diff(bounds)
    lengths = sizes[sizes > 0]
    for place, complaint in labeller.complaints(given, lengths) if given else ():
        i = int(np.searchsorted(bounds, place, "right")) - 1
        raise DifftagError(f"sentence {first + i + 1}, word {place - bounds[i] + 1}: {complaint}")
    readings = [results(reading, words, lengths) for reading in labeller.label(words, lengths, given)]
    for sentence, size in zip(sentences, sizes.tolist(), strict=True):
        best, *others = [next(reading) for reading in readings] if size else [Tagged([], {name: [] for name in names})]
        best.source = sentence
        best.alternatives = [replace(other, source=sentence) for other in others if other.probability is not None]
        yield best


def results(reading: Reading, words: list[str], lengths: Ints) -> Iterator[Tagged]:
    """Cut a reading into its sentences."""
    confidence = {name: values.tolist() for name, values in reading.confidence.items()}
    spans = list(zip(reading.spans, reading.span_confidence.tolist() or [None] * len(reading.spans), strict=True))[::-1]
    probabilities = [None if np.isnan(p) else p for p in reading.probabilities.tolist()] or [None] * len(lengths)
    for (a, b), probability in zip(pairwise([0, *np.cumsum(lengths).tolist()]), probabilities, strict=True):
        entities = []
        while spans and spans[-1][0].start < b:
            (start, end, kind), sureness = spans.pop()
            entities.append(Entity(start - a, end - a, kind, " ".join(words[start:end]), sureness))
        tags = {name: values[a:b] for name, values in reading.tags.items()}
        yield Tagged(
            words[a:b], tags, {name: values[a:b] for name, values in confidence.items()}, entities, probability
        )


def _word_tokens(sentence: Iterable[Any]) -> list[Any]:
    """A `TokenList`'s words, without its ranges and empty nodes."""
    return [token for token in sentence if not isinstance(token.get("id"), tuple)]


def _given_tag(item: Any, column: str, asked: list[str]) -> str:
    """A token may hold any column. A tuple holds the word, and then those `asked` for."""
    if isinstance(item, dict):
        tag = item[column] if column in item else (item.get("misc") or {}).get(column)
        return ("|".join(f"{key}={value}" for key, value in tag.items()) if isinstance(tag, dict) else tag) or BLANK
    return BLANK if isinstance(item, str) else dict(zip(asked, item[1:], strict=False)).get(column) or BLANK
