"""An HMM's emissions, which unlike other scores are normalised over the vocabulary."""

import torch
from torch import Tensor

from difftag.model.lexicon import Rows
from difftag.model.spec import ModelSpec
from difftag.nn.network import Network


class Normaliser:
    """Leaves words' scores as they are, as every model but an HMM needs."""

    words_per_batch = 0  # that it scores, besides the batch's own

    def normalised(self, network: Network, scores: Tensor) -> Tensor:  # (types, width)
        """Some words' scores, as the objective is to use them."""
        return scores

    def fold_into(self, network: Network) -> None:
        """Make the network give those scores by itself, for tagging."""


class EmissionNormaliser(Normaliser):
    """Makes each tag's scores a distribution over the training words. In tagging, the network's bias does that."""

    def __init__(self, vocabulary: Rows) -> None:
        self.vocabulary, self.words_per_batch = vocabulary, len(vocabulary.features)

    def normalised(self, network: Network, scores: Tensor) -> Tensor:
        return scores - network.get_parameter("encoder.bias") - self._log_totals(network)

    def fold_into(self, network: Network) -> None:
        with torch.no_grad():
            network.get_parameter("encoder.bias").copy_(-self._log_totals(network))

    def _log_totals(self, network: Network) -> Tensor:  # (tags,)
        return network.embed(*map(network.array, self.vocabulary)).logsumexp(0)


def normaliser_for(spec: ModelSpec, vocabulary: Rows) -> Normaliser:
    return EmissionNormaliser(vocabulary) if spec.architecture.head.kind == "hmm" else Normaliser()
