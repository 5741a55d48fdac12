"""Line breaks: which surely end a sentence, and how much the others look like wrapping."""

import re
import unicodedata
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from difftag.arrays import Bools, Ints
from difftag.config.names import LineBreaks
from difftag.text.tokens import CONTEXT
from difftag.tokenizer.characters import STOPS

SHORT_LINE = 38
"""A line of fewer columns was not wrapped."""

SHORT_LOWER_LINE = 28
"""The same for one that starts in lower case, which may well be wrapped text with a long word to follow."""

LONG_WORD = 7
"""A word of so many letters is no abbreviation."""

LAYOUT = ("slack", "reach", "votes", "openings", "heading", "style")
"""What is measured of a line. See `_layout`."""

PHRASE, TITLE = 1, 2
"""The kinds of `heading`. A phrase is most likely wrapped text, unless the next word owes its capital to the break."""

_FURTHEST = 4  # lines that are seen on each side
_NEARBY = np.arange(-_FURTHEST, _FURTHEST + 1)[:, None]
_PLENTY = 5  # columns of slack
_USUAL_MARGIN = 60  # text is seldom wrapped at less
_WIDE_LINE = 160
_WIDEST_HEADING = 90
_SLACKS = np.array([0, 3, 8, 16, 30])
_REACHES = np.array([46, 54, 61, 70, 82, 101, 131, 202, 260])
_WIDE = re.compile("[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff01-\uff60\U0001f300-\U0003ffff]+")
_NO_WIDTH = re.compile("[\u0300-\u036f\u1160-\u11ff\u3099\u309a]+")
_RUNS_ON = re.compile("[\u0e00-\u109f\u1780-\u17ff\u2e80-\ua4cf\uff01-\uff60]")
_INNER_STOP = re.compile(r"[.!?।؟。！？](?:(?<=[。！？])..|[\"”»)]? [^\Wa-z\d])")
_CLOSERS = "\"'”’»)]」』）"


class Lines(NamedTuple):
    """A text's L lines that are not blank."""

    ends: Ints  # where the last visible character of each ends
    sure: Bools  # whether it ends a sentence whatever follows
    layout: Ints  # (len(LAYOUT), L)


def width(line: str) -> int:
    """The columns that a line takes up."""
    if line.isascii():
        return len(line)
    return len(line) + sum(map(len, _WIDE.findall(line))) - sum(map(len, _NO_WIDTH.findall(line)))


@dataclass(frozen=True)
class LineRules:
    """Tells from a line alone that it ends a sentence."""

    stops: str  # the marks that nearly always end one
    full_words: frozenset[str]  # short words, in lower case, that are known not to be abbreviations

    def is_sure(self, line: str, line_breaks: LineBreaks) -> bool:
        """`line` has no white space at its end."""
        if not line or line_breaks != "auto":
            return not line or line_breaks == "end"
        short = SHORT_LOWER_LINE if line[0].islower() else SHORT_LINE
        return self._ends_in_stop(line) or (len(line) < 3 * short and width(line) < short)

    def _ends_in_stop(self, line: str) -> bool:
        bare = line.rstrip(_CLOSERS)
        if not bare or bare[-1] not in self.stops:
            return False
        if bare[-1] in "?!":
            return bare == line  # after a closing quote, the speaker may follow
        if bare[-1] != "." or bare[-2:-1] in f" {_CLOSERS}%":
            return True
        word = unicodedata.normalize("NFC", bare[-40:-1]).rpartition(" ")[2].rpartition("-")[2].lower()
        if word.isdecimal():
            return len(word) > 3  # a shorter number may be an ordinal
        return word in self.full_words or (len(word) >= LONG_WORD and word[-LONG_WORD:].isalpha())

    def sure_end(self, text: str, line_breaks: LineBreaks) -> int:
        """The end of the last whole line that is sure, or else 0."""
        end = text.rfind("\n") + 1
        while end:
            start = text.rfind("\n", 0, end - 1) + 1
            if self.is_sure(text[start:end].rstrip(), line_breaks):
                break
            end = start
        return end

    def measure(self, text: str, line_breaks: LineBreaks, before: str) -> Lines:
        """The lines of `text`, which is not blank. The last of a paragraph is sure."""
        text, before = text.rstrip(), _last_lines(before) if line_breaks == "auto" else ""
        if "\n" not in text and not before:
            return Lines(np.array([len(text)]), np.ones(1, bool), np.zeros((len(LAYOUT), 1), np.int64))
        whole = (before + text).split("\n")
        lines = [line.rstrip() for line in whole]
        sizes = np.array([len(line) + 1 for line in whole])
        starts = sizes.cumsum() - sizes - len(before)
        lengths = np.array([len(line) for line in lines])
        last = np.append(lengths[1:] == 0, True)  # of its paragraph
        sure = last | [self.is_sure(line, line_breaks) for line in lines]
        [chosen] = ((lengths > 0) & (starts >= 0)).nonzero()
        if line_breaks == "auto":
            layout = _layout(lines, lengths, starts, last, sure, chosen)
        else:
            layout = np.zeros((len(LAYOUT), len(chosen)), np.int64)
        return Lines((starts + lengths)[chosen], sure[chosen], layout)


