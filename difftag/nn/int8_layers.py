"""Linear layers in 8-bit integers. Those that multiply in integers can only be exported.

No scale is ever found from a whole batch, which would make a sentence's tags depend on its batch.
"""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from difftag.nn.layers import Window

_WEIGHT_LEVELS = 63  # 7 bits: processors without VNNI add two products in 16 bits, and 8 would overflow


class Int8Linear(nn.Module):
    """A linear layer whose inputs lie between `low` and `high`."""

    def __init__(self, weight: Tensor, bias: Tensor | None, low: float, high: float) -> None:
        super().__init__()
        scale = max(high - low, 1e-6) / 255
        self.zero_level = round(-low / scale)
        self.scale = nn.Buffer(torch.tensor(scale))
        self.zero = nn.Buffer(torch.tensor(self.zero_level, dtype=torch.uint8))
        self.weight, self.steps = map(nn.Buffer, _rounded(weight, _WEIGHT_LEVELS))
        self.bias = nn.Buffer(torch.zeros_like(self.steps) if bias is None else bias.data)

    def forward(self, x: Tensor) -> Tensor:
        return self.multiply(self.levels(x))

    def levels(self, x: Tensor) -> Tensor:
        return _levels(x, self.scale, self.zero)

    def multiply(self, levels: Tensor) -> Tensor:
        return _multiply(levels, self.scale, self.zero, self.weight, self.steps, self.bias)


class Int8Window(nn.Module):
    """Quantises before it joins neighbours, and so moves a quarter of the bytes."""

    def __init__(self, window: Window, linear: Int8Linear) -> None:
        super().__init__()
        self.unfold, self.linear = window.unfold, linear

    def forward(self, x: Tensor) -> Tensor:
        return self.linear.multiply(self.unfold(self.linear.levels(x), self.linear.zero_level))


class StoredLinear(nn.Module):
    """A pretrained encoder's layer, whose int8 weights torch and the graphs share. It multiplies in float32."""

    def __init__(self, linear: nn.Linear, sizes: Tensor | None = None, levels: int = 127) -> None:
        """The inputs are divided by their `sizes`, and the weights multiplied by them."""
        super().__init__()
        sizes = torch.ones(linear.in_features) if sizes is None else sizes
        self.levels, self.steps = map(nn.Buffer, _rounded(linear.weight.data * sizes, levels))
        self.evening = nn.Buffer(1 / sizes)
        self.bias = None if linear.bias is None else nn.Buffer(linear.bias.data)

    def forward(self, x: Tensor) -> Tensor:
        y = self.product(x * self.evening)
        return y if self.bias is None else y + self.bias

    def product(self, x: Tensor) -> Tensor:
        return x @ (self.levels.float() * self.steps)


class Int8Rows(StoredLinear):
    """One that multiplies in integers. Its inputs have a few huge channels and words.

    Half of each channel's size moves into the weights (Xiao et al. 2023), and each word gets its own scale.
    """

    def __init__(self, linear: nn.Linear, peaks: Tensor) -> None:
        sizes = (peaks.clamp(min=1e-3) / linear.weight.abs().amax(0).clamp(min=1e-3)).sqrt()
        super().__init__(linear, sizes, _WEIGHT_LEVELS)

    def product(self, x: Tensor) -> Tensor:
        size = x.abs().amax(-1, keepdim=True).clamp(min=1e-6)
        scale, zero = torch.tensor(1 / 127), torch.tensor(128, dtype=torch.uint8)
        return _multiply(_levels(x / size, scale, zero), scale, zero, self.levels, self.steps) * size


def _rounded(weight: Tensor, levels: int) -> tuple[Tensor, Tensor]:  # (inputs, outputs), (outputs,)
    """A layer's weights as whole numbers of steps, at most `levels` either way, and each output's step."""
    steps = weight.abs().amax(1).clamp(min=1e-12) / levels
    return (weight.T / steps).round().to(torch.int8).contiguous(), steps


def _levels(x: Tensor, scale: Tensor, zero: Tensor) -> Tensor:
    """ONNX's rounding of `x / scale + zero` to uint8."""
    return torch.onnx.ops.symbolic("::QuantizeLinear", (x, scale, zero), dtype=torch.uint8, shape=x.shape)


def _multiply(x: Tensor, scale: Tensor, zero: Tensor, weight: Tensor, steps: Tensor, *bias: Tensor) -> Tensor:
    """ONNX Runtime's product of the `_levels` of some inputs with an int8 `weight` (inputs, outputs), in float32."""
    return torch.onnx.ops.symbolic(
        "com.microsoft::MatMulIntegerToFloat",
        (x, weight, scale, steps, zero, torch.tensor(0, dtype=torch.int8), *bias),
        dtype=torch.float32,
        shape=(*x.shape[:-1], weight.shape[1]),
        version=1,
    )


def dequantised(stored: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """A state dict, with one float `weight` in place of the parts of each `StoredLinear` and each `StoredTable`."""
    weights = dict(stored)
    for key in stored:
        layer, _, part = key.rpartition(".")
        if part == "levels":
            levels, steps, evening = (weights.pop(f"{layer}.{name}") for name in ("levels", "steps", "evening"))
            weights[f"{layer}.weight"] = (levels * steps).T * evening
        elif part == "rows":
            weights[f"{layer}.weight"] = weights.pop(key).float().mul_(weights.pop(f"{layer}.scale", 1))
    return weights
