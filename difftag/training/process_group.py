"""The processes that train one model together under torchrun. Without torchrun, the group is this process."""

import gc
import importlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

import torch
from torch import distributed

from difftag import devices

_PATIENCE = timedelta(days=1)  # the leader alone downloads, and runs any teacher


@dataclass(frozen=True)
class ProcessGroup:
    """This process, among those that train one model."""

    device: str = "cpu"  # for a process on its own, `auto` until the model's size is known
    rank: int = 0
    size: int = 1
    local_size: int = 1  # on this machine

    @property
    def leads(self) -> bool:
        """Only the leader validates, reports and writes."""
        return self.rank == 0

    def share[T](self, value: T) -> T:
        """The leader's `value`, once the leader has got here."""
        box = [value]
        if self.size > 1:
            distributed.broadcast_object_list(box, device=torch.device("cpu"))
        return box[0]

    def highest(self, value: int) -> int:
        """The highest `value` of any process. It is exchanged between the CPUs, so that none waits for its GPU."""
        return int(self.reduced(torch.tensor(value), "MAX")) if self.size > 1 else value

    def reduced(self, value: torch.Tensor, operation: str = "SUM") -> torch.Tensor:
        if self.size > 1:
            distributed.all_reduce(value, getattr(distributed.ReduceOp, operation))
        return value

    @contextmanager
    def leader_first(self) -> Iterator[None]:
        """The others then find in the cache whatever the leader fetched. If it fails, they leave without a word."""
        if not self.leads and not self.share(False):
            raise SystemExit(0)  # so that torchrun waits for the leader's message, and reports its failure
        succeeded = False
        try:
            yield
            succeeded = True
        finally:
            if self.leads:
                self.share(succeeded)


@contextmanager
def joined(device: str) -> Iterator[ProcessGroup]:
    """This process's place. Under torchrun each process takes the GPU of its local rank.

    Whatever was trained together must be out of use by the end of the block.
    """
    if int(os.environ.get("WORLD_SIZE", 1)) == 1 or "LOCAL_RANK" not in os.environ:
        yield ProcessGroup(device if device == "auto" else _taken(device))
        return
    device = "cpu" if devices.resolve(device) == "cpu" else _taken(f"cuda:{os.environ['LOCAL_RANK']}")
    # The group's threads stop only when nothing refers to it, and they can abort a process that exits before then.
    # This module, which torch imports late, would keep the group for good in its functions' defaults.
    importlib.import_module("torch.distributed.nn")
    distributed.init_process_group("gloo" if device == "cpu" else "cpu:gloo,cuda:nccl", timeout=_PATIENCE)
    try:
        local_size = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
        yield ProcessGroup(device, distributed.get_rank(), distributed.get_world_size(), local_size)
    finally:
        gc.collect()
        distributed.destroy_process_group()


def _taken(device: str) -> str:
    """A device that works. A numbered GPU becomes the one that torch means when it is given none."""
    device = devices.choose(device)
    if ":" in device:
        torch.cuda.set_device(device)
    return device
