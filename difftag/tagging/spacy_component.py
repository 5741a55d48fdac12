"""difftag as a component of a spaCy pipeline: `nlp.add_pipe("difftag", config={"model": "en"})`.

spaCy finds it through the package's entry point, so nothing need be imported first.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Span, Token
from spacy.util import minibatch

from difftag.text.cells import UPOS

if TYPE_CHECKING:
    from difftag.tagging.results import Tagged

_ATTRIBUTES = {"upos": "pos_", "xpos": "tag_", "feats": "morph", "lemma": "lemma_"}
_LONGEST = 10_000  # tokens; a longer sentence is tagged in parts


@Language.factory(
    "difftag",
    default_config={"model": "en", "columns": [], "device": "auto", "threads": None},
    assigns=["token.pos", "token.tag", "token.morph", "token.lemma", "token.is_sent_start", "doc.ents"],
)
def make_component(
    nlp: Language, name: str, model: str, columns: list[str], device: str, threads: int | None
) -> "Component":
    return Component(model, columns, device, threads)


class Component:
    """Tags spaCy's own tokens. Sentences are the document's if it has any, and else the model's."""

    def __init__(self, model: str, columns: list[str], device: str, threads: int | None) -> None:
        from difftag.tagging.tagger import load  # spaCy imports this module whether or not it is used

        self.tagger = load(model, device, threads)
        self.columns = columns or list(self.tagger.columns)
        self.tagger.tag([], columns=self.columns)  # so that a wrong column is reported now

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 256) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            self._mark_sentences([doc for doc in batch if not doc.has_annotation("SENT_START")])
            sentences = [(doc, words) for doc in batch for words in _sentences(doc)]
            texts = [[" ".join(token.text.split()) for token in words] for _, words in sentences]
            pairs = zip(sentences, self.tagger.tag(texts, columns=self.columns), strict=True)
            for _, group in groupby(pairs, key=lambda pair: id(pair[0][0])):
                _annotate([(doc, words, tagged) for (doc, words), tagged in group])
            yield from batch

    def _mark_sentences(self, docs: list[Doc]) -> None:
        """A sentence starts at each token where the model's tokeniser starts one."""
        from difftag.tokenizer.passages import tokenize

        for doc in docs:
            tokens = tokenize(doc.text, self.tagger.pipeline.tokenizer)
            starts = set(tokens.starts[1:][tokens.closes[:-1]].tolist())
            flags = [1 if token.i == 0 or token.idx in starts else -1 for token in doc]
            doc.from_array(["SENT_START"], np.array(flags, np.int64).astype(np.uint64))


def _sentences(doc: Doc) -> Iterator[list[Token]]:
    """Each sentence's tokens, less those that are white space."""
    for sentence in doc.sents if len(doc) else ():
        words = [token for token in sentence if not token.is_space]
        yield from (words[i : i + _LONGEST] for i in range(0, len(words), _LONGEST))


def _annotate(sentences: list[tuple[Doc, list[Token], "Tagged"]]) -> None:
    """Fill in one document's attributes."""
    doc, entities = sentences[0][0], []
    for _, words, tagged in sentences:
        for column, attribute in _ATTRIBUTES.items():
            for token, tag in zip(words, tagged.columns.get(column, ()), strict=False):
                if attribute == "morph":
                    token.set_morph(tag)
                elif attribute != "pos_" or tag in UPOS:  # spaCy takes no other
                    setattr(token, attribute, tag)
        entities += [Span(doc, words[e.start].i, words[e.end - 1].i + 1, e.type) for e in tagged.entities]
    columns = sentences[0][2].columns
    for token in (token for token in doc if token.is_space):
        for column, value in {"upos": "SPACE", "xpos": "_SP", "lemma": token.text}.items():
            if column in columns:
                setattr(token, _ATTRIBUTES[column], value)
    if sentences[0][2].entity_column:  # those that an earlier component found stay
        free = [span for span in entities if not any(token.ent_type for token in span)]
        doc.set_ents([*doc.ents, *free], default="outside")
