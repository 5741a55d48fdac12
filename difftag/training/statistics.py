"""What `prepare` says of a dataset, or of any one file."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from difftag.config.names import Task
from difftag.config.settings import Recipe
from difftag.corpus.corpus import Corpus
from difftag.corpus.labelled import LabelledFile
from difftag.formats.options import FileOptions
from difftag.training.dataset import Dataset, kinds_of, read_corpus
from difftag.training.listener import Listener


def of_dataset(dataset: Dataset) -> dict[str, dict[str, Any]]:
    known = set(dataset.splits["train"].words) if "train" in dataset.splits else None
    return {split: _of(corpus, None if split == "train" else known) for split, corpus in dataset.splits.items()}


def of_file(path: Path, recipe: Recipe, task: Task | None, listener: Listener) -> dict[str, Any]:
    """For a file that is tagged or not. If it has faults, an error lists them."""
    file = LabelledFile(path, FileOptions.of(recipe.corpus))
    task = task or ("ner" if recipe.corpus.scheme else file.guess_task())
    kinds = kinds_of(replace(recipe, task=task, columns=recipe.columns or file.default_columns(task)))
    if recipe.columns:
        file.corpus(kinds)  # which must all be there
    return _of(read_corpus(file, {name: kinds[name] for name in file.held(kinds)}, True, listener))


def _of(corpus: Corpus, known: set[str] | None = None) -> dict[str, Any]:
    counts = {name: Counter(filter(None, tags)) for name, tags in corpus.tags.items()}
    facts: dict[str, Any] = {
        "file": corpus.source,
        "sentences": len(corpus.lengths),
        "words": len(corpus.words),
        "types": len(set(corpus.words)),
        "longest_sentence": int(corpus.lengths.max()),
        "tags": {name: dict(counts[name].most_common()) for name, kind in corpus.kinds.items() if kind.is_tag},
    }
    if known is not None:
        facts["unknown_words"] = sum(word not in known for word in corpus.words)
    for name, kind in corpus.kinds.items():
        facts |= kind.statistics(corpus.tags[name], corpus.lengths)
    return facts
