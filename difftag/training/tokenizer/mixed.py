"""Training text from several files, of which only some record their spaces."""

from dataclasses import replace
from random import Random

from difftag.corpus.corpus import Corpus
from difftag.training.tokenizer.spacing import Typist, has_raw_text


def with_plausible_spaces(corpus: Corpus, seed: int) -> Corpus:
    """Files of bare words get plausible spacing. Beside real text, they would teach that all tokens are spaced."""
    pairs = list(zip(corpus.sources, corpus.text, strict=True))
    with_text = {source for source, sentence in pairs if has_raw_text([sentence])}
    bare = [sentence for source, sentence in pairs if source not in with_text]
    if not (with_text and bare):
        return corpus
    typist = Typist(bare, Random(seed))
    return replace(corpus, text=[each if source in with_text else typist.respaced(each) for source, each in pairs])
