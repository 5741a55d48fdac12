"""The lemmatiser: P(lemma | word, tags), as a choice of the lemma's letters and then of its casing."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from difftag.arrays import Bools, Floats, Ints
from difftag.lemmatizer.cache import Cache
from difftag.lemmatizer.candidates import propose, write_out
from difftag.lemmatizer.casing import casing_choices
from difftag.lemmatizer.letters import letter_choices
from difftag.lemmatizer.lexicon import Lexicon
from difftag.lemmatizer.ranker import Choices, Ranker
from difftag.lemmatizer.spelling import Orthography
from difftag.lemmatizer.tables import Arrays, Strings
from difftag.lemmatizer.triggers import Triggers
from difftag.lemmatizer.words import Key, Words, key_columns

_STEP = 1024  # words scored at once


@dataclass(eq=False, repr=False)
class Lemmatizer:
    """Gives words their lemmas once they have tags. Threads may share it."""

    columns: tuple[str, ...]  # the tags that it reads
    tag_parts: int  # how many single features of a word's tags it reads
    orthography: Orthography
    triggers: Triggers
    lexicon: Lexicon
    letter_ranker: Ranker
    casing_ranker: Ranker

    def __post_init__(self) -> None:
        self._cache = Cache()

    def lemmatize(self, words: list[str], lengths: Ints, tags: Mapping[str, list[str]]) -> tuple[list[str], Floats]:
        """The lemma of each word, and its probability. The sentences, of these `lengths`, are laid end to end."""
        return self._cache.look_up(key_columns(words, lengths, tags, self.columns), self._decide)

    def probabilities(
        self, words: list[str], lengths: Ints, tags: Mapping[str, list[str]], lemmas: list[str | None]
    ) -> Floats:
        """The probability of a given lemma for each word: 0 for None, and for a lemma that is no candidate."""
        keys = zip(*key_columns(words, lengths, tags, self.columns), strict=True)
        questions = list(zip(keys, lemmas, strict=True))
        distinct = [(key, lemma) for key, lemma in dict.fromkeys(questions) if lemma]
        answers: dict[tuple[Key, str | None], float] = {}
        for start in range(0, len(distinct), _STEP):
            some = distinct[start : start + _STEP]
            letters, casings = self.against([key for key, _ in some], [lemma for _, lemma in some])
            product = self.letter_ranker.probability_of(*letters) * self.casing_ranker.probability_of(*casings)
            answers.update(zip(some, product.tolist(), strict=True))
        return np.array([answers.get(question, 0.0) for question in questions])

    def against(self, keys: list[Key], lemmas: list[str]) -> tuple[tuple[Choices, Bools], tuple[Choices, Bools]]:
        """Both choices, each with which of its candidates agree with the given lemmas.

        The second is the choice that there would be, had the first gone right.
        """
        words = Words(keys, self.tag_parts, self.orthography)
        folded = list(map(self.orthography.fold, lemmas))
        hashes = Strings.of(folded).hashes()
        candidates = propose(words, self.triggers, self.lexicon)
        letters = letter_choices(candidates, words, self.triggers, self.lexicon)
        casings, cased = casing_choices(folded, hashes, words, self.lexicon, self.orthography)
        wanted = np.array(list(map(self.orthography.decompose, lemmas)), object)
        right_letters = candidates.hashes == hashes[letters.owners]
        right_casings = np.array(cased, object) == wanted[casings.owners]
        return (letters, right_letters), (casings, right_casings)

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        """A description for JSON, and arrays of numbers."""
        description = {"columns": list(self.columns), "tag_parts": self.tag_parts, **self.orthography._asdict()}
        arrays = self.triggers.stored("triggers") | self.lexicon.stored("lexicon")
        for name, ranker in (("letters", self.letter_ranker), ("casing", self.casing_ranker)):
            description[name] = {"unit": ranker.unit, "temperature": ranker.temperature}
            arrays[f"{name}.weights"] = ranker.weights
        return description, arrays

    @classmethod
    def from_stored(cls, description: dict[str, Any], arrays: Arrays) -> Self:
        return cls(
            tuple(description["columns"]),
            description["tag_parts"],
            Orthography(description["dotless_i"], description["normal_form"]),
            Triggers.from_stored("triggers", arrays),
            Lexicon.from_stored("lexicon", arrays),
            Ranker(arrays["letters.weights"], **description["letters"]),
            Ranker(arrays["casing.weights"], **description["casing"]),
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the stored form, and so no cache and no lock."""
        return self.from_stored, self.stored()

    def _decide(self, keys: list[Key]) -> tuple[list[str], Floats]:
        keys = [(word.strip(" ") or word, *rest) for word, *rest in keys]  # a cell may have stray spaces
        lemmas: list[str] = []
        probabilities = np.empty(len(keys))
        for start in range(0, len(keys), _STEP):
            words = Words(keys[start : start + _STEP], self.tag_parts, self.orthography)
            candidates = propose(words, self.triggers, self.lexicon)
            letters = letter_choices(candidates, words, self.triggers, self.lexicon)
            best, of_letters = self.letter_ranker.choose(letters)

            folded = write_out(candidates, best, words, self.triggers, self.lexicon)
            casings, cased = casing_choices(folded, candidates.hashes[best], words, self.lexicon, self.orthography)
            best, of_casing = self.casing_ranker.choose(casings)

            lemmas += map(self.orthography.compose, map(cased.__getitem__, best.tolist()), words.written)
            probabilities[start : start + _STEP] = of_letters * of_casing
        return lemmas, probabilities
