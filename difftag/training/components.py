"""Learning the components that go around a tagger: its tokeniser, and its lemmatiser."""

from difftag.corpus.corpus import Corpus
from difftag.model.archive import LEMMATIZER, TOKENIZER, Component
from difftag.predict.predictor import Predictor
from difftag.tagging.pipeline import LEMMA
from difftag.tokenizer.learned import LearnedTokenizer
from difftag.tokenizer.tables import TableTokenizer
from difftag.training.dataset import Dataset
from difftag.training.lemmatizer import Examples, learn_lemmatizer
from difftag.training.listener import Listener
from difftag.training.tokenizer.learn import learn_tokenizer


def components_for(dataset: Dataset, predictor: Predictor, listener: Listener) -> dict[str, Component]:
    """Those that the dataset calls for. `predictor` is the trained tagger."""
    components = {}
    if not dataset.of_graphemes:
        listener.note("learning the tokeniser")
        components[TOKENIZER] = Component.of(*tokenizer_for(dataset).stored())
    if dataset.splits["train"].kinds.get(LEMMA.name) == LEMMA.kind:
        listener.note("learning the lemmatiser")
        train, dev = dataset.splits["train"], dataset.splits["dev"]
        examples = Examples(train.words, train.lengths, dataset.tagged("train").tags, train.tags[LEMMA.name])
        lemmatizer = learn_lemmatizer(examples, _with_predicted_tags(dev, predictor), dataset.recipe.seed)
        components[LEMMATIZER] = Component.of(*lemmatizer.stored())
    return components


def tokenizer_for(dataset: Dataset) -> LearnedTokenizer | TableTokenizer:
    train, dev = dataset.splits["train"], dataset.splits["dev"]
    if dataset.recipe.tokenizer == "tables":
        return TableTokenizer.learn(train.text)
    return learn_tokenizer(train.in_paragraphs(), dev.in_paragraphs(), dataset.recipe.seed)


def _with_predicted_tags(corpus: Corpus, predictor: Predictor) -> Examples:
    """The lemmatiser's probabilities have to hold for the tags that it will really get."""
    ids = predictor.predict(corpus.words, corpus.lengths).tags[0]
    tags = {column.name: list[str | None](column.named(ids[:, c])) for c, column in enumerate(predictor.spec.columns)}
    return Examples(corpus.words, corpus.lengths, tags, corpus.written_as(LEMMA.name, LEMMA.kind))
