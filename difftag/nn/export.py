"""Exporting a network's stages as ONNX graphs."""

import io
import json
import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from difftag.model.archive import TAGGER, graph_index_of
from difftag.model.spec import ModelSpec
from difftag.nn.network import Network
from difftag.predict.onnx_scorer import STAGES, OnnxScorer

_FOLDER = f"difftag/{TAGGER}"
_LARGE = 1 << 14  # bytes; larger tensors are members of their own, shared with torch's where equal


class Graphs:
    """A network's exported graphs, as the members that a model file will hold."""

    def __init__(self, spec: ModelSpec, network: Network) -> None:
        self.tensors: dict[str, bytes] = {}
        self.graphs: dict[str, onnx.ModelProto] = {}
        words = torch.arange(21).reshape(3, 7) % 5  # sizes that the exporter cannot mistake for one another
        mask, zeros = words >= 0, torch.zeros_like(words)

        def export(stage: str, *inputs: Tensor, column: int | None = None) -> Any:
            function = getattr(network, stage) if column is None else partial(network.score, column)
            name = f"{stage}{'' if column is None else column}"
            self.graphs[name] = self._serialize(_export(_Stage(network, function), stage, inputs), name)
            return function(*inputs)

        vectors = export("embed", *map(torch.from_numpy, spec.lexicon.encode(list("abcde"))))[words]
        if network.pretrained:
            export("contextualise", words)
        state = export("encode", vectors, zeros, mask)
        if spec.diffusion:
            noisy = torch.zeros(3, 7, len(spec.columns), dtype=torch.int64)
            state = export("denoise", state, noisy, torch.zeros(3, dtype=torch.int64), mask)
        for column in range(len(spec.columns)):
            export("score", state, column=column)

    def members(self, store: Callable[[str, bytes], str]) -> dict[str, bytes]:
        """The graphs and their index. `store` keeps a tensor, and says under what name."""
        members, index = {}, {}
        for stage, graph in self.graphs.items():
            located = onnx.ModelProto()
            located.CopyFrom(graph)
            entries = [tensor.external_data[0] for tensor in located.graph.initializer if tensor.external_data]
            for entry in entries:
                entry.value = store(entry.value, self.tensors[entry.value])
            name = f"{_FOLDER}/{stage}.onnx"
            index[stage] = {"graph": name, "tensors": sorted({entry.value for entry in entries})}
            members[name] = located.SerializeToString(deterministic=True)
        return members | {graph_index_of(TAGGER): json.dumps(index).encode()}

    def scorer(self) -> OnnxScorer:
        """The graphs, running before they are saved."""
        members = self.members(lambda name, _: name) | self.tensors
        return OnnxScorer(json.loads(members[graph_index_of(TAGGER)]), members.__getitem__)

    def _serialize(self, exported: Any, stage: str) -> onnx.ModelProto:
        import onnx_ir as ir

        for node in exported.graph.all_nodes():  # their stack traces hold this machine's paths
            node.metadata_props.clear()
            node.doc_string = None
        exported.graph.metadata_props.clear()
        for value in exported.graph.initializers.values():
            tensor = value.const_value
            if tensor.nbytes >= _LARGE:
                name = f"{_FOLDER}/{stage}/{len(self.tensors)}"
                self.tensors[name] = np.ascontiguousarray(tensor.numpy()).tobytes()
                value.const_value = ir.ExternalTensor(
                    name, 0, tensor.nbytes, tensor.dtype, shape=tensor.shape, name=value.name
                )
        return ir.to_proto(exported)


class _Stage(nn.Module):
    """One of a network's methods as a module, which is what the exporter takes."""

    def __init__(self, network: Network, function: Callable[..., Any]) -> None:
        super().__init__()
        self.network, self.function = network, function

    def forward(self, *inputs: Tensor) -> Any:
        return self.function(*inputs)


def _export(module: _Stage, stage: str, inputs: tuple[Tensor, ...]) -> Any:
    free = torch.export.Dim.DYNAMIC
    shapes = [{0: free} if stage == "embed" or x.ndim == 1 else {0: free, 1: free} for x in inputs]
    with _quiet():
        program = torch.onnx.export(
            module.eval(),
            inputs,
            input_names=STAGES[stage],
            dynamic_shapes=(tuple(shapes),),
            opset_version=20,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    return program.model


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter talks about its own internals."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):
            yield
    finally:
        logging.disable(logging.NOTSET)
