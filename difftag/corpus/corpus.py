"""A whole labelled file in memory, for training and scoring."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

import numpy as np

from difftag.arrays import Ints
from difftag.config.settings import UD_COLUMNS, SchemeName, Task
from difftag.errors import DifftagError, Fault, InputError
from difftag.files import name_of
from difftag.formats import FileOptions
from difftag.formats.block import BLANK, Block, Format, Overflow
from difftag.text.batches import starts_of
from difftag.text.spans import OUTSIDE, Scheme, is_label
from difftag.text.tokens import Token

_UPOS = frozenset("ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X _".split())
_ENTITY_KEYS = ("ner", "NER", "NE")


@dataclass(frozen=True)
class Corpus:
    """Sentences end to end, with each column's gold tags. None is a tag that is not known."""

    source: str
    words: list[str]
    lengths: Ints
    lines: Ints  # of each word
    ids: list[str]  # of each sentence
    tags: dict[str, list[str | None]]
    scheme: Scheme | None = None
    text: list[list[Token]] = field(default_factory=list)

    def select(self, sentences: Ints) -> "Corpus":
        """Only these sentences, which are in order."""
        places = np.flatnonzero(np.repeat(np.isin(np.arange(len(self.lengths)), sentences), self.lengths))
        return replace(
            self,
            words=[self.words[i] for i in places],
            lengths=self.lengths[sentences],
            lines=self.lines[places],
            ids=[self.ids[i] for i in sentences],
            tags={column: [tags[i] for i in places] for column, tags in self.tags.items()},
            text=[self.text[i] for i in sentences] if len(self.text) == len(self.lengths) else [],
        )

    def first(self, words: int) -> "Corpus":
        """The sentences that start within so many words."""
        return self.select(np.flatnonzero(starts_of(self.lengths) < words))

    def sentences(self) -> list[tuple[str, ...]]:
        return [tuple(self.words[a : a + n]) for a, n in zip(starts_of(self.lengths), self.lengths, strict=True)]

    def faults(self, complaints: Iterable[tuple[int, str]]) -> list[Fault]:
        """Complaints about words, as faults at their lines."""
        return [Fault(self.source, int(self.lines[i]), message) for i, message in complaints]


class Document:
    """A parsed file, before it is known which columns are wanted."""

    def __init__(self, path: Path, options: FileOptions, reader: Format | None = None) -> None:
        self.source, self.format = name_of(path), options.format_of(path)
        self.blocks: list[Block] = []
        self.faults: list[Fault] = []
        reader = reader or options.reader(path)
        for chunk in reader.chunks(path):
            if isinstance(chunk, Overflow):
                assert chunk.fault is not None
                raise InputError([*self.faults, chunk.fault])
            self.blocks.append(reader.parse(chunk))
            self.faults += self.blocks[-1].faults
        self.words = [word for block in self.blocks for word in block.words]
        if not self.words:
            raise InputError(self.faults) if self.faults else DifftagError(f"{self.source}: holds no sentences")

    def cells(self, column: str) -> list[str]:
        return list(chain.from_iterable(block.tags(column) for block in self.blocks))

    def fills(self, column: str) -> bool:
        return any(set(block.tags(column)) - {BLANK} for block in self.blocks)

    def guess_task(self) -> Task:
        if self.format in ("text", "raw"):
            return "segment"
        if self.format == "conllu":
            return "tag" if any(map(self.fills, UD_COLUMNS)) or not any(map(self.fills, _ENTITY_KEYS)) else "ner"
        labels = [cell for cell in self.cells("ner") if cell != BLANK]
        return "ner" if 2 * sum(map(is_label, labels)) > len(labels) else "tag"

    def default_columns(self, task: Task) -> tuple[str, ...]:
        if task == "segment":
            return ()
        if self.format != "conllu":
            return ("ner",) if task == "ner" else ("upos",) if set(self.cells("upos")) <= _UPOS else ("xpos",)
        if task == "ner":
            return (next(filter(self.fills, _ENTITY_KEYS), "ner"),)
        return tuple(filter(self.fills, UD_COLUMNS)) or ("upos",)

    def corpus(
        self, task: Task, columns: Sequence[str], scheme: SchemeName | None = None, legal: bool = True
    ) -> Corpus:
        """The gold data in `columns`, or an error that lists every fault.

        With `legal`, span labels must also follow one another as their scheme allows.
        """
        if len(columns) > 1 and self.format != "conllu":
            raise DifftagError(f"{self.source}: this format has one column of tags, but {len(columns)} were asked for")
        corpus = Corpus(
            self.source,
            self.words,
            np.concatenate([block.lengths for block in self.blocks]),
            np.concatenate([block.lines for block in self.blocks]),
            [name for block in self.blocks for name in block.sentence_ids()],
            {column: self._gold(column, task) for column in columns},
        )
        faults = list(self.faults)
        for column, tags in corpus.tags.items():
            empty = [i for i, tag in enumerate(tags) if tag == ""]
            faults += corpus.faults((i, f"the {column} cell is empty; expected a tag or {BLANK}") for i in empty)
            if task == "ner":
                corpus = replace(corpus, scheme=Scheme(scheme) if scheme else Scheme.detect(tags, corpus.lengths))
                faults += corpus.faults(_span_complaints([tag or None for tag in tags], corpus, legal))
        if faults:
            raise InputError(sorted(faults))
        for column in columns:
            if not self.fills(column):
                raise DifftagError(f"{self.source}: the column {column} holds no tags")
        return corpus

    def text(self) -> list[list[Token]]:
        return [sentence for block in self.blocks for sentence in block.tokens()]

    def _gold(self, column: str, task: Task) -> list[str | None]:
        cells = [cell.strip(" ") for cell in self.cells(column)]
        own_cell = not self.blocks[-1].is_misc_key(column)
        blank: str | None = None
        if task == "ner" and not own_cell and OUTSIDE not in cells:
            blank = OUTSIDE  # the file marks only its entities
        elif task != "ner" and (column == "feats" or not own_cell):
            blank = BLANK  # having no features, or no such key, is an answer
        return [blank if cell == BLANK else cell for cell in cells]


def _span_complaints(tags: list[str | None], corpus: Corpus, legal: bool) -> list[tuple[int, str]]:
    assert corpus.scheme is not None
    complaints = list(corpus.scheme.misspelt(tags))
    for i, _ in complaints:
        tags[i] = None
    return complaints + (list(corpus.scheme.illegal(tags, corpus.lengths)) if legal else [])
