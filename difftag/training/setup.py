"""From a recipe's data to what training starts with: a network, and the objective that it is to minimise."""

from dataclasses import replace
from functools import cache
from itertools import chain

import numpy as np
import torch

from difftag import devices
from difftag.columns import kind_of
from difftag.errors import DifftagError
from difftag.model.bundled import locate
from difftag.nn.network import Network
from difftag.training.capacity import fitted
from difftag.training.components import tokenizer_for
from difftag.training.dataset import Dataset
from difftag.training.design import design
from difftag.training.listener import Listener
from difftag.training.objective import Objective
from difftag.training.parent import Parent
from difftag.training.pretrained import fetch
from difftag.training.rehearsal import Lesson, with_rehearsal
from difftag.training.schedule import scheduled
from difftag.training.teacher import SoftTargets, Teacher
from difftag.training.untagged import untagged


def set_up(dataset: Dataset, device: str, listener: Listener) -> tuple[Network, Objective]:
    """The objective holds the model's description, and the recipe with nothing left open.

    If `device` is `auto`, the network and any teacher each go where their own size calls for.
    """
    recipe, gold = dataset.recipe, dataset.tagged("train")
    for_entities = kind_of("", recipe.task).marks_entities
    parent = Parent(locate(recipe.init), for_entities) if recipe.init else None
    gold = parent.familiar(gold) if parent else gold
    teacher, files = None, []
    if recipe.distill.teacher:
        teacher = Teacher(locate(recipe.distill.teacher), device, for_entities)
        teacher.device = devices.choose(device, teacher.spec.parameters)
        teacher.check_agrees(gold)
        with torch.random.fork_rng([]):  # so that learning a tokeniser leaves the network's weights as they would be
            files = list(untagged(dataset, cache(lambda: tokenizer_for(dataset)), listener))
        if not any(files):
            raise DifftagError("distill.text holds no sentences that are new")
    sentences = list(chain.from_iterable(files))
    extra, lengths = list(chain.from_iterable(sentences)), np.array(list(map(len, sentences)), np.int64)

    words, all_lengths = extra + gold.words, np.concatenate([lengths, gold.lengths])
    recipe = fitted(recipe, words)
    described = parent.described(recipe) if parent else recipe
    recipe = replace(recipe, train=scheduled(described, len(words)).train)
    source = fetch(recipe, chain(words, dataset.word_list))
    spec = design(described, gold, words, all_lengths, source, listener)
    if parent:
        spec = parent.widened(spec, gold, list(recipe.columns), listener)
        network, lesson = parent.network(spec), with_rehearsal(parent, spec, gold, recipe.seed)
    else:
        network = Network(spec, source.start)
        lesson = Lesson(gold.words, gold.lengths, spec.tag_ids(gold.tags, len(gold.words)))
    network = _placed(network, device, recipe.train.precision, listener)
    if teacher is None:
        objective = Objective(spec, recipe, *lesson)
    else:
        share = recipe.distill.gold_share
        repeats = max(1, round(share / (1 - share) * len(extra) / len(lesson.words)))
        targets = SoftTargets.joined(
            [teacher.teach(spec, files, listener), *[SoftTargets.of_gold(lesson.tags)] * repeats]
        )
        lengths = np.concatenate([lengths, *[lesson.lengths] * repeats])
        objective = Objective(spec, recipe, extra + lesson.words * repeats, lengths, targets)
    if parent:
        objective.remember(parent.spec.lexicon)
    return network, objective


def _placed(network: Network, device: str, precision: str | None, listener: Listener) -> Network:
    """The network on its device, and set to the precision for it."""
    parameters = sum(p.numel() for p in network.dense())
    if device == "auto" and parameters < devices.LARGE_MODEL and devices.resolve(device) != "cpu":
        listener.note("a model this small trains on the CPU; --device cuda takes the GPU")
    device = devices.choose(device, parameters)
    network.mixed = devices.mixed_precision(device, precision, parameters)
    return network.to(device)
