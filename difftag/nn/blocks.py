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
    blocks = [block for part in (network.encoder, network.denoiser) for block in getattr(part, "blocks", ())]
    for block in blocks:
        forward = torch.compile(block.forward, dynamic=True) if compiled else block.forward
        block.forward = partial(checkpoint, forward, use_reentrant=False) if checkpointing else forward
    if checkpointing and network.pretrained:
        network.pretrained.transformer.gradient_checkpointing_enable({"use_reentrant": False})
    try:
        yield
    finally:
        for block in blocks:
            del block.forward
