"""Inventing abbreviations, so that one that the treebank lacks does not end a sentence."""

from random import Random

from difftag.tokenizer.characters import is_vowel
from difftag.training.tokenizer.conventions import Conventions, is_content_word
from difftag.training.tokenizer.gold import Sentence, spaced, token
from difftag.training.tokenizer.splices import enclosed, has_stop, plain_words, replaced

_RARE = 4  # uses of a word that may still be taken for an abbreviation


def abbreviated(sentence: Sentence, conventions: Conventions, random: Random) -> Sentence:
    """With a word shortened, most often one before a number or a title before a name: `chap. 2`, `Capt. Frost`."""
    # Few corpora have enough words before numbers, so some are given one.
    at = random.randrange(len(sentence))
    if (
        random.random() < 0.4
        and _fitness(sentence[at].form, "1", sentence[at].space_after)
        and not _counted(sentence, at + 1)
    ):
        sentence = [*sentence[: at + 1], *_reference(random), *sentence[at + 1 :]]
    weights = [_weight(sentence, at) for at in range(len(sentence) - 1)]
    if random.random() * 12 >= sum(weights):
        return sentence
    [at] = random.choices(range(len(weights)), weights)
    if not conventions.is_name(sentence[at + 1].form) and random.random() < 0.8:
        return sentence  # no name, so its capital would mostly start a sentence
    return _with_abbreviation(sentence, at, conventions, random)


def with_qualifier(sentence: Sentence, conventions: Conventions, random: Random) -> Sentence:
    """`It rose by approx. 30 percent`: an abbreviation, a number and what it counts, where a count could stand."""
    weights = [conventions.before_counts.get(each.form, 0) * each.space_after for each in sentence[:-2]]
    if not any(weights) or not conventions.counted or not conventions.long_words:
        return sentence
    [at] = random.choices(range(1, len(sentence) - 1), weights)
    short = _shortened(random.choice(conventions.long_words), random)
    if conventions.counts[short] > _RARE:
        return sentence
    counted = replaced(sentence, at, random.choice(conventions.counted))
    return [*sentence[:at], *_stopped(short, conventions), token(str(random.randrange(200))), *counted[at:]]


def with_title(sentence: Sentence, conventions: Conventions, random: Random) -> Sentence:
    """`Capt. Frost` in place of a name, or of the first word."""
    words = [at for at in plain_words(sentence[:-1]) if sentence[at].form.istitle()]
    if not words or not conventions.names or not conventions.long_words:
        return sentence
    at = random.choice(words)
    short = _shortened(random.choice(conventions.long_words).title(), random)
    if random.random() < 0.1:
        short = 2 * short[0]  # a plural, as in `MM.`
    named = replaced(sentence, at, random.choice(conventions.names))
    return [*sentence[:at], *_stopped(short, conventions), *named[at:]]


def with_numbered_end(sentence: Sentence, conventions: Conventions, random: Random) -> Sentence:
    """`It is in room 7.` or `It is in Bldg. 7.`, where the number is no item of a list."""
    if not has_stop(sentence) or not _fitness(sentence[-2].form, "1", True) or len(sentence[-2].words) > 1:
        return sentence
    number = token(str(random.randrange(1, random.choice((10, 40)))), sentence[-2].space_after)
    numbered = [*sentence[:-2], spaced(sentence[-2], True), number, sentence[-1]]
    return _with_abbreviation(numbered, len(sentence) - 2, conventions, random) if random.random() < 0.6 else numbered


def with_short_end(sentence: Sentence, conventions: Conventions, random: Random) -> Sentence:
    """With a last word that is short and no abbreviation: `We parked the van.` or `The dog bit Sam.`"""
    if not has_stop(sentence) or not _fitness(sentence[-2].form, "1", True) or not conventions.short_nouns:
        return sentence
    word = random.choice(conventions.short_nouns)
    return replaced(
        sentence, len(sentence) - 2, word.title() if sentence[-2].form.istitle() or random.random() < 0.15 else word
    )


def _with_abbreviation(sentence: Sentence, at: int, conventions: Conventions, random: Random) -> Sentence:
    """It may look like a word in its own right only if what follows is an unlikely start, as in `art. 3 of`."""
    form = sentence[at].form
    short = _shortened(form, random)
    refers = sentence[at + 1].form[0].isdecimal() and not _counted(sentence, at + 2)
    runs_on = sentence[at + 1].form == "(" or (sentence[at + 1].form.islower() and random.random() < 0.5)
    if conventions.counts[short] > 2 and len(short) > 1 and not refers and not runs_on:
        return sentence
    if not conventions.word_keeps_stop:
        return replaced(sentence, at, short, ".")
    if random.random() < 0.08:  # as in `Ph.D.` and `e.g.`
        second = random.choice((form[-3], form[-3:-1]))
        short = f"{short[:2]}.{second.title() if form.istitle() else second}"
    return replaced(sentence, at, f"{short}.")


def _stopped(short: str, conventions: Conventions) -> Sentence:
    return [token(f"{short}.")] if conventions.word_keeps_stop else [token(short, False), token(".")]


def _reference(random: Random) -> Sentence:
    """A number, or now and then a year in brackets."""
    if random.random() < 0.15:
        return enclosed([token(str(random.randrange(1900, 2030)))], "()")
    return [token(str(random.randrange(100)))]


def _counted(sentence: Sentence, at: int) -> bool:
    """Whether there is a word at `at` that a number before it would count."""
    return at < len(sentence) and is_content_word(sentence[at].form)


def _weight(sentence: Sentence, at: int) -> int:
    """Its fitness, which is less before a count, as that may well start a sentence."""
    this, following = sentence[at], sentence[at + 1].form
    fitness = _fitness(this.form, following, this.space_after) * (len(this.words) == 1)
    return fitness // 10 if this.form.islower() and following.isdecimal() and _counted(sentence, at + 2) else fitness


def _fitness(form: str, following: str, space_after: bool) -> int:
    """How likely a word is to be shortened, given the token after it."""
    if len(form) < 5 or not form.isalpha() or form.lower() == form.upper():
        return 0
    if not space_after:
        return following in ",)"
    if following[0].isdecimal():
        return 40
    if following[0].isupper():
        return 20 * form.istitle()
    return 10 if following == "(" else following[0].islower()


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