def _last_lines(before: str) -> str:
    """The whole lines at the end of `before` that are near enough to matter."""
    lines = before[-CONTEXT:].rsplit("\n", _FURTHEST + 1)[:-1]
    return "".join(f"{line}\n" for line in lines[-_FURTHEST:])


def _first_word(line: str) -> int:
    """The width of what would have moved to the line above, had there been room."""
    word = line.split(None, 1)[0] if line else ""
    return 1 if _RUNS_ON.match(word) else width(word)


def _goes_on(line: str) -> bool:
    """Whether it starts in lower case, or in a script that has no case."""
    first = line.lstrip()[:1]
    return first.isalpha() and not first.isupper()


def _heading(line: str, following: str) -> int:
    """`TITLE` if only this line of the two is in title case, `PHRASE` if it has no comma or stop, and otherwise 0."""
    if len(line) > _WIDEST_HEADING or not line[-1].isalnum() or not following.lstrip()[0].isupper():
        return 0
    if _is_title_case(line) and not _is_title_case(following):
        return TITLE
    return PHRASE * ("," not in line and not _INNER_STOP.search(line))


def _is_title_case(line: str) -> bool:
    return not any(len(word) > 4 and word[0].islower() for word in line.split())


def _layout(lines: list[str], lengths: Ints, starts: Ints, last: Bools, sure: Bools, chosen: Ints) -> Ints:
    """Measure each chosen line against a margin, which is the width of the widest line nearby.

    reach: the line's width with the next word added.
    slack: the room that would then be left. In wrapped text no line has any.
    votes: how many other lines are full, with no slack, and how many are loose, with plenty.
    openings: how many lines after a break start in lower case and how many do not, and whether a stop ends them all.
    heading: how much the first line of a passage looks like one. See `_heading`.
    style: how many lines look like one sentence on a line of its own, and how many do not.

    Nothing is seen beyond the next sure end, or further back than `before` goes. A line that is sure, or plainly
    wrapped, has only a style. So the network reads wrapped text almost exactly as it reads one long line.
    """
    widths = np.array([width(line) for line in lines])
    reaches = widths + 1 + np.array([*map(_first_word, lines[1:]), 0])
    overflows = np.array([" " not in line and line.isascii() for line in lines])  # a long URL ignores the margin
    paragraphs, passages = last.cumsum() - last, sure.cumsum() - sure

    wanted = chosen + _NEARBY  # this and the masks below are (nearby lines, chosen lines)
    near = np.minimum(np.maximum(wanted, 0), len(lines) - 1)
    seen = (near == wanted) & (paragraphs[near] == paragraphs[chosen]) & (passages[near] <= passages[chosen])
    seen &= (starts[chosen] - starts[near] < CONTEXT // 2) & (widths[near] > 0)
    slacks = (widths[near] * (seen & ~overflows[near])).max(0) - reaches[near]
    if (wide := widths > lengths).any():  # text in wide characters may be wrapped by their number, not by columns
        by_number = (lengths[near] * seen).max(0) - (lengths + reaches - widths)[near]
        slacks = np.where((by_number < 0) & (seen & wide[near]).any(0), np.minimum(slacks, by_number), slacks)
    broken = seen & ~sure[near]
    full, loose = broken & (slacks < 0), (broken | (seen & (_NEARBY < 0))) & (slacks > _PLENTY)

    layout = np.zeros((len(LAYOUT), len(chosen)), np.int64)
    if loose.any():
        several = np.zeros(len(lines), bool)
        several[near[loose]] = True
        several[several] = [bool(_INNER_STOP.search(line)) for line in compress(lines, several)]
        single = _count(loose & ~several[near])
        style = single + 4 * _count(full | (loose & several[near])) + 16 * (widths[chosen] > _WIDE_LINE)
        layout[-1] = style * (single > 0)
    if broken.any():
        lower = broken & np.array([*map(_goes_on, lines[1:]), False])[near]
        stopped = np.array([line.rstrip(_CLOSERS)[-1:] in STOPS for line in compress(lines, sure)])[passages[chosen]]
        others_full, others_loose = _count(full & (_NEARBY != 0)), _count(loose & (_NEARBY != 0))
        signs = others_full + (full & lower).any(0) + stopped * (1 + (reaches[chosen] > _USUAL_MARGIN))
        headings = np.zeros(len(chosen), np.int64)
        [firsts] = (broken[_FURTHEST] & ~(broken & (_NEARBY < 0)).any(0) & ~lower[_FURTHEST]).nonzero()
        headings[firsts] = [_heading(lines[at], lines[at + 1]) for at in chosen[firsts].tolist()]
        wrapped = full[_FURTHEST] & (others_loose == 0) & (signs >= 2)
        headings[(headings == PHRASE) & ~(wrapped & (others_full == 0))] = 0
        wrapped &= headings <= others_full
        layout[0] = _SLACKS.searchsorted(slacks[_FURTHEST], "right")
        layout[1] = _REACHES.searchsorted(reaches[chosen], "right")
        layout[2] = 4 * others_full + others_loose
        layout[3] = 16 * stopped + 4 * _count(lower) + _count(broken & ~lower)
        layout[4] = headings
        layout[:-1] = (layout[:-1] + 1) * (broken[_FURTHEST] & ~wrapped)
    return layout


def _count(flags: Bools) -> Ints:
    return np.minimum(flags.sum(0), 3)
