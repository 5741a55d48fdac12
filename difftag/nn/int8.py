"""Linear layers in 8-bit integers, for the exported graphs.

Scales are fixed at export. Scales found per batch would make a sentence's tags depend on its batch.
"""

from collections import defaultdict
from collections.abc import Callable
from copy import deepcopy

import torch
from torch import Tensor, nn

from difftag.nn.network import Network

_MIN_WEIGHTS = 4096  # a smaller layer gains less than quantising its input costs
_WEIGHT_LEVELS = 63  # 7 bits: processors without VNNI add two products in 16 bits, and 8 would overflow


class Int8Linear(nn.Module):
    """A linear layer whose inputs lie between `low` and `high`. It can only be exported."""

    def __init__(self, linear: nn.Linear, low: float, high: float) -> None:
        super().__init__()
        scale = max(high - low, 1e-6) / 255
        weight_scale = linear.weight.abs().amax(1).clamp(min=1e-12) / _WEIGHT_LEVELS
        self.scale = nn.Buffer(torch.tensor(scale))
        self.zero = nn.Buffer(torch.tensor(round(-low / scale), dtype=torch.uint8))
        self.weight = nn.Buffer((linear.weight.T / weight_scale).round().to(torch.int8).contiguous())
        self.weight_scale = nn.Buffer(weight_scale)
        self.weight_zero = nn.Buffer(torch.tensor(0, dtype=torch.int8))
        self.bias = nn.Buffer(torch.zeros_like(weight_scale) if linear.bias is None else linear.bias.data)

    def forward(self, x: Tensor) -> Tensor:
        operator = torch.onnx.ops.symbolic
        levels = operator("::QuantizeLinear", (x, self.scale, self.zero), dtype=torch.uint8, shape=x.shape)
        return operator(
            "com.microsoft::MatMulIntegerToFloat",
            (levels, self.weight, self.scale, self.weight_scale, self.zero, self.weight_zero, self.bias),
            dtype=x.dtype,
            shape=(*x.shape[:-1], self.weight.shape[1]),
            version=1,
        )


def quantised(network: Network, run: Callable[[], object]) -> Network | None:
    """A copy with its large per-word layers in int8, scaled to what they see during `run`. None if it has none."""
    ranges: dict[str, list[float]] = defaultdict(list)
    hooks = [
        layer.register_forward_pre_hook(
            lambda _, inputs, name=name: ranges[name].extend(map(float, inputs[0].aminmax()))
        )  # type: ignore[misc]
        for name, layer in network.named_modules()
        if isinstance(layer, nn.Linear) and layer.weight.numel() >= _MIN_WEIGHTS and not name.startswith("words.")
    ]
    if not hooks:
        return None
    run()
    for hook in hooks:
        hook.remove()
    copy = deepcopy(network).cpu()
    for name, seen in ranges.items():
        layer = copy.get_submodule(name)
        assert isinstance(layer, nn.Linear)
        copy.set_submodule(name, Int8Linear(layer, min(0.0, *seen), max(0.0, *seen)))
    return copy
