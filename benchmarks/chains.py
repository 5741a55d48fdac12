"""Time the exact CRF loss with its gradient, and Viterbi, beside pytorch-crf and torch-struct."""

import warnings
from argparse import ArgumentParser
from statistics import geometric_mean, median
from time import perf_counter

import torch
import torch_struct
import torchcrf
from timing import print_table

from difftag.crf import Chain, Exact

SHAPES = [(64, 25, 17), (32, 128, 17), (64, 25, 49)]  # sentences, words, tags
warnings.filterwarnings("ignore", module="torch")


def milliseconds(function, device: str, seconds: float) -> float:
    """The median of the calls that fit in so many seconds, after two to warm up."""
    times = []
    while len(times) < 5 or sum(times[2:]) < seconds:
        start = perf_counter()
        function()
        if device != "cpu":
            torch.cuda.synchronize()
        times.append(perf_counter() - start)
    return 1000 * median(times[2:])


def contests(size: int, length: int, tags: int, device: str) -> dict:
    """For each job, our way and the peer's, on the same scores and mixed lengths."""
    torch.manual_seed(0)
    lengths = torch.randint(length * 3 // 4, length + 1, (size,), device=device)
    lengths[0] = length
    mask, gold = torch.arange(length, device=device) < lengths[:, None], torch.randint(tags, (size, length)).to(device)
    unary = torch.randn(size, length, tags, device=device, requires_grad=True)
    pairs = torch.randn(size, length - 1, tags, tags, device=device, requires_grad=True)
    crf = torchcrf.CRF(tags, batch_first=True).to(device)
    crf.start_transitions.data.zero_()
    crf.end_transitions.data.zero_()

    def ours(pair):
        return Exact().loss(Chain(unary, lengths, pair), gold, partial=False).sum()

    def folded():  # torch-struct takes pair scores alone, as (next tag, tag)
        edges = pairs + unary[:, 1:, None]
        return torch.cat([edges[:, :1] + unary[:, :1, :, None], edges[:, 1:]], 1).mT.contiguous()

    def struct():
        chain = torch_struct.LinearChainCRF(folded(), lengths)
        return (chain.partition - Chain(unary, lengths, pairs).score(gold)).sum()

    def gradient(loss, pair):
        return lambda: torch.autograd.grad(loss(), (unary, pair))

    def viterbi(pair):
        return lambda: Exact().decode(Chain(unary.detach(), lengths, pair.detach())).tolist()

    shared = crf.transitions
    losses = {
        "loss, shared pairs, against pytorch-crf": (shared, lambda: ours(shared), lambda: -crf(unary, gold, mask)),
        "loss, pairs by position, against torch-struct": (pairs, lambda: ours(pairs), struct),
    }
    jobs = {name: [gradient(loss, pair) for loss in both] for name, (pair, *both) in losses.items()}
    for own, peer in jobs.values():
        torch.testing.assert_close(own(), peer(), atol=1e-2, rtol=1e-2)
    return jobs | {
        "Viterbi, against pytorch-crf": [viterbi(shared), torch.no_grad()(lambda: crf.decode(unary, mask))],
        "Viterbi, against torch-struct": [
            viterbi(pairs),
            lambda: torch_struct.LinearChainCRF(folded(), lengths).argmax,
        ],
    }


def measure(device: str, shapes=SHAPES, seconds: float = 0.3) -> dict:
    results = {}
    for shape in shapes:
        for name, both in contests(*shape, device).items():
            ours, peer = (milliseconds(function, device, seconds) for function in both)
            results.setdefault(name, {})["×".join(map(str, shape))] = {"ms": ours, "peer_ms": peer}
    for times in results.values():
        times["speed_up"] = geometric_mean(time["peer_ms"] / time["ms"] for time in times.values())
    return results


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    rows = []
    for name, times in measure(options.device).items():
        speed_up = times.pop("speed_up")
        rows.append([name, *(f"{t['ms']:.2f} / {t['peer_ms']:.1f}" for t in times.values()), f"{speed_up:.1f}"])
    print_table(["Milliseconds, ours / the peer's", *times, "Speed-up"], rows)
