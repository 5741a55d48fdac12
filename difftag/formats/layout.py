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
_WORD_TITLES = frozenset("word words form forms token tokens wordform".split())
_SENTENCE_TITLE = re.compile(r"sent(ence)?s?(id|idx|no|nr|num|number)?")
COLUMN_TITLES = {
    **{name: name for name in ("upos", "xpos", "feats", "lemma", "ner")},
    "upostag": "upos",
    "xpostag": "xpos",
    "features": "feats",
    "morph": "feats",
    "lemmas": "lemma",
}
_OTHER_TITLES = frozenset("id index pos postag tag tags label labels nertag nertags entity chunk note notes".split())
_ADDED_TITLE = re.compile(r"upos|xpos|feats|ner|(upos|xpos|feats|lemma|ner|ne|entity)prob")  # by `tag`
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
    restart: str | None = None  # its value at a sentence's first word; without this, any new value starts one
    fields: Mapping[str, int] = field(default_factory=dict)  # of the columns that could be told
    label: int | None = None  # in labelled data, the tags that a recipe learns unless it names one of those
    probabilities: int = 0  # how many fields at the end are confidences of an earlier tagging

    def opens_sentence(self, previous: str, key: str) -> bool:
        """From the `sentence` field of two lines in a row."""
        return key == self.restart if self.restart else key not in ("", previous)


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
        keys = [i for i, title in enumerate(self.titles) if _SENTENCE_TITLE.fullmatch(title)]
        if keys:
            layout = replace(layout, sentence=keys[0], restart=None, word=max(layout.word, int(keys[0] == 0)))
        if word is None:
            word = titled[-1] if titled else layout.word
            cells = set(self.cells(word))
            if self.width > 1 and len(cells) > 2 and (cells <= UPOS or all(map(is_label, cells))):
                raise LayoutError(
                    f"column {word + 1} holds tags, and not words: name the --word-column and --label-column"
                )
        return replace(layout, word=word)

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
            else:
                break
        return layout


def _plain_title(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.lower())


def _has_known_titles(row: list[str]) -> bool:
    titles = set(map(_plain_title, row))
    others = (COLUMN_TITLES.keys() | _OTHER_TITLES) & titles or any(map(_SENTENCE_TITLE.fullmatch, titles))
    return bool(_WORD_TITLES & titles and others)


def _is_header(rows: list[list[str]]) -> bool:
    """Whether the first row is titles: known ones, or lower case over a field of tags in capitals."""
    titles = list(map(_plain_title, rows[0]))
    if _has_known_titles(rows[0]):
        return True
    if any(_ADDED_TITLE.fullmatch(title) and titles.count(title) == 1 for title in titles[1:]):
        return True
    below = [row[-1] for row in rows[1:] if len(row) == len(titles) > 1]
    are_tags = len(below) > 4 and all(cell == cell.upper() != BLANK for cell in below) and any(map(str.isupper, below))
    is_title = all(cell.replace(" ", "").isalpha() and not cell.isupper() for cell in rows[0])
    return are_tags and is_title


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
