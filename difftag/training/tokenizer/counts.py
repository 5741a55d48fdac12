"""Counting a corpus's words, for the vocabulary and for the rules about lines."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from difftag.arrays import Bools, Ints
from difftag.text.hashing import Substrings
from difftag.tokenizer.characters import STOPS, Kind, graphemes
from difftag.tokenizer.keys import Keys, KeyTable, keys_of
from difftag.tokenizer.lines import LONG_WORD, LineRules
from difftag.tokenizer.network import GOES_ON, INSIDE, MULTIWORD_END
from difftag.tokenizer.units import LONGEST_SPAN, Units
from difftag.tokenizer.vocabulary import MULTIWORD, STEM, Vocabulary
from difftag.training.tokenizer.conventions import Conventions
from difftag.training.tokenizer.gold import Sentence, joined, running, tagged, token

_KNOWN = 2  # occurrences that give a word features of its own


def line_rules(sentences: list[Sentence]) -> LineRules:
    """The stops that the corpus seldom has inside a sentence, and the short words that it often has with no stop."""
    last = Counter(sentence[-1].form for sentence in sentences)
    inner = Counter(each.form for sentence in sentences for each in sentence[:-2] if each.space_after)
    stops = "".join(stop for stop in STOPS if inner[stop] <= 0.3 * last[stop] + 1 and stop != "…")
    bare: Counter[str] = Counter()
    for sentence in sentences:
        bare.update(
            left.form.lower() for left, right in pairwise(sentence) if right.form != "." or right is sentence[-1]
        )
    short = {word: count for word, count in bare.items() if 1 < len(word) < LONG_WORD and word.isalpha()}
    full = (word for word, count in short.items() if count >= (2 if len(word) > 4 else 4) + 20 * bare[f"{word}."])
    return LineRules(stops, frozenset(full))


def vocabularies(
    folds: list[tuple[Units, Ints]], compounds: bool, conventions: Conventions, listed: Keys
) -> tuple[Vocabulary, list[Vocabulary]]:
    """The vocabulary of all the folds, and for each fold that of the others.

    The network learns from the second kind (jackknifing), so that it meets as many new words as it will in use.
    The `listed` words are in every one.
    """
    events = [_events(units, tags) | _followers(units, tags, conventions) for units, tags in folds]
    entered = ("token", "word", "prefix", "pair") if compounds else ("token", "word", "prefix")
    keys = np.unique(np.concatenate([listed, *(each[name] for each in events for name in entered)]))
    index = KeyTable(keys[keys > 0])
    counts = [
        {name: np.bincount(index.rows(found), minlength=len(index)) for name, found in each.items()} for each in events
    ]
    total = {name: sum(each[name] for each in counts) for name in counts[0]}
    others = [{name: total[name] - each[name] for name in total} for each in counts]
    is_listed = np.bincount(index.rows(listed), minlength=len(index)) > 0
    parts = [Vocabulary(index, _facts(each, is_listed)) for each in others]
    return Vocabulary(index, _facts(total, is_listed)), parts


def listed_keys(words: Sequence[str], unspaced: Collection[Kind], lines: LineRules) -> Keys:
    """The keys that words have as tokens."""
    if not words:
        return np.zeros(0, np.uint32)
    return _events(*tagged(joined([running([[token(word)]]) for word in words]), unspaced, lines))["token"]


def _events(units: Units, tags: Ints) -> dict[str, Keys]:
    """For each thing that is counted, a key for each time that it happens."""
    spans, words = units.spans(), units.words
    lasts = np.flatnonzero(tags[:, 0] != INSIDE)
    firsts = np.append(0, lasts[:-1] + 1)
    short = lasts - firsts < LONGEST_SPAN
    tokens = spans[(lasts - firsts)[short], firsts[short]]
    closes = tags[:, 1] != GOES_ON
    opens = np.roll(closes, 1)
    stop_follows = _next((units.kinds == Kind.STOP) & units.spaced) & ~units.spaced
    prefixes = []
    for size in range(2, LONG_WORD):
        longer = units.firsts[(units.kinds == Kind.CASED) & (units.lengths > size + 1)]
        prefixes.append(units.keys(longer, longer + size))
    return {
        "span": spans.ravel(),
        "token": tokens,
        "multiword": tokens[tags[lasts[short], 0] == MULTIWORD_END],
        "word": words,
        "pair": spans[1],
        "bound_right": spans[:2, tags[:, 0] == INSIDE].ravel(),
        "bound_left": words[np.roll(tags[:, 0] == INSIDE, 1)],
        "lower": words[~opens & ~units.capital],
        "capital": words[~opens & units.capital],
        "first": words[opens],
        "last": words[closes | _next(closes & (units.kinds < Kind.ADDRESS))],
        "bare": words[~stop_follows],
        "abbreviation": words[stop_follows & (~_next(closes) | (tags[:, 0] == INSIDE))],
        "prefix": np.concatenate(prefixes),
    }


def _followers(units: Units, tags: Ints, conventions: Conventions) -> dict[str, Keys]:
    """The words, and their stems, that come before the likes of `une`, and before the likes of `de` or `du`."""
    if not conventions.stand_ins:
        return dict.fromkeys(("before_one", "before_several", "after_bare", "after_several"), units.words[:0])
    stems = units.keys(units.firsts, units.firsts + np.minimum(units.lengths, STEM))

    def before(flags: Bools) -> Keys:
        return np.append(units.words[_next(flags)], stems[_next(flags) & (units.lengths > STEM)])

    expanded = tags[:, 0] == MULTIWORD_END
    like_one = np.isin(units.words, [_key(word) for word in conventions.stand_ins])
    like_several = np.isin(units.words, [_key(word) for word in conventions.first_words])
    return {
        "before_one": before(like_one & ~expanded),
        "before_several": before(like_several | expanded),
        "after_bare": units.words[np.roll(like_several, 1)],
        "after_several": units.words[np.roll(expanded, 1)],
    }


def _key(word: str) -> int:
    codes = graphemes(word).codes
    return keys_of(Substrings(codes)(np.array([0]), np.array([len(codes)]))).item()


def _next(flags: Bools) -> Bools:
    return np.append(flags[1:], False)


def _facts(counts: dict[str, Any], is_listed: Bools) -> NDArray[np.uint8]:
    """Round the counts to the codes that `FACTS` describes."""

    def share(part: str, whole: Ints, *limits: float) -> Ints:
        return np.digitize(counts[part] / np.maximum(whole, 1), limits)

    tokens, words, inner = counts["token"], counts["word"], counts["lower"] + counts["capital"]
    token = 5 * np.digitize(tokens, (1, 2, 4, 12)) + share("token", counts["span"], 0.15, 0.4, 0.7, 0.95)
    token = np.where(is_listed & (tokens == 0), 1 + np.digitize(counts["span"], (1, 3)), token)
    token += MULTIWORD * (counts["multiword"] > 0)
    lower = (inner > 0) + share("lower", inner, 0.05, 0.5, 0.9)
    case = lower + 5 * share("first", words + 2, 0.001, 0.05, 0.15, 0.4) + 25 * np.digitize(words, (1, 4, 30))
    stop = np.digitize(counts["bare"], (1, 3, 10, 50)) + 5 * share("abbreviation", words, 0.02, 0.4)
    stop += 15 * np.digitize(counts["prefix"], (1, 8))
    ending = share("last", words + 2, 0.005, 0.04, 0.12, 0.3) + 5 * np.digitize(words, (1, 5, 30))
    seen = words + counts["pair"]
    bond = share("bound_right", seen, 0.1, 0.35, 0.65, 0.9) + 5 * share("bound_left", seen, 0.1, 0.35, 0.65, 0.9)
    bond += 25 * np.digitize(seen, (1, 2, 5)) + 100 * is_listed
    followed = counts["before_one"] + counts["before_several"]
    follower = share("before_one", followed, 0.03, 0.15, 0.35, 0.6, 0.85) + 6 * np.digitize(followed, (1, 3, 10))
    led = counts["after_bare"] + counts["after_several"]
    leader = share("after_bare", led, 0.1, 0.3, 0.6) + 4 * np.digitize(led, (1, 3))
    facts = np.stack([token, bond, words >= _KNOWN, case, stop, ending, leader, follower]).astype(np.uint8)
    facts[:, 0] = 0
    return facts
