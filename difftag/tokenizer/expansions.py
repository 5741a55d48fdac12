"""The words of a multiword token: from a lexicon if it was seen, and otherwise by a rule for its ending or start."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from difftag.tokenizer.characters import PLAIN

LONGEST_AFFIX = 10


def folded(form: str) -> str:
    """In lower case with plain apostrophes, and of the same length."""
    return form.replace("İ", "i").lower().translate(PLAIN)


class Expansions(NamedTuple):
    """All strings are folded. A rule is how far it can be trusted, and the words that its affix stands for.

    The rest of the token goes on the first word of a suffix's, or the last of a prefix's. So the suffix `dn't`, with
    the words `d` and `n't`, makes `should` and `n't` of `shouldn't`.
    """

    lexicon: Mapping[str, Sequence[str]]
    suffixes: Mapping[str, tuple[float, Sequence[str]]]
    prefixes: Mapping[str, tuple[float, Sequence[str]]]

    def words(self, form: str) -> tuple[str, ...]:
        """The words of `form`, spelt as it is. It is its own only word if nothing applies."""
        composed = unicodedata.normalize("NFC", form)
        key = folded(composed)
        words = self.lexicon.get(key) or self.by_rule(key)
        if not words or len(form.split()) > 1:
            return (form,)
        spelt = _spelt_as(composed, words)
        return spelt if composed == form else tuple(unicodedata.normalize("NFD", word) for word in spelt)

    def by_rule(self, key: str) -> list[str]:
        """The words that the most trusted rule gives, or none."""
        best, words = 0.0, []
        for size in range(1, min(len(key), LONGEST_AFFIX + 1)):
            trust, parts = self.suffixes.get(key[-size:], (0.0, ()))
            if trust > best:
                best, words = trust, [key[:-size] + parts[0], *parts[1:]]
            trust, parts = self.prefixes.get(key[:size], (0.0, ()))
            # The `d` of Portuguese `daqui` stands for `de`. With a hyphen to come, as in `dar-lhe-ia`, it does not.
            if trust > best and ("-" not in key[size:] or "".join(parts) == key[:size]):
                best, words = trust, [*parts[:-1], parts[-1] + key[size:]]
        return words


def _spelt_as(form: str, words: Sequence[str]) -> tuple[str, ...]:
    """Folded words, with the case and apostrophes of their token.

    A word that comes next in the token is copied from it: `DON’T` gives `DO` and `N’T`. Any other is in capitals if
    the token is, and has the token's first capital if it comes first: `Du` gives `De` and `le`.
    """
    key, at = folded(form), 0
    spelt: list[str] = []
    for word in words:
        start = key.find(word, at)
        if (start > 0) if spelt else (start == 0):
            at = start + len(word)
            spelt.append(form[start:at])
        elif len(form) > 1 and form.isupper():
            spelt.append(word.upper())
        elif not spelt and form[0].isupper():
            spelt.append(word[0].upper() + word[1:])
        else:
            spelt.append(word)
    return tuple(spelt)
