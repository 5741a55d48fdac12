"""The Python interface: `difftag.load` gives a `Tagger`."""

import os
from collections.abc import Iterable, Iterator, Sequence, Sized
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypedDict, Unpack, get_args

import numpy as np

from difftag.config.names import LineBreaks, SchemeName, column_names
from difftag.errors import DifftagError, OptionError, UsageError
from difftag.formats.prose import faults_in
from difftag.model import bundled
from difftag.model.archive import ModelFile
from difftag.tagging.annotator import Annotator, Options
from difftag.tagging.pipeline import Pipeline, Settings
from difftag.tagging.results import Document, Tagged, sentences_in
from difftag.tagging.sentences import Listed, as_written
from difftag.tagging.stream import annotator_for
from difftag.text.batches import starts_of
from difftag.text.record import Record
from difftag.tokenizer.passages import GAP, WINDOW, tokenize

_READ_AHEAD = 32_768  # words


class Choices(TypedDict, total=False):
    """The keywords that every way of tagging takes. They are the options of `difftag tag`."""

    columns: Sequence[str]
    confidence: bool
    decode: Literal["greedy", "sample"]
    seed: int
    n_best: int
    draws: int
    scheme: SchemeName | None


class _Origin(NamedTuple):
    """The file that a tagger was loaded from, so that another process can load it too."""

    path: Path
    fingerprint: int
    contents: bytes | None = None


