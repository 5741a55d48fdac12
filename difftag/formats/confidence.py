"""How probabilities are written beside tags."""

import numpy as np

from difftag.arrays import Floats
from difftag.text.record import Record

_ENTITY_KEY = "EntityProb"
_DECIMALS = np.array([f"{i / 1000:.3f}" for i in range(1001)] + [""], object)


def key_of(column: str) -> str:
    """`UposProb`, for `upos`."""
    return f"{column[0].upper()}{column[1:]}Prob"


def notes_of(reading: Record) -> dict[str, list[str]]:
    """Each word's probabilities as text, by key. A word that has none has an empty string."""
    notes = {key_of(column): _decimals(values) for column, values in reading.confidence.items()}
    if reading.entity_confidence is not None:
        notes[_ENTITY_KEY] = _decimals(reading.entity_confidence)
    return notes


def outdated_by(reading: Record) -> list[str]:
    """The keys of the probabilities that no longer hold once a reading's tags are written."""
    keys = list(map(key_of, reading.tags))
    return [*keys, _ENTITY_KEY] if reading.entity_column else keys


def facts_of(reading: Record, number: int, sentence: int) -> dict[str, str]:
    """What tells one of a sentence's several readings from the others. Empty if there is no such reading."""
    if reading.probabilities is None or np.isnan(probability := reading.probabilities[sentence]):
        return {}
    return {"draw" if reading.is_drawn else "rank": str(number), "probability": f"{probability:.4g}"}


def _decimals(probabilities: Floats) -> list[str]:
    """To three places, and empty for NaN."""
    places = np.nan_to_num(np.rint(np.minimum(probabilities, 1) * 1000), nan=1001).astype(np.int64)
    return _DECIMALS[places].tolist()
