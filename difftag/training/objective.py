"""The training corpus as arrays, and the loss of one batch of it."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from difftag.arrays import Array, Ints
from difftag.config.settings import EmbeddingSettings, Recipe
from difftag.crf import UNKNOWN, Chain
from difftag.model.features import is_identity
from difftag.model.lexicon import Lexicon, normalise
from difftag.model.pieces import word_costs
from difftag.model.spec import ModelSpec
from difftag.nn.network import Network
from difftag.predict.scorer import Encoded, Words
from difftag.text.batches import Batch, batches
from difftag.training.emissions import normaliser_for
from difftag.training.teacher import SoftTargets

_SEEN_BEFORE = 10  # times
# A linear expert needs little dropout.
_FOR_LINEAR = EmbeddingSettings(word_dropout=0, rare_dropout=0.5, feature_dropout=0.05, token_dropout=0)


class Objective:
    """What training minimises. Calling it gives one batch's loss."""

    def __init__(
        self, spec: ModelSpec, recipe: Recipe, words: list[str], lengths: Ints, targets: Ints | SoftTargets
    ) -> None:
        """The `targets` are gold tags (words, C), or a teacher's marginals."""
        self.spec, self.recipe, self.lengths = spec, recipe, lengths
        self.soft_targets = targets if isinstance(targets, SoftTargets) else None
        self.gold = targets.tags[..., 0].astype(np.int64) if isinstance(targets, SoftTargets) else targets
        numbers = {word: i for i, word in enumerate(dict.fromkeys(words))}
        self.types = np.array([numbers[word] for word in words])
        self.rows = spec.lexicon.encode(list(map(normalise, numbers)))

        features = self.rows.features
        self.counts = np.bincount(
            features.ravel(), np.repeat(np.bincount(self.types, minlength=len(numbers)), features.shape[1])
        )
        self.identities = np.array(list(map(is_identity, spec.lexicon.features)))
        self.pieces = spec.encoder_pieces(self.rows)
        self.costs = word_costs(self.pieces)[self.types]
        self.normaliser = normaliser_for(spec, self.rows)

    def remember(self, lexicon: Lexicon) -> None:
        """Take the words of a parent's lexicon as seen before, however rare they are in this corpus."""
        for feature, start in self.spec.lexicon.starts.items():
            self.counts[start : start + len(lexicon.features[feature])] += _SEEN_BEFORE
        self.normaliser = normaliser_for(self.spec, self.spec.lexicon.encode(self.spec.lexicon.vocabulary))

    def batches(self, size: int, rng: np.random.Generator | None = None) -> list[Batch]:
        return batches(self.lengths, size, rng, self.costs)

    def __call__(self, network: Network, batch: Batch, rng: np.random.Generator) -> Tensor:
        """The batch's summed loss."""
        words, of_experts = self._words(network, batch, rng)

        def with_experts(vectors: Tensor) -> Tensor:
            joined = torch.cat([vectors, *of_experts], -1) if of_experts else vectors
            return self._loss(network, batch, words._replace(vectors=joined), rng)

        if not (size := self.recipe.embedding.adversarial):
            return with_experts(words.vectors)
        # Adversarial training (Miyato et al. 2017): again, with the word vectors moved the way that hurts most.
        # The experts learn once, in the second pass.
        loss = self._loss(network, batch, words, rng)
        [gradient] = torch.autograd.grad(loss, words.vectors, retain_graph=True)
        gradient = gradient * network.array(batch.mask)[..., None]
        length = (network.array(batch.lengths) * self.spec.architecture.encoder.width).sqrt()
        step = size * length[:, None, None] * F.normalize(gradient, dim=(1, 2))
        return (loss + with_experts(words.vectors + step)) / 2

    def _loss(self, network: Network, batch: Batch, words: Words, rng: np.random.Generator) -> Tensor:
        encoded, index = Encoded(self.spec, network, batch, words), batch.index
        if (models := len(encoded.state) // len(index)) > 1:  # each sentence is there again for each expert
            index, encoded.lengths = np.tile(index, (models, 1)), encoded.lengths.repeat(models)
        tags = self.gold[index]
        gold, partial = network.array(tags), bool((tags == UNKNOWN).any())
        diffusion = self.spec.diffusion
        if diffusion:
            noisy, t = diffusion.noised(gold, rng)
            chains = encoded(noisy, t)
        else:
            chains = encoded.chains(range(len(self.spec.columns)))

        losses: Array
        if self.soft_targets is not None:
            likely, probabilities = (network.array(part[index]) for part in self.soft_targets)
            shown = diffusion.shown(noisy) if diffusion else torch.full_like(gold, UNKNOWN)
            conditioned = [chain.given(shown[..., c]) for c, chain in enumerate(chains)]
            losses = self._imitation(conditioned, likely, probabilities * (shown == UNKNOWN)[..., None])
        elif diffusion:
            losses = diffusion.loss(chains, gold, noisy, t, partial)
        else:
            losses = sum(self.spec.inference.loss(chain, gold[..., c], partial) for c, chain in enumerate(chains))
        if smoothing := self.recipe.train.smoothing:
            losses = losses - smoothing * sum(chain.total(chain.unary.log_softmax(-1).mean(-1)) for chain in chains)
        return torch.sum(losses)

    def _words(self, network: Network, batch: Batch, rng: np.random.Generator) -> tuple[Words, list[Tensor]]:
        """What depends on a word alone, computed once for each type in the batch. Also each expert's vectors."""
        types, places = np.unique(self.types[batch.index], return_inverse=True)
        whole, index = self.rows.features[types], network.array(places)
        characters, pieces = network.array(self.rows.characters[types]), network.array(self.rows.pieces[types])

        def noisy(embed: Callable[..., Tensor], noise: EmbeddingSettings) -> tuple[Tensor, Ints]:
            """Each word's vector, and the row of its first feature, with some of both hidden."""
            features = self._hide(whole, noise, rng)
            table = embed(network.array(features), characters, pieces)
            shown = rng.random(places.shape) >= noise.token_dropout
            return F.embedding(index, table) * network.array(shown)[..., None], features[places, 0] * shown

        def own(*rows: Tensor) -> Tensor:
            return self.normaliser.normalised(network, network.words(*rows))

        vectors, ids = noisy(own, self.recipe.embedding)
        of_experts = [
            noisy(expert.words, _FOR_LINEAR if name == "linear" else self.recipe.embedding)[0]
            for name, expert in network.experts.items()
        ]
        return Words(vectors, ids, self.pieces[types[places]]), of_experts

    def _imitation(self, chains: list[Chain], tags: Tensor, probabilities: Tensor) -> Tensor:  # (B,)
        """The cross-entropy between the teacher's marginals and the model's."""
        total = torch.zeros_like(chains[0].unary[:, 0, 0])
        for c, chain in enumerate(chains):
            marginals = self.spec.inference.log_marginals(chain).gather(-1, tags[:, :, c].long().clamp(min=0))
            total = total - chain.total((marginals * probabilities[:, :, c]).sum(-1))
        return total

    def _hide(self, features: Ints, settings: EmbeddingSettings, rng: np.random.Generator) -> Ints:
        """Make some words and features unknown, the rare ones most often, as they will be in new text."""
        counts = self.counts[features]
        hidden = rng.random(features.shape) < settings.feature_dropout
        frequency = np.max(counts * self.identities, axis=1, keepdims=True)
        known = (1 - settings.word_dropout) * (frequency + 1e-9) / (frequency + settings.rare_dropout + 1e-9)
        return features * ~(hidden | (self.identities & (rng.random(frequency.shape) > known)))
