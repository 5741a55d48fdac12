"""Finding out where the words and sentences of a file of columns are, from its first words."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from difftag.errors import quote
from difftag.formats.delimited import fields_of, guess_delimiter
from difftag.text.cells import UPOS
from difftag.text.record import BLANK
from difftag.text.spans import is_label

SAMPLE = 200
"""The words that decide a layout."""

_TITLE_ROWS = 5  # a header is looked for so far down, in order to say what is wrong
_WORD_TITLES = frozenset("word words form forms token tokens wordform text wort mot palabra parola woord".split())
_SENTENCE_TITLE = re.compile(r"sent(ence)?s?(id|idx|no|nr|num|number)?")
_DOCUMENT_TITLE = re.compile(r"doc(ument)?(id|no|nr|name)?|textid|file(name)?")
_READING_TITLES = ("rank", "draw")
_FINAL_TAGS = ("SENT", "$.")  # TreeTagger marks sentences in no other way
COLUMN_TITLES = {
    **{name: name for name in ("upos", "xpos", "feats", "lemma", "ner")},
    "upostag": "upos",
    "xpostag": "xpos",
    "features": "feats",
    "morph": "feats",
    "lemmas": "lemma",
}
TAG_TITLES = frozenset("pos postag tag tags label labels nertag nertags entity chunk".split())
_OTHER_TITLES = TAG_TITLES | {"id", "index", "note", "notes"}
_ADDED_TITLE = re.compile(r"upos|xpos|feats|ner|(upos|xpos|feats|lemma|ner|ne|entity)prob")  # by `tag`
_ID = re.compile(r"[0-9][0-9.:_-]*")
_CONLLU_ID = re.compile(r"[0-9]+([-.][0-9]+)?")


@dataclass(frozen=True)
class Layout:
    """Which field of a line holds what. Fields count from 0."""

    delimiter: str = "\t"
    width: int = 1
    word: int = 0
    header: str | None = None  # the line of titles
    is_numbered: bool = False  # whether the word comes after a running number
    sentence: int | None = None  # a field that shows where sentences start
    restart: str | None = None  # its value at a sentence's first word
    final: str | None = None  # or its value at the last word; with neither, any new value starts a sentence
    document: int | None = None  # a field that names the documents
    reading: int | None = None  # a field that numbers a sentence's several readings
    chance: int | None = None  # the field after that one, if it has each reading's probability
    fields: Mapping[str, int] = field(default_factory=dict)  # of the columns that could be told
    label: int | None = None  # in labelled data, the tags that a recipe learns unless it names one of those
    upos: int | None = None  # a field of UPOS tags beside a label of entities, which counts only if it is asked for
    probabilities: int = 0  # how many fields at the end are confidences of an earlier tagging
    blank_is_outside: int | None = None  # a field of entity labels in which O is left blank

    @property
    def keys(self) -> list[int]:
        """The fields that can start a sentence."""
        return [number for number in (self.sentence, self.document, self.reading) if number is not None]

    def opens_sentence(self, number: int, previous: str, key: str) -> bool:
        """From one of the `keys` of two lines in a row."""
        if number == self.sentence and self.final:
            return previous == self.final
        return key == self.restart if number == self.sentence and self.restart else key not in ("", previous)


class LayoutError(ValueError):
    """The sample does not fit what the user asked for."""


class Sample:
    """A file's first lines that are words, as rows of fields."""

    def __init__(self, lines: Sequence[str], opens: Sequence[bool]) -> None:
        """`opens` says whether each line follows a break between sentences."""
        self.delimiter = guess_delimiter(lines)
        rows = [[cell.strip(" ") for cell in fields_of(line, self.delimiter)] for line in lines]
        self.header = lines[0] if _is_header(rows) else None
        self.titles = list(map(_plain_title, rows[0])) if self.header else []
        kept = [i for i, row in enumerate(rows) if row and lines[i] != self.header]
        self.opens = [opens[i] or not rows[i - 1] for i in kept]
        self.rows = [rows[i] for i in kept]
        widths = [len(row) for row in self.rows]
        self.width = len(self.titles) or max(sorted(set(widths), reverse=True), key=widths.count, default=1)

    def cells(self, number: int) -> list[str]:
        return [row[number] if number < len(row) else "" for row in self.rows]

    def layout(self, word: int | None, label: int | None) -> Layout:
        """Where the words and the sentences are. `word` and `label` are the user's choices."""
        for row in self.rows[1:_TITLE_ROWS] if not self.header else ():
            if _has_known_titles(row):
                raise LayoutError(f"lines come before the header {quote(row[0])}, …: remove them, or start them with #")
        is_conllu = (
            self.width == 10 and not self.header and bool(self.rows) and all(map(_CONLLU_ID.fullmatch, self.cells(0)))
        )
        if is_conllu and word is None:
            raise LayoutError("ten numbered fields look like CoNLL-U: add --format conllu, or name the --word-column")
        for chosen in (word, label):
            if chosen is not None and chosen >= self.width:
                raise LayoutError(f"column {chosen + 1} was asked for, but this line has {self.width}")
        layout = self._after_numbers()
        titled = [i for i, title in enumerate(self.titles) if title in _WORD_TITLES]
        titled.sort(key=lambda i: self.titles[i] != "text")  # which may be the whole sentence's
        keys = [i for i, title in enumerate(self.titles) if _SENTENCE_TITLE.fullmatch(title)]
        if keys:
            layout = replace(layout, sentence=keys[0], restart=None, word=max(layout.word, int(keys[0] == 0)))
        reading = next((i for i, title in enumerate(self.titles) if title in _READING_TITLES and keys), None)
        layout = replace(
            self._with_final_tag(layout),
            document=next((i for i, title in enumerate(self.titles) if _DOCUMENT_TITLE.fullmatch(title)), None),
            reading=reading,
            chance=next(
                (i for i, title in enumerate(self.titles) if title == "probability" and i - 1 == reading), None
            ),
        )
        if word is None:
            word = titled[-1] if titled else layout.word
            cells = set(self.cells(word))
            if self.width > 1 and len(cells) > 2 and (cells <= UPOS or all(map(is_label, cells))):
                raise LayoutError(
                    f"column {word + 1} holds tags, and not words: name the --word-column and --label-column"
                )
        return replace(layout, word=word)

    def _with_final_tag(self, layout: Layout) -> Layout:
        """Sentences end at the tag of a full stop, if the file mostly has no break there."""
        number = layout.word + 1
        for tag in _FINAL_TAGS if layout.sentence is None else ():
            breaks = [opens for cell, opens in zip(self.cells(number), self.opens[1:], strict=False) if cell == tag]
            if 2 * sum(breaks) < len(breaks):
                return replace(layout, sentence=number, final=tag)
        return layout

    def _after_numbers(self) -> Layout:
        """The word is the first field that numbers neither the words nor the sentences."""
        layout = Layout(self.delimiter, self.width, header=self.header)
        has_breaks = any(self.opens[1:])
        for number in range(self.width - 1) if self.rows else ():
            cells = self.cells(number)
            values = [int(cell) if cell.isdecimal() and len(cell) < 12 else None for cell in cells]
            if number + 2 == self.width and (len(cells) == 1 or all(map(is_label, self.cells(number + 1)))):
                break  # the numbers are words
            if _counts_words(values, self.opens):
                layout = replace(layout, word=number + 1, is_numbered=True)
                if not has_breaks and layout.sentence is None and cells.count(cells[0]) > 1:
                    layout = replace(layout, sentence=number, restart=cells[0])
            elif _counts_sentences(values):
                layout = replace(layout, word=number + 1, sentence=number, restart=None)
            elif self._labels_words(number):
                layout = replace(layout, word=number + 1, is_numbered=True)
            else:
                break
        return layout

    def _labels_words(self, number: int) -> bool:
        """Whether a field has only such ids or offsets as `1-2` and `30`, and a later one has words."""
        later = {cell for row in self.rows for cell in row[number + 1 :]}
        has_words = any(cell.isalpha() and not cell.isupper() for cell in later)
        return has_words and all(map(_ID.fullmatch, self.cells(number)))


