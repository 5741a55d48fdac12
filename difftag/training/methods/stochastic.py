"""Gradient steps on small batches. Each step's randomness follows from the seed and its place, so runs can resume.

A batch is cut into one part for each process and each round of accumulation. On a GPU nothing in a step waits for it,
except that transformers looks at the mask once in each call of a pretrained encoder.
"""

import warnings
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from difftag.errors import DifftagError
from difftag.nn.blocks import wrapped_blocks
from difftag.nn.network import Network
from difftag.nn.tables import Table
from difftag.text.batches import Batch
from difftag.training.methods.method import Method, Position
from difftag.training.methods.row_adam import RowAdam
from difftag.training.objective import Objective
from difftag.training.process_group import ProcessGroup

_FEW_WORDS = 8000  # with more, a model may move further from its parent's weights
_CHECK_EVERY = 100  # steps; reading the loss makes the host wait for the GPU


class _Loss(nn.Module):
    """The network and its objective as one call, which is what DistributedDataParallel wraps."""

    def __init__(self, network: Network, objective: Objective) -> None:
        super().__init__()
        self.network, self.objective = network, objective

    def forward(self, batch: Batch, rng: np.random.Generator) -> Tensor:
        return self.objective(self.network, batch, rng)


class Stochastic(Method):
    """AdamW on the network, and a row-wise Adam on its tables."""

    def __init__(self, network: Network, objective: Objective, group: ProcessGroup) -> None:
        super().__init__(network, objective, group)
        settings, self.dense = self.settings, network.dense()
        assert settings.learning_rate
        borrowed = set(network.pretrained.transformer.parameters()) if network.pretrained else set()
        inherited_rate = settings.inherited_learning_rate * max(1, self.words / _FEW_WORDS)
        rates = [
            (set(self.dense) - borrowed - network.inherited, settings.learning_rate),
            (borrowed, settings.pretrained_learning_rate),
            (network.inherited - borrowed, min(inherited_rate, settings.learning_rate)),
        ]
        groups = [
            {"params": members, "peak": rate, "weight_decay": settings.weight_decay * matrices}
            for weights, rate in rates
            for matrices in (False, True)
            if (members := [p for p in self.dense if p in weights and (p.ndim > 1) == matrices])
        ]
        tables = [{"params": network.tables(), "peak": settings.table_learning_rate}]
        self.optimizers: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True),
            RowAdam(tables, l1=settings.l1 / self.words, l2=settings.l2 / self.words),
        ]
        for module in network.modules():
            if isinstance(module, Table):  # on a GPU, the host would wait to learn a sparse gradient's size
                module.sparse = network.device.type == "cpu" and group.size == 1
        self.loss: Any = _Loss(network, objective)
        if group.size > 1:
            with warnings.catch_warnings(action="ignore", category=FutureWarning):  # torch 2.11 has no newer name
                self.loss = DistributedDataParallel(self.loss, broadcast_buffers=False, find_unused_parameters=True)

    def epoch(self, at: Position) -> Iterator[None]:
        batches = self.objective.batches(self.batch_size, np.random.default_rng([self.seed, at.epoch]))
        with wrapped_blocks(self.network, self.settings.checkpointing, self.settings.compile):
            for batch in batches[at.step :]:
                at.words += int(batch.lengths.sum())
                at.loss = at.loss + self.step(batch, at)
                if (at.step % _CHECK_EVERY == 0 or batch is batches[-1]) and not at.loss.isfinite():
                    raise DifftagError(f"training diverged in epoch {at.epoch + 1}; lower train.learning_rate")
                yield

    def state(self) -> Any:
        return [optimizer.state_dict() for optimizer in self.optimizers]

    def restore(self, state: Any) -> None:
        for optimizer, saved in zip(self.optimizers, state, strict=True):
            optimizer.load_state_dict(saved)

    def step(self, batch: Batch, at: Position) -> Tensor:
        """One update. Returns the batch's summed loss."""
        settings, rounds = self.settings, self.settings.accumulation
        losses = [self._backward(batch, at, self.group.rank * rounds + i, i + 1 == rounds) for i in range(rounds)]
        for weight in self.dense if settings.l1 or settings.l2 else ():
            if weight.grad is not None:
                weight.grad += (settings.l1 * weight.data.sign() + 2 * settings.l2 * weight.data) / self.words
        torch.nn.utils.clip_grad_norm_(self.dense, settings.clip)

        done = at.words / (self.epochs * self.words + 1)
        scale = done / settings.warmup if done < settings.warmup else (1 - done) / (1 - settings.warmup)
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = group["peak"] * scale
            optimizer.step()
            optimizer.zero_grad()
        return self.group.reduced(torch.stack(losses).sum())

    def _backward(self, batch: Batch, at: Position, part: int, last: bool) -> Tensor:
        rng, size = np.random.default_rng([self.seed, at.epoch, at.step + 1, part]), len(batch.lengths)
        torch.manual_seed(int(rng.integers(2**63)))
        with nullcontext() if last or self.group.size == 1 else self.loss.no_sync():
            # A part with no sentence of its own must still take its turn, so it repeats one at no weight.
            share = batch.select(slice(part % size, None, self.group.size * self.settings.accumulation))
            loss = self.loss(share, rng) * (part < size)
            (loss * (self.group.size / self.batch_size)).backward()
        return loss.detach()
