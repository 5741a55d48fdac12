"""What every way of fitting offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from difftag.nn.network import Network
from difftag.text.batches import Batch
from difftag.training.objective import Objective
from difftag.training.process_group import ProcessGroup


@dataclass
class Position:
    """How far a run has come."""

    epoch: int = 0
    step: int = 0  # within the epoch
    words: int = 0
    seconds: float = 0.0
    loss: Any = 0.0  # summed over the epoch so far; it may stay on the GPU
    log: list[dict[str, Any]] = field(default_factory=list)


class Method(ABC):
    """A way to fit a network's weights, an epoch at a time."""

    def __init__(self, network: Network, objective: Objective, group: ProcessGroup) -> None:
        self.network, self.objective, self.group = network, objective, group
        self.seed, self.settings = objective.recipe.seed, objective.recipe.train
        assert self.settings.epochs and self.settings.batch_size
        self.epochs, self.batch_size = self.settings.epochs, self.settings.batch_size
        self.words = int(objective.lengths.sum())

    @abstractmethod
    def epoch(self, at: Position) -> Iterator[None]:
        """Go on with an epoch from `at`, keeping its words and loss up to date. Yields after each step."""

    def whole_corpus(self, size: int) -> list[Batch]:
        """Batches of `size` words, for a sum over all of them. To save memory, `train.accumulation` cuts each up."""
        return [part for batch in self.objective.batches(size) for part in batch.parts(self.settings.accumulation)]

    def state(self) -> Any:
        """All that a resumed run needs besides the weights."""
        return None

    def restore(self, state: Any) -> None:  # noqa: B027  # not every method has a state
        """Take back what `state` gave."""

    def prepare_to_tag(self) -> None:
        """Put into the network whatever tagging needs that the objective has been supplying."""
        self.objective.normaliser.fold_into(self.network)
