"""Trying each kernel against the torch code that it replaces, before anything relies on it."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

import torch
from torch import Tensor

from difftag.crf.chain import BANNED, Chain
from difftag.crf.kernels import say
from difftag.devices import is_out_of_memory
from difftag.errors import first_line

_RELATIVE, _ABSOLUTE = 1e-3, 1e-2  # tolerances; the updates of mean field magnify rounding errors

passed: set[tuple[object, ...]] = set()
"""The variants that agreed. Triton compiles a kernel anew for each device, type of number and shape of pair scores."""

dropped: set[str] = set()
"""The kernels of which some variant did not."""


def kernel(name: str) -> Callable[..., Any]:
    return getattr(import_module("difftag.crf.kernels.launch"), name)


def is_kept(name: str, chain: Chain, in_torch: Callable[..., Any], options: Sequence[int]) -> bool:
    """Whether to use a kernel on `chain`. The first chain of each variant puts it to the test."""
    if name in dropped:
        return False
    unary, pair = chain.unary, chain.transitions
    assert pair is not None
    gradients = torch.is_grad_enabled() and (unary.requires_grad or pair.requires_grad)
    variant = (name, unary.device, unary.dtype, unary.shape[2], pair.ndim, gradients)
    if variant in passed:
        return True
    if fault := _fault(name, chain, in_torch, options, gradients):
        dropped.add(name)
        say(f"torch takes over from the GPU kernel {name}, which {fault}")
        return False
    passed.add(variant)
    return True


def _fault(name: str, chain: Chain, in_torch: Callable[..., Any], options: Sequence[int], gradients: bool) -> str:
    """What is wrong with a kernel, if anything."""
    # Training starts with pair scores of zero, on which many mistakes would not show.
    shaken = chain.mapped(lambda scores: scores + _noise(scores))
    for trial in (chain, shaken):
        expected = _outcome(name, in_torch, trial, options, gradients)
        try:
            found = _outcome(name, kernel(name), trial, options, gradients)
        except Exception as error:  # Triton, its compilers and the driver each have their own
            if is_out_of_memory(error):
                raise
            return f"failed ({first_line(error)})"
        for ours, theirs in zip(found, expected, strict=True):
            if not torch.allclose(ours, theirs, _RELATIVE, _ABSOLUTE, equal_nan=True):
                return "disagrees with it"
    return ""


def _outcome(
    name: str, function: Callable[..., Any], chain: Chain, options: Sequence[int], gradients: bool
) -> list[Tensor]:
    """A function's results, and with `gradients` those of a random sum of them. The caller's graph is left alone."""
    chain = chain.mapped(lambda scores: scores.detach().requires_grad_(gradients))
    results = _comparable(name, function(chain, *options), chain)
    if not gradients or not results[0].requires_grad:
        return results
    inputs = [scores for scores in (chain.unary, chain.pair) if scores is not None]
    return [*results, *torch.autograd.grad(results, inputs, list(map(_noise, results)))]


def _comparable(name: str, result: Any, chain: Chain) -> list[Tensor]:
    """The part of a result that is defined: not its padding, its banned tags, or its choice between equal paths."""

    def of_words(values: Tensor) -> Tensor:
        is_undefined = ~chain.mask[..., None] | (values < BANNED / 10)
        return values.masked_fill(is_undefined, 0.0)

    if name == "viterbi":
        return [chain.score(result.clamp(0, chain.unary.shape[2] - 1)).detach()]
    if name == "partition":
        log_z, marginals, pairs = result[:3]
        return [log_z.detach(), of_words(marginals), pairs]
    if name == "sweeps":
        return list(map(of_words, result))
    return [of_words(result)]


def _noise(like: Tensor) -> Tensor:
    """Normal noise, the same at each call, which leaves a run's own random numbers as they are."""
    noise = torch.randn(like.shape, generator=torch.Generator().manual_seed(0), dtype=like.dtype)
    return noise.to(like.device)
