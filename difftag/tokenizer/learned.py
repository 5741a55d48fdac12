"""A tokeniser learned from a treebank. It cuts text into units, and tags the gap after each."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from difftag.arrays import Bools, Ints
from difftag.config.names import LineBreaks
from difftag.text.tokens import Tokens
from difftag.tokenizer.characters import Kind
from difftag.tokenizer.constraints import Odds, cut_units, keep_closers, keep_names
from difftag.tokenizer.expansions import Expansions
from difftag.tokenizer.features import Templates, attributes, plain_gaps
from difftag.tokenizer.full_stops import settle_full_stops
from difftag.tokenizer.keys import Keys, KeyTable
from difftag.tokenizer.lines import LineRules
from difftag.tokenizer.network import GOES_ON, INSIDE, MULTIWORD_END, SENTENCE_END, TOKEN_END, Layers, Network
from difftag.tokenizer.units import Units
from difftag.tokenizer.vocabulary import Vocabulary

_BATCH = 1024  # gaps at a time, so that their features stay in the processor's cache


class Writing(NamedTuple):
    """What holds for all of a treebank's text."""

    unspaced: frozenset[Kind]  # the scripts in which each letter is a unit
    spaced_words: bool  # whether a word may hold a space
    word_keeps_stop: bool  # whether the stop of an abbreviation is part of its token
    cuts_units: bool  # whether `10km` is two tokens
    number_endings: list[str]  # the letters that stay with a number, as in `4th`
    determiners: list[str]  # the common words that mostly come before a noun
    skips_plain_gaps: bool  # whether each of `plain_gaps` just ends a token


@dataclass(frozen=True)
class LearnedTokenizer:
    """A `Tokenizer`. It changes nothing of its own as it works, so threads may share one."""

    writing: Writing
    lines: LineRules
    vocabulary: Vocabulary
    templates: Templates
    network: Network
    expansions: Expansions

    def split(self, text: str, line_breaks: LineBreaks = "auto", before: str = "") -> Tokens:
        """All the tokens of `text`. One that holds white space may hold a line break, where lines are wrapped."""
        if not text or text.isspace():
            return Tokens(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, bool), {})
        units = Units(text, self.writing.unspaced, self.lines.measure(text, line_breaks, before))
        table = attributes(units, self.vocabulary, bool(self.writing.unspaced))
        odds, several = self._odds(units, table)
        self._constrain(text, units, table, odds)
        [lasts] = (odds.inside < 0).nonzero()
        firsts = np.zeros_like(lasts)
        firsts[1:] = lasts[:-1] + 1
        starts, ends = units.starts[firsts], units.ends[lasts]
        [multiword] = several[lasts].nonzero()
        return Tokens(starts, ends, odds.closes[lasts] > 0, self._expand(text, starts, ends, multiword))

    def sure_end(self, text: str, line_breaks: LineBreaks = "auto") -> int:
        """The end of the last line of `text` that ends a sentence whatever follows, or else 0."""
        return self.lines.sure_end(text, line_breaks)

    def _odds(self, units: Units, table: Keys) -> tuple[Odds, Bools]:
        """What the network makes of each gap, and whether a token that ends there is several words."""
        gaps = (~plain_gaps(units, table)).nonzero()[0] if self.writing.skips_plain_gaps else units.places
        odds, several = Odds(*np.full((2, len(units)), -np.inf)), np.zeros(len(units), bool)
        for start in range(0, len(gaps), _BATCH):
            batch = gaps[start : start + _BATCH]
            token, sentence = self.network.scores(self.templates.features(units, table, batch)).transpose(1, 2, 0)
            odds.inside[batch] = token[INSIDE] - np.maximum(token[TOKEN_END], token[MULTIWORD_END])
            odds.closes[batch] = sentence[SENTENCE_END] - sentence[GOES_ON]
            several[batch] = token[MULTIWORD_END] > token[TOKEN_END]
        return odds, several

    def _constrain(self, text: str, units: Units, table: Keys, odds: Odds) -> None:
        keep_closers(units, odds)
        keep_names(text, units, odds)
        if self.writing.cuts_units:
            cut_units(text, units, odds, self.writing.number_endings)
        if self.writing.word_keeps_stop:
            settle_full_stops(text, units, table, odds, self.writing.determiners)
        odds.inside[units.last if self.writing.spaced_words else units.spaced] = -np.inf
        odds.closes[units.last] = np.inf

    def _expand(self, text: str, starts: Ints, ends: Ints, chosen: Ints) -> dict[int, tuple[str, ...]]:
        """The words of those chosen tokens that have several."""
        forms = [text[start:end] for start, end in zip(starts[chosen].tolist(), ends[chosen].tolist(), strict=True)]
        words = {form: self.expansions.words(form) for form in set(forms)}
        return {index: words[form] for index, form in zip(chosen.tolist(), forms, strict=True) if len(words[form]) > 1}

    def stored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """A description fit for JSON, and numeric arrays."""
        description = {
            "writing": self.writing._asdict() | {"unspaced": sorted(kind.name for kind in self.writing.unspaced)},
            "stops": self.lines.stops,
            "full_words": sorted(self.lines.full_words),
            "templates": self.templates.templates,
            "expansions": self.expansions._asdict(),
        }
        arrays = {
            "words": self.vocabulary.entries.keys,
            "facts": self.vocabulary.facts,
            "features": self.network.features.keys,
            "vectors": self.network.vectors,
            **self.network.layers._asdict(),
        }
        return description, arrays

    @classmethod
    def from_stored(cls, description: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> Self:
        layers = Layers(*(arrays[name] for name in Layers._fields))
        unspaced = frozenset(Kind[name] for name in description["writing"]["unspaced"])
        return cls(
            writing=Writing(**description["writing"] | {"unspaced": unspaced}),
            lines=LineRules(description["stops"], frozenset(description["full_words"])),
            vocabulary=Vocabulary(KeyTable(arrays["words"]), arrays["facts"]),
            templates=Templates(description["templates"]),
            network=Network(KeyTable(arrays["features"]), arrays["vectors"], layers),
            expansions=Expansions(**description["expansions"]),
        )
