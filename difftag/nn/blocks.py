"""Activation checkpointing and compilation, wrapped around a network's blocks from outside."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import torch
from torch.utils.checkpoint import checkpoint

from difftag.nn.network import Network


@contextmanager
def wrapped_blocks(network: Network, checkpointing: bool, compiled: bool) -> Iterator[None]:
    """Blocks of one class share their compiled code, whatever the batch's shape."""
    stacks = [module for name, module in network.named_modules() if name.endswith((".blocks", ".layer", ".layers"))]
    blocks = [block for stack in stacks for block in stack.children()]
    for block in blocks:
        forward = torch.compile(block.forward, dynamic=True) if compiled else block.forward
        block.forward = partial(checkpoint, forward, use_reentrant=False) if checkpointing else forward
    try:
        yield
    finally:
        for block in blocks:
            del block.forward
