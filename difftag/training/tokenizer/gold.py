"""Training text, and the right tags for its gaps."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from difftag.arrays import Ints
from difftag.crf.chain import UNKNOWN
from difftag.text.tokens import Token
from difftag.tokenizer.characters import Kind
from difftag.tokenizer.lines import LineRules
from difftag.tokenizer.network import GOES_ON, INSIDE, MULTIWORD_END, SENTENCE_END, TOKEN_END
from difftag.tokenizer.units import Units

type Sentence = list[Token]
type Paragraph = list[Sentence]


class Page(NamedTuple):
    """Some sentences, and a text that holds their tokens with any white space between."""

    text: str
    sentences: list[Sentence]


def token(form: str, space_after: bool = True) -> Token:
    """A token of one word."""
    return Token(form, (form,), space_after)


def spaced(old: Token, space_after: bool) -> Token:
    return old if old.space_after == space_after else Token(old.form, old.words, space_after)


def text_of(tokens: Iterable[Token]) -> str:
    return "".join([form + " " if space_after else form for form, _, space_after in tokens])


def running(paragraph: Paragraph) -> Page:
    """A paragraph on one line."""
    return Page("".join(map(text_of, paragraph)).rstrip(), paragraph)


def joined(pages: list[Page], separator: str = "\n\n") -> Page:
    return Page(separator.join(page.text for page in pages), [each for page in pages for each in page.sentences])


def tagged(page: Page, unspaced: Collection[Kind], lines: LineRules) -> tuple[Units, Ints]:
    """The page's units, and the two tags (U, 2) of the gap after each.

    Units and tokens are matched by how many visible characters come before their ends.
    """
    units = Units(page.text, unspaced, lines.measure(page.text, "auto", ""))
    tokens = [each for sentence in page.sentences for each in sentence]
    sizes = [len(form) if form.isalnum() else len("".join(form.split())) for form, _, _ in tokens]
    token_ends = np.cumsum(sizes)
    by_place = np.full((token_ends[-1] + 1, 2), (INSIDE, GOES_ON))
    by_place[token_ends, 0] = np.where([len(words) > 1 for _, words, _ in tokens], MULTIWORD_END, TOKEN_END)
    by_place[token_ends[np.cumsum([len(sentence) for sentence in page.sentences]) - 1], 1] = SENTENCE_END
    tags = by_place[np.cumsum(units.ends - units.starts)]
    tags[units.last & (tags[:, 0] == INSIDE), 0] = UNKNOWN
    tags[units.last, 1] = UNKNOWN  # the network is not asked
    return units, tags
