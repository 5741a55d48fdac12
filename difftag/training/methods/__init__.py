"""Ways to fit a network's weights, one for each `train.method`."""

from difftag.training.methods.counts import Counts
from difftag.training.methods.lbfgs import LBFGS
from difftag.training.methods.method import Method, Position
from difftag.training.methods.stochastic import Stochastic

__all__ = ["METHODS", "Method", "Position"]

METHODS: dict[str, type[Method]] = {"stochastic": Stochastic, "lbfgs": LBFGS, "counts": Counts}
