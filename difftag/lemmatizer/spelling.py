"""Folding a word to its plain letters, and spelling a lemma out again.

Rules and the lexicon see only folded strings: in lower case, with straight quotes, and decomposed, so that an accent
or a Korean jamo is a letter of its own. The case of a lemma is chosen after its letters.
"""

from collections.abc import Iterable
from typing import Literal, NamedTuple, Self
from unicodedata import is_normalized, normalize

from difftag.lemmatizer.edits import shared_start

LONGEST = 200
"""A longer word is not learnt from. Nor is it decomposed, which can take quadratic time."""

LOWER, CAPITALISED, UPPER, LISTED, COPIED = range(5)
"""The casings of a lemma. The last two are the lexicon's spelling (`McDonald`), and the word's."""
CASINGS = 5

MIXED, CASELESS, SYMBOLS = 3, 4, 5
"""The shapes of a word, after `LOWER`, `CAPITALISED` and `UPPER`."""

_STRAIGHT = str.maketrans("’‘ʼ“”„", "'''\"\"\"")


def shape_of(word: str) -> int:
    if word.islower():
        return LOWER
    if word[1:].islower():
        return CAPITALISED
    if word.isupper():
        return UPPER
    if word.lower() != word:
        return MIXED
    return CASELESS if any(map(str.isalnum, word)) else SYMBOLS


class Orthography(NamedTuple):
    """How a corpus writes its letters."""

    dotless_i: bool  # as in Turkish: the capital of `i` is `İ`, and that of `ı` is `I`
    normal_form: Literal["NFC", "NFD"]

    @classmethod
    def of(cls, pairs: Iterable[tuple[str, str]]) -> Self:
        """The one that pairs of a word and its lemma show."""
        dotless_i = decomposed = 0
        for word, lemma in pairs:
            initials = word[:1] + lemma[:1]
            dotless_i += (initials in ("Iı", "İi")) - (initials == "Ii" and not word.startswith("I\u0307"))
            decomposed += is_normalized("NFD", lemma) - is_normalized("NFC", lemma)
        return cls(dotless_i > 0, "NFD" if decomposed > 0 else "NFC")

    def fold(self, word: str) -> str:
        if not word.isascii():
            word = self.decompose(word).translate(_STRAIGHT)
        if self.dotless_i:
            word = word.replace("I", "ı").replace("İ", "i")
        return word.lower()

    def casings(self, word: str, form: str, lemma: str, listed: str) -> tuple[str, str, str, str, str]:
        """A folded `lemma` in each casing, ready for `compose`. `form` is the folded `word`.

        For `iPods`, `ipods`, `ipod` and `IPod`, they are `ipod`, `Ipod`, `IPOD`, `IPod` and `iPod`.
        A casing that does not apply gives the same string as an earlier one.
        """
        dotted = lemma.replace("i", "İ") if self.dotless_i else lemma
        upper = dotted.upper()
        if len(upper) != len(lemma):  # a letter such as `ß` has no single capital, and stays
            upper = "".join(letter if len(letter.upper()) > 1 else letter.upper() for letter in dotted)
        if word == form:
            copied = lemma
        else:
            shared = len(lemma) if form.startswith(lemma) else shared_start(form, lemma)
            copied = self.decompose(word)[:shared] + lemma[shared:]
        return lemma, upper[0] + lemma[1:], upper, listed or lemma, copied

    def compose(self, lemma: str, word: str) -> str:
        """A cased lemma as the corpus would write it. One that is the word itself keeps the word's code points."""
        if len(word) > LONGEST:
            return lemma
        return word if lemma == self.decompose(word) else normalize(self.normal_form, lemma)

    def decompose(self, word: str) -> str:
        """As long as the folded word, but in its own case."""
        if word.isascii() or len(word) > LONGEST:
            return word
        word = normalize("NFD", word)
        return word.replace("I\u0307", "İ") if self.dotless_i else word
