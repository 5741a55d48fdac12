"""Layers that several networks share."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_REACH = 16  # attention tells distances apart up to this


class Dropout(nn.Module):
    """Dropout in steps of 1/65536, from a quarter of the random bits: drawing them is slow on a CPU."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or self.rate == 0 or not x.is_cpu or torch.compiler.is_compiling():
            return F.dropout(x, self.rate) if self.training else x
        bits = torch.empty(x.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
        kept = bits.view(torch.int16)[: x.numel()].view(x.shape) >= round((self.rate - 0.5) * 65536)
        return x * kept.to(x.dtype).mul_(1 / (1 - self.rate))


class Window(nn.Module):
    """A convolution along the second axis, as one matrix product. Padding must be zero."""

    def __init__(self, inputs: int, outputs: int, radius: int = 1, dilation: int = 1) -> None:
        super().__init__()
        self.reach = radius * dilation
        self.offsets = range(0, 2 * self.reach + 1, dilation)
        self.linear = nn.Linear(inputs * len(self.offsets), outputs)

    def forward(self, x: Tensor) -> Tensor:  # (B, N, outputs)
        return self.linear(self.unfold(x))

    def unfold(self, x: Tensor, zero: int = 0) -> Tensor:
        """Each word joined with its neighbours."""
        padded = F.pad(x, (0, 0, self.reach, self.reach), value=zero)
        return torch.cat([x if i == self.reach else padded[:, i : i + x.shape[1]] for i in self.offsets], -1)


class FeedForward(nn.Sequential):
    """Two linear layers, with a ReLU between them."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__(nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, width))


class BiLSTM(nn.Module):
    """An LSTM in each direction, over the unpadded words of each row."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.hidden = hidden
        self.directions = nn.ModuleList(nn.LSTM(inputs, hidden, batch_first=True) for _ in range(2))

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:  # (B, N, 2, hidden)
        if torch.onnx.is_in_onnx_export():
            return self._as_operator(x, lengths)
        # Under autocast, cuDNN's LSTM runs in float16, in which small gradients vanish, and some CPUs have none.
        with torch.autocast("cuda" if x.is_cuda else "cpu", enabled=False):
            return self._both_ways(x.float(), lengths)

    def _both_ways(self, x: Tensor, lengths: Tensor) -> Tensor:
        """Mirroring each row is much faster than torch's packed sequences."""
        position = torch.arange(x.shape[1], device=x.device)
        mirror = ((lengths[:, None] - 1 - position) % x.shape[1])[..., None]
        backwards = self.directions[1](x.take_along_dim(mirror, 1))[0].take_along_dim(mirror, 1)
        return torch.stack([self.directions[0](x)[0], backwards], 2)

    def _as_operator(self, x: Tensor, lengths: Tensor) -> Tensor:
        """ONNX's own LSTM. Traced from torch's, the graph would be fixed to one length."""

        def gates(name: str) -> Tensor:  # torch orders them i, f, c, o
            i, f, c, o = torch.stack([getattr(lstm, f"{name}_l0") for lstm in self.directions]).chunk(4, 1)
            return torch.cat([i, o, f, c], 1)

        biases = torch.cat([gates("bias_ih"), gates("bias_hh")], 1)
        states = torch.onnx.ops.symbolic(
            "::LSTM",
            (x.transpose(0, 1), gates("weight_ih"), gates("weight_hh"), biases, lengths.int()),
            {"direction": "bidirectional", "hidden_size": self.hidden},
            dtype=x.dtype,
            shape=(x.shape[1], 2, x.shape[0], self.hidden),
        )
        return states.permute(2, 0, 1, 3)


def sinusoids(x: Tensor) -> Tensor:  # (N, width)
    """The original Transformer's vector for each place of `x` (B, N, width)."""
    position, channel = (torch.arange(size, device=x.device) for size in x.shape[1:])
    return torch.sin(position[:, None] * 1e-4 ** (channel // 2 * 2 / x.shape[2]) + channel % 2 * (torch.pi / 2))


class Attention(nn.Module):
    """Self-attention. With `by_distance`, it learns a bias for each head and distance, which starts out local."""

    def __init__(self, width: int, heads: int, by_distance: bool = True) -> None:
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(width, 3 * width)
        self.out = nn.Linear(width, width)
        # Heads look left and right by turns, each pair more widely than the last.
        head, distance = torch.arange(heads)[:, None], torch.arange(-_REACH, _REACH + 1)
        local = -(distance - (head % 2 * 2 - 1)).abs() * 2.0 ** (1 - head // 2 * 2)
        self.bias = nn.Parameter(local) if by_distance else None

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:  # (B, N, width)
        q, k, v = (part.unflatten(-1, (self.heads, -1)).transpose(1, 2) for part in self.qkv(x).chunk(3, -1))
        bias = torch.where(mask, 0.0, -1e4)[:, None, None, :]
        if self.bias is not None:
            position = torch.arange(x.shape[1], device=x.device)
            distance = (position - position[:, None]).clamp(-_REACH, _REACH) + _REACH
            bias = self.bias[:, distance] + bias  # (B, heads, N, N)
        if x.is_cuda:
            mixed = F.scaled_dot_product_attention(q, k, v, bias.to(q.dtype))
        else:  # spelled out, this exports without the fused operator's guards against NaN
            mixed = (q @ k.mT * q.shape[-1] ** -0.5 + bias).softmax(-1) @ v
        return self.out(mixed.transpose(1, 2).flatten(2))
