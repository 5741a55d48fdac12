"""Running text as tokens, and what every tokeniser offers."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from difftag.arrays import Bools, Ints
from difftag.config.names import LineBreaks

CONTEXT = 2000
"""The most characters of an unfinished paragraph that a tokeniser is shown as `before`."""


class Token(NamedTuple):
    """A piece of running text, and the one or more words that it stands for."""

    form: str
    words: tuple[str, ...]
    space_after: bool = True


class Tokens(NamedTuple):
    """Where a text's tokens are. They come in order, and hold every character that is not white space."""

    starts: Ints
    ends: Ints
    closes: Bools  # whether each is the last of its sentence
    expansions: Mapping[int, tuple[str, ...]]  # the words of each multiword token, by its index


class Tokenizer(Protocol):
    """Cuts text whose only line end is LF. A blank line ends a paragraph, and no paragraph affects another.

    `before` is the end of the paragraph that `text` goes on with, if that was cut by `sure_end`.
    """

    def split(self, text: str, line_breaks: LineBreaks = "auto", before: str = "") -> Tokens:
        """All the tokens of `text`. Its last one closes a sentence."""

    def sure_end(self, text: str, line_breaks: LineBreaks = "auto") -> int:
        """The end of the last line of `text` that ends a sentence whatever follows, or else 0.

        `text` is whole lines. Whether a line is such depends on that line alone, and a blank line always is.
        Splitting the text on either side of that place, with `before`, gives what splitting the whole gives.
        """
