"""JSON Lines: an object on each line, with raw `text` or a list of `tokens`."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from difftag.arrays import Ints
from difftag.config.names import LineBreaks
from difftag.errors import Fault, quote
from difftag.formats import jsonl_labels
from difftag.formats.block import ENTITY_KEYS, LABEL, Complaints, TextBlock, bad_byte
from difftag.formats.jsonl_labels import Mention, RecordError
from difftag.formats.prose import faults_in, with_paragraphs
from difftag.formats.reader import ANY_LINE, Chunk, Reader
from difftag.formats.writers.jsonl import Json, as_line, entities_of, sentences_of
from difftag.text.batches import starts_of
from difftag.text.hashing import code_points
from difftag.text.record import BLANK, Record
from difftag.text.spacing import with_plain_line_ends
from difftag.text.tokens import Tokenizer, Tokens
from difftag.tokenizer.passages import GAP, joined, tokenize

_REJECTED = ("reject", "ignore")  # Prodigy's answers


class Item(NamedTuple):
    """One line of a chunk."""

    line: int
    data: dict[str, Any]
    text: str
    tokens: Tokens | None  # if it lists them


@dataclass
class JsonlBlock(TextBlock):
    """The objects of some lines. Their texts lie in one, with a blank line after each."""

    items: Sequence[Item] = ()
    origins: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # where each one's text starts
    source_lines: Sequence[str] = ()
    first_line: int = 1
    bad_lines: Sequence[Fault] = ()  # those that are no such object
    labels: dict[str, list[str]] = field(default_factory=dict)  # for all words

    @property
    def faults(self) -> list[Fault]:
        return sorted([*super().faults, *self.bad_lines])

    @property
    def dropped(self) -> int:
        return super().dropped + len(self.bad_lines)

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(name for name in self.labels if name != LABEL)

    @property
    def has_label(self) -> bool:
        return LABEL in self.labels

    def cells(self, column: str) -> list[str]:
        tags = self.labels.get(column)
        if tags is None and column in ENTITY_KEYS:
            tags = self.labels.get(ENTITY_KEYS[0])
        return super().cells(column) if tags is None else [tags[i] for i in self.whole.words_in(self.sound).tolist()]

    def until_fault(self) -> "JsonlBlock":
        line = self.faults[0].line
        before = np.flatnonzero(self.all_lines[self.whole.firsts] < line)
        return self._changed(
            whole=self.whole.select(before),
            all_lines=self.all_lines[self.whole.words_in(before)],
            complaints={},
            bad_lines=(),
            items=[item for item in self.items if item.line < line],
            source_lines=self.source_lines[: line - self.first_line],
        )

    def without(self, complaints: Complaints) -> "JsonlBlock":
        """An object is tagged wholly or not at all."""
        block = super().without(complaints)
        by_line = {fault.line: fault for fault in block.complaints.values()}
        lines = self.all_lines[self.whole.firsts].tolist()
        return block._changed(complaints={i: by_line[line] for i, line in enumerate(lines) if line in by_line})

    def rewritten(self, readings: list[Record]) -> str:
        lines, faulty = list(self.source_lines), {fault.line for fault in self.complaints.values()}
        sentences, entities = sentences_of(readings), entities_of(readings[0])
        owners = self.lines[self.record.firsts]
        for item in self.items:
            if item.line not in faulty:
                first, end = np.searchsorted(owners, [item.line, item.line + 1]).tolist()
                found = {"text": item.text, "sentences": sentences[first:end]}
                _keep_other_cells(sentences[first:end], jsonl_labels.tagged_words(item.data), readings[0])
                if readings[0].entity_column or "entities" not in item.data:
                    new = [entity for of_sentence in entities[first:end] for entity in of_sentence]
                    found["entities"] = jsonl_labels.with_other_keys(new, item.data)
                lines[item.line - self.first_line] = as_line(item.data | found)
        return "".join(line + "\n" for line in lines)


def _keep_other_cells(sentences: list[Json], earlier: list[Json], reading: Record) -> None:
    """Give words what an `earlier` tagging of them wrote in other columns."""
    words = [word for sentence in sentences for word in sentence["words"]] if earlier else []
    outdated = {f"{name}_probability" for name in reading.tags}
    for word, old in zip(words, earlier, strict=False):
        if all(word[key] == old.get(key) for key in ("form", "start")):
            merged = {key: value for key, value in old.items() if key in word or key not in outdated} | word
            word.clear()
            word.update(merged)


class Jsonl(Reader):
    """Objects to tag, or with `is_labelled` those that annotation tools and datasets export."""

    boundary = ANY_LINE
    read_size = 1 << 17

    def __init__(
        self, tokenizer: Callable[[], Tokenizer], line_breaks: LineBreaks, is_labelled: bool, keeps: bool = False
    ) -> None:
        """With `keeps`, an object's spans are some of its entities, and the rest are to be found."""
        self.tokenizer, self.line_breaks, self.is_labelled, self.keeps = tokenizer, line_breaks, is_labelled, keeps

    def parse(self, chunk: Chunk) -> JsonlBlock:
        lines = [line.removesuffix("\r").removeprefix("\ufeff") for line in chunk.text.split("\n")[:-1]]
        items: list[Item] = []
        bad_lines: list[Fault] = []
        for number, line in enumerate(lines, chunk.line):
            try:
                items += self._items(number, line)
            except RecordError as error:
                bad_lines.append(Fault(chunk.source, number, str(error)))
        origins = starts_of(np.array([len(item.text) + len(GAP) for item in items], np.int64))
        text = "".join(item.text + GAP for item in items)
        tokens = self._tokens(items, origins)
        has_spans = self.is_labelled or self.keeps
        mentions = [self._mentions(item, bad_lines, chunk.source) for item in items] if has_spans else []
        tokens = jsonl_labels.kept_together(tokens, mentions, origins)
        record = _as_documents(Record.of_text(text, tokens), items, origins)
        owners = np.searchsorted(origins, record.running.starts, "right") - 1
        all_lines = np.array([item.line for item in items], np.int64)[owners]
        block = JsonlBlock(chunk.source, record, all_lines, {}, items, origins, lines, chunk.line, bad_lines)
        self._label(block, owners, mentions)
        return block.without(complaints) if (complaints := faults_in(record)) else block

    def _items(self, number: int, line: str) -> Iterator[Item]:
        """The line's object, unless it is blank or was rejected."""
        if not line.strip():
            return
        try:
            data = json.loads(line)
            (as_line(data) if "\\u" in line else line).encode()  # which a lone surrogate fails
        except UnicodeEncodeError as error:
            raise RecordError(bad_byte(ord(error.object[error.start]))) from None
        except (ValueError, RecursionError) as error:
            raise RecordError(f"expected a JSON object on each line, found {quote(line)}: {error}") from None
        if not isinstance(data, dict) or not (isinstance(data.get("text"), str) or "tokens" in data):
            raise RecordError(f"expected an object with `text` or `tokens`, found {quote(line)}")
        if not (self.is_labelled and data.get("answer") in _REJECTED):
            yield Item(number, data, *jsonl_labels.text_and_tokens(data, self.is_labelled))

    def _tokens(self, items: list[Item], origins: Ints) -> Tokens:
        """Those that the items list, and the tokeniser's for the rest, all of which it sees in one call."""
        parts = [(item.tokens, origin) for item, origin in zip(items, origins.tolist(), strict=True) if item.tokens]
        if any(item.tokens is None for item in items):
            raw = "".join((item.text if item.tokens is None else " " * len(item.text)) + GAP for item in items)
            parts.append((tokenize(raw, self.tokenizer(), self.line_breaks), 0))
        return joined(parts)

    @staticmethod
    def _mentions(item: Item, bad_lines: list[Fault], source: str) -> list[Mention] | None:
        try:
            return jsonl_labels.mentions(item.data, item.text)
        except RecordError as error:
            bad_lines.append(Fault(source, item.line, str(error)))
            return None

    def _label(self, block: JsonlBlock, owners: Ints, mentions: list[list[Mention] | None]) -> None:
        """Give the block each word's tags, from the lists beside the tokens and from the spans."""
        text, notes, bad_lines = block.whole.running, [], list(block.bad_lines)
        bounds = pairwise(np.searchsorted(owners, np.arange(len(block.items) + 1)).tolist())
        for i, (item, (first, end)) in enumerate(zip(block.items, bounds, strict=True)):
            try:
                columns = jsonl_labels.listed_tags(item.data, end - first, self.is_labelled) if item.tokens else {}
            except RecordError as error:
                bad_lines.append(Fault(block.source, item.line, str(error)))
                continue
            if mentions and (spans := mentions[i]) is not None:
                before, after = (margins[first:end] for margins in block.whole.margins)
                ranges = text.file_starts[first:end] + before, text.file_ends[first:end] - after
                tags, flaws = jsonl_labels.as_tags(spans, *ranges, item.text)
                columns[ENTITY_KEYS[0]] = jsonl_labels.only_entities(tags) if self.keeps else tags
                notes += [Fault(block.source, item.line, flaw) for flaw in flaws]
            for name, tags in columns.items():
                block.labels.setdefault(name, [BLANK] * len(owners))[first:end] = tags
        block.notes, block.bad_lines = notes, bad_lines


def _as_documents(record: Record, items: list[Item], origins: Ints) -> Record:
    """Each object is a document, named by its `id` or its line, and offsets count from the start of its text."""
    line_ends = np.flatnonzero(code_points(with_plain_line_ends(record.running.text)) == ord("\n"))
    text = with_paragraphs(record, line_ends).running
    owners = np.searchsorted(origins, text.starts, "right") - 1
    of_sentences = owners[record.firsts]
    for sentence in np.flatnonzero(np.diff(of_sentences, prepend=-1)).tolist():
        item = items[of_sentences[sentence]]
        text.outline.documents[sentence], text.outline.paragraphs[sentence] = str(item.data.get("id", item.line)), True
    starts, ends = text.starts - origins[owners], text.ends - origins[owners]
    return replace(record, text=replace(text, file_starts=starts, file_ends=ends, is_verbatim=False))
