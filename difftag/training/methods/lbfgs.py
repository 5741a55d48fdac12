"""L-BFGS on the whole corpus, in the orthant-wise form that handles an L1 penalty (Andrew and Gao 2007)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from difftag.nn.network import Network
from difftag.training.methods.method import Method, Position
from difftag.training.objective import Objective
from difftag.training.process_group import ProcessGroup

_ITERATIONS = 10  # count as an epoch
_BATCH_SIZE = 8192
_MEMORY = 6
_HALVINGS = 20


@dataclass
class Search:
    """Minimising a smooth function plus `l1` |x|."""

    l1: float
    x: Tensor
    value: float  # of the smooth part
    gradient: Tensor
    history: list[tuple[Tensor, Tensor]] = field(default_factory=list)  # steps, and their changes of gradient
    converged: bool = False

    def advance(self, function: Callable[[Tensor], tuple[float, Tensor]]) -> None:
        x, l1 = self.x, self.l1
        # At zero the penalty's slope is anything within ±l1, and the least gradient that this allows counts.
        slope = self.gradient + torch.where(x == 0, -self.gradient.clamp(-l1, l1), l1 * x.sign())
        direction, orthant = self._direction(slope), torch.where(x == 0, -slope, x).sign()
        direction = direction * (direction * slope < 0) if l1 else direction
        before = self.value + l1 * float(x.abs().sum())
        for halvings in range(0 if self.converged or not direction.any() else _HALVINGS):
            moved = x + direction * 0.5**halvings
            moved = moved * (moved * orthant > 0) if l1 else moved
            value, gradient = function(moved)
            step, change = moved - x, gradient - self.gradient
            if value + l1 * float(moved.abs().sum()) < before + 1e-4 * float(slope @ step):
                if step @ change > 0:  # otherwise the curvature is of no use
                    self.history = [*self.history, (step, change)][-_MEMORY:]
                self.x, self.value, self.gradient = moved, value, gradient
                return
        self.converged = True

    def _direction(self, slope: Tensor) -> Tensor:
        if not self.history:
            return -slope / slope.norm().clamp(min=1e-12)
        direction, weights = -slope, []
        for step, change in reversed(self.history):
            curvature = float(step @ change)
            weights.append((float(step @ direction) / curvature, curvature))
            direction.add_(change, alpha=-weights[-1][0])
        direction *= weights[0][1] / self.history[-1][1].square().sum()
        for (step, change), (weight, curvature) in zip(self.history, reversed(weights), strict=True):
            direction.add_(step, alpha=weight - float(change @ direction) / curvature)
        return direction


class LBFGS(Method):
    """Quasi-Newton steps on the loss of the whole corpus."""

    def __init__(self, network: Network, objective: Objective, group: ProcessGroup) -> None:
        super().__init__(network, objective, group)
        self.parameters = [*network.tables(), *network.dense()]
        self.batches = self.whole_corpus(max(_BATCH_SIZE, 2 * objective.normaliser.words_per_batch))
        self.search: Search | None = None
        self.is_restored = False

    def epoch(self, at: Position) -> Iterator[None]:
        if self.search is None:
            start = parameters_to_vector(self.parameters).detach()
            self.search = Search(self.settings.l1, start, *self._loss(start))
        elif self.is_restored:  # under another `train.accumulation`, dropout differs, and so does the loss
            self.search.value, self.search.gradient = self._loss(self.search.x)
            self.is_restored = False
        for step in range(at.step, _ITERATIONS):
            self.search.advance(self._loss)
            vector_to_parameters(self.search.x.clone(), self.parameters)
            at.words, at.loss = at.epoch * self.words + (step + 1) * self.words // _ITERATIONS, self.search.value
            yield

    def state(self) -> Any:
        return self.search and vars(self.search)

    def restore(self, state: Any) -> None:
        if state:
            history = [tuple(map(self.network.array, pair)) for pair in state["history"]]
            vectors = {name: self.network.array(state[name]) for name in ("x", "gradient")}
            self.search = Search(**state | vectors | {"history": history})
            self.is_restored = True

    def _loss(self, x: Tensor) -> tuple[float, Tensor]:
        """The corpus's loss with the L2 penalty. Any dropout is the same at every call."""
        vector_to_parameters(x.clone(), self.parameters)
        for parameter in self.parameters:
            parameter.grad = torch.zeros_like(parameter)
        torch.manual_seed(self.seed)
        rng, total = np.random.default_rng(self.seed), self.settings.l2 * float(x @ x)
        for batch in self.batches:
            loss = self.objective(self.network, batch, rng)
            loss.backward()
            total += loss.item()
        gradient = parameters_to_vector(p.grad for p in self.parameters if p.grad is not None)
        return total, gradient.add_(x, alpha=2 * self.settings.l2)