class Tagger:
    """A loaded model. Threads may share one, and it survives forking and pickling."""

    def __init__(self, pipeline: Pipeline, origin: _Origin | None = None) -> None:
        self.pipeline, self._origin = pipeline, origin

    @property
    def columns(self) -> tuple[str, ...]:
        """What the model writes by default."""
        return tuple(self.pipeline.columns)

    @property
    def extra_columns(self) -> tuple[str, ...]:
        """What it writes only when asked: the entities of a model that also has tags."""
        return tuple(self.pipeline.extra_columns)

    @property
    def tagsets(self) -> dict[str, tuple[str, ...]]:
        """The tags that each column can have. Lemmas are no closed set, and have no entry."""
        return {name: column.tags for name, column in self.pipeline.all_columns.items() if column.kind.is_tag}

    def __call__(self, text: str, *, line_breaks: LineBreaks = "auto", **choices: Unpack[Choices]) -> Document:
        """Cut a text into sentences and words, and tag them."""
        return self._documents([_checked(text)], self._annotator(choices), line_breaks)[0]

    def pipe(
        self, texts: Iterable[str], *, line_breaks: LineBreaks = "auto", **choices: Unpack[Choices]
    ) -> Iterator[Document]:
        """A document for each text, lazily and in order. This is far faster than a call for each."""
        if isinstance(texts, str):
            raise UsageError("pipe() takes many texts; for one, call the tagger itself")
        annotator, groups = self._annotator(choices), _groups(texts, WINDOW - 1, len(GAP), _checked)
        return (document for _, group in groups for document in self._documents(group, annotator, line_breaks))

    def tag(
        self, sentences: Iterable[Sequence[Any]], *, keep: bool = False, **choices: Unpack[Choices]
    ) -> Iterator[Tagged]:
        """Tag sentences that are already cut into words, lazily and in order.

        A sentence is a `conllu.TokenList` or a list of words. For `keep`, a word may be a tuple of
        the word and a tag, or None, for each column.
        """
        if self.pipeline.is_segmenter:
            raise UsageError("this model is a segmenter: call segment(), with lines of text")
        if not isinstance(sentences, Iterable):
            raise UsageError(f"expected sentences, found {type(sentences).__name__}")
        annotator, groups = self._annotator(choices, keep), _groups(sentences, _READ_AHEAD, 1, _sized)
        return (tagged for first, group in groups for tagged in _tag(annotator, group, first))

    def segment(self, lines: Iterable[str]) -> Iterator[list[str]]:
        """Cut each line into words, lazily and in order. The model must be a segmenter."""
        if not self.pipeline.is_segmenter:
            raise UsageError("this model is not a segmenter: call tokenize() to cut prose into words")
        documents = self.pipe([lines] if isinstance(lines, str) else lines)
        return ([word for sentence in document for word in sentence.words] for document in documents)

    def tokenize(self, text: str, *, line_breaks: LineBreaks = "auto") -> Iterator[list[str]]:
        """Cut prose into sentences of words, as the model's treebank does."""
        if self.pipeline.is_segmenter:
            return (sentence.words for sentence in self(text))
        record = self._record(_checked(text), line_breaks)
        return (record.words[start:end] for start, end in record.bounds)

    def __repr__(self) -> str:
        extra = "".join(f"; {name} if asked for" for name in self.extra_columns)
        return f"<Tagger {self.pipeline.path.name}: {', '.join(self.columns)}{extra}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """A bundled model goes by its name. Any other goes whole, so that it opens on any machine."""
        if self._origin is None:
            raise TypeError("only a tagger from difftag.load can be pickled")
        path, fingerprint, contents = self._origin
        settings = self.pipeline.settings
        if path.parent == bundled.FOLDER:
            return _unpickled, (path.name, None, settings)
        with ModelFile(path, contents := contents or path.read_bytes()) as file:
            if file.fingerprint != fingerprint:
                raise DifftagError(f"{path}: has changed since it was loaded, so its tagger cannot be pickled")
        return _unpickled, (path.name, contents, settings)

    def _annotator(self, choices: Choices, keep: bool = False) -> Annotator:
        if unknown := sorted(choices.keys() - Choices.__annotations__.keys()):
            raise OptionError(f"`{unknown[0]}` is no option here; there are {', '.join(Choices.__annotations__)}")
        columns, scheme = choices.get("columns") or (), choices.get("scheme")
        if not isinstance(columns, Iterable) or not all(isinstance(name, str) for name in columns):
            raise OptionError("`columns` must be a list of names")
        names = column_names([columns] if isinstance(columns, str) else columns)
        changed: dict[str, Any] = {"columns": names, "scheme": scheme.lower() if isinstance(scheme, str) else scheme}
        return annotator_for(self.pipeline, Options(**{**choices, **changed}, keep=keep))

    def _record(self, text: str, line_breaks: LineBreaks) -> Record:
        if line_breaks not in get_args(LineBreaks):
            raise OptionError(f"`line_breaks` must be one of {', '.join(get_args(LineBreaks))}")
        # A byte order mark is no word, and a space in its place leaves the offsets as they are.
        plain = f"\n{text}".replace("\n\ufeff", "\n ")[1:] if "\ufeff" in text else text
        return Record.of_text(text, tokenize(plain, self.pipeline.tokenizer, line_breaks))

    def _documents(self, texts: list[str], annotator: Annotator, line_breaks: LineBreaks) -> list[Document]:
        record = self._record(GAP.join(texts), line_breaks)
        origins = starts_of(np.array([len(text) + len(GAP) for text in texts]))
        text = record.running
        owners = np.searchsorted(origins, text.starts, "right") - 1
        shifts = origins[owners]
        record = replace(record, text=replace(text, file_starts=text.starts - shifts, file_ends=text.ends - shifts))
        if complaints := [*faults_in(record), *annotator.complaints(record, {})]:
            word, message = min(complaints)
            raise DifftagError(
                f"character {record.running.file_starts[word]:,} of a text: {message.partition('; ')[0]}"
            )

        sentences: list[Tagged] = []
        for part in _parts(record):
            sentences += sentences_in(annotator.annotate(part, {}), _listed(annotator))
        bounds = np.searchsorted(owners[record.firsts], np.arange(len(texts) + 1)).tolist()
        documents = [Document(text, sentences[a:b]) for text, (a, b) in zip(texts, pairwise(bounds), strict=True)]
        for document in documents:
            for sentence in document.sentences:
                for reading in (sentence, *sentence.alternatives):
                    reading.source = document.text
        return documents


def load(
    model: str | os.PathLike[str], device: str = "auto", threads: int | None = None, batch_size: int | None = None
) -> Tagger:
    """Open a model file, or a bundled model. On a CPU this runs its exported graphs, and never imports torch."""
    if not isinstance(model, str | os.PathLike):
        raise UsageError(f"expected a model's name or path, found {type(model).__name__}")
    return _opened(bundled.locate(model), None, (device, threads, batch_size))


def _opened(path: Path, contents: bytes | None, settings: Settings) -> Tagger:
    with ModelFile(path, contents) as file:
        return Tagger(Pipeline.load(file, *settings), _Origin(path.absolute(), file.fingerprint, contents))


@lru_cache(2)  # a pool of processes sends the tagger again with every task
def _unpickled(name: str, contents: bytes | None, settings: Settings) -> Tagger:
    return _opened(bundled.FOLDER / name if contents is None else Path(name), contents, settings)


def _checked(text: Any) -> str:
    if not isinstance(text, str):
        raise UsageError(f"expected a text as a str, found {type(text).__name__}; tag() takes lists of words")
    return text


def _sized(sentence: Any) -> Any:
    if not isinstance(sentence, Sized):
        raise UsageError(f"a sentence must be a list of words, found {type(sentence).__name__}")
    return sentence


def _groups[T](items: Iterable[T], most: int, gap: int, check: Any) -> Iterator[tuple[int, list[T]]]:
    """Group items up to a total length, with the number of each group's first. From an iterator, groups start small.

    An item that would take its group past the `most` starts another.
    """
    wanted = most if isinstance(items, Sized) else 1
    group: list[T] = []
    size, first = 0, 1
    for item in items:
        length = len(check(item)) + gap
        if group and size + length > most:
            yield first, group
            group, size, first = [], 0, first + len(group)
        group.append(item)
        size += length
        if size >= wanted:
            yield first, group
            group, size, first, wanted = [], 0, first + len(group), min(4 * size, most)
    if group:
        yield first, group


def _parts(record: Record) -> Iterator[Record]:
    """A record in parts that take a bounded amount of memory to tag."""
    if len(record.words) <= _READ_AHEAD:
        return iter([record])
    cuts = np.flatnonzero(np.diff(record.firsts // _READ_AHEAD)) + 1
    return map(record.select, np.split(np.arange(len(record.lengths)), cuts))


def _listed(annotator: Annotator) -> list[str]:
    """The columns in a word's tuple: its tags, and its lemma only if that was asked for by name."""
    return [column.name for column in annotator.columns if column.kind.is_tag or annotator.options.columns]


def _tag(annotator: Annotator, sentences: list[Sequence[Any]], first: int) -> Iterator[Tagged]:
    listed, names = Listed(sentences, first), [column.name for column in annotator.columns]
    given = {name: listed.given(name, names) for name in annotator.known if annotator.options.keep}
    if complaint := next(annotator.complaints(listed.record, given), None):
        raise listed.error(*complaint)
    found = iter(sentences_in(annotator.annotate(listed.record, given), _listed(annotator)))
    for sentence, items in zip(sentences, listed.items, strict=True):
        tagged = next(found) if len(items) else Tagged([], {name: [] for name in names})
        for reading in (tagged, *tagged.alternatives):
            reading.source = sentence
            if reading.entities:
                reading.entities = [e._replace(text=as_written(items[e.start : e.end])) for e in reading.entities]
        yield tagged
