"""Tagging each part of a training file with models that have learned only the other parts.

A quick linear model goes first. The recipe's model then learns without the tags that the first found absurd, which
would teach it that such mistakes are normal. Each model is sure of some errors of its own, but both of the annotators'.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from difftag import devices
from difftag.arrays import Floats, Ints
from difftag.columns import Answers
from difftag.config import loader
from difftag.config.settings import Recipe
from difftag.corpus.corpus import Corpus
from difftag.errors import DifftagError
from difftag.evaluation.comparison import Comparison
from difftag.evaluation.of_model import compare
from difftag.predict.predictor import Predictor
from difftag.tagging.pipeline import LEMMA, Pipeline
from difftag.training.capacity import fitted
from difftag.training.components import components_for
from difftag.training.dataset import Dataset
from difftag.training.listener import Listener
from difftag.training.loop import Trainer
from difftag.training.process_group import ProcessGroup
from difftag.training.run import configure
from difftag.training.schedule import scheduled
from difftag.training.setup import set_up

_LINEAR = "feature_crf"
_EPOCH_SHARE = 0.3  # of a full run's. Longer training makes a network too sure of its own errors
_FEWEST_EPOCHS = 4
_ABSURD = 0.01  # a tag that is less probable than this is hidden,
_MOST_HIDDEN = 0.02  # up to this share of a column


def cross_validate(recipe: Recipe, folds: int, listener: Listener, device: str, threads: int | None) -> Comparison:
    """The recipe's training sentences, each beside the tags of a model that never saw it.

    A gold tag's probability is the geometric mean of the two models'. Unless the recipe names columns, only the file's
    first is checked.
    """
    if recipe.distill.teacher:
        raise DifftagError("a teacher may have learned the file, so cross-validation takes a recipe without one")
    dataset = _training_data(recipe, listener)
    corpus = dataset.splits["train"]
    if len(corpus.lengths) < folds:
        raise DifftagError(f"{corpus.source}: {folds} folds need at least {folds} sentences")
    parts = _Folds(corpus, folds, listener, threads or devices.usable_cores())
    first = parts.check(_as_linear(dataset), "cpu")
    second = parts.check(replace(dataset, splits={"train": parts.without_absurd_tags(first)}), device)
    agreed = {
        name: replace(
            second.answers[name], gold_probability=np.sqrt(_chances(second.answers[name]) * _chances(answers))
        )
        for name, answers in first.answers.items()
    }
    return Comparison(second.gold, second.answers | agreed)


@dataclass(frozen=True)
class _Folds:
    """A corpus whose sentences are dealt out in turn, so that each document lends its words to every fold."""

    corpus: Corpus
    count: int
    listener: Listener
    threads: int

    @property
    def of_sentences(self) -> Ints:
        return np.arange(len(self.corpus.lengths)) % self.count

    def check(self, dataset: Dataset, device: str) -> Comparison:
        """Tag each fold with a model of the other folds, as they are in the dataset. The folds come one by one."""
        found, recipe = [], dataset.recipe
        for fold in range(self.count):
            train = dataset.splits["train"].select(np.flatnonzero(self.of_sentences != fold))
            held = self.corpus.only(recipe.columns).select(np.flatnonzero(self.of_sentences == fold))
            self.listener.note(f"{recipe.model}, fold {fold + 1}/{self.count}: training on {len(train.words):,} words")
            configure(self.threads, recipe.seed)
            of_fold = replace(dataset, splits={"train": train, "dev": held})
            pipeline = _trained(of_fold, _OfFold(self.listener, fold, self.count), device)
            found.append(compare(pipeline, of_fold.scored("dev")))
        return Comparison.joined(found)

    def without_absurd_tags(self, checked: Comparison) -> Corpus:
        """The corpus, with the least probable tags unknown. Spans stay, since a new name is as improbable as a slip."""
        places = np.repeat(self.of_sentences, self.corpus.lengths).argsort(kind="stable")
        columns = {name: list(tags) for name, tags in self.corpus.tags.items()}
        for name in (name for name in checked.answers if not checked.gold.kinds[name].scheme):
            chances, tags = _chances(checked.answers[name]), columns[name]
            absurd = [i for i in np.flatnonzero((chances > 0) & (chances < _ABSURD)).tolist() if tags[places[i]]]
            for i in sorted(absurd, key=chances.__getitem__)[: int(_MOST_HIDDEN * len(tags))]:
                tags[places[i]] = None
        return replace(self.corpus, tags=columns)


def _training_data(recipe: Recipe, listener: Listener) -> Dataset:
    """The training split alone, in the columns to check. Each sentence has an id that it keeps in its fold."""
    dataset = Dataset.read(recipe, listener)
    if "train" not in dataset.splits:
        raise DifftagError(f"{recipe.data} has no training file: name the file to check")
    columns = recipe.columns or dataset.recipe.columns[:1]
    if others := dataset.recipe.columns[len(columns) :]:
        listener.note(f"checking {columns[0]}; --columns can name {', '.join(others)} too")
    corpus = dataset.splits["train"].only(columns)
    corpus = replace(corpus, ids=[name or str(number) for number, name in enumerate(corpus.ids, 1)])
    # No fold cuts any text, and tables are the tokeniser that costs nothing to learn.
    recipe = replace(dataset.recipe, columns=columns, tokenizer="tables")
    return replace(dataset, recipe=recipe, splits={"train": corpus})


def _as_linear(dataset: Dataset) -> Dataset:
    """For the linear model, which learns the columns of tags."""
    own, corpus = dataset.recipe, dataset.splits["train"]
    columns = tuple(name for name in own.columns if corpus.kinds[name].is_tag)
    linear = loader.load(None, [f"model={_LINEAR}", f"train.epochs={own.train.epochs or 'null'}"])
    linear = replace(linear, task=own.task, columns=columns, lemmas=own.lemmas, corpus=own.corpus, seed=own.seed)
    return replace(dataset, recipe=linear, splits={"train": corpus.only(columns)})


def _trained(dataset: Dataset, listener: Listener, device: str) -> Pipeline:
    """With the last epoch's weights, so that the dev split has no say in them, and with any lemmatiser."""
    dataset = replace(dataset, recipe=_shortened(dataset.recipe, dataset.tagged("train").words))
    network, objective = set_up(dataset, device, listener)
    trainer = Trainer(network, objective, lambda: 0.0, ProcessGroup())
    for _ in trainer.run(listener):
        pass
    predictor = Predictor(objective.spec, trainer.best_network().frozen())
    has_lemmas = dataset.splits["train"].kinds.get(LEMMA.name) == LEMMA.kind
    return Pipeline(predictor, components_for(dataset, predictor, listener) if has_lemmas else None)


def _shortened(recipe: Recipe, words: list[str]) -> Recipe:
    """With fewer epochs than a full run has, unless the recipe gives their number."""
    if recipe.train.epochs:
        return recipe
    usual = scheduled(fitted(recipe, words), len(words)).train.epochs
    assert usual is not None
    epochs = max(math.ceil(usual * _EPOCH_SHARE), min(usual, _FEWEST_EPOCHS))
    return replace(recipe, train=replace(recipe.train, epochs=epochs))


def _chances(answers: Answers) -> Floats:
    """Of the gold tags, with room for a product of two."""
    assert answers.gold_probability is not None
    return answers.gold_probability.astype(np.float64)


class _OfFold(Listener):
    """Passes on one fold's progress as a part of the whole. Its notes would repeat, and it has no dev scores."""

    def __init__(self, listener: Listener, fold: int, folds: int) -> None:
        self.listener, self.fold, self.folds = listener, fold, folds

    def teach(self, done: int, total: int) -> None:
        self.listener.teach(done, total)

    def step(self, done: int, total: int) -> None:
        self.listener.step(self.fold * total + done, self.folds * total)
