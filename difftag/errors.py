"""The errors that difftag reports to its user, as opposed to its own bugs."""

import signal
from collections.abc import Iterable
from difflib import get_close_matches
from typing import NamedTuple

STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
"""Those on which a command cleans up, or saves, before it ends."""


class DifftagError(Exception):
    """Something went wrong that the user can mend. The message says what."""


class UsageError(DifftagError):
    """The call itself is wrong: an option, or a combination of options."""


class OptionError(UsageError):
    """A wrong option of the library's. The message has options in backticks, for the command line to spell its way."""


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
        super().__init__(self.faults)

    def __str__(self) -> str:
        return "\n".join(map(str, self.faults))


def quote(text: str, limit: int = 40) -> str:
    """Show a user's text in a message: short, and with control characters escaped."""
    return repr(text if len(text) <= limit else text[:limit] + "…")


def first_line(error: BaseException) -> str:
    """The start of another library's message, for one of ours."""
    return str(error).strip().partition("\n")[0] or type(error).__name__


def count_of(count: int, noun: str) -> str:
    """`1 word`, or `2,000 words`."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown `word`: the nearest choice, or else a short list."""
    known = {choice.lower(): choice for choice in choices}
    if close := get_close_matches(word[:100].lower(), known, n=1):
        return f"; did you mean {known[close[0]]}?"
    return f"; expected one of {', '.join(known.values())}" if 0 < len(known) <= 30 else ""
