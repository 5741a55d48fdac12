"""Word vectors as text, as GloVe, fastText and word2vec write them."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from difftag.arrays import Floats
from difftag.errors import DifftagError, Fault, InputError, quote
from difftag.formats.numbered import check_decoded, numbered_lines
from difftag.model.lexicon import normalise


def read_vectors(path: Path, limit: int) -> tuple[list[str], Floats]:
    """The first `limit` different words, as the tagger sees them, and their vectors."""
    vectors: dict[str, Floats] = {}
    width = promised = seen = 0
    for number, line in numbered_lines(path):
        fields = line.replace("\t", " ").rstrip(" ").split(" ")
        if not width and len(fields) == 2 and all(map(str.isdecimal, fields)):
            promised, width = map(int, fields)
            continue
        width, seen = width or _numbers_at_end(fields), seen + 1
        word = " ".join(fields[:-width])  # some have spaces
        try:
            if not word or _numbers_at_end(fields[: -width or None], lambda field: "." in field):
                raise ValueError
            vector = np.array(fields[-width:], np.float32)
            if not np.isfinite(vector).all():
                raise ValueError
        except ValueError:
            message = f"expected a word and {width or 'then its'} numbers, found {quote(line)}"
            raise InputError([Fault(str(path), number, message)]) from None
        check_decoded(word, path, number)
        vectors.setdefault(normalise(word), vector)
        if len(vectors) == limit:
            break
    else:
        if not vectors or seen < promised:
            raise DifftagError(
                f"{path}: holds {seen:,} vectors{f', but its header says {promised:,}' * bool(promised)}"
            )
    return list(vectors), np.stack(list(vectors.values()))


def _numbers_at_end(fields: list[str], counts: Callable[[str], bool] = bool) -> int:
    """How many of the last fields are numbers. The first field is a word, whatever it looks like."""
    for found, field in enumerate(fields[:0:-1]):
        if not (counts(field) and _is_number(field)):
            return found
    return max(0, len(fields) - 1)


def _is_number(field: str) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True
