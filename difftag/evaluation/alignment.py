"""Scores for two ways of cutting one text, as in the CoNLL 2018 shared task and `udeval`.

Places count the characters that are not white space. A tag can be right only if its word is aligned with a gold one.
"""

from collections.abc import Iterator
from typing import NamedTuple

from difftag.columns import metrics
from difftag.columns.metrics import Scores
from difftag.corpus.corpus import Corpus
from difftag.text.spans import Span

_ALL_TAGS = 3  # UPOS, XPOS and FEATS


class _Word(NamedTuple):
    """A word, with the range of its token."""

    form: str  # in lower case
    start: int
    end: int
    is_part: bool  # of a multiword token


class _Cutting:
    """The ranges of a corpus's sentences, tokens and words."""

    def __init__(self, corpus: Corpus) -> None:
        self.sentences: list[tuple[int, int]] = []
        self.tokens: list[tuple[int, int]] = []
        self.words: list[_Word] = []
        end = 0
        for sentence in corpus.text:
            first = end
            for form, words, _ in sentence:
                start, end = end, end + len(_solid(form))
                self.tokens.append((start, end))
                self.words += [_Word(_solid(word).lower(), start, end, len(words) > 1) for word in words]
            self.sentences.append((first, end))


def characters_of(corpus: Corpus) -> str:
    return _solid("".join(token.form for sentence in corpus.text for token in sentence))


def _solid(text: str) -> str:
    return "".join(text.split())


def scores(gold: Corpus, predicted: Corpus) -> Scores:
    """Precision, recall and F1 for sentences, tokens, words and each column. Both must have the same characters."""
    truth, guess = _Cutting(gold), _Cutting(predicted)
    gold_of = {mine: theirs for theirs, mine in _aligned(truth.words, guess.words)}
    found = {
        "tokens": _overlap(truth.tokens, guess.tokens),
        "sentences": _overlap(truth.sentences, guess.sentences),
        "words": metrics.precision_recall(len(gold_of), len(guess.words), len(truth.words)),
    }
    right_words = []  # for each column with a tag for each word
    for name, kind in gold.kinds.items():
        wanted = kind.items(gold.tags[name], gold.lengths)
        given = predicted.kinds[name].items(predicted.tags[name], predicted.lengths)
        moved = {Span(gold_of[a], gold_of[b - 1] + 1, tag) for a, b, tag in given if a in gold_of and b - 1 in gold_of}
        right = moved & set(wanted)
        if not kind.is_tag:  # as in udeval, any lemma will do for a word that has none
            right |= {item for item in moved if gold.tags[name][item.start] is None}
        found[kind.score_name(name)] = metrics.precision_recall(len(right), len(given), len(wanted))
        if kind.is_tag and not kind.scheme:
            right_words.append({item.start for item in right})
    summary: Scores = {"sentences": len(truth.sentences), "words": len(truth.words), "scores": found}
    if len(right_words) >= _ALL_TAGS:
        count = len(set.intersection(*right_words))
        summary["all_tags"] = metrics.precision_recall(count, len(guess.words), len(truth.words))["f1"]
    return summary


def _overlap(gold: list[tuple[int, int]], predicted: list[tuple[int, int]]) -> Scores:
    return metrics.precision_recall(len({*gold} & {*predicted}), len(predicted), len(gold))


def _aligned(gold: list[_Word], predicted: list[_Word]) -> Iterator[tuple[int, int]]:
    """Pairs of a gold word and a predicted one: by their ranges, or around multiword tokens by their forms."""
    g = p = 0
    while g < len(gold) and p < len(predicted):
        a, b = gold[g], predicted[p]
        if a.is_part or b.is_part:
            end = a.end if a.is_part else b.end
            # A plain word that starts before the multiword token cannot be one of its words.
            g, p = g + (not a.is_part and a.start < b.start), p + (not b.is_part and b.start < a.start)
            gold_end, predicted_end = _stretch_end(gold, predicted, g, p, end)
            pairs = _common_subsequence(gold[g:gold_end], predicted[p:predicted_end])
            yield from ((g + i, p + j) for i, j in pairs)
            g, p = gold_end, predicted_end
        elif (a.start, a.end) == (b.start, b.end):
            yield g, p
            g, p = g + 1, p + 1
        elif a.start <= b.start:
            g += 1
        else:
            p += 1


def _stretch_end(gold: list[_Word], predicted: list[_Word], g: int, p: int, end: int) -> tuple[int, int]:
    """The first word on each side past a stretch that reaches `end`, and grows with each multiword token in it."""

    def is_inside(words: list[_Word], i: int) -> bool:
        return i < len(words) and (words[i].start < end if words[i].is_part else words[i].end <= end)

    while is_inside(gold, g) or is_inside(predicted, p):
        takes_gold = p == len(predicted) or (g < len(gold) and gold[g].start <= predicted[p].start)
        word = gold[g] if takes_gold else predicted[p]
        end = max(end, word.end) if word.is_part else end
        g, p = g + takes_gold, p + (not takes_gold)
    return g, p


def _common_subsequence(gold: list[_Word], predicted: list[_Word]) -> Iterator[tuple[int, int]]:
    """The pairs of a longest common subsequence of the forms."""
    longest = [[0] * (len(predicted) + 1) for _ in range(len(gold) + 1)]  # from each two places on
    for i in reversed(range(len(gold))):
        for j in reversed(range(len(predicted))):
            paired = longest[i + 1][j + 1] + (gold[i].form == predicted[j].form)
            longest[i][j] = max(paired, longest[i + 1][j], longest[i][j + 1])
    i = j = 0
    while i < len(gold) and j < len(predicted):
        if gold[i].form == predicted[j].form:
            yield i, j
            i, j = i + 1, j + 1
        elif longest[i][j] == longest[i + 1][j]:
            i += 1
        else:
            j += 1
