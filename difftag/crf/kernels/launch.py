"""Launching the kernels on a chain, with their gradients."""

from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from difftag.crf.chain import Chain
from difftag.crf.kernels import programs

_TILE = 8192  # the pair scores that a mean-field program holds at once


def sweeps(chain: Chain) -> tuple[Tensor, ...]:
    """The log-messages into each word, from its left and from its right."""
    return _Sweeps.apply(*_inputs(chain)).unbind(1)


def partition(chain: Chain) -> tuple[Tensor, Tensor, Tensor]:
    """Log Z, and its gradient for each kind of score."""
    unary, pair, lengths = _inputs(chain)
    messages, marginals = unary.new_zeros(2, *unary.shape)
    log_z, pairs = unary.new_empty(len(unary)), unary.new_zeros(len(unary), *pair.shape[-3:])
    _launch(programs.partition, 1, unary, pair, lengths, messages, log_z, marginals, pairs)
    return log_z, marginals, pairs.sum(0) if pair.ndim == 2 else pairs


def viterbi(chain: Chain) -> Tensor:
    unary, pair, lengths = _inputs(chain)
    pointers, path = lengths.new_zeros(unary.shape), lengths.new_zeros(unary.shape[:2])
    _launch(programs.viterbi, 1, unary, pair, lengths, pointers, path)
    return path


def mean_field(chain: Chain, iterations: int) -> Tensor:
    """The logits after the last update. Those of padding are zero."""
    return _MeanField.apply(chain.unary, chain.pair, chain.lengths, iterations)


def _inputs(chain: Chain) -> tuple[Tensor, Tensor, Tensor]:
    """Those of exact inference, in which illegal pairs are banned."""
    assert chain.transitions is not None
    return chain.unary, chain.transitions, chain.lengths


class _Sweeps(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, unary: Tensor, pair: Tensor, lengths: Tensor) -> Tensor:
        messages = unary.new_zeros(len(unary), 2, *unary.shape[1:])
        _launch(programs.sweeps, 2, unary, pair, lengths, messages)
        ctx.save_for_backward(unary, pair, lengths, messages)
        return messages

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, incoming: Tensor) -> tuple[Tensor, Tensor, None]:
        unary, pair, lengths, messages = ctx.saved_tensors
        unaries, pairs = torch.zeros_like(messages), unary.new_zeros(len(unary), 2, *pair.shape[-3:])
        _launch(programs.sweeps_gradient, 2, unary, pair, lengths, messages, incoming.contiguous(), unaries, pairs)
        return unaries.sum(1), pairs.sum((0, 1) if pair.ndim == 2 else 1), None


class _MeanField(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, unary: Tensor, pair: Tensor, lengths: Tensor, iterations: int) -> Tensor:
        beliefs, logits = unary.new_zeros(len(unary), iterations, *unary.shape[1:]), unary.new_zeros(unary.shape)
        _launch(programs.mean_field, 1, unary, pair, lengths, beliefs, logits, iterations)
        ctx.save_for_backward(beliefs, pair, lengths)
        return logits

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, incoming: Tensor) -> tuple[Tensor, Tensor, None, None]:
        beliefs, pair, lengths = ctx.saved_tensors
        size, iterations, length, tags = beliefs.shape
        gradients = beliefs.new_zeros(size, iterations + 1, length, tags)
        gradients[:, -1] = incoming * (torch.arange(length, device=lengths.device) < lengths[:, None])[..., None]
        _launch(programs.mean_field_gradient, 1, beliefs, pair, lengths, gradients, iterations)
        # A pair score carries a belief one way and a gradient the other, in both directions of every update.
        sent, returned = torch.cat([beliefs, gradients[:, 1:]], 1), torch.cat([gradients[:, 1:], beliefs], 1)
        pairs = torch.einsum(f"stia,stib->{'si' * (pair.ndim > 2)}ab", sent[:, :, :-1], returned[:, :, 1:])
        return gradients.sum(1), pairs, None, None


def constants(program: Any, tags: int, shared: bool) -> dict[str, int]:
    """What a program is compiled for."""
    block = max(2, 1 << (tags - 1).bit_length())
    known = {"SHARED": shared, "BLOCK": block, "WORDS": min(32, _TILE // block**2)}
    return {name: value for name, value in known.items() if name in program.arg_names}


def _launch(program: Any, directions: int, words: Tensor, pair: Tensor, lengths: Tensor, *others: Tensor | int) -> None:
    inputs, (length, tags) = (x.detach().contiguous() for x in (words, pair, lengths)), words.shape[-2:]
    with torch.cuda.device(words.device) if words.is_cuda else nullcontext():
        program[len(words), directions](*inputs, *others, length, tags, **constants(program, tags, pair.ndim == 2))
