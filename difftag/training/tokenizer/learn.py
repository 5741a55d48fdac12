"""From a corpus to a tokeniser."""

from collections.abc import Callable, Sequence
from random import Random

import numpy as np

from difftag.arrays import Ints
from difftag.tokenizer.features import Templates, attributes, plain_gaps
from difftag.tokenizer.learned import LearnedTokenizer, Writing
from difftag.tokenizer.network import SENTENCE_END, TOKEN_END
from difftag.tokenizer.units import Units
from difftag.tokenizer.vocabulary import Vocabulary
from difftag.training.tokenizer.affixes import learn_expansions
from difftag.training.tokenizer.augment import Editor
from difftag.training.tokenizer.conventions import Conventions
from difftag.training.tokenizer.counts import line_rules, listed_keys, vocabularies
from difftag.training.tokenizer.fit import fit
from difftag.training.tokenizer.gold import Paragraph, Sentence, joined, running, tagged
from difftag.training.tokenizer.layouts import Printer
from difftag.training.tokenizer.spacing import Typist, has_raw_text, unspaced_scripts, with_whole_units
from difftag.training.tokenizer.templates import templates_for

type Folds = list[list[Paragraph]]

_FOLDS = 10
_MOST_TOKENS = 400_000  # of the corpus; the rest is left out
_MOST_COPIES = 9  # of the corpus, each edited and laid out afresh
_MOST_GAPS = 520_000  # in all the copies
_MOST_VISITS = 1_350_000
_LEAST_VISITS = 8_000
_EPOCHS = 2.4
_MOST_FEATURES = 27_000
_MOST_UNSPACED_FEATURES = 52_000


def learn_tokenizer(
    train: list[Paragraph], dev: list[Paragraph], seed: int, word_list: Sequence[str] = ()
) -> LearnedTokenizer:
    """A tokeniser that cuts text as `train` is cut. Nothing is tuned, so `dev` may be empty."""
    random = Random(seed)
    folds = given = _folds(train)
    if bare := not has_raw_text(_sentences(given)):
        folds = _mapped(Typist(_sentences(given), random).respaced, given)
    unspaced = unspaced_scripts(_sentences(folds))
    folds = _mapped(lambda sentence: with_whole_units(sentence, unspaced), folds)
    sentences = _sentences(folds)
    spaced_words = np.mean([" " in each.form or "\u00a0" in each.form for sentence in sentences for each in sentence])
    compounds = bool(unspaced) or bool(spaced_words > 0.02)

    conventions, lines = Conventions(sentences), line_rules(sentences)
    originals = [tagged(joined([running(paragraph) for paragraph in fold]), unspaced, lines) for fold in folds]
    vocabulary, jackknifed = vocabularies(originals, compounds, conventions, listed_keys(word_list, unspaced, lines))
    skips, gap_count = _gaps_to_score(originals, jackknifed, bool(unspaced))
    writing = Writing(
        unspaced,
        bool(spaced_words),
        conventions.word_keeps_stop,
        conventions.cuts_units,
        conventions.number_endings,
        conventions.determiners,
        skips,
    )
    templates = Templates(templates_for(bool(unspaced), compounds, bool(conventions.stand_ins)))

    printer = Printer(Editor(sentences, conventions, random), bool(unspaced), random)
    copies = min(max(round(_MOST_GAPS / gap_count), 3), _MOST_COPIES)
    features, tags = [], []
    for fold, as_given, others in zip(folds, given, jackknifed, strict=True):
        # Text that is already cut into words must be read rightly too.
        pages = [printer.page(as_given if bare and copy % 4 == 2 else fold, copy % 3 == 1) for copy in range(copies)]
        units, gold = tagged(joined(pages), unspaced, lines)
        table = attributes(units, others, bool(unspaced))
        gaps = np.flatnonzero(~plain_gaps(units, table)) if skips else units.places
        features.append(templates.features(units, table, gaps))
        tags.append(gold[gaps])

    visits = min(max(int(_EPOCHS * sum(map(len, tags))), _LEAST_VISITS), _MOST_VISITS)
    network = fit(features, np.concatenate(tags), _MOST_UNSPACED_FEATURES if unspaced else _MOST_FEATURES, visits, seed)
    return LearnedTokenizer(writing, lines, vocabulary, templates, network, learn_expansions(sentences))


def _sentences(folds: Folds) -> list[Sentence]:
    return [sentence for fold in folds for paragraph in fold for sentence in paragraph]


def _mapped(change: Callable[[Sentence], Sentence], folds: Folds) -> Folds:
    return [[[change(sentence) for sentence in paragraph] for paragraph in fold] for fold in folds]


def _folds(corpus: list[Paragraph]) -> Folds:
    """Stretches of the corpus with equally many sentences, and no blank tokens. A huge corpus loses the end of each."""
    numbered = [
        (number, kept)
        for number, paragraph in enumerate(corpus)
        for sentence in paragraph
        if (kept := [each for each in sentence if each.form.strip()])
    ]
    if not numbered:
        raise ValueError("a tokeniser cannot be learned from a corpus with no words")
    share = min(1, _MOST_TOKENS / sum(len(sentence) for _, sentence in numbered))
    count = min(_FOLDS, len(numbered))
    folds = []
    for fold in range(count):
        part = numbered[fold * len(numbered) // count : (fold + 1) * len(numbered) // count]
        paragraphs: dict[int, Paragraph] = {}
        for number, sentence in part[: max(round(share * len(part)), 1)]:
            paragraphs.setdefault(number, []).append(sentence)
        folds.append(list(paragraphs.values()))
    return folds


def _gaps_to_score(folds: list[tuple[Units, Ints]], jackknifed: list[Vocabulary], unspaced: bool) -> tuple[bool, int]:
    """Whether plain gaps can be skipped, as hardly any is more than a token's end; and how many gaps that leaves."""
    tags = np.concatenate([gold for _, gold in folds])
    tables = (attributes(units, others, unspaced) for (units, _), others in zip(folds, jackknifed, strict=True))
    plain = np.concatenate([plain_gaps(units, table) for (units, _), table in zip(folds, tables, strict=True)])
    ends = tags[:, 1] == SENTENCE_END
    if (tags[plain, 0] != TOKEN_END).sum() > 0.001 * len(tags) or ends[plain].sum() > 0.1 * ends.sum():
        return False, len(tags)
    return True, int((~plain).sum())
