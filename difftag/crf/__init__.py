"""Inference on chains of tag scores. Knows nothing of words, files or networks."""

from difftag.crf.bregman import Bregman
from difftag.crf.chain import UNKNOWN, Chain, Grammar
from difftag.crf.directed import Directed
from difftag.crf.exact import Exact
from difftag.crf.inference import Inference
from difftag.crf.mean_field import MeanField

__all__ = ["UNKNOWN", "Bregman", "Chain", "Directed", "Exact", "Grammar", "Inference", "MeanField"]
