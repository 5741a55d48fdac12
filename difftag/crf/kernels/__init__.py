"""Triton kernels, which do in one launch what the array code does in a loop. They pass the same contract tests."""

import os
import sys
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np

from difftag.crf.chain import Chain

MAX_TAGS = 64
"""A kernel keeps a whole matrix of pair scores in registers."""


def apply_to(chain: Chain) -> bool:
    """Whether this chain is one for the kernels. On a GPU they are on, unless DIFFTAG_KERNELS is 0.

    On a CPU they run only in Triton's interpreter, and only if DIFFTAG_KERNELS is 1.
    """
    unary = chain.unary
    if isinstance(unary, np.ndarray):
        return False
    setting = os.environ.get("DIFFTAG_KERNELS")
    is_interpreted = setting == "1" and os.environ.get("TRITON_INTERPRET") == "1"
    if setting == "0" or not (unary.is_cuda or is_interpreted):
        return False
    if chain.transitions is None or chain.triple is not None or unary.shape[2] > MAX_TAGS or unary.shape[1] == 1:
        return False
    return has_triton(is_expected=setting == "1" or sys.platform == "linux")


def run(name: str, chain: Chain, in_torch: Callable[..., Any], *options: int) -> Any:
    """What `in_torch(chain, *options)` gives: by the kernel of this name, if that has been seen to agree with it."""
    from difftag.crf.kernels import guard  # imports torch

    function = guard.kernel(name) if guard.is_kept(name, chain, in_torch, options) else in_torch
    return function(chain, *options)


@cache
def has_triton(is_expected: bool) -> bool:
    """Whether Triton is installed. It comes with torch's CUDA build, but only on Linux."""
    found = find_spec("triton") is not None
    if is_expected and not found:
        say("the triton package is missing, so torch does the work of the GPU kernels")
    return found


def say(message: str) -> None:
    print(f"{message}; DIFFTAG_KERNELS=0 turns the kernels off", file=sys.stderr, flush=True)
