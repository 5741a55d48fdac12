"""Adam for tables of which each step touches a few rows."""

from typing import Any

import torch
from torch import Tensor


class RowAdam(torch.optim.Optimizer):
    """Adam with no momentum and one second moment for each row, so that a step costs only the rows it saw.

    The penalties `l1` |w| + `l2` w² apply at every step, but a row pays them when it is next seen.
    """

    def __init__(self, tables: Any, beta: float = 0.999, l1: float = 0.0, l2: float = 0.0) -> None:
        super().__init__(tables, {"lr": 0.0, "beta": beta, "l1": l1, "l2": l2})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        [group] = self.param_groups
        for table in (table for table in group["params"] if table.grad is not None):
            state = self.state[table]
            if not state:
                state |= {"step": 0, "squares": table.new_zeros(len(table)), "seen": table.new_zeros(len(table))}
            state["step"] += 1
            rows, gradient, touched = _rows(table.grad)
            squares = state["squares"][rows].lerp(gradient.square().mean(1), (1 - group["beta"]) * touched)
            state["squares"][rows] = squares
            size = group["lr"] * (1 - group["beta"] ** state["step"]) ** 0.5 / (squares.sqrt() + 1e-8)
            change = gradient.mul_(-size[:, None])
            if group["l1"] or group["l2"]:
                missed = (state["step"] - state["seen"][rows]) * touched
                state["seen"][rows] += missed
                owed, before = (size * missed)[:, None], table[rows]
                after = before + change
                after -= after.clamp(-owed * group["l1"], owed * group["l1"])
                change = after / (1 + 2 * owed * group["l2"]) - before
            table.index_add_(0, rows, change) if isinstance(rows, Tensor) else table.add_(change)


def _rows(gradient: Tensor) -> tuple[Tensor | slice, Tensor, Any]:
    """Which rows a gradient holds, their values, and whether each was touched."""
    if not gradient.is_sparse:
        return slice(None), gradient, gradient.any(1).to(gradient.dtype)
    rows, places = gradient._indices()[0].unique(return_inverse=True)
    values = gradient._values()
    return rows, values.new_zeros(len(rows), values.shape[1]).index_add_(0, places, values), 1.0
