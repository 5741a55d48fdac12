"""Linear layers in 8-bit integers, for the exported graphs. They can only be exported.

No scale is ever found from a whole batch, which would make a sentence's tags depend on its batch.
"""

from collections import defaultdict
from collections.abc import Callable
from copy import deepcopy

import torch
from torch import Tensor, nn

from difftag.nn.layers import Window
from difftag.nn.network import Network

_MIN_WEIGHTS = 2048  # a smaller layer gains less than quantising its input costs
_WEIGHT_LEVELS = 63  # 7 bits: processors without VNNI add two products in 16 bits, and 8 would overflow


class Int8Linear(nn.Module):
    """A linear layer whose inputs lie between `low` and `high`."""

    def __init__(self, weight: Tensor, bias: Tensor | None, low: float, high: float) -> None:
        super().__init__()
        scale = max(high - low, 1e-6) / 255
        weight_scale = weight.abs().amax(1).clamp(min=1e-12) / _WEIGHT_LEVELS
        self.zero_level = round(-low / scale)
        self.scale = nn.Buffer(torch.tensor(scale))
        self.zero = nn.Buffer(torch.tensor(self.zero_level, dtype=torch.uint8))
        self.weight = nn.Buffer((weight.T / weight_scale).round().to(torch.int8).contiguous())
        self.weight_scale = nn.Buffer(weight_scale)
        self.weight_zero = nn.Buffer(torch.tensor(0, dtype=torch.int8))
        self.bias = nn.Buffer(torch.zeros_like(weight_scale) if bias is None else bias.data)

    def forward(self, x: Tensor) -> Tensor:
        return self.multiply(self.levels(x))

    def levels(self, x: Tensor) -> Tensor:
        inputs = (x, self.scale, self.zero)
        return torch.onnx.ops.symbolic("::QuantizeLinear", inputs, dtype=torch.uint8, shape=x.shape)

    def multiply(self, levels: Tensor) -> Tensor:
        return torch.onnx.ops.symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            (levels, self.weight, self.scale, self.weight_scale, self.zero, self.weight_zero, self.bias),
            dtype=torch.float32,
            shape=(*levels.shape[:-1], self.weight.shape[1]),
            version=1,
        )


class Int8Window(nn.Module):
    """Quantises before it joins neighbours, and so moves a quarter of the bytes."""

    def __init__(self, window: Window, linear: Int8Linear) -> None:
        super().__init__()
        self.unfold, self.linear = window.unfold, linear

    def forward(self, x: Tensor) -> Tensor:
        return self.linear.multiply(self.unfold(self.linear.levels(x), self.linear.zero_level))


class Int8Rows(nn.Module):
    """For a pretrained encoder, whose inputs have a few huge channels and a few huge words.

    Half of each channel's size moves into the weights (Xiao et al. 2023), and each word gets its own scale.
    """

    def __init__(self, linear: nn.Linear, peaks: Tensor) -> None:
        super().__init__()
        sizes = (peaks.clamp(min=1e-3) / linear.weight.abs().amax(0).clamp(min=1e-3)).sqrt()
        self.evening = nn.Buffer(1 / sizes)
        self.linear = Int8Linear(linear.weight * sizes, None, -128 / 127, 1.0)
        self.bias = nn.Buffer(torch.zeros(linear.out_features) if linear.bias is None else linear.bias.data)

    def forward(self, x: Tensor) -> Tensor:
        x = x * self.evening
        size = x.abs().amax(-1, keepdim=True).clamp(min=1e-6)
        return self.linear(x / size) * size + self.bias


def quantised(network: Network, run: Callable[[], object]) -> Network | None:
    """A copy with its large per-word layers in int8, scaled to what they see during `run`. None if it has none."""
    ranges: dict[nn.Module, list[Tensor]] = defaultdict(list)

    def watch(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        ranges[layer].extend(inputs[0].flatten(0, -2).aminmax(dim=0))

    layers = {
        name: layer
        for name, layer in network.named_modules()
        if isinstance(layer, nn.Linear) and layer.weight.numel() >= _MIN_WEIGHTS and not name.startswith("words.")
    }
    if not layers:
        return None
    hooks = [layer.register_forward_pre_hook(watch) for layer in layers.values()]
    run()
    for hook in hooks:
        hook.remove()

    copy = deepcopy(network).cpu()
    for name, layer in layers.items():
        seen, parent = torch.stack(ranges[layer]).cpu(), name.rpartition(".")[0]
        linear, owner = copy.get_submodule(name), copy.get_submodule(parent)
        assert isinstance(linear, nn.Linear)
        if name.startswith("pretrained."):
            copy.set_submodule(name, Int8Rows(linear, seen.abs().amax(0)))
            continue
        small = Int8Linear(linear.weight, linear.bias, min(0.0, float(seen.min())), max(0.0, float(seen.max())))
        copy.set_submodule(*((parent, Int8Window(owner, small)) if isinstance(owner, Window) else (name, small)))
    return copy
