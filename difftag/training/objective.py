"""The training corpus as arrays, and the loss of one batch of it."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from difftag.arrays import Array, Ints
from difftag.crf import UNKNOWN, Chain
from difftag.diffusion import MaskingDiffusion
from difftag.model.lexicon import view
from difftag.model.spec import Model
from difftag.nn.linear import LinearEncoder
from difftag.nn.network import Network
from difftag.predict.scorer import Encoded, Words
from difftag.text.batches import Batch, batches
from difftag.text.features import is_identity
from difftag.training.teacher import Lesson


class Objective:
    def __init__(self, model: Model, words: list[str], lengths: Ints, targets: Ints | Lesson) -> None:
        """The `targets` are gold tags (words, C), or a teacher's marginals."""
        self.model, self.lengths = model, lengths
        self.lesson = targets if isinstance(targets, Lesson) else None
        self.gold = targets.tags[..., 0].astype(np.int64) if isinstance(targets, Lesson) else targets
        numbers = {word: i for i, word in enumerate(dict.fromkeys(words))}
        self.types = np.array([numbers[word] for word in words])
        self.rows = model.lexicon.encode(list(map(view, numbers)))

        features = self.rows.features
        self.counts = np.bincount(
            features.ravel(), np.repeat(np.bincount(self.types, minlength=len(numbers)), features.shape[1])
        )
        self.identities = np.array(list(map(is_identity, model.lexicon.features)))
        self.costs = (self.rows.pieces > 0).sum(1)[self.types] if model.transformer else None

    def batches(self, size: int, rng: np.random.Generator | None = None) -> list[Batch]:
        return batches(self.lengths, size, rng, self.costs)

    def __call__(self, network: Network, batch: Batch, rng: np.random.Generator) -> Tensor:
        """The batch's summed loss."""
        tags = self.gold[batch.index]
        encoded, gold, partial = self._encode(network, batch, rng), network.array(tags), bool((tags == UNKNOWN).any())
        if diffusion := self.model.diffusion:
            noisy, t = diffusion.noised(gold, rng)
            chains = encoded(noisy, t)
        else:
            chains = encoded.once(range(len(self.model.columns)))

        losses: Array
        if self.lesson is not None:
            likely, probabilities = (network.array(part[batch.index]) for part in self.lesson)
            if isinstance(diffusion, MaskingDiffusion):  # only the hidden tags are to be learned
                shown = [chain.given(noisy[..., c]) for c, chain in enumerate(chains)]
                losses = self._imitation(shown, likely, probabilities * (noisy == UNKNOWN)[..., None])
            else:
                losses = self._imitation(chains, likely, probabilities)
        elif diffusion:
            losses = diffusion.loss(chains, gold, noisy, t, partial)
        else:
            losses = sum(self.model.inference.loss(chain, gold[..., c], partial) for c, chain in enumerate(chains))
        if smoothing := self.model.recipe.train.smoothing:
            losses = losses - smoothing * sum(chain.total(chain.unary.log_softmax(-1).mean(-1)) for chain in chains)
        return torch.sum(losses)

    def emission_normalisers(self, network: Network) -> Tensor:  # (tags,)
        """What makes an HMM's scores for each tag a distribution over the training words."""
        return network.embed(*map(network.array, self.rows)).logsumexp(0)

    def _encode(self, network: Network, batch: Batch, rng: np.random.Generator) -> Encoded:
        """What depends on a word alone is computed once for each type in the batch."""
        types, places = np.unique(self.types[batch.index], return_inverse=True)
        features, characters, pieces = (rows[types] for rows in self.rows)
        features = self._hide(features, rng)
        table = network.embed(*map(network.array, (features, characters, pieces)))
        if isinstance(network.encoder, LinearEncoder) and self.model.recipe.head.kind == "hmm":
            table = table - network.encoder.bias - self.emission_normalisers(network)
        shown = rng.random(places.shape) >= self.model.recipe.embedding.token_dropout
        vectors = F.embedding(network.array(places), table) * network.array(shown)[..., None]
        return Encoded(self.model, network, batch, Words(vectors, features[places, 0] * shown, pieces[places]))

    def _imitation(self, chains: list[Chain], tags: Tensor, probabilities: Tensor) -> Tensor:  # (B,)
        """The cross-entropy between the teacher's marginals and the model's."""
        total = torch.zeros_like(chains[0].unary[:, 0, 0])
        for c, chain in enumerate(chains):
            own = self.model.inference.log_marginals(chain).gather(-1, tags[:, :, c].long().clamp(min=0))
            total = total - chain.total((own * probabilities[:, :, c]).sum(-1))
        return total

    def _hide(self, features: Ints, rng: np.random.Generator) -> Ints:
        """Make some words and features unknown, the rare ones most often, as they will be in new text."""
        settings, counts = self.model.recipe.embedding, self.counts[features]
        hidden = rng.random(features.shape) < settings.feature_dropout
        frequency = np.max(counts * self.identities, axis=1, keepdims=True)
        known = (1 - settings.word_dropout) * (frequency + 1e-9) / (frequency + settings.rare_dropout + 1e-9)
        return features * ~(hidden | (self.identities & (rng.random(frequency.shape) > known)))
