"""Words in, tag ids out. Validation, `tag`, `eval`, `bench` and the Python API all go through here."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from time import perf_counter

import numpy as np

from difftag.arrays import Floats, Ints, namespace, on_host, rows_of, to_numpy
from difftag.devices import LARGE_MODEL
from difftag.model.spec import ModelSpec
from difftag.predict.decoding import Decoded, Decoding, decode
from difftag.predict.onnx_scorer import OnnxScorer
from difftag.predict.posterior import Posterior
from difftag.predict.randomness import SentenceRandom
from difftag.predict.scorer import Encoded, Scorer, Words
from difftag.predict.word_cache import WordCache
from difftag.text.batches import Batch, batches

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
    """A network with its description: it batches sentences, and decodes their scores as tag ids."""

    def __init__(self, spec: ModelSpec, scorer: Scorer, batch_size: int | None = None, workers: int = 1) -> None:
        self.spec, self.scorer = spec, scorer
        self.batch_size, self.workers = batch_size or BATCH_SIZE, workers
        self.cache = WordCache(spec, scorer)
        self.stopwatch = Stopwatch()

    @property
    def is_light(self) -> bool:
        """Whether this is a small model on the CPU, for which Python's share of the work is large."""
        return isinstance(self.scorer, OnnxScorer) and self.spec.parameters < LARGE_MODEL

    def with_spec(self, spec: ModelSpec) -> "Predictor":
        """The same network and word cache, with the threshold, agreement and temperatures of `spec`."""
        other = copy(self)
        other.spec = spec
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
        shape = (how.readings, len(words), len(self.spec.columns))
        out = Prediction(
            np.zeros(shape, np.int64),
            np.zeros((how.readings, len(lengths))),
            np.zeros(shape, np.float32),
            np.zeros(shape[:2], np.float32),
            np.zeros(shape[1:], np.float32),
        )

        def collect(batch: Batch, decoded: Decoded) -> None:
            places = batch.index[batch.mask]
            for r, tags in enumerate(decoded.readings):
                of_words = to_numpy(tags)[batch.mask]
                for i, c in enumerate(decoded.chains):
                    out.tags[r, :, c][places] = of_words[:, i]
            if decoded.scores is not None:
                out.sentence_scores[:, batch.sentences] = to_numpy(decoded.scores).T
            if confidence or probe is not None:
                with self.stopwatch("confidence"):
                    self._measure(batch, decoded, probe, out)

        self.each_batch(words, lengths, collect, how, given, columns)
        return out

    def each_batch[T](
        self,
        words: list[str],
        lengths: Ints,
        use: Callable[[Batch, Decoded], T],
        how: Decoding = Decoding(),  # noqa: B008  # frozen
        given: Ints | None = None,
        columns: Sequence[int] = (),
    ) -> list[T]:
        """Decode the sentences in batches of like length, and hand each to `use`."""
        spec, scorer, asked = self.spec, self.scorer, list(columns or range(len(self.spec.columns)))
        with self.stopwatch("embed"):
            types, rows = self.cache.look_up(spec.truecased(words, lengths))

        def run(batch: Batch) -> T:
            cached = rows[batch.index]
            with self.stopwatch("encode"):
                vectors = rows_of(types.vectors, scorer.array(cached))
                encoded = Encoded(spec, scorer, batch, Words(vectors, types.ids[cached], types.pieces[cached]))
            with self.stopwatch("decode"):
                tags = None if given is None else scorer.array(given[batch.index])
                random = SentenceRandom(types.hashes[cached], batch.mask, len(spec.columns), how.seed)
                decoded = decode(spec, encoded, asked, tags, random, how)
            return use(batch, decoded)

        moves = max(spec.columns[c].moves for c in asked)
        size = min(self.batch_size, _MOST_SCORES // (moves * how.n_best))
        groups = batches(lengths, size, costs=types.costs[rows], tight=not on_host(types.vectors))
        if self.workers == 1 or len(groups) < 2:
            return list(map(run, groups))
        # A pool that outlived the call would have no threads in a forked child, and hang it.
        pool = ThreadPoolExecutor(self.workers)
        try:
            return list(pool.map(run, groups))
        finally:
            pool.shutdown(cancel_futures=True)

    def _measure(self, batch: Batch, decoded: Decoded, probe: Ints | None, out: Prediction) -> None:
        for i, (c, chain) in enumerate(decoded.chains.items()):
            column = self.spec.columns[c]
            posterior = Posterior(column.calibrated(chain))
            for r, reading in enumerate(decoded.readings):
                batch.scatter(to_numpy(posterior.of_tags(reading[..., i])), out.tag_scores[r, :, c])
                if column.kind.scheme:
                    batch.scatter(to_numpy(posterior.span_terms(reading[..., i], column)), out.span_terms[r])
            if probe is not None:
                asked = self.scorer.array(probe[batch.index, c])
                xp = namespace(asked)
                scores = xp.where(asked < 0, -xp.inf, posterior.of_tags(xp.clip(asked, 0, None)))
                batch.scatter(to_numpy(scores), out.probe_scores[:, c])
