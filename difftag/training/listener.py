"""How a run tells of its progress, without knowing of terminals."""

from typing import Any


class Listener:
    """Hears everything and does nothing. Override what you want to show."""

    def note(self, message: str) -> None:
        """Something that the user should know."""

    def download(self, name: str, done: int, size: int | None) -> None:
        """Bytes of a file have arrived."""

    def teach(self, done: int, total: int) -> None:
        """A teacher has labelled `done` of `total` words."""

    def step(self, done: int, total: int) -> None:
        """`done` of all epochs' `total` words have been trained on."""

    def epoch(self, record: dict[str, Any], epochs: int) -> None:
        """An epoch has ended, with this line in the log."""
