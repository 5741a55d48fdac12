"""Span schemes: how runs of tags such as B-LOC I-LOC stand for entities and words."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from difftag.arrays import Bools, Ints
from difftag.config.names import SchemeName
from difftag.errors import quote
from difftag.text.batches import starts_of

OUTSIDE = "O"

_LABEL = re.compile(r"O|[BIESLU]-\S(?:.*\S)?")
# The prefixes of a span's first word, its inner words, and in some schemes its last word and a span of one word.
_PREFIXES = {"iob1": "BI", "iob2": "BI", "bioes": "BIES", "bilou": "BILU"}


class Span(NamedTuple):
    """A run of words."""

    start: int
    end: int  # exclusive
    type: str


def is_label(tag: str) -> bool:
    return bool(_LABEL.fullmatch(tag))


@cache
def joins(before: str, tag: str) -> bool:
    """Whether `tag` continues the span of the tag before it. As in conlleval, in any scheme."""
    return before[0] in "BI" and tag[0] in "IEL" and before[1:] == tag[1:]


def spans_in(tags: Sequence[str], lengths: Ints) -> list[Span]:
    """The spans of sentences laid end to end, read leniently: a stray I- starts one."""
    spans: list[Span] = []
    firsts = set(starts_of(lengths).tolist())
    for i, tag in enumerate(tags):
        if tag == OUTSIDE:
            continue
        if i not in firsts and joins(tags[i - 1], tag):
            spans[-1] = Span(spans[-1].start, i + 1, tag[2:])
        else:
            spans.append(Span(i, i + 1, tag[2:]))
    return spans


@dataclass(frozen=True)
class Scheme:
    """A way to write spans as a tag for each word."""

    name: SchemeName

    @classmethod
    def detect(cls, tags: Sequence[str | None], lengths: Ints) -> "Scheme":
        """BIOES if there are S- or E- tags, BILOU if U- or L-, IOB1 if most entities start with I-, else IOB2."""
        labels = [tag if tag and is_label(tag) else OUTSIDE for tag in tags]
        if any(tag[0] in "SE" for tag in set(labels)):
            return cls("bioes")
        if any(tag[0] in "UL" for tag in set(labels)):
            return cls("bilou")
        firsts = set(starts_of(lengths).tolist())
        # After an unknown tag, I- may well be inside an entity.
        opening = [labels[s.start][0] for s in spans_in(labels, lengths) if s.start in firsts or tags[s.start - 1]]
        return cls("iob1" if 2 * opening.count("I") > len(opening) else "iob2")

    def __str__(self) -> str:
        return self.name.upper()

    def tagset(self, types: Iterable[str]) -> tuple[str, ...]:
        return (OUTSIDE, *(f"{prefix}-{kind}" for kind in sorted(set(types)) for prefix in _PREFIXES[self.name]))

    def allows(self, before: str, tag: str) -> bool:
        """Whether `tag` may follow `before`. A sentence's edges count as O."""
        if self.name == "iob1":
            return tag[0] != "B" or before[1:] == tag[1:]
        if self.name == "iob2":
            return tag[0] != "I" or joins(before, tag)
        return joins(before, tag) or (before[0] not in "BI" and tag[0] in "OBSU")

    def grammar(self, tags: Sequence[str]) -> tuple[Bools, Bools, Bools]:
        """Which of `tags` may come first, follow one another, and come last."""
        table = np.array([[self.allows(a, b) for b in (OUTSIDE, *tags)] for a in (OUTSIDE, *tags)])
        return table[0, 1:], table[1:, 1:], table[1:, 0]

    def write(self, spans: Iterable[Span], lengths: Ints) -> list[str]:
        tags, firsts = [OUTSIDE] * int(lengths.sum()), set(starts_of(lengths).tolist())
        for start, end, kind in spans:
            touching = start not in firsts and tags[start - 1][2:] == kind
            tags[start:end] = [f"I-{kind}"] * (end - start)
            if self.name != "iob1" or touching:
                tags[start] = f"B-{kind}"
            if len(prefixes := _PREFIXES[self.name]) == 4:
                tags[end - 1] = f"{prefixes[3 if end - start == 1 else 2]}-{kind}"
        return tags

    def strict_spans(self, tags: Sequence[str], lengths: Ints) -> list[Span]:
        """Only the spans that are written just as this scheme writes them: seqeval's strict mode."""
        spans, ends = spans_in(tags, lengths), set(np.cumsum(lengths).tolist())
        proper, strict = self.write(spans, lengths), []
        for start, end, kind in spans:
            sound = list(tags[start:end]) == proper[start:end]
            if self.name == "iob1" and not sound and end - start > 1:
                strict.append(Span(start + 1, end, kind))  # what follows a stray B- still counts
            elif self.name == "iob1" and tags[end - 1][0] == "B" and end not in ends and tags[end][0] == "B":
                strict += [Span(start, end, kind)] * (sound and tags[end] == tags[start])
            elif sound:
                strict.append(Span(start, end, kind))
        return strict

    def stray_starts(self, tags: Sequence[str | None], lengths: Ints) -> list[int]:
        """In IOB2, the places of the I- tags that follow O or start a sentence. conlleval reads them as B-."""
        if self.name != "iob2":
            return []
        firsts = set(starts_of(lengths).tolist())
        inner = (i for i, tag in enumerate(tags) if tag and tag.startswith("I-"))
        return [i for i in inner if i in firsts or tags[i - 1] == OUTSIDE]

    def misspelt(self, tags: Sequence[str | None]) -> Iterator[tuple[int, str]]:
        """The place of each tag that is no label of this scheme, with a complaint."""
        prefixes = _PREFIXES[self.name]
        bad = {tag for tag in set(tags) if tag is not None and not (is_label(tag) and tag[0] in f"O{prefixes}")}
        expected = ", ".join(f"{prefix}-TYPE" for prefix in prefixes)
        for i, tag in enumerate(tags if bad else ()):
            if tag is not None and tag in bad:
                yield i, f"found the label {quote(tag)}, expected {expected} or O ({self})"

    def illegal(self, tags: Sequence[str | None], lengths: Ints) -> Iterator[tuple[int, str]]:
        """The place of each tag that no legal sequence can have. None stands for any tag."""
        types = {tag[2:] for tag in set(tags) if tag and tag != OUTSIDE}
        tagset, edge = self.tagset(types), frozenset([OUTSIDE])

        @cache
        def onward(possible: frozenset[str], tag: str | None) -> frozenset[str]:
            return frozenset(b for b in ([tag] if tag else tagset) if any(self.allows(a, b) for a in possible))

        for start, length in zip(starts_of(lengths).tolist(), lengths.tolist(), strict=True):
            possible = edge
            for i in range(start, start + length):
                possible = onward(possible, tags[i])
                if not possible:
                    place = f"follow {tags[i - 1] or 'the tags before it'}" if i > start else "start a sentence"
                    yield i, f"{tags[i]} cannot {place} in {self}"
                    possible = frozenset([tags[i] or OUTSIDE])
            if not onward(possible, OUTSIDE):
                yield i, f"{tags[i]} cannot end a sentence in {self}"
