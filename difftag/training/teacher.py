"""A teacher's marginals on untagged text. They are cached in shards, so a stopped pass goes on where it was."""

import hashlib
import json
import zipfile
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import platformdirs
import torch
from numpy.typing import NDArray

from difftag.arrays import Ints, to_numpy
from difftag.crf import UNKNOWN
from difftag.errors import DifftagError
from difftag.files import sha256, whole_file
from difftag.model.archive import open_model
from difftag.model.spec import Column, Model
from difftag.nn.network import load_network
from difftag.predict.decoding import Decoded
from difftag.predict.posterior import Belief
from difftag.predict.predictor import Predictor
from difftag.text.batches import Batch
from difftag.training.listener import Listener
from difftag.training.untagged import Sentence

_KEPT = 4  # the likeliest tags of each word; the rest have next to no probability
_SHARD = 4000  # sentences


class Lesson(NamedTuple):
    """Each word's likeliest tags, best first, and their probabilities. Both are (words, C, _KEPT)."""

    tags: NDArray[np.int16]
    probabilities: NDArray[np.float16]

    @classmethod
    def of_gold(cls, gold: Ints) -> "Lesson":
        first = (np.arange(_KEPT) == 0) & (gold != UNKNOWN)[..., None]
        return cls(np.repeat(gold[..., None], _KEPT, -1).astype(np.int16), first.astype(np.float16))

    @classmethod
    def joined(cls, parts: list["Lesson"]) -> "Lesson":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class Teacher:
    def __init__(self, path: Path, device: str) -> None:
        self.path, self.device = path, device
        with open_model(path) as (self.model, _):
            self.hash = sha256(path)
        self.cache = platformdirs.user_cache_path("difftag") / "teachers" / self.hash[:32]

    def teach(self, student: Model, files: list[list[Sentence]], listener: Listener) -> Lesson:
        """The marginals of the files' words, in the student's columns and tags."""
        matches = [self._match(column) for column in student.columns]
        shards = [sentences[i : i + _SHARD] for sentences in files for i in range(0, len(sentences), _SHARD)]
        done, total, parts = 0, sum(sum(map(len, shard)) for shard in shards), []
        for shard in shards:
            listener.teach(done, total)
            tags, probabilities = self._cached(shard)
            tags = np.stack([ids[tags[:, c]] for c, ids in matches], 1)
            parts.append(Lesson(tags, probabilities[:, [c for c, _ in matches]] * (tags != UNKNOWN)))
            done += len(tags)
        listener.teach(total, total)
        return Lesson.joined(parts)

    def _match(self, column: Column) -> tuple[int, NDArray[np.int16]]:
        """The teacher's column for one of the student's, and the student's id for each of its tags."""
        for c, own in enumerate(self.model.columns):
            if (own.name, own.scheme_name) == (column.name, column.scheme_name):
                return c, np.array([column.ids.get(tag, UNKNOWN) for tag in own.tags], np.int16)
        scheme = f" in {column.scheme}" if column.scheme else ""
        raise DifftagError(f"{self.path}: this teacher has no column {column.name}{scheme}")

    def _cached(self, sentences: list[Sentence]) -> Lesson:
        path = self.cache / f"{hashlib.sha256(json.dumps(sentences).encode()).hexdigest()[:32]}.npz"
        with suppress(FileNotFoundError, zipfile.BadZipFile, EOFError, ValueError), np.load(path) as saved:
            return Lesson(**saved)
        lesson = self._label(sentences)
        self.cache.mkdir(parents=True, exist_ok=True)
        with whole_file(path) as file:
            np.savez(file, **lesson._asdict())
        return lesson

    def _label(self, sentences: list[Sentence]) -> Lesson:
        words = list(chain.from_iterable(sentences))
        shape = (len(words), len(self.model.columns), _KEPT)
        lesson = Lesson(np.zeros(shape, np.int16), np.zeros(shape, np.float16))

        def keep(batch: Batch, decoded: Decoded) -> None:
            for c, own in decoded.chains.items():
                scores = self.model.columns[c].calibrated(own)
                top = torch.topk(Belief(scores).marginals.exp(), size := min(_KEPT, scores.unary.shape[2]))
                batch.scatter(to_numpy(top.indices), lesson.tags[:, c, :size])
                batch.scatter(to_numpy(top.values), lesson.probabilities[:, c, :size])

        self._predictor.each_batch(words, np.array(list(map(len, sentences))), keep)
        return lesson

    @cached_property
    def _predictor(self) -> Predictor:
        return Predictor(replace(self.model, threshold=0.0), load_network(self.model, self.path, self.device))
