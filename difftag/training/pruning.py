"""Cutting a multilingual vocabulary down to the pieces that one language needs.

The training words are cut into the same pieces as before. A word that had a piece which is gone is cut into shorter
ones, or failing that gets the unknown piece.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from math import log
from typing import Any

import numpy as np

from difftag.arrays import Ints
from difftag.model.pieces import Subwords

_ORDER = 3  # of the runs of characters by which a piece is judged
_PRIOR = 0.5  # occurrences of a run that the language's words lack


def pruned(subwords: Subwords, words: list[str], most: int) -> tuple[Subwords, Ints]:
    """A vocabulary of about `most` pieces, or more if `words` use more, and the id that each had.

    After the pieces of `words` come those that are spelt most like them.
    """
    description = json.loads(subwords.tokenizer)
    model = description["model"]
    is_unigram = isinstance(model["vocab"], list)
    ids = {piece: i for i, (piece, _) in enumerate(model["vocab"])} if is_unigram else model["vocab"]
    added = {token["content"]: token["id"] for token in description["added_tokens"]}
    names = {i: piece for piece, i in (ids | added).items()}

    spelt = [[names[i] for i in word] for word in subwords.ids(words)]
    rows = (subwords.unknown, *subwords.controls, *subwords.opening, *subwords.closing)
    kept = {piece for word in spelt for piece in word} | added.keys() | {names[row - 1] for row in rows}
    likely = _by_likeness([piece for piece in ids if piece not in kept], list(map("".join, spelt)))
    kept.update(likely[: max(0, most - len(kept))])
    if "merges" in model:
        kept, model["merges"] = _with_merges(kept, model)

    old = [i for i in sorted(names) if names[i] in kept]
    new = {i: place for place, i in enumerate(old)}
    if is_unigram:
        model["vocab"] = [model["vocab"][i] for i in old if i < len(model["vocab"])]
        model["unk_id"] = new.get(model["unk_id"])
    else:
        model["vocab"] = {piece: new[i] for piece, i in ids.items() if i in new}
    for token in description["added_tokens"]:
        token["id"] = new[token["id"]]

    def moved(rows: list[int]) -> list[int]:
        return [new[row - 1] + 1 for row in rows]

    smaller = replace(
        subwords,
        tokenizer=Subwords.describe(description | {"padding": None}),
        size=len(old) + 1,
        unknown=moved([subwords.unknown])[0],
        controls=moved(subwords.controls),
        opening=moved(subwords.opening),
        closing=moved(subwords.closing),
    )
    return smaller, np.array(old)


def _by_likeness(pieces: list[str], words: list[str]) -> list[str]:
    """Those `pieces` that are in the alphabet of `words`: single characters, and then the likeliest.

    A piece is likely if its runs of characters are commoner in the words than in the pieces of all languages.
    """
    alphabet = set("".join(words))
    pieces = [piece for piece in pieces if alphabet.issuperset(piece)]
    ours, theirs = _counted(words), _counted(pieces)
    ratio = theirs.total() / max(ours.total(), 1)
    weights = {run: log((ours[run] + _PRIOR) * ratio / count) for run, count in theirs.items()}
    return sorted(pieces, key=lambda piece: (len(piece) > 1, -sum(map(weights.__getitem__, _runs(piece)))))


def _counted(texts: Iterable[str]) -> Counter[str]:
    return Counter(run for text in texts for run in _runs(text))


def _runs(text: str) -> Iterator[str]:
    """Each character, with those before it."""
    return (text[max(0, end - _ORDER) : end] for end in range(1, len(text) + 1))


def _with_merges(kept: set[str], model: dict[str, Any]) -> tuple[set[str], list[Any]]:
    """For byte-pair encoding: `kept` with the alphabet and all that they are merged from, and the merges left."""
    prefix = model.get("continuing_subword_prefix") or ""
    results = [left + right.removeprefix(prefix) for left, right in model["merges"]]
    parts: dict[str, list[str]] = {}
    for result, pair in zip(results, model["merges"], strict=True):
        parts.setdefault(result, []).extend(pair)
    kept, waiting = kept | (model["vocab"].keys() - parts.keys()), list(kept)
    while waiting:
        new = set(parts.get(waiting.pop(), ())) - kept
        kept |= new
        waiting += new
    return kept, [pair for result, pair in zip(results, model["merges"], strict=True) if result in kept]
