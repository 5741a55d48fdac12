"""Adam for tables of which each step touches a few rows."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor


class RowAdam(torch.optim.Optimizer):
    """Adam with no momentum and one second moment for each row, so that a step costs only the rows it saw."""

    def __init__(self, tables: Iterable[Tensor], beta: float = 0.999) -> None:
        super().__init__(tables, {"lr": 0.0, "beta": beta})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        [group] = self.param_groups
        for table in (table for table in group["params"] if table.grad is not None):
            state = self.state[table]
            if not state:
                state |= {"step": 0, "squares": table.new_zeros(len(table))}
            state["step"] += 1
            rows, places = table.grad._indices()[0].unique(return_inverse=True)
            gradient = table.new_zeros(len(rows), table.shape[1]).index_add_(0, places, table.grad._values())
            squares = state["squares"][rows].lerp_(gradient.square().mean(1), 1 - group["beta"])
            state["squares"][rows] = squares
            size = group["lr"] * (1 - group["beta"] ** state["step"]) ** 0.5 / (squares.sqrt() + 1e-8)
            table.index_add_(0, rows, gradient.mul_(-size[:, None]))
