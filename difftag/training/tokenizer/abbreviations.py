"""Inventing abbreviations, so that one that the treebank lacks does not end a sentence."""

from itertools import pairwise
from random import Random

from difftag.tokenizer.characters import is_vowel
from difftag.training.tokenizer.conventions import Conventions
from difftag.training.tokenizer.gold import Sentence, token
from difftag.training.tokenizer.splices import replaced


def abbreviated(sentence: Sentence, conventions: Conventions, random: Random) -> Sentence:
    """With a word shortened, most often one before a number or a title before a name: `chap. 2`, `Capt. Frost`."""
    # Few corpora have enough words before numbers, so some are given one.
    at = random.randrange(len(sentence))
    if random.random() < 0.3 and sentence[at].space_after and _fitness(sentence[at].form, "1", True):
        sentence = [*sentence[: at + 1], token(str(random.randrange(100))), *sentence[at + 1 :]]
    weights = [
        _fitness(this.form, after.form, this.space_after) * (len(this.words) == 1) for this, after in pairwise(sentence)
    ]
    if random.random() * 12 >= sum(weights):
        return sentence
    [at] = random.choices(range(len(weights)), weights)
    form = sentence[at].form
    short = _shortened(form, random)
    if conventions.counts[short] > 2 and len(short) > 1 and not sentence[at + 1].form[0].isdecimal():
        return sentence  # a word in its own right
    if not conventions.word_keeps_stop:
        return replaced(sentence, at, short, ".")
    if random.random() < 0.08:  # as in `Ph.D.` and `e.g.`
        second = random.choice((form[-3], form[-3:-1]))
        short = f"{short[:2]}.{second.title() if form.istitle() else second}"
    return replaced(sentence, at, f"{short}.")


def _fitness(form: str, following: str, space_after: bool) -> int:
    """How likely a word is to be shortened, given the token after it."""
    if len(form) < 5 or not form.isalpha() or form.lower() == form.upper():
        return 0
    if not space_after:
        return following == ","
    if following[0].isdecimal():
        return 40
    return 20 if form.istitle() and following[0].isupper() else following[0].islower()


def _shortened(word: str, random: Random) -> str:
    """Its start up to a vowel (`Capt`), some of its consonants (`Sgt`), or its initial."""
    cuts = [cut for cut in range(2, min(len(word) - 1, 7)) if is_vowel(word[cut]) and not is_vowel(word[cut - 1])]
    consonants = [letter for letter in word[1:] if not is_vowel(letter)]
    draw = random.random()
    if draw < 0.1:
        return word[0]
    if draw < 0.75 and cuts:
        short = word[: random.choice([cut for cut in cuts if cut > 2] * 2 + cuts)]
    else:
        kept = sorted(random.sample(range(len(consonants)), min(len(consonants), random.choice((1, 1, 2, 2, 3)))))
        short = word[0] + "".join(consonants[at] for at in kept)
    if len(short) == 2 and word.istitle() and random.random() < 0.25:
        return short.upper()
    return short.title() if random.random() < 0.2 else short
