"""Learning the components that go around a tagger: its tokeniser, its lemmatiser and any model of entities."""

from collections.abc import Callable

from difftag.corpus.corpus import Corpus
from difftag.evaluation.of_model import compare, from_raw_text
from difftag.formats.block import ENTITY_KEYS
from difftag.model.archive import (
    ENTITIES,
    LEMMATIZER,
    TOKENIZER,
    Component,
    ModelFile,
)
from difftag.model.bundled import locate
from difftag.predict.decoding import Decoding
from difftag.predict.predictor import Predictor
from difftag.tagging.pipeline import LEMMA, Pipeline
from difftag.tokenizer.learned import LearnedTokenizer
from difftag.tokenizer.tables import TableTokenizer
from difftag.training.dataset import Dataset
from difftag.training.lemmatizer import Examples, corrected, learn_lemmatizer
from difftag.training.listener import Listener
from difftag.training.tokenizer.learn import learn_tokenizer
from difftag.training.tokenizer.mixed import with_plausible_spaces
from difftag.training.tokenizer.spacing import has_raw_text

_GOOD_ENOUGH = {TOKENIZER: 97, LEMMATIZER: 90}  # a parent's score on the training data, to be kept without a rival
_LEAST_FOR_RIVAL = 5000  # training words. A few corrections are just where the parent errs


def components_for(dataset: Dataset, predictor: Predictor, listener: Listener) -> dict[str, Component]:
    """Those that the dataset calls for, and those of any parent model. `predictor` is the trained tagger."""
    train, dev = dataset.splits["train"], dataset.splits["dev"]
    components = {}
    if dataset.recipe.init:
        with ModelFile(locate(dataset.recipe.init)) as parent:
            components = parent.companions()
    if dataset.entities:
        components[ENTITIES] = dataset.entities
    elif dataset.recipe.task != "tag" or set(train.kinds) & set(ENTITY_KEYS):
        components.pop(ENTITIES, None)
    elif ENTITIES in components:
        listener.note(f"keeping the entities of {dataset.recipe.init}")

    def score(name: str, component: Component, gold: Corpus) -> float:
        pipeline = Pipeline(predictor, {name: component})
        if name == TOKENIZER:
            return from_raw_text(pipeline, gold.only([]), Decoding())["scores"]["words"]["f1"]
        return compare(pipeline, gold.only([LEMMA.name]), probabilities=False).summary()["scores"][LEMMA.name][
            "accuracy"
        ]

    def settle(name: str, title: str, learn: Callable[[], Component], can_score: bool) -> bool:
        """Learn a component, unless the parent's is good enough or better on dev. Returns whether that is kept."""
        old = components.get(name)
        may_lose = can_score and len(train.words) >= _LEAST_FOR_RIVAL
        if old is None or (may_lose and score(name, old, train) < _GOOD_ENOUGH[name]):
            listener.note(f"learning the {title}")
            new = learn()
            if old is None or score(name, new, dev) > score(name, old, dev):
                components[name] = new
                return False
        listener.note(f"keeping the {title} of {dataset.recipe.init}")
        return True

    if not dataset.of_graphemes:
        settle(TOKENIZER, "tokeniser", lambda: Component.of(*tokenizer_for(dataset).stored()), has_raw_text(train.text))
    if train.kinds.get(LEMMA.name) == LEMMA.kind:
        examples = Examples(train.words, train.lengths, dataset.tagged("train").tags, train.tags[LEMMA.name])

        def learn() -> Component:
            lemmatizer = learn_lemmatizer(examples, _with_predicted_tags(dev, predictor), dataset.recipe.seed)
            return Component.of(*lemmatizer.stored())

        if settle(LEMMATIZER, "lemmatiser", learn, LEMMA.name in dev.tags):
            pipeline = Pipeline(predictor, components)
            predicted = _with_predicted_tags(train, predictor).tags
            words = pipeline.for_lemmas(train.words, train.lengths)
            examples = examples._replace(words=words, tags={**predicted, **examples.tags})
            components[LEMMATIZER] = Component.of(*corrected(pipeline.lemmatizer, examples).stored())
    elif dataset.recipe.task != "tag" or LEMMA.name in train.kinds:  # its tags are gone, or lemmas are now tags
        components.pop(LEMMATIZER, None)
    return components


def tokenizer_for(dataset: Dataset) -> LearnedTokenizer | TableTokenizer:
    train, dev = with_plausible_spaces(dataset.splits["train"], dataset.recipe.seed), dataset.splits["dev"]
    if dataset.recipe.tokenizer == "tables":
        return TableTokenizer.learn(train.text)
    return learn_tokenizer(train.in_paragraphs(), dev.in_paragraphs(), dataset.recipe.seed, dataset.word_list)


def _with_predicted_tags(corpus: Corpus, predictor: Predictor) -> Examples:
    """The lemmatiser's probabilities have to hold for the tags that it will really get."""
    ids = predictor.predict(corpus.words, corpus.lengths).tags[0]
    tags = {column.name: list[str | None](column.named(ids[:, c])) for c, column in enumerate(predictor.spec.columns)}
    return Examples(corpus.words, corpus.lengths, tags, corpus.written_as(LEMMA.name, LEMMA.kind))
