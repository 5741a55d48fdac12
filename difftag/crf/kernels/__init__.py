"""Triton kernels, which do in one launch what the array code does in a loop. They pass the same contract tests."""

import os
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from difftag.crf.chain import Chain
from difftag.errors import DifftagError

MAX_TAGS = 64
"""A kernel keeps a whole matrix of pair scores in registers."""


def for_chain(chain: Chain) -> Any:
    """The module `launch` if the kernels are to run on this chain, else None.

    They run only with DIFFTAG_KERNELS=1, since they have yet to pass their tests on a real GPU.
    """
    unary = chain.unary
    if isinstance(unary, np.ndarray) or os.environ.get("DIFFTAG_KERNELS") != "1":
        return None
    if chain.triple is not None or unary.shape[2] > MAX_TAGS or unary.shape[1] == 1:
        return None
    if not unary.is_cuda and os.environ.get("TRITON_INTERPRET") != "1":
        return None
    if not find_spec("triton"):
        raise DifftagError("DIFFTAG_KERNELS=1 needs the triton package, which comes with torch's CUDA build for Linux")
    return import_module("difftag.crf.kernels.launch")
