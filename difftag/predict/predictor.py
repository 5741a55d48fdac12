"""Words in, tag ids out. Validation, `tag`, `eval`, `bench` and the Python API all go through here."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from time import perf_counter
from typing import TypeVar

import numpy as np

from difftag.arrays import Floats, Ints, namespace, rows_of, to_numpy
from difftag.devices import LARGE_MODEL
from difftag.model.spec import Model
from difftag.predict.decoding import Decoded, Decoding, agreeing, decode
from difftag.predict.onnx_scorer import GraphScorer
from difftag.predict.posterior import Belief
from difftag.predict.randomness import SentenceNoise
from difftag.predict.scorer import Encoded, Scorer, Words
from difftag.predict.word_cache import WordCache
from difftag.text.batches import Batch, batches

T = TypeVar("T")

BATCH_SIZE = 2048
_MOST_SCORES = 1 << 25  # in one step of decoding, which bounds the batches of large tag sets


class Stopwatch:
    """Seconds spent in each stage, summed over threads."""

    def __init__(self) -> None:
        self.seconds: Counter[str] = Counter()

    @contextmanager
    def __call__(self, stage: str) -> Iterator[None]:
        start = perf_counter()
        yield
        elapsed = perf_counter() - start
        self.seconds[stage] += elapsed  # type: ignore[assignment]


@dataclass(frozen=True)
class Prediction:
    """R readings of sentences that lie end to end, in C columns. Probabilities are logarithms."""

    tags: Ints  # (R, words, C)
    sentence_scores: Floats  # (R, sentences), if R > 1; -inf where there is no such reading
    tag_scores: Floats  # (R, words, C), with `confidence`
    span_terms: Floats  # (R, words), with `confidence`, if the tags are spans
    probe_scores: Floats  # (words, C), with `probe`


class Predictor:
    def __init__(self, model: Model, scorer: Scorer, batch_size: int | None = None, workers: int = 1) -> None:
        self.model, self.scorer = model, scorer
        self.batch_size, self.workers = batch_size or BATCH_SIZE, workers
        self.cache = WordCache(model.lexicon, scorer)
        self.stopwatch = Stopwatch()
        self._pool = ThreadPoolExecutor(workers)

    @property
    def is_light(self) -> bool:
        """Whether this is a small model on the CPU, for which Python's share of the work is large."""
        return isinstance(self.scorer, GraphScorer) and self.model.parameters < LARGE_MODEL

    def of(self, model: Model) -> "Predictor":
        """With the same network and word cache, but the threshold and temperatures of `model`."""
        other = copy(self)
        other.model = model
        return other

    def predict(
        self,
        words: list[str],
        lengths: Ints,
        how: Decoding = Decoding(),  # noqa: B008  # frozen
        given: Ints | None = None,
        confidence: bool = False,
        probe: Ints | None = None,
        columns: Sequence[int] = (),
    ) -> Prediction:
        """Tag sentences around `given` (words, C). `probe` (words, C) asks how probable other tags are.

        If only some `columns` are named, the others are not computed, and their results are zero.
        """
        shape = (how.readings, len(words), len(self.model.columns))
        out = Prediction(
            np.zeros(shape, np.int64),
            np.zeros((how.readings, len(lengths)), np.float32),
            np.zeros(shape, np.float32),
            np.zeros(shape[:2], np.float32),
            np.zeros(shape[1:], np.float32),
        )

        def collect(batch: Batch, decoded: Decoded) -> None:
            for r, tags in enumerate(decoded.readings):
                for i, c in enumerate(decoded.chains):
                    batch.scatter(to_numpy(tags[..., i]), out.tags[r, :, c])
            if confidence or probe is not None or how.readings > 1:
                with self.stopwatch("confidence"):
                    self._measure(batch, decoded, probe, out)

        self.each_batch(words, lengths, collect, how, given, columns)
        return out

    def each_batch(
        self,
        words: list[str],
        lengths: Ints,
        use: Callable[[Batch, Decoded], T],
        how: Decoding = Decoding(),  # noqa: B008  # frozen
        given: Ints | None = None,
        columns: Sequence[int] = (),
    ) -> list[T]:
        """Decode the sentences in batches of like length, and hand each to `use`."""
        model, scorer, asked = self.model, self.scorer, list(columns or range(len(self.model.columns)))
        with self.stopwatch("embed"):
            types, rows = self.cache.look_up(words)

        def run(batch: Batch) -> T:
            own = rows[batch.index]
            with self.stopwatch("encode"):
                pieces = types.pieces[own] if model.transformer else own
                encoded = Encoded(
                    model, scorer, batch, Words(rows_of(types.vectors, scorer.array(own)), types.heads[own], pieces)
                )
            with self.stopwatch("decode"):
                tags = None if given is None else scorer.array(given[batch.index])
                noise = SentenceNoise(types.hashes[own], batch.mask, len(model.columns), how.seed)
                decoded = decode(model, encoded, asked, tags, noise, how)
            return use(batch, decoded)

        moves = max(model.columns[c].moves for c in asked)
        size = min(self.batch_size, _MOST_SCORES // (moves * how.n_best))
        groups = batches(lengths, size, costs=(types.pieces[rows] > 0).sum(1) if model.transformer else None)
        if self.workers == 1 or len(groups) < 2:
            return list(map(run, groups))
        return list(self._pool.map(run, groups))

    def _measure(self, batch: Batch, decoded: Decoded, probe: Ints | None, out: Prediction) -> None:
        for i, (c, chain) in enumerate(decoded.chains.items()):
            column = self.model.columns[c]
            belief = Belief(column.calibrated(chain))
            for r, reading in enumerate(decoded.readings):
                tags = reading[..., i]
                batch.scatter(to_numpy(belief.of_tags(tags)), out.tag_scores[r, :, c])
                if column.scheme:
                    batch.scatter(to_numpy(belief.span_terms(tags, column)), out.span_terms[r])
                if len(decoded.readings) > 1:
                    earlier = {other: reading[..., j] for j, other in enumerate(decoded.chains) if j < i}
                    narrowed = agreeing(self.model, c, chain, earlier) if decoded.in_turn else chain
                    own = belief if narrowed is chain else Belief(column.calibrated(narrowed))
                    out.sentence_scores[r, batch.sentences] += to_numpy(own.of_sequence(tags))
            if probe is not None:
                asked = self.scorer.array(probe[batch.index, c])
                xp = namespace(asked)
                scores = xp.where(asked < 0, -xp.inf, belief.of_tags(xp.clip(asked, 0, None)))
                batch.scatter(to_numpy(scores), out.probe_scores[:, c])
        if decoded.exists is not None:
            out.sentence_scores[:, batch.sentences] += np.where(to_numpy(decoded.exists).T, 0, -np.inf)
