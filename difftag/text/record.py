"""The one record that passes from readers through the tagger to writers and the Python API."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np

from difftag.arrays import Floats, Ints
from difftag.text.batches import positions_of, starts_of
from difftag.text.hashing import code_points
from difftag.text.running import Outline, RunningText, one_line
from difftag.text.spacing import is_space
from difftag.text.spans import Span, spans_in
from difftag.text.tokens import Tokens

BLANK = "_"
"""A cell with nothing in it."""


@dataclass(frozen=True)
class Record:
    """Some whole sentences, held by column: their words lie end to end, and so does each column's tags.

    A reader fills in the words. Tagging gives a copy with tags for each reading that was asked for.
    """

    words: list[str]
    lengths: Ints  # of each sentence, in words
    text: RunningText | None = None  # a file of listed words makes this only for the writers that need it
    tags: Mapping[str, list[str]] = field(default_factory=dict)
    confidence: Mapping[str, Floats] = field(default_factory=dict)  # in each word's tag, by column
    entity_column: str | None = None  # the column whose tags mark entities
    entity_confidence: Floats | None = None  # in the entity that each word is in; NaN outside them
    probabilities: Floats | None = None  # of each sentence's reading, if there are several; NaN if it has no such
    is_drawn: bool = False  # whether the reading is a random draw, as opposed to one of the best

    @classmethod
    def of_text(cls, text: str, tokens: Tokens, origin: int = 0) -> "Record":
        """The words of a tokenised text, which starts `origin` characters into its file."""
        starts, ends = tokens.starts, tokens.ends
        words = [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
        if len(words) and (spaces := np.cumsum(is_space(code_points(text))))[-1]:
            for i in np.flatnonzero(spaces[ends - 1] > spaces[starts]).tolist():
                words[i] = one_line(words[i])
        closing = np.flatnonzero(tokens.closes) + 1
        if tokens.expansions:
            sizes = np.ones(len(words), np.int64)
            sizes[list(tokens.expansions)] = list(map(len, tokens.expansions.values()))
            words = _expanded(words, tokens.expansions)
            starts, ends, closing = np.repeat(starts, sizes), np.repeat(ends, sizes), np.cumsum(sizes)[closing - 1]
        outline = Outline.flat(len(closing))
        running = RunningText(text, starts, ends, outline, starts + origin, ends + origin, is_verbatim=True)
        return cls(words, np.diff(closing, prepend=0), running)

    @cached_property
    def firsts(self) -> Ints:
        """The first word of each sentence."""
        return starts_of(self.lengths)

    @cached_property
    def bounds(self) -> list[tuple[int, int]]:
        """Each sentence's first word, and the one after its last."""
        return list(pairwise([0, *np.cumsum(self.lengths).tolist()]))

    @cached_property
    def entities(self) -> list[Span]:
        return spans_in(self.tags[self.entity_column], self.lengths) if self.entity_column else []

    @property
    def running(self) -> RunningText:
        """The `text` of a record that is known to have it."""
        assert self.text is not None
        return self.text

    @cached_property
    def margins(self) -> tuple[Ints, Ints]:
        """The characters of each word's token before it, and after it: `Google's` has two after `Google`.

        A token such as `du`, which is not its words end to end, gives them none.
        """
        text, (before, after) = self.running, np.zeros((2, len(self.words)), np.int64)
        for first, size in text.multiword_tokens:
            words = self.words[first : first + size]
            if "".join(words) == text.text[text.starts[first] : text.ends[first]]:
                sizes = np.array(list(map(len, words)))
                before[first : first + size] = starts_of(sizes)
                after[first : first + size] = sizes.sum() - sizes.cumsum()
        return before, after

    def located(self, start: int, end: int) -> tuple[str, int, int]:
        """The text from word `start` up to word `end`, and its range in the file."""
        text, before, after = self.running, self.margins[0][start], self.margins[1][end - 1]
        source = text.text[text.starts[start] + before : text.ends[end - 1] - after]
        return source, int(text.file_starts[start] + before), int(text.file_ends[end - 1] - after)

    def sentence_of(self, word: int) -> int:
        return int(np.searchsorted(self.firsts, word, "right")) - 1

    def words_in(self, sentences: Ints) -> Ints:
        lengths = self.lengths[sentences]
        return np.repeat(self.firsts[sentences], lengths) + positions_of(lengths)

    def select(self, sentences: Ints) -> "Record":
        """Only these sentences, which are in order."""
        lengths, places = self.lengths[sentences], self.words_in(sentences)
        chosen = places.tolist()
        return Record(
            [self.words[i] for i in chosen],
            lengths,
            self.text and self.text.select(sentences, places),
            {name: [tags[i] for i in chosen] for name, tags in self.tags.items()},
            {name: values[places] for name, values in self.confidence.items()},
            self.entity_column,
            None if self.entity_confidence is None else self.entity_confidence[places],
            None if self.probabilities is None else self.probabilities[sentences],
            self.is_drawn,
        )


def _expanded(forms: list[str], expansions: Mapping[int, tuple[str, ...]]) -> list[str]:
    words: list[str] = []
    done = 0
    for i in sorted(expansions):
        words += forms[done:i]
        words += expansions[i]
        done = i + 1
    return words + forms[done:]
