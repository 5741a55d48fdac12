"""Edit rules: how a folded form becomes its folded lemma.

A rule is two edits. One replaces the form's ending. The other, its front, replaces a prefix or an infix. Either may
change nothing. So `aufgemacht` becomes `aufmachen` by the infix `ge` → `` and the ending `t` → `en`.
"""

from typing import NamedTuple

ENDING, PREFIX, INFIX = range(3)

_LONGEST_FRONT = 4
_SHORTEST_STEM = 2  # between a front and an ending


class Edit(NamedTuple):
    kind: int
    old: str
    new: str


class Rule(NamedTuple):
    front: Edit
    place: int  # of the front, in the form
    ending: Edit


NO_FRONT = Edit(PREFIX, "", "")
NO_ENDING = Edit(ENDING, "", "")


def shared_start(first: str, second: str) -> int:
    """How many letters two strings share at their start."""
    for place, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other:
            return place
    return min(len(first), len(second))


def rules_between(form: str, lemma: str) -> list[Rule]:
    """Rules that turn a form into its lemma, and keep some of it. There are none for `went` and `go`.

    One edits only the ending. Another has a front too, if that keeps more letters. Both are given, as either may be
    the one that recurs: `basisniveau` → `basis_niveau` shows the ending `niveau` → `_niveau`, and the infix `` → `_`.
    """
    shared = shared_start(form, lemma)
    rules = [Rule(NO_FRONT, 0, Edit(ENDING, form[shared:], lemma[shared:]))] if shared else []
    if min(len(form), len(lemma)) - shared < _SHORTEST_STEM:
        return rules

    most, best = shared + _SHORTEST_STEM - 1, []
    # The leftmost place wins a tie, so that `gegeben` loses the prefix `ge`, and no infix.
    for place in range(max(shared - _LONGEST_FRONT, 0), shared + 1):
        for lemma_resumes in range(place, min(place + _LONGEST_FRONT, len(lemma) - _SHORTEST_STEM) + 1):
            anchor = lemma[lemma_resumes : lemma_resumes + _SHORTEST_STEM]
            for form_resumes in range(place, place + _LONGEST_FRONT + 1):
                if not form.startswith(anchor, form_resumes):
                    continue
                stem = shared_start(form[form_resumes:], lemma[lemma_resumes:])
                if place + stem > most:
                    front = Edit(INFIX if place else PREFIX, form[place:form_resumes], lemma[place:lemma_resumes])
                    ending = Edit(ENDING, form[form_resumes + stem :], lemma[lemma_resumes + stem :])
                    most, best = place + stem, [Rule(front, place, ending)]
    return rules + best
