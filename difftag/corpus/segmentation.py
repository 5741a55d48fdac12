"""Word segmentation as tagging: each grapheme begins, continues or ends a word, or is one.

White space always ends a word, so each stretch between spaces is tagged as its own sequence.
"""

from collections.abc import Iterable
from itertools import accumulate, pairwise

import numpy as np

from difftag.arrays import Ints
from difftag.corpus.corpus import Corpus
from difftag.text.spans import Scheme, Span
from difftag.text.tokens import Token

COLUMN = "words"
SCHEME = Scheme("bioes")
TAGS = SCHEME.tagset(["W"])[1:]


def graphemes(stretches: Iterable[str]) -> tuple[list[str], Ints]:
    """The graphemes of `stretches` end to end, and how many each has."""
    import regex  # slow to import, and needed only here

    parts = list(map(regex.compile(r"\X").findall, stretches))
    return [grapheme for part in parts for grapheme in part], np.array(list(map(len, parts)), np.int64)


def as_graphemes(corpus: Corpus) -> Corpus:
    """A corpus of words as one of tagged graphemes."""
    # A file that never says SpaceAfter=No shows word boundaries, not the spaces of the real text.
    spaces_are_real = any(not token.space_after for sentence in corpus.text for token in sentence)
    stretches: list[list[str]] = []
    owners = []
    for number, sentence in enumerate(corpus.text):
        fresh = True
        for token in sentence:
            for i, part in enumerate(token.form.split()):
                if fresh or i:
                    stretches.append([])
                    owners.append(number)
                stretches[-1].append(part)
                fresh = False
            fresh |= spaces_are_real and token.space_after
    units, lengths = graphemes(map("".join, stretches))
    word_ends = set(accumulate(len(word) for stretch in stretches for word in stretch))
    cuts = [i for i, end in enumerate(accumulate(map(len, units)), 1) if end in word_ends]
    tags: list[str | None] = list(SCHEME.write((Span(a, b, "W") for a, b in pairwise([0, *cuts])), lengths))
    lines = np.repeat(corpus.lines[np.cumsum(corpus.lengths) - 1][owners], lengths)
    return Corpus(
        corpus.source, units, lengths, lines, [corpus.ids[i] for i in owners], {COLUMN: tags}, SCHEME, corpus.text
    )


def tokens_of(units: list[str], words: list[Span], lengths: Ints, owners: Ints, lines: int) -> list[list[Token]]:
    """Each line's words, given as spans of graphemes. `owners` has the line of each stretch."""
    spaced, forms = set(np.cumsum(lengths).tolist()), ["".join(units[start:end]) for start, end, _ in words]
    tokens = [Token(form, (form,), word.end in spaced) for form, word in zip(forms, words, strict=True)]
    counts = np.bincount(np.repeat(owners, lengths)[[word.start for word in words]], minlength=lines)
    return [tokens[a:b] for a, b in pairwise([0, *np.cumsum(counts).tolist()])]
