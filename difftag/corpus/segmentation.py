"""Word segmentation as tagging: each grapheme begins, continues or ends a word, or is one.

White space always ends a word, so each stretch between spaces is tagged as its own sequence.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np

from difftag.arrays import Ints
from difftag.columns import WordBoundaries
from difftag.corpus.corpus import Corpus
from difftag.text.batches import starts_of
from difftag.text.graphemes import graphemes
from difftag.text.spans import Span


def as_graphemes(corpus: Corpus) -> Corpus:
    """A corpus of words, with its running text, as one of tagged graphemes."""
    # A file that never says SpaceAfter=No shows word boundaries, not real spaces, unless its words hold spaces too.
    with_real_spaces = {
        source
        for source, tokens in zip(corpus.sources, corpus.text, strict=True)
        if any(not token.space_after or " " in token.form for token in tokens)
    }
    stretches: list[list[str]] = []
    owners = []
    for number, sentence in enumerate(corpus.text):
        after_space = True
        for token in sentence:
            for i, part in enumerate(token.form.split()):
                if after_space or i:
                    stretches.append([])
                    owners.append(number)
                stretches[-1].append(part)
                after_space = False
            after_space |= token.space_after and corpus.sources[number] in with_real_spaces
    units, lengths = graphemes(map("".join, stretches))
    lines = np.repeat(corpus.lines[np.cumsum(corpus.lengths) - 1][owners], lengths)
    sources, ids = [corpus.sources[i] for i in owners], [corpus.ids[i] for i in owners]
    words = (word for stretch in stretches for word in stretch)
    return _tagged(replace(corpus, sources=sources, ids=ids), units, lengths, lines, words)


def as_characters(corpus: Corpus) -> Corpus:
    """A corpus with its running text as one run of tagged characters, so that its sentence breaks do not matter."""
    by_sentence = [["".join(token.form.split()) for token in sentence] for sentence in corpus.text]
    words = [word for sentence in by_sentence for word in sentence]
    characters = list("".join(words))
    lines = np.repeat(corpus.lines[starts_of(corpus.lengths)], [sum(map(len, sentence)) for sentence in by_sentence])
    whole = replace(corpus, sources=corpus.sources[:1], ids=[""])
    return _tagged(whole, characters, np.array([len(characters)]), lines, words)


def _tagged(corpus: Corpus, units: list[str], lengths: Ints, lines: Ints, words: Iterable[str]) -> Corpus:
    """The corpus with `units` for its words, tagged to show the `words` that they make."""
    kind, word_ends = WordBoundaries(), set(accumulate(map(len, words)))
    cuts = [i for i, end in enumerate(accumulate(map(len, units)), 1) if end in word_ends]
    spans = (Span(start, end, kind.TYPE) for start, end in pairwise([0, *cuts]))
    tags: list[str | None] = list(kind.scheme.write(spans, lengths))
    return replace(
        corpus, words=units, lengths=lengths, lines=lines, tags={kind.COLUMN: tags}, kinds={kind.COLUMN: kind}
    )
