"""Running text: the characters that some sentences were cut from, and where each word is in them."""

import re
import unicodedata
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from difftag.arrays import Bools, Ints
from difftag.text.batches import starts_of
from difftag.text.hashing import code_points
from difftag.text.spacing import is_space
from difftag.text.tokens import Token

_BREAKING_SPACE = re.compile(r"[ \t\r\n]+")


@dataclass(frozen=True)
class Outline:
    """How sentences group into paragraphs and documents. Each list has an item for each sentence."""

    paragraphs: Bools  # whether it opens one
    documents: list[str | None]  # the name of the document that it opens, which may be empty
    ids: list[str]  # its own, or empty
    # What is already known of the sentence after the last one, which is in another record.
    next_paragraph: bool = False
    next_document: str | None = None

    @classmethod
    def flat(cls, sentences: int) -> "Outline":
        return cls(np.zeros(sentences, bool), [None] * sentences, [""] * sentences)

    def with_last_as_next(self) -> "Outline":
        last = bool(self.paragraphs[-1]), self.documents[-1]
        return Outline(self.paragraphs[:-1], self.documents[:-1], self.ids[:-1], *last)

    def select(self, sentences: Ints) -> "Outline":
        chosen = sentences.tolist()
        return Outline(self.paragraphs[sentences], [self.documents[i] for i in chosen], [self.ids[i] for i in chosen])


@dataclass(frozen=True)
class RunningText:
    """A text, and the range of each word in it. The words of a multiword token such as `du` share its range."""

    text: str
    starts: Ints
    ends: Ints
    outline: Outline
    # Each word's range in the user's file, which may hold more than the text: other fields, markup, earlier chunks.
    file_starts: Ints
    file_ends: Ints
    is_verbatim: bool = False  # whether its white space is the user's own, and not put in between listed words

    @classmethod
    def of_tokens(
        cls, forms: list[str], spaced: Bools, owners: Ints, outline: Outline, in_file: tuple[Ints, Ints]
    ) -> "RunningText":
        """The text that listed tokens make, with a space after those that are `spaced`.

        `owners` has the token of each word, and `in_file` the range of each token in its file.
        """
        sizes = np.fromiter(map(len, forms), np.int64, len(forms))
        starts = starts_of(sizes + spaced)
        pieces = [""] * (2 * len(forms))
        pieces[::2], pieces[1::2] = forms, np.array(["", " "], object)[spaced.astype(int)].tolist()
        text = "".join(pieces)
        return cls(text, starts[owners], (starts + sizes)[owners], outline, in_file[0][owners], in_file[1][owners])

    @cached_property
    def opens_token(self) -> Bools:
        """Whether each word is the first of its token."""
        return np.diff(self.starts, prepend=-1) > 0

    @cached_property
    def multiword_tokens(self) -> list[tuple[int, int]]:
        """The first word of each, and how many words it has."""
        firsts = np.flatnonzero(self.opens_token)
        sizes = np.diff(firsts, append=len(self.starts))
        return list(zip(firsts[sizes > 1].tolist(), sizes[sizes > 1].tolist(), strict=True))

    @cached_property
    def space_ends(self) -> Ints:
        """Where the white space after each word ends."""
        solid = np.append(np.flatnonzero(~is_space(code_points(self.text))), len(self.text))
        following = np.append(self.starts, len(self.text))[np.searchsorted(self.starts, self.ends)]
        return np.minimum(solid[np.searchsorted(solid, self.ends)], following)

    @cached_property
    def spaced(self) -> Bools:
        """Whether white space, or the end of the text, follows each word's token."""
        return (self.space_ends > self.ends) | (self.ends == len(self.text))

    def form(self, word: int) -> str:
        """The token that a word is in."""
        return one_line(self.text[self.starts[word] : self.ends[word]])

    def tokens(self, words: list[str], lengths: Ints) -> list[list[Token]]:
        """Each sentence as a list of tokens."""
        tokens = [Token(word, (word,), spaced) for word, spaced in zip(words, self.spaced.tolist(), strict=True)]
        for first, size in self.multiword_tokens:
            tokens[first] = Token(self.form(first), tuple(words[first : first + size]), tokens[first].space_after)
        kept = self.opens_token.tolist()
        bounds = pairwise([0, *np.cumsum(lengths).tolist()])
        return [[tokens[i] for i in range(start, end) if kept[i]] for start, end in bounds]

    def select(self, sentences: Ints, words: Ints) -> "RunningText":
        """Only these sentences, whose `words` these are, with the text from the first word to the last one's spaces."""
        left = int(self.starts[words[0]]) if len(words) and words[0] else 0
        right = int(self.space_ends[words[-1]]) if len(words) else 0
        is_last = len(words) and words[-1] + 1 == len(self.starts)
        return replace(
            self,
            text=self.text[left : right + (not is_last and not self.spaced[words[-1]])] if len(words) else "",
            starts=self.starts[words] - left,
            ends=self.ends[words] - left,
            outline=self.outline.select(sentences),
            file_starts=self.file_starts[words],
            file_ends=self.file_ends[words],
        )


def one_line(form: str) -> str:
    """A token that holds white space, as a word: a run of it is one space, or none where Chinese or Japanese wraps."""

    def replacement(found: re.Match[str]) -> str:
        sides = form[found.start() - 1] + form[found.end() : found.end() + 1]
        is_wrap = found[0].strip(" \t") and all(unicodedata.east_asian_width(c) in "WF" for c in sides)
        return "" if is_wrap else " "

    return _BREAKING_SPACE.sub(replacement, form)
