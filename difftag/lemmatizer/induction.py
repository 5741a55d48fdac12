"""Reading a lexicon and the triggers of edits off a corpus."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from difftag.arrays import Ints
from difftag.lemmatizer.edits import ENDING, INFIX, NO_ENDING, NO_FRONT, PREFIX, Edit, rules_between, shared_start
from difftag.lemmatizer.lexicon import Lexicon
from difftag.lemmatizer.spelling import COPIED, LISTED, Orthography, shape_of
from difftag.lemmatizer.tables import Strings
from difftag.lemmatizer.triggers import LAST_PLACE, Trigger, Triggers
from difftag.text.hashing import Hashes

_LONGEST = {ENDING: 20, PREFIX: 6, INFIX: 6}  # of a trigger
_PRECISION = {ENDING: 0.01, PREFIX: 0.02, INFIX: 0.1}  # the least share of a trigger's occurrences that take its edit
_FRONT_SHARE = {PREFIX: 0.0005, INFIX: 0.002}  # of all forms. A rarer front is mostly a misspelling, and costs time
_WILDCARD_SHARE = 0.01  # of all forms
_WILDCARD_LEAST = 5
_ANY_LETTER = "\t"


class Evidence:
    """What each distinct word, with its tags and lemma, teaches. From it come the tables of any part of the corpus."""

    def __init__(
        self, words: list[str], tags: Hashes, lemmas: list[str], counts: Ints, orthography: Orthography
    ) -> None:
        self.forms = list(map(orthography.fold, words))
        self.shapes = np.array(list(map(shape_of, words)), np.int64)
        folded = list(map(orthography.fold, lemmas))
        pairs, self._pair_ids = _numbered(list(zip(self.forms, folded, strict=True)))
        self._taught = triggers_of(pairs)

        casings, listed = _casings_of(lemmas, folded, counts, orthography)
        all_forms, self.form_ids = _numbered(self.forms)
        all_lemmas, self.lemma_ids = _numbered(folded)
        all_listed = [listed.get(lemma, "") for lemma in all_lemmas]
        all_tags, tag_ids = np.unique(tags[:, :2], axis=0, return_inverse=True)
        stems = np.array([shared_start(*pair) for pair in pairs], np.int64)[self._pair_ids]
        self._lists = Strings.of(all_forms), Strings.of(all_lemmas), Strings.of(all_listed), all_tags
        self._entries = np.stack([self.form_ids, self.lemma_ids, tag_ids, self.shapes, casings, stems])

    def triggers(self, counts: Ints) -> Triggers:
        """Those of a corpus that has each word so many times."""
        pairs = np.unique(self._pair_ids[counts > 0]).tolist()
        return Triggers.of(list(dict.fromkeys(trigger for pair in pairs for trigger in self._taught[pair])))

    def lexicon(self, counts: Ints) -> Lexicon:
        """That of a corpus that has each word so many times. Words that differ in nothing else share an entry."""
        [seen] = counts.nonzero()
        order = seen[np.lexsort(self._entries[::-1, seen])]
        entries = self._entries[:, order]
        firsts = np.flatnonzero(np.diff(entries, prepend=-1).any(0))
        form_ids, lemma_ids, tag_ids, shapes, casings, stems = np.ascontiguousarray(entries[:, firsts])
        sums = np.add.reduceat(counts[order], firsts)
        return Lexicon(*self._lists, form_ids, lemma_ids, tag_ids, shapes, casings, stems, sums)


def triggers_of(pairs: list[tuple[str, str]]) -> list[list[Trigger]]:
    """The triggers that each distinct pair of a folded form and lemma teaches."""
    uses: list[tuple[int, Edit, int]] = []  # the number of a pair, an edit that it takes, and where
    for number, pair in enumerate(pairs):
        for front, place, ending in rules_between(*pair):
            if ending != NO_ENDING:
                uses.append((number, ending, 0))
            if front != NO_FRONT and place <= LAST_PLACE:
                uses.append((number, front, place))
    support = Counter(edit for _, edit, _ in uses)
    least = {kind: max(1, share * len(pairs)) for kind, share in _FRONT_SHARE.items()}
    uses = [(number, edit, place) for number, edit, place in uses if support[edit] > least.get(edit.kind, 0)]

    def possible(number: int, edit: Edit, place: int) -> list[str]:
        """The windows that hold what the edit removes, shortest first."""
        return _windows(pairs[number][0], edit.kind, place)[max(len(edit.old) - 1, 0) :]

    taken = Counter((edit, letters) for number, edit, place in uses for letters in possible(number, edit, place))
    occurrences = {kind: Counter(_all_windows(pairs, kind)) for kind in {edit.kind for _, edit, _ in uses}}
    taught: list[list[Trigger]] = [[] for _ in pairs]
    for number, edit, place in uses:
        for letters in possible(number, edit, place):
            if taken[edit, letters] >= _PRECISION[edit.kind] * occurrences[edit.kind][letters]:
                taught[number].append(Trigger(edit, letters))
                break

    # Where many endings occur only once, as in Turkish, new words will have new ones. A wildcard cuts any letters.
    lone = [(number, edit) for number, edit, _ in uses if edit.kind == ENDING and edit.old and support[edit] == 1]
    pastes = Counter(edit.new for _, edit in lone)
    for number, edit in lone:
        if pastes[edit.new] > max(_WILDCARD_SHARE * len(pairs), _WILDCARD_LEAST) and len(edit.old) <= _LONGEST[ENDING]:
            taught[number].append(Trigger(Edit(ENDING, _ANY_LETTER * len(edit.old), edit.new), ""))
    return taught


def _windows(form: str, kind: int, place: int) -> list[str]:
    """A form's last 1, 2, 3... letters for an ending, and otherwise those from `place` on."""
    lengths = range(1, min(len(form) - place, _LONGEST[kind]) + 1)
    if kind == ENDING:
        return [form[-length:] for length in lengths]
    return [form[place : place + length] for length in lengths]


def _all_windows(pairs: list[tuple[str, str]], kind: int) -> Iterator[str]:
    for form, _ in pairs:
        for place in range(1, min(len(form), LAST_PLACE + 1)) if kind == INFIX else [0]:
            yield from _windows(form, kind, place)


def _casings_of(
    lemmas: list[str], folded: list[str], counts: Ints, orthography: Orthography
) -> tuple[Ints, dict[str, str]]:
    """The casing of each lemma, and the `LISTED` spellings: for each folded lemma its most frequent unusual one."""
    casings = np.zeros(len(lemmas), np.int64)
    listed: dict[str, str] = {}
    for number in np.argsort(-counts, kind="stable").tolist():
        lemma, cased = folded[number], orthography.decompose(lemmas[number])
        usual = orthography.casings(lemma, lemma, lemma, "")
        if cased in usual:
            casings[number] = usual.index(cased)
        else:
            casings[number] = LISTED if listed.setdefault(lemma, cased) == cased else COPIED
    return casings, listed


def _numbered[Item: str | tuple[Any, ...]](items: list[Item]) -> tuple[list[Item], Ints]:
    """The distinct items in order, and the number of each item among them."""
    distinct = sorted(set(items))
    numbers = {item: number for number, item in enumerate(distinct)}
    return distinct, np.array([numbers[item] for item in items], np.int64)
