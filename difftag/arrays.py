"""What lets one piece of code run on NumPy arrays and torch tensors, without importing torch."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = Any
"""A NumPy array or a torch tensor."""

type Ints = NDArray[np.int64]
type Floats = NDArray[np.floating[Any]]
type Bools = NDArray[np.bool_]


def namespace(array: Array) -> Any:
    """The array API module for `array`."""
    if isinstance(array, np.ndarray):
        return np  # conforms as it is, and the wrapper is slow to import
    from array_api_compat import torch

    return torch


def like(values: Any, array: Array) -> Array:
    """`values` as the same kind of array as `array`, on its device."""
    if isinstance(array, np.ndarray):
        return np.asarray(values)
    return to_device(values, array.device)


def to_device(values: Any, device: Any) -> Array:
    """`values` as a torch tensor. A copy to a GPU goes through pinned memory, so that the host never waits."""
    from array_api_compat import torch

    tensor = torch.asarray(values) if isinstance(values, np.ndarray) else values
    return (tensor.pin_memory() if tensor.is_cpu and device.type == "cuda" else tensor).to(device, non_blocking=True)


def on_host(array: Array) -> bool:
    """Whether looking at a value is free. On a GPU it means waiting for all the work so far."""
    return isinstance(array, np.ndarray) or array.is_cpu


def plain(*arrays: Array) -> tuple[Array, ...]:
    """For a long loop of small steps: NumPy views, whose calls cost less, unless a gradient or a GPU needs torch."""
    if any(getattr(array, "requires_grad", False) or not on_host(array) for array in arrays):
        return arrays
    return tuple(map(to_numpy, arrays))


def arange(size: int, array: Array) -> Array:
    """0 to `size` - 1, on the device of `array`."""
    return namespace(array).arange(size, device=array.device)


def to_numpy(array: Array) -> NDArray[Any]:
    return array if isinstance(array, np.ndarray) else detach(array).cpu().numpy()


def detach(array: Array) -> Array:
    """The same values, with no gradient flowing back through them."""
    return array if isinstance(array, np.ndarray) else array.detach()


def peak(scores: Array, axis: int = -1) -> Array:
    """The maximum along a kept axis, to subtract before `exp`."""
    return namespace(scores).max(detach(scores), axis=axis, keepdims=True)


def logsumexp(scores: Array, axis: int = -1) -> Array:
    if not isinstance(scores, np.ndarray):
        return scores.logsumexp(axis)
    top = peak(scores, axis)
    return np.log(np.exp(scores - top).sum(axis)) + top.squeeze(axis)


def log_softmax(scores: Array) -> Array:
    if not isinstance(scores, np.ndarray):
        return scores.log_softmax(-1)
    shifted = scores - peak(scores)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))


def softmax(scores: Array) -> Array:
    if not isinstance(scores, np.ndarray):
        return scores.softmax(-1)
    weights = np.exp(scores - peak(scores))
    return weights / weights.sum(-1, keepdims=True)


def rows_of(table: Array, index: Array) -> Array:
    """`table[index]`. In NumPy, `take` is the faster way."""
    return table.take(index, axis=0) if isinstance(table, np.ndarray) else table[index]


def pick(values: Array, index: Array) -> Array:
    """`values[..., index]`, with one index for each row of the last axis."""
    return namespace(values).take_along_axis(values, index[..., None], axis=-1)[..., 0]


def draw(probabilities: Array, uniform: Array) -> Array:
    """Sample the last axis, given one number in (0, 1) for each row."""
    xp = namespace(probabilities)
    below = xp.cumulative_sum(probabilities, axis=-1)
    return xp.sum(below[..., :-1] < uniform[..., None] * below[..., -1:], axis=-1)
