"""How many of a pretrained encoder's layers are worth fine-tuning.

An encoder's top layers serve the task that it was pretrained on. A linear classifier on each layer's output shows,
within a minute and before any training, from where on the layers tell no more about the tags.
"""

import numpy as np
import torch
from torch import Tensor

from difftag import devices
from difftag.arrays import Ints
from difftag.corpus.corpus import Corpus
from difftag.model.lexicon import normalise
from difftag.model.pieces import Subwords, word_costs
from difftag.nn.pretrained import Pretrained
from difftag.text.batches import batches, starts_of
from difftag.training.chance import margin
from difftag.training.dataset import Dataset
from difftag.training.listener import Listener
from difftag.training.pretrained import fetch

_SAMPLE_WORDS = 8000  # at most, of train and of dev
_BATCH_SIZE = 512
_RIDGE = 0.06  # for each training word, on standardised inputs
_SLACK = 0.1  # of the best layer's errors; fine-tuning makes up for so many more


def useful_layers(dataset: Dataset, device: str, listener: Listener) -> int:
    """The layers to keep of the recipe's encoder. They are at least half, since a small dev set can show little."""
    source, device = fetch(dataset.recipe), devices.choose(device)
    assert isinstance(source.pieces, Subwords)
    encoder = Pretrained(source.start, width=1).eval().to(device)
    mixed = devices.mixed_precision(device, dataset.recipe.train.precision, sum(map(torch.numel, encoder.parameters())))
    total = encoder.transformer.config.num_hidden_layers
    least = (total + 1) // 2
    train, dev = (_sample(dataset.tagged(split)) for split in ("train", "dev"))
    with torch.no_grad(), torch.autocast(torch.device(device).type, torch.bfloat16, enabled=mixed):
        known, new = (_states(encoder, source.pieces, corpus, least, device) for corpus in (train, dev))
    layers = least + first_sufficient([_probe(a, train, b, dev) for a, b in zip(known, new, strict=True)])
    reason = "the others are idle on dev" if layers < total else "none is idle on dev"
    listener.note(f"keeping {layers} of the encoder's {total} layers: {reason}")
    return layers


def first_sufficient(counts: list[Ints]) -> int:
    """The place of the first classifier that is about as good as the best, from their counts (2, sentences)."""
    errors = [100 - 100 * right.sum() / max(total.sum(), 1) for right, total in counts]
    best = int(np.argmin(errors))
    return next(
        i
        for i, error in enumerate(errors)
        if error - errors[best] <= max(_SLACK * errors[best], margin(counts[best], counts[i]))
    )


def _sample(corpus: Corpus) -> Corpus:
    """Sentences from all over a corpus."""
    step = -(-len(corpus.words) // _SAMPLE_WORDS)
    return corpus.select(np.arange(0, len(corpus.lengths), step))


def _states(encoder: Pretrained, subwords: Subwords, corpus: Corpus, lowest: int, device: str) -> Tensor:
    """Each word's vector after the `lowest` layer, and after each above it: (layers, words, width), on the CPU."""
    pieces = subwords.encode(list(map(normalise, corpus.words)))
    parts, order = [], []
    for batch in batches(corpus.lengths, _BATCH_SIZE, costs=word_costs(pieces)):
        sequences, places = subwords.sequences(pieces[batch.index], batch.mask)
        layers = encoder.read(torch.from_numpy(sequences).to(device), output_hidden_states=True).hidden_states
        parts.append(torch.stack([x.flatten(0, 1).float().cpu()[places[batch.mask]].mean(1) for x in layers[lowest:]]))
        order.append(batch.index[batch.mask])
    return torch.cat(parts, 1)[:, np.argsort(np.concatenate(order))]


def _probe(known: Tensor, train: Corpus, new: Tensor, dev: Corpus) -> Ints:  # (2, sentences)
    """The dev tags that ridge regression gets right, and all dev tags, in every column together."""
    mean, spread = known.mean(0), known.std(0, correction=0).clamp(min=1e-6)
    known, new = (known - mean) / spread, (new - mean) / spread
    inverse = torch.linalg.inv(known.T @ known + _RIDGE * len(known) * torch.eye(known.shape[1]))
    counts = np.zeros((2, len(new)), np.int64)
    for name in train.tags.keys() & dev.tags.keys():
        ids = {tag: i for i, tag in enumerate(dict.fromkeys(train.tags[name]))}
        tags = torch.tensor([ids[tag] for tag in train.tags[name]])
        sums = torch.zeros(len(ids), known.shape[1]).index_add_(0, tags, known)
        scores = new @ (inverse @ sums.T) + tags.bincount() / len(tags)
        if None in ids:  # words whose file lacks the column
            scores[:, ids[None]] = -torch.inf
        scored = np.array([tag is not None for tag in dev.tags[name]])
        counts += [scored & (scores.argmax(1).numpy() == [ids.get(tag, -1) for tag in dev.tags[name]]), scored]
    return np.add.reduceat(counts, starts_of(dev.lengths), axis=1)
