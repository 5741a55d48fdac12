"""The network that scores a gap: a vector for each feature, summed, and one hidden layer."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from difftag.arrays import Array, Floats
from difftag.tokenizer.keys import Keys, KeyTable

# A gap has two tags. The first says what the gap is to the token before it, and the second whether a sentence ends.
INSIDE, TOKEN_END, MULTIWORD_END = range(3)
GOES_ON, SENTENCE_END = range(2)
TAGS = 3
_STACK = 64  # gaps in a matrix product: so few that BLAS starts no threads, which would spin beside the tagger's


class Layers(NamedTuple):
    """The dense weights, as NumPy arrays or torch tensors. Vectors have D numbers, and the hidden layer H."""

    hidden: Array  # (D, H)
    hidden_bias: Array  # (H,)
    output: Array  # (H, 2 TAGS)
    direct: Array  # (D, 2 TAGS)
    bias: Array  # (2 TAGS,)

    def scores(self, sums: Array) -> Array:  # (G, 2, TAGS)
        """The scores of both tags of G gaps, from the sums (G, D) of their features' vectors."""
        hidden = (sums @ self.hidden + self.hidden_bias).clip(min=0)
        return (hidden @ self.output + sums @ self.direct + self.bias).reshape(-1, 2, TAGS)


class Network(NamedTuple):
    features: KeyTable  # those that have a vector
    vectors: NDArray[np.int8]  # (len(features), D), with zeros in row 0
    layers: Layers

    def scores(self, keys: Keys) -> Floats:  # (G, 2, TAGS)
        """From the keys (F, G) of the gaps' features.

        Whole sums and double precision keep a gap's tags the same in a batch of any size.
        """
        sums = self.vectors.take(self.features.rows(keys), axis=0).sum(0, dtype=np.int16)
        count, width = sums.shape
        stacks = np.zeros((-(-count // _STACK), _STACK, width))
        stacks.reshape(-1, width)[:count] = sums
        return self.layers.scores(stacks)[:count]
