"""The optimisation loop. Each step's randomness follows from the seed and its place, so a run can resume anywhere."""

import math
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from time import perf_counter
from typing import Any

import numpy as np
import torch
from torch import Tensor

from difftag.data.batches import Batch, batches
from difftag.errors import DifftagError
from difftag.nn.embeddings import Table
from difftag.nn.network import Network
from difftag.training.listener import Listener
from difftag.training.objective import Objective
from difftag.training.optimizers import RowAdam


@dataclass
class Position:
    """How far a run has come."""

    epoch: int = 0
    step: int = 0  # within the epoch
    words: int = 0
    loss: float = 0.0  # summed over the epoch so far
    seconds: float = 0.0
    log: list[dict[str, Any]] = field(default_factory=list)


class Trainer:
    def __init__(self, network: Network, objective: Objective, validate: Callable[[], float]) -> None:
        self.network, self.objective, self.validate = network, objective, validate
        self.seed, self.settings = objective.model.recipe.seed, objective.model.recipe.train
        assert self.settings.epochs and self.settings.batch_size
        self.epochs, self.batch_size = self.settings.epochs, self.settings.batch_size
        self.total = self.epochs * int(objective.lengths.sum())
        self.position = Position()
        self.best: dict[str, Tensor] = {}

        tables = [module.weight for module in network.modules() if isinstance(module, Table)]
        self.dense = [p for p in network.parameters() if all(p is not table for table in tables)]
        groups = [
            {"params": [p for p in self.dense if p.ndim > 1], "weight_decay": self.settings.weight_decay},
            {"params": [p for p in self.dense if p.ndim < 2], "weight_decay": 0.0},
        ]
        self.optimizers: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True),
            RowAdam(tables),
        ]

    def run(self, listener: Listener) -> Iterator[bool]:
        """Train to the end. Yields wherever the state can be saved: true after an epoch, false after a step."""
        at = self.position
        while at.epoch < self.epochs:
            self.network.train()
            shuffled = batches(self.objective.lengths, self.batch_size, np.random.default_rng([self.seed, at.epoch]))
            for batch in shuffled[at.step :]:
                start = perf_counter()
                at.words += int(batch.lengths.sum())
                at.loss += self._step(batch)
                at.step, at.seconds = at.step + 1, at.seconds + perf_counter() - start
                listener.step(at.words, self.total)
                yield False
            self._end_epoch()
            listener.epoch(at.log[-1], self.epochs)
            yield True

    def state(self) -> dict[str, Any]:
        optimizers = [optimizer.state_dict() for optimizer in self.optimizers]
        weights = self.network.state_dict()
        return {"position": asdict(self.position), "weights": weights, "best": self.best, "optimizers": optimizers}

    def restore(self, state: dict[str, Any]) -> None:
        self.position, self.best = Position(**state["position"]), state["best"]
        self.network.load_state_dict(state["weights"])
        for optimizer, saved in zip(self.optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(saved)

    def _step(self, batch: Batch) -> float:
        at, settings = self.position, self.settings
        rng = np.random.default_rng([self.seed, at.epoch, at.step + 1])
        torch.manual_seed(int(rng.integers(2**63)))
        done = at.words / (self.total + 1)
        scale = done / settings.warmup if done < settings.warmup else (1 - done) / (1 - settings.warmup)

        loss = self.objective(self.network, batch, rng)
        (loss / self.batch_size).backward()  # type: ignore[no-untyped-call]
        if not math.isfinite(value := loss.item()):
            raise DifftagError(f"training diverged in epoch {at.epoch + 1}; lower train.learning_rate")
        torch.nn.utils.clip_grad_norm_(self.dense, settings.clip, foreach=True)
        for optimizer, rate in zip(
            self.optimizers, (settings.learning_rate, settings.table_learning_rate), strict=True
        ):
            for group in optimizer.param_groups:
                group["lr"] = rate * scale
            optimizer.step()
            optimizer.zero_grad()
        if settings.table_decay and at.step % 8 == 0:
            for table in self.optimizers[1].param_groups[0]["params"]:
                table.data.mul_(1 - 8 * settings.table_decay * scale)
        return value

    def _end_epoch(self) -> None:
        at, start = self.position, perf_counter()
        self.network.eval()
        with torch.no_grad():
            score = self.validate()
        if all(score >= record["dev"] for record in at.log):
            self.best = {name: value.to("cpu", copy=True) for name, value in self.network.state_dict().items()}
        at.epoch, at.seconds = at.epoch + 1, at.seconds + perf_counter() - start
        loss = at.loss * self.epochs / self.total
        at.log.append({"epoch": at.epoch, "loss": loss, "dev": score, "seconds": round(at.seconds, 2)})
        at.step, at.loss = 0, 0.0
