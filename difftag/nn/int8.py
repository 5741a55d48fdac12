"""Copies of a network with layers in 8-bit integers, for the exported graphs."""

from collections import defaultdict
from collections.abc import Callable
from copy import deepcopy

import torch
from torch import Tensor, nn

from difftag.nn.int8_layers import Int8Linear, Int8Rows, Int8Window, StoredLinear
from difftag.nn.layers import Window
from difftag.nn.network import Network

_MIN_WEIGHTS = 2048  # a smaller layer gains less than quantising its input costs


def quantised(network: Network, run: Callable[[], object]) -> Network | None:
    """A copy with its large per-word layers in int8, scaled to what they see during `run`. None if it has none."""
    ranges: dict[nn.Module, list[Tensor]] = defaultdict(list)

    def watch(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        ranges[layer].extend(inputs[0].flatten(0, -2).aminmax(dim=0))

    if not (layers := _large_layers(network)):
        return None
    hooks = [layer.register_forward_pre_hook(watch) for layer in layers.values()]
    run()
    for hook in hooks:
        hook.remove()

    copy = deepcopy(network).cpu()
    for name, linear in _large_layers(copy).items():
        seen, parent = torch.stack(ranges[layers[name]]).cpu(), name.rpartition(".")[0]
        if name.startswith("pretrained."):
            copy.set_submodule(name, Int8Rows(linear, seen.abs().amax(0)))
            continue
        owner = copy.get_submodule(parent)
        small = Int8Linear(linear.weight, linear.bias, min(0.0, float(seen.min())), max(0.0, float(seen.max())))
        copy.set_submodule(*((parent, Int8Window(owner, small)) if isinstance(owner, Window) else (name, small)))
    return copy


def with_stored_encoder(network: Network) -> Network | None:
    """A copy whose pretrained encoder has int8 weights, and still multiplies in float32. None if it has no encoder."""
    if network.pretrained is None:
        return None
    copy = deepcopy(network).cpu()
    for name, linear in _large_layers(copy).items():
        if name.startswith("pretrained."):
            copy.set_submodule(name, StoredLinear(linear))
    return copy


def _large_layers(network: Network) -> dict[str, nn.Linear]:
    return {
        name: layer
        for name, layer in network.named_modules()
        if isinstance(layer, nn.Linear) and layer.weight.numel() >= _MIN_WEIGHTS and "words" not in name.split(".")
    }
