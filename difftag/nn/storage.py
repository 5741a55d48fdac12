"""Writing a model file, and reading a network's weights back from one."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from difftag import devices
from difftag.files import save_with, whole_file
from difftag.model.archive import FORMAT, Archive, Component, ModelFile, reading
from difftag.model.spec import ModelSpec
from difftag.nn.export import Graphs
from difftag.nn.int8_layers import dequantised
from difftag.nn.network import Network


def save_model(
    path: Path, network: Network, components: Mapping[str, Component], recipe: dict[str, Any], graphs: Graphs | None
) -> None:
    """Without `graphs` the file is whole all the same, and tags through torch."""
    weights = {name: tensor.cpu() for name, tensor in network.state_dict().items()}
    with whole_file(path) as file:
        save_with(partial(torch.save, {"format": FORMAT, "weights": weights}), file)
        with Archive(file, "a") as archive:
            archive.describe(components, recipe)
            for name, data in graphs.members(archive.share).items() if graphs else ():
                archive.write(name, data)


def load_network(spec: ModelSpec, file: ModelFile, device: str) -> Network:
    """Its word tables are as the file has them, and any pretrained encoder is in float32."""
    with reading(file.path):
        weights = _stored_weights(file)
        encoder = {name: weights.pop(name) for name in list(weights) if name.startswith("pretrained.")}
        network = Network(spec).stored(spec.architecture.int8_tables)
        network.load_state_dict(weights | dequantised(encoder))
    if device != "cpu":
        devices.configure_cudnn()
    network.mixed = devices.mixed_precision(device, spec.architecture.precision, spec.parameters)
    return network.to(device)


def float_weights(file: ModelFile) -> dict[str, Tensor]:
    """A tagger's weights in float32. Each table and each layer has a plain `weight`, however it is stored."""
    with reading(file.path):
        return dequantised(_stored_weights(file))


def _stored_weights(file: ModelFile) -> dict[str, Tensor]:
    if damaged := file.zip.testzip():  # torch does not check
        raise ValueError(f"{damaged} fails its checksum")
    return torch.load(file.reopened(), map_location="cpu", weights_only=True)["weights"]