def _plain_title(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.lower())


def _has_known_titles(row: list[str]) -> bool:
    titles = set(map(_plain_title, row))
    others = (COLUMN_TITLES.keys() | _OTHER_TITLES) & titles or any(map(_SENTENCE_TITLE.fullmatch, titles))
    return bool(_WORD_TITLES & titles and others)


def _is_header(rows: list[list[str]]) -> bool:
    """Whether the first row is titles: known ones, or lower case over running numbers or over tags in capitals."""
    titles = list(map(_plain_title, rows[0]))
    if _has_known_titles(rows[0]):
        return True
    if any(_ADDED_TITLE.fullmatch(title) and titles.count(title) == 1 for title in titles[1:]):
        return True
    below = [row[-1] for row in rows[1:] if len(row) == len(titles) > 1]
    are_tags = len(below) > 4 and all(cell == cell.upper() != BLANK for cell in below) and any(map(str.isupper, below))
    is_title = all(cell.replace(" ", "").isalpha() and not cell.isupper() for cell in rows[0])
    numbers = [row[0] for row in rows[1:4] if len(row) > 1]
    is_over_numbers = numbers in (["0", "1", "2"], ["1", "2", "3"]) and len(titles) > 1 and not rows[0][0].isdecimal()
    return (are_tags and is_title) or (is_over_numbers and not rows[0][-1].isupper())


def _counts_words(values: list[int | None], opens: list[bool]) -> bool:
    """Whether numbers go up by one, from 0 or 1 in each sentence or all through the file."""
    rises = restarts = 0
    for (before, value), starts in zip(pairwise(values), opens[1:], strict=True):
        if before is not None and value is not None:
            rises += value == before + 1
            restarts += value != before + 1 and (starts or value <= min(1, before - 1))
    return values[:1] != [None] and rises + restarts >= 0.9 * (len(values) - 1) and (rises > 0 or all(opens[1:]))


def _counts_sentences(values: list[int | None]) -> bool:
    """Whether numbers mostly repeat, and never fall."""
    known = [value for value in values if value is not None]
    return len(known) == len(values) > 2 * len(set(known)) and known == sorted(known)
