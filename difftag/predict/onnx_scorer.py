"""Running a model's exported graphs in ONNX Runtime, which starts far sooner than torch."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnxruntime

from difftag.arrays import Array
from difftag.text.batches import batches

STAGES = {
    "embed": ("features", "characters", "pieces"),
    "contextualise": ("sequences",),
    "encode": ("vectors", "bigrams", "mask"),
    "denoise": ("state", "noisy", "t", "mask"),
    "score": ("state",),
}
"""Each graph's inputs. There is a `score` graph for each column: `score0`, `score1` and so on."""

_PIECES = 256  # that a pretrained encoder reads at once


class OnnxScorer:
    """A `Scorer` on NumPy arrays. Each call uses one core, and calls may run side by side."""

    def __init__(self, index: dict[str, Any], read: Callable[[str], bytes]) -> None:
        """`index` names each stage's graph and large tensors, and `read` gives their bytes."""
        onnxruntime.disable_telemetry_events()  # on Windows; elsewhere the package's variable does it
        self._sessions = {stage: _session(read, **members) for stage, members in index.items()}
        self._used = {stage: {i.name for i in session.get_inputs()} for stage, session in self._sessions.items()}

    def array(self, values: Any) -> Array:
        return values

    def embed(self, features: Array, characters: Array, pieces: Array) -> Array:
        return self._run("embed", features, characters, pieces)[0]

    def contextualise(self, sequences: Array) -> Array:
        """A few rows at a time, without the padding that they share. Their activations then stay in the cache."""
        lengths = (sequences > 0).sum(1)
        groups = batches(lengths, _PIECES)
        parts = [self._run("contextualise", sequences[group.sentences, : group.lengths.max()])[0] for group in groups]
        states = np.zeros((*sequences.shape, parts[0].shape[2]), np.float32)
        for group, part in zip(groups, parts, strict=True):
            states[group.sentences, : part.shape[1]] = part
        return states

    def encode(self, vectors: Array, bigrams: Array, mask: Array) -> Array:
        return self._run("encode", vectors, bigrams, mask)[0]

    def denoise(self, state: Array, noisy: Array, t: Array, mask: Array) -> Array:
        return self._run("denoise", state, noisy, t, mask)[0]

    def score(self, column: int, state: Array) -> Sequence[Array]:
        return self._sessions[f"score{column}"].run(None, {"state": state})

    def _run(self, stage: str, *inputs: Array) -> Sequence[Array]:
        feed = {name: value for name, value in zip(STAGES[stage], inputs, strict=True) if name in self._used[stage]}
        return self._sessions[stage].run(None, feed)


def _session(read: Callable[[str], bytes], graph: str, tensors: list[str]) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # it plans anew for every shape, and shapes rarely repeat
    options.log_severity_level = 4
    if tensors:
        buffers = [np.frombuffer(read(member), np.uint8) for member in tensors]
        options.add_external_initializers_from_files_in_memory(tensors, buffers, list(map(len, buffers)))
    slower = ["SkipLayerNormFusion"]  # than the two operators that it replaces
    return onnxruntime.InferenceSession(read(graph), options, ["CPUExecutionProvider"], disabled_optimizers=slower)
