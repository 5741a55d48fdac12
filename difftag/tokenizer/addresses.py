"""Finding URLs, e-mail addresses and the names of sites and files, which stay whole whatever the treebank holds."""

import re
from collections.abc import Iterator

# Each pattern starts with a fixed string, which `re` finds quickly. What comes before it is matched backwards.
# They are compiled only when a text calls for them, since that takes longer than tagging a sentence.
_LETTER = r"[^\W\u0e00-\U0010ffff]"  # not of a script that runs on without spaces
_PART = rf"(?:{_LETTER}|[\u0300-\u036f/=#%&+~@$*-])"
_PATH = rf"(?:[.,:;!?'|]{{0,3}}+(?:{_PART}++|\({_PART}{{0,80}}+\)))++"
_NAME = rf"(?:{_LETTER}|[\u0300-\u036f])++"
_ENDINGS = "org|edu|gov|html?|docx?|xlsx?|pdf|jpe?g|(?:com|net)(?! [a-z])"  # the last two are also words
_PATTERNS = (
    ("://", rf"://{_PATH}", r"[A-Za-z]{2,8}"),
    ("www.", rf"www\.{_PATH}", r"(?![A-Za-z])"),
    (
        "@",
        rf"@{_NAME}(?:-++{_NAME})*+(?:\.{_NAME}(?:-++{_NAME})*+)++",
        rf"\.{{0,3}}{_NAME}(?:[.+-]{_NAME})*+",
    ),
    (".", rf"\.(?i:{_ENDINGS})\b(?:\.[a-z][a-z]\b)?", rf"{_NAME}(?:[.-]{_NAME})*+"),
)
_LONGEST_START = 64


def addresses(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each address, less any punctuation after it. They may overlap."""
    for sign, rest, reversed_start in _PATTERNS:
        if sign in text:
            for found in re.finditer(rest, text):
                at = found.start()
                if start := re.match(reversed_start, text[max(at - _LONGEST_START, 0) : at][::-1]):
                    yield at - start.end(), found.end()
