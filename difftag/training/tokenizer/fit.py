"""Fitting the network to tagged gaps."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from difftag.arrays import Ints
from difftag.crf.chain import BANNED, Chain
from difftag.crf.exact import Exact
from difftag.tokenizer.keys import Keys, KeyTable
from difftag.tokenizer.network import MULTIWORD_END, SENTENCE_END, TAGS, Layers, Network
from difftag.training.methods.row_adam import RowAdam

_WIDTH = 32
_HIDDEN = 64
_BATCH = 1024
_DROPOUT = 0.45  # the share of features that a training step does not see
_BOLDNESS = 0.4  # added to the scores of the rarer tags, which raises their F1
_L2 = 5e-5
_VECTOR_RATE = 0.008
_LAYER_RATE = 0.002


def common_features(folds: list[Keys], most: int) -> KeyTable:
    """The features that are in the most folds. One that is in a single fold says little about other text."""
    distinct = [np.unique(features, return_counts=True) for features in folds]
    keys, places, spread = np.unique(
        np.concatenate([keys for keys, _ in distinct]), return_inverse=True, return_counts=True
    )
    counts = np.bincount(places, np.concatenate([counts for _, counts in distinct]))
    best = np.lexsort((-counts, -spread))[:most]
    return KeyTable(np.sort(keys[best[spread[best] >= min(2, len(folds) - 1)]]))


def fit(folds: list[Keys], tags: Ints, most_features: int, visits: int, seed: int) -> Network:
    """Learn from each fold's features (F, G) and all the gaps' tags, by looking at about `visits` gaps."""
    index = common_features(folds, most_features)
    rows = np.concatenate([index.rows(features).T.astype(np.min_scalar_type(len(index))) for features in folds])
    random = np.random.default_rng(seed)

    def weights(*shape: int, scale: float) -> Tensor:
        return torch.tensor(random.normal(0, scale, shape), dtype=torch.float32, requires_grad=True)

    vectors = weights(len(index), _WIDTH, scale=0.0)
    layers = Layers(
        hidden=weights(_WIDTH, _HIDDEN, scale=_WIDTH**-0.5),
        hidden_bias=weights(_HIDDEN, scale=0.1),
        output=weights(_HIDDEN, 2 * TAGS, scale=_HIDDEN**-0.5),
        direct=weights(_WIDTH, 2 * TAGS, scale=0.5 * _WIDTH**-0.5),
        bias=weights(2 * TAGS, scale=0.0),
    )
    optimizers = (RowAdam([vectors], l2=_L2), _VECTOR_RATE), (torch.optim.Adam(layers, fused=True), _LAYER_RATE)
    size = int(min(1.1 * visits**0.5, _BATCH))
    steps = max(visits // size, 1)
    order = np.concatenate([random.permutation(len(rows)) for _ in range(steps * size // len(rows) + 1)])
    with torch.enable_grad():
        for step, batch in enumerate(order[: steps * size].reshape(steps, size)):
            kept = rows[batch] * (random.random((size, rows.shape[1]), np.float32) >= _DROPOUT)
            _loss(vectors, layers, kept, tags[batch]).backward()
            for optimizer, rate in optimizers:
                optimizer.param_groups[0]["lr"] = rate * min(1 - step / steps, (step + 1) / (0.03 * steps))
                optimizer.step()
                optimizer.zero_grad()
    return _quantized(index, vectors, layers)


def _loss(vectors: Tensor, layers: Layers, rows: Ints, tags: Ints) -> Tensor:
    """Each gap is a chain of two independent tags. The second has one choice fewer."""
    present = rows > 0
    counts = present.sum(1)
    offsets = torch.from_numpy(counts.cumsum() - counts)
    sums = embedding_bag(torch.from_numpy(rows[present].astype(np.int64)), vectors, offsets, mode="sum", sparse=True)
    unary = layers.scores(sums / (1 - _DROPOUT)) + torch.tensor([[0, 0, 0], [0, 0, BANNED]])
    return Exact().loss(Chain(unary, torch.full((len(rows),), 2)), torch.from_numpy(tags)).mean()


def _quantized(index: KeyTable, vectors: Tensor, layers: Layers) -> Network:
    """Round the vectors to bytes. The layers that read their sums take up the scale."""
    values = vectors.detach().numpy()
    scales = np.maximum(np.abs(values).max(0), 1e-6) / 127
    dense = Layers(*(each.detach().numpy().astype(np.float64) for each in layers))
    dense.bias.reshape(2, TAGS)[(0, 1), (MULTIWORD_END, SENTENCE_END)] += _BOLDNESS
    dense = dense._replace(hidden=dense.hidden * scales[:, None], direct=dense.direct * scales[:, None])
    return Network(index, np.rint(values / scales).astype(np.int8), dense)
