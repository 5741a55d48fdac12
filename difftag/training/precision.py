"""Choosing the graphs that a model file will hold: int8 if that tags as torch does, else float."""

from typing import Any, NamedTuple

import numpy as np

from difftag.corpus.corpus import Corpus
from difftag.errors import DifftagError, first_line
from difftag.evaluation.comparison import Comparison
from difftag.evaluation.of_model import compare
from difftag.model.spec import ModelSpec
from difftag.nn.export import Graphs
from difftag.nn.int8 import quantised
from difftag.nn.network import Network
from difftag.predict.decoding import Decoding
from difftag.predict.predictor import Predictor
from difftag.predict.scorer import Scorer
from difftag.tagging.pipeline import Pipeline
from difftag.training.listener import Listener

_SAMPLE_WORDS = 8000  # show the range of each layer's inputs
_LEAST_TOLERANCE = 0.045  # points of dev score that graphs may lose
_CHANCE_ERRORS = 2  # and on a small dev set, so many words or entities
# The mean change in the probability of the gold tags. It catches what an easy dev set's score would not.
_MOST_DRIFT = {"int8": 0.02, "float32": 0.002}


class Exported(NamedTuple):
    """Graphs, and how they compare with torch on dev."""

    graphs: Graphs
    report: dict[str, Any]


def export(spec: ModelSpec, network: Network, dev: Corpus, int8: bool, listener: Listener) -> Exported:
    """Leaves `network` on the CPU, and in float32."""
    network.mixed = False
    expected = _compared(spec, network, dev)
    if int8:
        try:
            if (small := _quantised(spec, network, dev)) is not None:
                exported = _checked(spec, small, "int8", dev, expected)
                listener.note(
                    "exported in int8, which scores {graphs:.2f} on dev against {torch:.2f}".format(**exported.report)
                )
                return exported
        except Exception as error:  # whatever the exporter makes of the int8 layers, float graphs may still work
            listener.note(f"exporting in float32, and not in int8: {first_line(error)}")
    return _checked(spec, network.cpu(), "float32", dev, expected)


def _quantised(spec: ModelSpec, network: Network, dev: Corpus) -> Network | None:
    sample = dev.first(_SAMPLE_WORDS)
    # If tags can be hidden, only sampling is sure to show the denoiser some.
    how = Decoding("sample" if spec.diffusion and spec.diffusion.hides_tags else "greedy")
    return quantised(network, lambda: Predictor(spec, network).predict(sample.words, sample.lengths, how))


def _checked(spec: ModelSpec, network: Network, precision: str, dev: Corpus, expected: Comparison) -> Exported:
    """Graphs that score no worse than `expected`, but for chance, and give much the same probabilities."""
    graphs = Graphs(spec, network)
    found = _compared(spec, graphs.scorer(), dev)
    scored = min(int(expected.main_counts(name)[1].sum()) for name in expected.answers)
    tolerance = max(_LEAST_TOLERANCE, 100 * _CHANCE_ERRORS / max(scored, 1))
    if found.headline() < expected.headline() - tolerance:
        raise DifftagError(f"the graphs score {found.headline():.2f} on dev, but torch {expected.headline():.2f}")
    drift = float(np.abs(_gold_probabilities(found) - _gold_probabilities(expected)).mean())
    if not drift <= _MOST_DRIFT[precision]:
        raise DifftagError(f"the graphs' probabilities differ from torch's by {drift:.3f} on average")
    report = {"precision": precision, "torch": expected.headline(), "graphs": found.headline(), "drift": drift}
    return Exported(graphs, report)


def _compared(spec: ModelSpec, scorer: Scorer, dev: Corpus) -> Comparison:
    return compare(Pipeline(Predictor(spec, scorer)), dev)


def _gold_probabilities(comparison: Comparison) -> Any:
    return np.array([answers.gold_probability for answers in comparison.answers.values()])
