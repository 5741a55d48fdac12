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
from difftag.columns import Kind
from difftag.corpus.corpus import Corpus
from difftag.crf import UNKNOWN
from difftag.errors import DifftagError
from difftag.files import sha256, whole_file
from difftag.model.archive import TAGGER, network_file, reading
from difftag.model.spec import ModelSpec
from difftag.predict.decoding import Decoded
from difftag.predict.posterior import Posterior
from difftag.predict.predictor import Predictor
from difftag.tagging.pipeline import Pipeline
from difftag.text.batches import Batch
from difftag.training.listener import Listener
from difftag.training.untagged import Sentence

_KEPT = 4  # the likeliest tags of each word; the rest have next to no probability
_SHARD = 4000  # sentences
# The share of the gold tags that a teacher may lack. New bundles of features are normal.
_MOST_NEW, _MOST_NEW_IF_OPEN = 0.005, 0.2
_SHOWN = 8


class SoftTargets(NamedTuple):
    """Each word's likeliest tags, best first, and their probabilities. Both are (words, C, _KEPT)."""

    tags: NDArray[np.int16]
    probabilities: NDArray[np.float16]

    @classmethod
    def of_gold(cls, gold: Ints) -> "SoftTargets":
        first = (np.arange(_KEPT) == 0) & (gold != UNKNOWN)[..., None]
        return cls(np.repeat(gold[..., None], _KEPT, -1).astype(np.int16), first.astype(np.float16))

    @classmethod
    def joined(cls, parts: list["SoftTargets"]) -> "SoftTargets":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class Teacher:
    """A trained model that labels text for a student."""

    def __init__(self, path: Path, device: str, for_entities: bool = False) -> None:
        self.path, self.device, self.for_entities = path, device, for_entities
        with network_file(path, for_entities) as file, reading(path):
            self.spec = ModelSpec.from_json(file.description(TAGGER))
        name = sha256(path)[:32] + ("-entities" if for_entities else "")
        self.cache = platformdirs.user_cache_path("difftag") / "teachers" / name

    def check_agrees(self, gold: Corpus) -> None:
        """Refuse gold data with tags of another set: the student would learn the teacher's runners-up instead."""
        for name, kind in gold.kinds.items():
            tags = self.spec.columns[self._place(name, kind)].tags
            counts, known = kind.classes(gold.tags[name]), kind.classes(list(tags))
            lacking = [tag for tag, _ in counts.most_common() if tag not in known]
            if (
                sum(counts[tag] for tag in lacking)
                > (_MOST_NEW_IF_OPEN if kind.is_open else _MOST_NEW) * counts.total()
            ):
                unused = [tag for tag in known if tag not in counts]
                others = f", and has {', '.join(unused[:_SHOWN])} instead" if unused else ""
                raise DifftagError(
                    f"{self.path}: this teacher lacks the {name} {kind.classes_are} {', '.join(lacking[:_SHOWN])} of "
                    f"{gold.source}{others}; train a teacher on the same {kind.classes_are}"
                )

    def teach(self, student: ModelSpec, files: list[list[Sentence]], listener: Listener) -> SoftTargets:
        """The marginals of the files' words, in the student's columns and tags."""
        places = [self._place(column.name, column.kind) for column in student.columns]
        # For each of the student's columns, its id for each of the teacher's tags.
        ids = [
            np.array([column.ids.get(tag, UNKNOWN) for tag in self.spec.columns[c].tags], np.int16)
            for c, column in zip(places, student.columns, strict=True)
        ]
        shards = [sentences[i : i + _SHARD] for sentences in files for i in range(0, len(sentences), _SHARD)]
        done, total, parts = 0, sum(sum(map(len, shard)) for shard in shards), []
        for shard in shards:
            listener.teach(done, total)
            tags, probabilities = self._cached(shard)
            tags = np.stack([of_column[tags[:, c]] for c, of_column in zip(places, ids, strict=True)], 1)
            parts.append(SoftTargets(tags, probabilities[:, places] * (tags != UNKNOWN)))
            done += len(tags)
        listener.teach(total, total)
        return SoftTargets.joined(parts)

    def _place(self, name: str, kind: Kind) -> int:
        """That of the teacher's column for one of the student's."""
        for c, column in enumerate(self.spec.columns):
            if (column.name, column.kind.scheme) == (name, kind.scheme):
                return c
        raise DifftagError(
            f"{self.path}: this teacher has no column {name}{f' in {kind.scheme}' if kind.scheme else ''}"
        )

    def _cached(self, sentences: list[Sentence]) -> SoftTargets:
        path = self.cache / f"{hashlib.sha256(json.dumps(sentences).encode()).hexdigest()[:32]}.npz"
        with suppress(FileNotFoundError, zipfile.BadZipFile, EOFError, ValueError), np.load(path) as saved:
            return SoftTargets(**saved)
        targets = self._label(sentences)
        self.cache.mkdir(parents=True, exist_ok=True)
        with whole_file(path) as file:
            np.savez(file, **targets._asdict())
        return targets

    def _label(self, sentences: list[Sentence]) -> SoftTargets:
        words = list(chain.from_iterable(sentences))
        shape = (len(words), len(self.spec.columns), _KEPT)
        targets = SoftTargets(np.zeros(shape, np.int16), np.zeros(shape, np.float16))

        def keep(batch: Batch, decoded: Decoded) -> None:
            for c, of_column in decoded.chains.items():
                scores = self.spec.columns[c].calibrated(of_column)
                marginals = torch.as_tensor(Posterior(scores).marginals).exp()
                top = torch.topk(marginals, size := min(_KEPT, scores.unary.shape[2]))
                batch.scatter(to_numpy(top.indices), targets.tags[:, c, :size])
                batch.scatter(to_numpy(top.values), targets.probabilities[:, c, :size])

        self._predictor.each_batch(words, np.array(list(map(len, sentences))), keep)
        return targets

    @cached_property
    def _predictor(self) -> Predictor:
        with network_file(self.path, self.for_entities) as file:
            predictor = Pipeline.load(file, self.device, torch.get_num_threads()).predictor
        return predictor.with_spec(replace(self.spec, threshold=0.0))
