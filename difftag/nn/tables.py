"""Tables of vectors: as they are trained, and as they are stored."""

from collections import Counter
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils import parametrize

from difftag.nn.layers import Dropout

_HIDDEN = 384
_MOST_PARTS = 512
_OWN_SHARE = 0.3  # of a bundle's starting weights, beside those of its parts


class Table(nn.Embedding):
    """Rows that training updates sparsely. Row 0, for the unseen, stays zero."""

    def __init__(self, rows: int, width: int, spread: float = 0.05) -> None:
        super().__init__(rows, width, padding_idx=0, sparse=True, _weight=torch.zeros(rows, width))
        if spread:
            nn.init.normal_(self.weight[1:], std=spread)


class ProjectedTable(nn.Module):
    """Pretrained rows, which stay as they are, under a learned projection."""

    def __init__(self, source: Tensor, width: int, dropout: float) -> None:
        super().__init__()
        centred = source - source.mean(0)
        self.source = nn.Buffer(F.pad(centred / centred.std().clamp(min=1e-9), (0, 0, 1, 0)), persistent=False)
        self.dropout = Dropout(dropout)
        # Only its results are stored, so its size costs nothing in tagging. With no biases, row 0 stays zero.
        self.project = nn.Sequential(
            nn.Linear(source.shape[1], _HIDDEN, bias=False), nn.GELU(), nn.Linear(_HIDDEN, width, bias=False)
        )

    @property
    def weight(self) -> Tensor:
        return self.project(self.source)

    def forward(self, rows: Tensor) -> Tensor:
        if not rows.is_cpu:  # finding the different rows would make the host wait
            return self.project(self.dropout(self.source[rows]))
        different, places = rows.unique(return_inverse=True)
        return F.embedding(places, self.project(self.dropout(self.source[different])))


class SharedParts(nn.Module):
    """Adds to each tag's row a vector for each of its parts, such as `Case=Gen`, so rare bundles learn from the rest.

    As a parametrization of a weight, it is folded into that weight when training ends.
    """

    def __init__(self, has_part: Tensor, width: int, spread: float) -> None:
        super().__init__()
        self.has_part = nn.Buffer(has_part, persistent=False)  # (tags, parts)
        self.vectors = nn.Parameter(torch.randn(has_part.shape[1], width) * spread)

    def forward(self, weight: Tensor) -> Tensor:
        with torch.autocast(weight.device.type, enabled=False):
            return weight + self.has_part @ self.vectors


def share_parts(layer: nn.Linear | nn.Embedding, parts: Sequence[Sequence[str]], spread: float) -> None:
    """Tie the rows of tags that have `parts` in common. The layer may have further rows."""
    counts = Counter(part for of_tag in parts for part in dict.fromkeys(of_tag))
    if shared := [part for part, count in counts.most_common(_MOST_PARTS) if count > 1]:
        has_part = torch.zeros(len(layer.weight), len(shared))
        has_part[: len(parts)] = torch.tensor([[part in of_tag for part in shared] for of_tag in parts])
        layer.weight.data *= _OWN_SHARE
        parametrize.register_parametrization(layer, "weight", SharedParts(has_part, layer.weight.shape[1], spread))


class StoredTable(nn.Module):
    """A trained table, in float32, or in int8 with a scale for each row."""

    def __init__(self, weight: Tensor, int8: bool) -> None:
        super().__init__()
        scale = weight.detach().abs().amax(1, keepdim=True).clamp(min=1e-12) / 127
        self.rows = nn.Buffer((weight.detach() / scale).round().to(torch.int8) if int8 else weight.detach())
        self.scale = nn.Buffer(scale) if int8 else None

    def forward(self, rows: Tensor) -> Tensor:
        vectors = F.embedding(rows, self.rows)
        return vectors if self.scale is None else vectors.float() * F.embedding(rows, self.scale)
