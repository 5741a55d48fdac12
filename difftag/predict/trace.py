"""What a diffusion model sees and answers at each call of its denoiser."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from difftag.arrays import Ints, to_numpy
from difftag.crf.paths import viterbi
from difftag.errors import UsageError
from difftag.predict.decoding import Decoded, Decoding
from difftag.predict.predictor import Predictor
from difftag.text.batches import Batch


class Trace(NamedTuple):
    """For each call: its step, the tags that it saw, and the best tags that it gave."""

    steps: list[int]
    seen: Ints  # (calls, words, C)
    best: Ints


def trace(predictor: Predictor, words: list[str], lengths: Ints, how: Decoding, given: Ints | None = None) -> Trace:
    """Decode with no threshold for stopping. A sentence whose greedy tags repeat keeps them to the end."""
    spec = predictor.spec
    if spec.diffusion is None:
        raise UsageError(f"{spec.architecture.name} has no denoiser to trace; that needs a model such as diff_mf")
    diffusion, steps = spec.diffusion, list(spec.diffusion.steps)
    found = Trace(steps, *np.zeros((2, len(steps), len(words), len(spec.columns)), np.int64))

    def collect(batch: Batch, decoded: Decoded) -> None:
        best = np.zeros((*batch.mask.shape, len(spec.columns)), np.int64)
        for i in range(len(steps)):
            seen = best.copy()
            for noisy, rows, chains in decoded.calls[i : i + 1]:
                going = slice(None) if rows is None else to_numpy(rows)
                seen[going] = to_numpy(noisy)
                best[going] = np.stack([to_numpy(viterbi(chain)) for chain in diffusion.resolved(chains, noisy)], -1)
            batch.scatter(seen, found.seen[i])
            batch.scatter(best, found.best[i])

    unstopped = predictor.with_spec(replace(spec, threshold=np.inf))
    unstopped.each_batch(words, lengths, collect, Decoding(how.decode, how.seed), given)
    return found
