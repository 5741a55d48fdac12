"""Gradient steps on small batches. Each step's randomness follows from the seed and its place, so runs can resume."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from difftag.data.batches import Batch
from difftag.errors import DifftagError
from difftag.nn.network import Network
from difftag.training.methods.method import Method, Position
from difftag.training.methods.row_adam import RowAdam
from difftag.training.objective import Objective


class Stochastic(Method):
    def __init__(self, network: Network, objective: Objective) -> None:
        super().__init__(network, objective)
        settings, self.dense = self.settings, network.dense()
        borrowed = set(network.pretrained.transformer.parameters()) if network.pretrained else set()
        groups = [
            {"params": members, "peak": rate, "weight_decay": settings.weight_decay * matrices}
            for pretrained, rate in [(False, settings.learning_rate), (True, settings.pretrained_learning_rate)]
            for matrices in (False, True)
            if (members := [p for p in self.dense if (p in borrowed, p.ndim > 1) == (pretrained, matrices)])
        ]
        tables = [{"params": network.tables(), "peak": settings.table_learning_rate}]
        self.optimizers: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True),
            RowAdam(tables, l1=settings.l1 / self.words, l2=settings.l2 / self.words),
        ]

    def epoch(self, at: Position) -> Iterator[None]:
        for batch in self.objective.batches(self.batch_size, np.random.default_rng([self.seed, at.epoch]))[at.step :]:
            at.words += int(batch.lengths.sum())
            at.loss += self._step(batch, at)
            yield

    def state(self) -> Any:
        return [optimizer.state_dict() for optimizer in self.optimizers]

    def restore(self, state: Any) -> None:
        for optimizer, saved in zip(self.optimizers, state, strict=True):
            optimizer.load_state_dict(saved)

    def _step(self, batch: Batch, at: Position) -> float:
        settings = self.settings
        rng = np.random.default_rng([self.seed, at.epoch, at.step + 1])
        torch.manual_seed(int(rng.integers(2**63)))
        done = at.words / (self.epochs * self.words + 1)
        scale = done / settings.warmup if done < settings.warmup else (1 - done) / (1 - settings.warmup)

        loss = self.objective(self.network, batch, rng)
        total = loss / self.batch_size
        if settings.l1 or settings.l2:
            total = total + sum((settings.l1 * p.abs() + settings.l2 * p * p).sum() for p in self.dense) / self.words
        total.backward()  # type: ignore[no-untyped-call]
        if not math.isfinite(value := loss.item()):
            raise DifftagError(f"training diverged in epoch {at.epoch + 1}; lower train.learning_rate")
        torch.nn.utils.clip_grad_norm_(self.dense, settings.clip, foreach=True)
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = group["peak"] * scale
            optimizer.step()
            optimizer.zero_grad()
        return value
