"""Tables of vectors: as they are trained, and as they are stored."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from difftag.nn.layers import Dropout

_HIDDEN = 384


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
