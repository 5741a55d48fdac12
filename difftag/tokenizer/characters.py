"""What the tokeniser knows of a character, and a text as graphemes."""

import unicodedata
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from difftag.arrays import Ints
from difftag.text.hashing import code_points


class Kind(IntEnum):
    """The classes of character. Letters come last, and each script that may go without spaces has its own.

    NumPy compares an array with a `.value` several times faster than with the member itself.
    """

    SPACE = 1
    STOP = 2
    OPENER = 3
    CLOSER = 4
    DASH = 5
    PUNCTUATION = 6
    SYMBOL = 7
    ADDRESS = 8  # of a whole URL or e-mail address, never of a character
    DIGIT = 9
    CASED = 10
    CASELESS = 11
    CJK = 12
    HIRAGANA = 13
    KATAKANA = 14
    HANGUL = 15
    THAI = 16
    LAO = 17
    KHMER = 18
    MYANMAR = 19
    TIBETAN = 20


# A character's traits are its kind, in the low bits, and these flags.
KIND = 31
UPPER = 32
VOWEL = 64
_EXTENDS = 128  # belongs to the grapheme before it
_LINKS = 256  # takes a following letter into its grapheme, as a virama does
_JOINS = 512  # takes nearly anything that follows, as a zero-width joiner does
_HALF_FLAG = 1024

STOPS = ".!?…。｡．！？।॥؟۔։።။។"
"""The marks that end a sentence in some script."""

PLAIN = str.maketrans("‘’ʼ“”„‐‑", "'''\"\"\"--")
"""Typographic characters, and the plain ones that they stand for."""

_VOWELS = "aeiouyæøœıаеиоуыэюяієαεηιουω"
_PREPENDED = "\u0600\u0601\u0602\u0603\u0604\u0605\u06dd\u070f\u0890\u0891\u08e2\u0d4e\U000110bd\U000110cd"
_CATEGORIES = {"Ps": Kind.OPENER, "Pi": Kind.OPENER, "Pe": Kind.CLOSER, "Pf": Kind.CLOSER, "Pd": Kind.DASH}

# By code point, and filled as characters are met. Threads that race write the same values.
_traits = np.zeros(0x110000, np.uint16)
_codes = np.zeros(0x110000, np.uint32)


class Graphemes(NamedTuple):
    """A text as the characters that a reader sees: a letter with its accents, a flag, a family of emoji."""

    traits: NDArray[np.uint16]  # of each one's first character
    codes: NDArray[np.uint32]  # alike for all cases, all digits, curly and plain quotes, and NFC and NFD
    offsets: Ints | None  # where each starts, and then the text's length; None if each is one character


def graphemes(text: str) -> Graphemes:
    points = code_points(text).astype(np.intp)
    traits = _traits.take(points)
    if not traits.all():
        for point in set(points[traits == 0].tolist()):
            _codes[point] = _code(chr(point))  # first, since the traits say that both are there
            _traits[point] = kind_of(chr(point)) | _flags(chr(point))
        traits = _traits.take(points)
    codes = _codes.take(points)
    if traits.max(initial=0) < _EXTENDS:
        return Graphemes(traits, codes, None)
    starts = _grapheme_starts(traits)
    return Graphemes(traits[starts], np.add.reduceat(codes, starts, dtype=np.uint32), np.append(starts, len(text)))


def kind_of(character: str) -> Kind:
    if character.isspace():
        return Kind.SPACE
    if character in STOPS:
        return Kind.STOP
    category = unicodedata.category(character)
    if category == "Nd":
        return Kind.DIGIT
    if category in ("Lu", "Ll", "Lt"):
        return Kind.CASED
    if category[0] in "LM" and character != "ʼ":
        name = unicodedata.name(character, "?").removeprefix("HALFWIDTH ").replace("IDEOGRAPHIC", "CJK")
        script = Kind.__members__.get(name.replace("-", " ").split()[0], Kind.CASELESS)
        return max(script, Kind.CASELESS)
    return _CATEGORIES.get(category, Kind.PUNCTUATION if category[0] in "PL" else Kind.SYMBOL)


def is_vowel(character: str) -> bool:
    """In the Latin, Greek and Cyrillic alphabets, with or without accents."""
    return unicodedata.normalize("NFD", character.lower())[0] in _VOWELS


def _flags(character: str) -> int:
    point, category = ord(character), unicodedata.category(character)
    extends = (
        category in ("Mn", "Mc", "Me", "Cf")
        or character in "\u0e33\u0eb3\uff9e\uff9f"  # Thai and Lao AM, and half-width voicing marks
        or 0x1160 <= point <= 0x11FF  # the vowel and final of a Hangul syllable
        or 0xD7B0 <= point <= 0xD7FF
        or 0x1F3FB <= point <= 0x1F3FF  # skin tones
    )
    return (
        UPPER * character.istitle()
        | VOWEL * is_vowel(character)
        | _EXTENDS * (extends and character not in _PREPENDED)
        | _LINKS * (unicodedata.combining(character) == 9 or 0x1100 <= point <= 0x115F)
        | _JOINS * (character == "\u200d" or character in _PREPENDED)
        | _HALF_FLAG * (0x1F1E6 <= point <= 0x1F1FF)
    )


def _code(character: str) -> int:
    """A number for a character, such that the codes of `e` and a combining acute add up to that of `é`."""
    category = unicodedata.category(character)
    if category == "Cf":
        return 0
    if category == "Nd":
        character = "0"
    if "\uff00" <= character <= "\uffef":  # full and half widths are the usual characters
        character = unicodedata.normalize("NFKD", character)
    parts = unicodedata.normalize("NFD", character.translate(PLAIN).lower().replace("ς", "σ"))
    return sum((ord(part) * 0x9E3779B1 % 2**32) ** 2 >> 16 for part in parts) % 2**32


def _grapheme_starts(traits: NDArray[np.uint16]) -> Ints:
    """Where graphemes start. White space is never part of a longer one."""
    left, right = traits[:-1], traits[1:]
    goes_on = right & _EXTENDS > 0
    goes_on |= (left & _LINKS > 0) & (right & KIND >= Kind.CASED)
    goes_on |= (left & _JOINS > 0) & (right & KIND > Kind.STOP)
    halves = traits & _HALF_FLAG > 0
    if halves.any():
        places = np.arange(len(traits))
        in_run = places - np.maximum.accumulate(np.where(halves, -1, places))
        goes_on |= halves[1:] & (in_run[1:] % 2 == 0)
    goes_on &= left & KIND != Kind.SPACE
    return np.flatnonzero(np.append(True, ~goes_on))


FULL_STOP, COMMA = _code("."), _code(",")
