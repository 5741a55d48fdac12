"""Choosing the graphs that a model file will hold: int8 if that tags as torch does, else float."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from difftag.corpus.corpus import Corpus
from difftag.errors import DifftagError, first_line
from difftag.evaluation.comparison import Comparison
from difftag.evaluation.of_model import compare
from difftag.model.spec import ModelSpec
from difftag.nn.export import Graphs
from difftag.nn.int8 import quantised, with_stored_encoder
from difftag.nn.network import Network
from difftag.nn.pretrained import Pretrained
from difftag.predict.decoding import Decoding
from difftag.predict.predictor import Predictor
from difftag.predict.scorer import Scorer
from difftag.tagging.pipeline import Pipeline
from difftag.training.chance import margin
from difftag.training.listener import Listener

_SAMPLE_WORDS = 8000  # show the range of each layer's inputs
_LEAST_SAMPLE_WORDS = 1000  # a smaller dev set is filled up with made-up sentences
_LEAST_TOLERANCE = 0.045  # points of dev score that graphs may lose, however large dev is
# The mean change in the probability of the gold tags. It catches what an easy dev set's score would not.
_MOST_DRIFT = {"int8": 0.02, "int8 weights": 0.02, "float32": 0.002}


class Exported(NamedTuple):
    """Graphs, and how they compare with torch on dev."""

    graphs: Graphs
    encoder: Pretrained | None  # as the graphs have it
    report: dict[str, Any]


def export(spec: ModelSpec, network: Network, dev: Corpus, int8: bool, listener: Listener) -> Exported:
    """The fastest graphs that dev allows. Leaves `network` multiplying in float32, and perhaps on the CPU."""
    network.mixed = False
    expected = _compared(spec, network, dev)
    smaller: dict[str, Callable[[], Network | None]] = {
        "int8": lambda: _quantised(spec, network, dev),
        "int8 weights": lambda: with_stored_encoder(network),
    }
    for precision, convert in smaller.items() if int8 else ():
        try:
            if (small := convert()) is not None:
                return _checked(spec, small, precision, dev, expected, listener)
        except Exception as error:  # whatever the exporter makes of the int8 layers, float graphs may still work
            listener.note(f"not exporting in {precision}: {first_line(error)}")
    return _checked(spec, network.cpu(), "float32", dev, expected, listener)


def check(found: Comparison, expected: Comparison, precision: str) -> dict[str, Any]:
    """Refuse graphs that score worse than chance explains, or no better and with other probabilities."""
    graphs, torch = found.headline(), expected.headline()
    margins = [margin(expected.main_counts(name), found.main_counts(name)) for name in expected.answers]
    tolerance = max(_LEAST_TOLERANCE, float(np.mean(margins)))
    if graphs < torch - tolerance:
        raise DifftagError(
            f"the graphs score {graphs:.2f} on dev, but torch {torch:.2f}, and chance explains only {tolerance:.2f}"
        )
    drift = float(np.abs(_gold_probabilities(found) - _gold_probabilities(expected)).mean())
    if np.isnan(drift) or (drift > _MOST_DRIFT[precision] and graphs <= torch):
        raise DifftagError(f"the graphs' probabilities differ from torch's by {drift:.3f} on average")
    return {"precision": precision, "torch": torch, "graphs": graphs, "tolerance": tolerance, "drift": drift}


def _quantised(spec: ModelSpec, network: Network, dev: Corpus) -> Network | None:
    sample = dev.first(_SAMPLE_WORDS)
    words, lengths = spec.lexicon.made_up_sentences(_LEAST_SAMPLE_WORDS - len(sample.words), seed=0)
    words, lengths = sample.words + words, np.concatenate([sample.lengths, lengths])
    # If tags can be hidden, only sampling is sure to show the denoiser some.
    how = Decoding("sample" if spec.diffusion and spec.diffusion.hides_tags else "greedy")
    return quantised(network, lambda: Predictor(spec, network).predict(words, lengths, how))


def _checked(
    spec: ModelSpec, network: Network, precision: str, dev: Corpus, expected: Comparison, listener: Listener
) -> Exported:
    graphs = Graphs(spec, network)
    report = check(_compared(spec, graphs.scorer(), dev), expected, precision)
    listener.note(
        "exported in {precision}, which scores {graphs:.2f} on dev against {torch:.2f} in torch; "
        "it may lose {tolerance:.2f} by chance".format(**report)
    )
    return Exported(graphs, network.pretrained, report)


def _compared(spec: ModelSpec, scorer: Scorer, dev: Corpus) -> Comparison:
    return compare(Pipeline(Predictor(spec, scorer)), dev)


def _gold_probabilities(comparison: Comparison) -> Any:
    return np.array([answers.gold_probability for answers in comparison.answers.values()])
