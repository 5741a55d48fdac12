"""The errors that difftag reports to its user, as opposed to its own bugs."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import NamedTuple


class DifftagError(Exception):
    """Something went wrong that the user can mend. The message says what."""


class UsageError(DifftagError):
    """The call itself is wrong: an option, or a combination of options."""


class Fault(NamedTuple):
    """One thing wrong with one line of a file."""

    source: str
    line: int
    message: str

    def __str__(self) -> str:
        return f"{self.source}:{self.line}: {self.message}"


class InputError(DifftagError):
    """Faults in the user's files, one per line of the message."""

    def __init__(self, faults: Iterable[Fault]) -> None:
        self.faults = list(faults)
        super().__init__("\n".join(map(str, self.faults)))


def quote(text: str, limit: int = 40) -> str:
    """Show a user's text in a message: short, and with control characters escaped."""
    return repr(text if len(text) <= limit else text[:limit] + "…")


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown `word`: the nearest choice, or else a short list."""
    known = {choice.lower(): choice for choice in choices}
    if close := get_close_matches(word[:100].lower(), known, n=1):
        return f"; did you mean {known[close[0]]}?"
    return f"; expected one of {', '.join(known.values())}" if 0 < len(known) <= 30 else ""
