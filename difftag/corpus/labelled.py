"""Reading a whole file of labelled data."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np

from difftag.columns import Kind, kind_of
from difftag.config.names import UD_COLUMNS, Task
from difftag.corpus.corpus import Corpus
from difftag.errors import DifftagError, Fault, InputError
from difftag.files import name_of
from difftag.formats.advice import likely_format
from difftag.formats.block import ENTITY_KEYS, LABEL, Block
from difftag.formats.options import FileOptions
from difftag.formats.reader import Overflow, Reader
from difftag.text.cells import UPOS
from difftag.text.record import BLANK
from difftag.text.spans import is_label

_SHOWN = 3  # of the faults of a file that seems to be in another format


class LabelledFile:
    """A parsed file, before it is known which of its columns are wanted."""

    def __init__(self, path: Path, options: FileOptions, reader: Reader | None = None) -> None:
        self.source, self.format, self.is_format_given = name_of(path), options.format_of(path), bool(options.format)
        self.blocks: list[Block] = []
        self.faults: list[Fault] = []
        self.notes: list[Fault] = []  # on flaws that were put right
        self._start = ""
        reader, digest = reader or options.reader(path), hashlib.sha256()
        for chunk in reader.chunks(options.input(path, digest.update)):
            if isinstance(chunk, Overflow):
                assert chunk.fault is not None
                raise InputError([*self.faults, chunk.fault])
            self.blocks.append(block := reader.parse(chunk))
            self.faults += block.faults
            self.notes += block.notes
            self._start += chunk.text[: 1 << 14] if len(self._start) < 1 << 14 else ""
        self.sha256 = digest.hexdigest()  # of what was read, which a pipe does not give twice
        self.words = [word for block in self.blocks for word in block.record.words]
        if len(self.faults) > max(len(self.words), 10 * _SHOWN):
            first = "\n".join(map(str, self.faults[:_SHOWN]))
            raise DifftagError(f"{first}\n{self.source}: and {len(self.faults) - _SHOWN:,} more faulty lines")
        if not self.words:
            raise InputError(self.faults) if self.faults else DifftagError(f"{self.source}: holds no sentences")

    def cells(self, name: str) -> list[str]:
        return list(chain.from_iterable(block.cells(name) for block in self.blocks))

    @cached_property
    def named(self) -> list[str]:
        """The columns that the file names and fills."""
        return list(filter(self._fills, dict.fromkeys(name for block in self.blocks for name in block.columns)))

    def guess_task(self) -> Task:
        if self.format in ("text", "raw", "xml"):
            self._check_not_tagged()
            return "segment"
        if any(name in UD_COLUMNS for name in self.named if kind_of(name).is_tag):
            return "tag"
        labels = [cell for cell in self.cells(LABEL) if cell != BLANK]
        has_entities = set(self.named) & set(ENTITY_KEYS) or 2 * sum(map(is_label, labels)) > len(labels)
        return "ner" if has_entities else "tag"

    def default_columns(self, task: Task) -> tuple[str, ...]:
        """Those that a task learns, or is scored on, unless it is told."""
        if task == "segment":
            return ()
        if task == "ner":
            return (next((name for name in ENTITY_KEYS if name in self.named), ENTITY_KEYS[0]),)
        found = [name for name in UD_COLUMNS if name in self.named or name == self._label_name]
        return tuple(found) if any(kind_of(name).is_tag for name in found) else UD_COLUMNS[:1]

    def held(self, kinds: Mapping[str, Kind]) -> dict[str, str]:
        """Those of some columns that the file has tags for, each with the name of its cells."""
        found = {name: name for name in kinds if self._fills(name)}
        of_tags = [name for name, kind in kinds.items() if kind.is_tag]
        for name in (name for name in of_tags if name not in found):
            aliases = [key for key in ENTITY_KEYS if key in self.named] if kinds[name].marks_entities else []
            if self._label_name and (len(of_tags) == 1 or name == self._label_name):
                aliases.append(LABEL)
            if aliases:
                found[name] = aliases[0]
        return {name: found[name] for name in kinds if name in found}

    def describe(self, kinds: Mapping[str, Kind]) -> str | None:
        """Which of the file's fields are taken for what, if its format leaves that open."""
        taken = self.blocks[-1].describe(self.held(kinds))
        return taken and f"{self.source}: {taken}"

    def corpus(self, kinds: Mapping[str, Kind], needed: Sequence[str] | None = None, strict: bool = False) -> Corpus:
        """The gold data in those of some columns that the file has, or an error that lists every fault.

        It must have the `needed` ones, which by default are all, and in any case one. `strict` is for training data.
        """
        held, corpus, faults = self.held(kinds), self._sentences(), list(self.faults)
        for name, cells_name in held.items():
            cells = [cell.strip(" ") for cell in self.cells(cells_name)]
            tags = kinds[name].gold(cells, self.words, self.blocks[-1].is_misc_key(cells_name))
            kind = kinds[name].fitted(tags, corpus.lengths)
            if strict:
                tags, slips = kind.mended(tags, corpus.lengths)
                self.notes += corpus.faults(slips)
            empty = [i for i, tag in enumerate(tags) if tag == ""]
            faults += corpus.faults((i, f"the {name} cell is empty; expected a tag or {BLANK}") for i in empty)
            faults += corpus.faults(kind.faults(tags, corpus.lengths, strict))
            corpus.tags[name], corpus.kinds[name] = tags, kind
        if faults:
            raise InputError(sorted(faults))
        lacking = [name for name in (kinds if needed is None or not held else needed) if name not in held]
        if lacking:
            self._check_not_tagged()
            raise DifftagError(f"{self.source}: the column {lacking[0]} holds no tags")
        return corpus

    def with_text(self, corpus: Corpus) -> Corpus:
        """This file's `corpus`, with its running text."""
        text, opens, is_pending = [], [], False
        for block in self.blocks:
            for run in block.converted([block.record]):
                text += run[0].running.tokens(run[0].words, run[0].lengths)
            outline = block.outline
            for paragraph, document in zip(outline.paragraphs.tolist(), outline.documents, strict=True):
                opens.append(is_pending or paragraph or document is not None)
                is_pending = False
            is_pending |= outline.next_paragraph or outline.next_document is not None
        return replace(corpus, text=text, paragraphs=np.cumsum(opens).tolist())

    def _sentences(self) -> Corpus:
        lengths = np.concatenate([block.record.lengths for block in self.blocks])
        lines = np.concatenate([block.lines for block in self.blocks])
        ids = [name for block in self.blocks for name in block.outline.ids]
        return Corpus(self.words, lengths, lines, [self.source] * len(lengths), ids, {}, {})

    def _fills(self, name: str) -> bool:
        return any(set(block.cells(name)) - {BLANK} for block in self.blocks)

    @cached_property
    def _label_name(self) -> str | None:
        """The column that a cell of tags with no name most likely holds, if the file fills one."""
        tags = {cell for block in self.blocks if block.has_label for cell in block.cells(LABEL)} - {BLANK}
        return None if not tags else "upos" if tags <= UPOS and "upos" not in self.named else "xpos"

    def _check_not_tagged(self) -> None:
        """A file that only its suffix calls prose may be tagged after all."""
        if self.format == "raw" and not self.is_format_given and (likely := likely_format(self._start)) != "raw":
            is_list_of_words = likely == "columns" and len(self.words) == sum(
                len(b.record.lengths) for b in self.blocks
            )
            if not is_list_of_words:
                raise DifftagError(
                    f"{self.source}: its suffix says raw text, but it looks tagged; add --format {likely}"
                )
