"""Adam for tables of which each step touches a few rows."""

from typing import Any

import torch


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
            rows, places = table.grad._indices()[0].unique(return_inverse=True)
            gradient = table.new_zeros(len(rows), table.shape[1]).index_add_(0, places, table.grad._values())
            squares = state["squares"][rows].lerp_(gradient.square().mean(1), 1 - group["beta"])
            state["squares"][rows] = squares
            size = (group["lr"] * (1 - group["beta"] ** state["step"]) ** 0.5 / (squares.sqrt() + 1e-8))[:, None]
            if not (group["l1"] or group["l2"]):
                table.index_add_(0, rows, gradient.mul_(-size))
                continue
            owed, moved = size * (state["step"] - state["seen"][rows, None]), table[rows] - size * gradient
            state["seen"][rows] = state["step"]
            table[rows] = (moved - moved.clamp(-owed * group["l1"], owed * group["l1"])) / (1 + 2 * owed * group["l2"])
