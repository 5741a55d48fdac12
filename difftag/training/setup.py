"""From a recipe's data to what training starts with: the model's description, its network, and the objective."""

from itertools import chain

import numpy as np

from difftag import devices
from difftag.errors import DifftagError
from difftag.model.archive import locate
from difftag.nn.network import Network
from difftag.training.dataset import Dataset
from difftag.training.design import design
from difftag.training.listener import Listener
from difftag.training.objective import Objective
from difftag.training.pretrained import fetch
from difftag.training.teacher import Lesson, Teacher
from difftag.training.untagged import untagged


def set_up(dataset: Dataset, device: str, listener: Listener) -> tuple[Network, Objective]:
    recipe, gold = dataset.recipe, dataset.tagged("train")
    teacher = Teacher(locate(recipe.distill.teacher), device) if recipe.distill.teacher else None
    files = list(untagged(dataset, listener)) if teacher else []
    sentences = list(chain.from_iterable(files))
    if teacher and not sentences:
        raise DifftagError("distill.text holds no sentences that are new")
    extra, lengths = list(chain.from_iterable(sentences)), np.array(list(map(len, sentences)), np.int64)

    knowledge = fetch(recipe)
    model = design(dataset, extra + gold.words, np.concatenate([lengths, gold.lengths]), knowledge, listener)
    network = Network(model, knowledge.start).to(device)
    network.mixed = devices.mixed_precision(device, recipe.train.precision, sum(p.numel() for p in network.dense()))
    tags = model.tag_ids(gold.tags, len(gold.words))
    if teacher is None:
        return network, Objective(model, gold.words, gold.lengths, tags)

    share = recipe.distill.gold_share
    repeats = max(1, round(share / (1 - share) * len(extra) / len(gold.words)))
    lesson = Lesson.joined([teacher.teach(model, files, listener), *[Lesson.of_gold(tags)] * repeats])
    lengths = np.concatenate([lengths, *[gold.lengths] * repeats])
    return network, Objective(model, extra + gold.words * repeats, lengths, lesson)
