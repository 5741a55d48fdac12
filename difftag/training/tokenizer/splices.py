"""Small changes to a sentence's tokens that keep its spacing right."""

from difftag.tokenizer.characters import STOPS
from difftag.training.tokenizer.gold import Sentence, spaced, token


def has_stop(sentence: Sentence) -> bool:
    return len(sentence) > 1 and sentence[-1].form in STOPS


def plain_words(sentence: Sentence) -> list[int]:
    """Where the words of letters alone are that have a space before them."""
    return [
        at
        for at, each in enumerate(sentence)
        if each.form.isalpha() and len(each.words) == 1 and (at == 0 or sentence[at - 1].space_after)
    ]


def replaced(sentence: Sentence, at: int, *forms: str) -> Sentence:
    """With tokens that touch each other in place of the one at `at`."""
    *inner, last = forms
    new = [*(token(form, False) for form in inner), token(last, sentence[at].space_after)]
    return [*sentence[:at], *new, *sentence[at + 1 :]]


def followed(tokens: Sentence, *marks: str) -> Sentence:
    """With marks straight after, and then whatever space there was."""
    return [*tokens[:-1], spaced(tokens[-1], False), *replaced(tokens[-1:], 0, *marks)]


def loosened(tokens: Sentence) -> Sentence:
    """A quotation with spaces inside its marks, and before a question or exclamation mark: `« Oui ! »`."""
    opener, *words, stop, closer = tokens
    if words and stop.form in "?!":
        words[-1] = spaced(words[-1], True)
    return [spaced(opener, True), *words, spaced(stop, True), closer]


def capitalised(sentence: Sentence, at: int = 0) -> Sentence:
    """With a capital for the token at `at`."""
    form = sentence[at].form
    return [*sentence[:at], sentence[at]._replace(form=form[0].upper() + form[1:]), *sentence[at + 1 :]]


def enclosed(tokens: Sentence, pair: str) -> Sentence:
    """Between the two marks of a pair, such as `()`."""
    return [token(pair[0], False), *followed(tokens, pair[1])]
