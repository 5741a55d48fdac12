"""Whether two taggers' scores on the same sentences differ by more than chance would have them."""

import numpy as np

from difftag.arrays import Ints

_STANDARD_ERRORS = 2


def margin(first: Ints, second: Ints) -> float:
    """The difference in points that chance explains, from each sentence's numerator and denominator (2, sentences).

    Only the sentences on which the taggers disagree count. If they disagree on one word in each of 16 sentences, the
    margin is 2 * sqrt(16) = 8 words, whatever the number of the others.
    """
    right, total = first.sum(1).tolist()
    if not total:
        return 0.0
    numerators, denominators = second - first
    changes = numerators - right / total * denominators
    return float(100 * _STANDARD_ERRORS * np.linalg.norm(changes) / total)
