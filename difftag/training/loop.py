"""The loop over epochs, which keeps the best weights on dev and can resume after any step."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from time import perf_counter
from typing import Any

import torch
from torch import Tensor

from difftag.errors import DifftagError
from difftag.nn.network import Network
from difftag.training.listener import Listener
from difftag.training.methods import METHODS, Position
from difftag.training.objective import Objective
from difftag.training.process_group import ProcessGroup


class Trainer:
    """Runs a method epoch by epoch, and validates after each."""

    def __init__(
        self, network: Network, objective: Objective, validate: Callable[[], float], group: ProcessGroup
    ) -> None:
        self.network, self.objective, self.validate = network, objective, validate
        self.method = METHODS[objective.recipe.train.method](network, objective, group)
        self.epochs = self.method.epochs
        self.position = Position()
        self.best: dict[str, Tensor] = {}

    def run(self, listener: Listener) -> Iterator[bool]:
        """Train to the end. Yields wherever the state can be saved: true after an epoch, false after a step."""
        at = self.position
        while at.epoch < self.epochs:
            self.network.train()
            start = perf_counter()
            for _ in self.method.epoch(at):
                at.step, at.seconds = at.step + 1, at.seconds + perf_counter() - start
                listener.step(at.words, self.epochs * self.method.words)
                yield False
                start = perf_counter()
            self._end_epoch()
            listener.epoch(at.log[-1], self.epochs)
            yield True

    def state(self) -> dict[str, Any]:
        position, method = asdict(self.position), self.method.state()
        return {"position": position, "weights": self._weights(), "best": self.best, "method": method}

    def restore(self, state: dict[str, Any]) -> None:
        if state["weights"].keys() != self._weights().keys():
            raise DifftagError("the checkpoint holds another network's weights; --overwrite starts anew")
        self.position, self.best = Position(**state["position"]), state["best"]
        self.network.load_state_dict(state["weights"], strict=False)
        self.method.restore(state["method"])

    def best_network(self) -> Network:
        """The network, with its best epoch's weights. This ends the training, and frees the optimiser's memory."""
        self.network.load_state_dict(self.best, strict=False)
        del self.method, self.best
        return self.network

    @property
    def best_epoch(self) -> int:
        log = self.position.log
        return (log[-1] if self._keeps_last else max(reversed(log), key=lambda record: record["dev"]))["epoch"]

    @property
    def _keeps_last(self) -> bool:
        """A model that starts out trained is good on dev at once, before it has learned what it was given."""
        return bool(self.objective.recipe.init)

    def _weights(self) -> dict[str, Tensor]:
        """Those that training changes."""
        return {name: weight.detach() for name, weight in self.network.named_parameters() if weight.requires_grad}

    def _end_epoch(self) -> None:
        at, start = self.position, perf_counter()
        self.network.eval()
        self.method.prepare_to_tag()
        with torch.no_grad():
            score = self.validate() if self.method.group.leads else 0.0
        if self.method.group.leads and (self._keeps_last or all(score >= record["dev"] for record in at.log)):
            self.best = {name: value.to("cpu", copy=True) for name, value in self._weights().items()}
        at.epoch, at.seconds = at.epoch + 1, at.seconds + perf_counter() - start
        loss = float(at.loss) / self.method.words
        at.log.append({"epoch": at.epoch, "loss": loss, "dev": score, "seconds": round(at.seconds, 2)})
        at.step, at.loss = 0, 0.0
