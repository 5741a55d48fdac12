"""Choosing the graphs that a model file will hold: int8 if that scores as torch does, else float."""

from typing import Any

from difftag.corpus.corpus import Corpus
from difftag.errors import DifftagError
from difftag.model.spec import Model
from difftag.nn.export import Graphs
from difftag.nn.int8 import quantised
from difftag.nn.network import Network
from difftag.predict.decoding import Decoding
from difftag.predict.onnx_scorer import GraphScorer
from difftag.predict.predictor import Predictor
from difftag.training.tuning import dev_score

_INT8_TOLERANCE = 0.045  # points of dev score
_SAMPLE_WORDS = 8000  # show the range of each layer's inputs
_BROKEN = 0.5  # a gap that no rounding explains


def export(model: Model, network: Network, dev: Corpus) -> tuple[Graphs, dict[str, Any]]:
    """The graphs, and how they compare with torch on dev. Leaves `network` on the CPU."""
    mixed, network.mixed = network.mixed, False
    expected = dev_score(model, network, dev)
    sample = dev.first(_SAMPLE_WORDS)
    # Under masking, only sampling is sure to show the denoiser some tags.
    how = Decoding("sample" if model.recipe.diffusion.noise == "mask" else "greedy")
    small = (
        quantised(network, lambda: Predictor(model, network).predict(sample.words, sample.lengths, how))
        if model.recipe.int8
        else None
    )
    network.cpu()
    candidates = [("int8", small, _INT8_TOLERANCE), ("float32", network, max(_BROKEN, 500 / len(dev.words)))]
    for precision, candidate, tolerance in candidates:
        if candidate is not None:
            graphs = Graphs(model, candidate)
            found = dev_score(model, GraphScorer(graphs.reader()), dev)
            if abs(found - expected) <= tolerance:
                network.mixed = mixed
                return graphs, {"precision": precision, "torch": expected, "graphs": found}
    raise DifftagError(f"the exported graphs score {found:.2f} on dev, but torch scores {expected:.2f}")
