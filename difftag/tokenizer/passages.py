"""Cutting long text into passages that can be tokenised apart, in the same places however the text arrives."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from difftag.config.names import LineBreaks
from difftag.text.spacing import with_plain_line_ends
from difftag.text.tokens import CONTEXT, Tokenizer, Tokens

WINDOW = 1 << 16
"""The most characters in a passage. A sentence that runs on for longer is ended there."""

GAP = "\n\n"
"""What goes between texts that are tokenised together, and keeps each from affecting the others."""

_MARGIN = 256  # characters at a window's end, where a tokeniser would lack context
_TAIL = 4096  # characters at a window's end that are searched first for the end of a sentence


class Passage(NamedTuple):
    """Whole sentences, and the end of the paragraph that they go on with."""

    text: str
    before: str


class TokenTooLong(Exception):
    """One token is past the limit."""


def passages(
    pieces: Iterable[str], tokenizer: Tokenizer, line_breaks: LineBreaks, longest_token: float = np.inf
) -> Iterator[Passage]:
    """A text that comes in `pieces`, cut as soon as a line surely ends a sentence, or a window has no such line."""
    held, plain, before = "", "", ""  # `plain` is `held` as a tokeniser takes it
    start, searched, window = 0, 0, WINDOW  # what is before `start` has gone, and has no sure end up to `searched`
    for piece in pieces:
        held, plain = held[start:] + piece, plain[start:] + with_plain_line_ends(piece)
        start, searched = 0, searched - start
        while True:
            whole = plain.rfind("\n", searched, start + window) + 1
            end = 0
            if whole:
                line_start = before[before.rfind("\n") + 1 :] if searched == start else ""  # cut off by a window
                found = tokenizer.sure_end(line_start + plain[searched:whole], line_breaks)
                end, searched = found and searched + found - len(line_start), whole
            if not end and len(plain) - start > window:
                end = _forced_end(plain[start : start + window], tokenizer, line_breaks)
                if not end and window > longest_token:
                    raise TokenTooLong
                if not end:
                    window *= 2
                    continue
                end = searched = start + end - (held[start + end - 1 : start + end + 1] == "\r\n")
            if not end:
                break
            yield Passage(held[start:end], before)
            before, start, window = _paragraph_so_far(before + plain[start:end]), end, WINDOW
    if held[start:]:
        yield Passage(held[start:], before)


def _forced_end(text: str, tokenizer: Tokenizer, line_breaks: LineBreaks) -> int:
    """Where the last sentence starts, or else the last token, short of the margin. 0 if it is all one token."""
    for left in (max(0, len(text) - _TAIL), 0):
        tokens = tokenizer.split(text[left:], line_breaks)
        starts = tokens.starts[1:] + left
        inside = (starts < len(text) - _MARGIN) & (starts > (left + _MARGIN if left else 0))
        if (inside & tokens.closes[:-1]).any():
            return int(starts[inside & tokens.closes[:-1]][-1])
    if len(starts):
        return int(starts[inside][-1] if inside.any() else starts[0])
    return len(text) if text[-1].isspace() else int(tokens.starts[0])


def _paragraph_so_far(text: str) -> str:
    """The end of `text` after its last blank line."""
    lines = text[-CONTEXT:].split("\n")
    blank = [i for i, line in enumerate(lines[:-1]) if not line.strip()]
    return "\n".join(lines[blank[-1] + 1 :] if blank else lines)


def tokenize(text: str, tokenizer: Tokenizer, line_breaks: LineBreaks = "auto") -> Tokens:
    """The tokens of a text of any length and with any line ends, just as if it were read from a file."""
    if len(text) <= WINDOW:
        return tokenizer.split(with_plain_line_ends(text), line_breaks)
    parts, origin = [], 0
    for passage, before in passages([text], tokenizer, line_breaks):
        parts.append((tokenizer.split(with_plain_line_ends(passage), line_breaks, before), origin))
        origin += len(passage)
    return joined(parts)


def joined(parts: Sequence[tuple[Tokens, int]]) -> Tokens:
    """The tokens of some parts of a text, each with the place where that part starts, as one in order."""
    empty = np.zeros(0, np.int64)
    starts = np.concatenate([empty, *(tokens.starts + origin for tokens, origin in parts)])
    ends = np.concatenate([empty, *(tokens.ends + origin for tokens, origin in parts)])
    closes = np.concatenate([empty > 0, *(tokens.closes for tokens, _ in parts)])
    order = np.argsort(starts, kind="stable")
    places, count = np.argsort(order), 0
    expansions: dict[int, tuple[str, ...]] = {}
    for tokens, _ in parts:
        expansions |= {int(places[count + i]): words for i, words in tokens.expansions.items()}
        count += len(tokens.starts)
    return Tokens(starts[order], ends[order], closes[order], expansions)
