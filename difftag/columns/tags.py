"""Columns with a value for each word: tags, bundles of features, and lemmas."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any

from difftag.arrays import Ints
from difftag.columns import metrics
from difftag.columns.kind import Answers, Gold, Kind
from difftag.columns.metrics import Scores
from difftag.text.cells import is_bundle, may_be_lemma
from difftag.text.record import BLANK
from difftag.text.spans import Span

# The features that udeval's UFeats looks at.
_UNIVERSAL = frozenset(
    "PronType NumType Poss Reflex Foreign Abbr Gender Animacy Number Case Definite Degree VerbForm Mood "
    "Tense Aspect Voice Evident Polarity Person Polite".split()
)


class Tags(Kind):
    """One of a closed set of tags, such as UPOS."""

    name = "tags"

    def items(self, tags: Sequence[str | None], lengths: Ints) -> list[Span]:
        return [Span(i, i + 1, self.plain(tag or BLANK)) for i, tag in enumerate(tags)]

    def plain(self, tag: str) -> str:
        """As much of a tag as is scored."""
        return tag

    def comparable(self, answers: Answers) -> tuple[Gold, Gold]:
        plain = {tag: tag and self.plain(tag) for tag in {*answers.gold, *answers.predicted}}
        return [plain[tag] for tag in answers.gold], [plain[tag] for tag in answers.predicted]

    def scores(self, answers: Answers) -> Scores:
        gold, predicted = self.comparable(answers)
        scores = metrics.accuracies(*metrics.matches(gold, predicted), answers.lengths, answers.unknown)
        pairs = metrics.confusions(gold, predicted)
        if self.is_tag:
            scores["per_tag"] = metrics.per_tag(pairs)
        scores["confusions"] = metrics.top_confusions(pairs)
        if answers.confidence is not None:  # which is in the whole tag, with any part that is not scored
            scored, right = metrics.matches(answers.gold, answers.predicted)
            scores |= metrics.calibration(answers.confidence[scored], right[scored])
        return scores

    def counts(self, column: str, answers: Answers) -> dict[str, Ints]:
        return metrics.by_sentence(column, *metrics.matches(*self.comparable(answers)), answers.lengths)


class Bundles(Tags):
    """Morphological features, such as `Case=Gen|Number=Sing`. Having none is an answer, and new bundles are normal."""

    name = "bundles"
    is_open = True

    def gold(self, cells: list[str], words: list[str], in_misc: bool) -> Gold:
        return list(cells)

    def recognises(self, tagset: Collection[str], cell: str, word: str) -> bool:
        """A new bundle must have a known feature, which `SpaceAfter=No` has not."""
        if cell in tagset or not is_bundle(cell):
            return cell in tagset
        names = [pair.partition("=")[0] for pair in cell.split("|")]
        return any(name in _UNIVERSAL or any(f"|{name}=" in f"|{tag}" for tag in tagset) for name in names)

    def plain(self, tag: str) -> str:
        return _universal_features(tag)


class Lemmas(Tags):
    """Dictionary forms. A lemmatiser finds them by edit rules, once the tags are chosen."""

    name = "lemmas"
    is_open = True
    is_tag = False

    def gold(self, cells: list[str], words: list[str], in_misc: bool) -> Gold:
        """A blank is unknown, except as the lemma of the word `_`."""
        return [None if cell == BLANK != word else cell for cell, word in zip(cells, words, strict=True)]

    def statistics(self, gold: Gold, lengths: Ints) -> dict[str, Any]:
        return {"lemmas": len(self.classes(gold))}

    def recognises(self, tagset: Collection[str], cell: str, word: str) -> bool:
        return may_be_lemma(cell, word)


@lru_cache(1 << 14)
def _universal_features(bundle: str) -> str:
    return "|".join(sorted(pair for pair in bundle.split("|") if pair.partition("=")[0] in _UNIVERSAL)) or BLANK
