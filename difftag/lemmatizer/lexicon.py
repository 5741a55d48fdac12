"""The lexicon: how often training saw each form with each lemma and tags."""

from dataclasses import dataclass

import numpy as np

from difftag.arrays import Ints
from difftag.lemmatizer.tables import SPREAD, Index, Strings, Table
from difftag.lemmatizer.words import contexts_of
from difftag.text.hashing import Hashes


@dataclass(eq=False)
class Lexicon(Table):
    """Entries, which can be found by their form, their lemma or their stem."""

    forms: Strings  # folded
    lemmas: Strings  # folded
    listed: Strings  # for each lemma, its `LISTED` casing, or nothing
    tags: Hashes  # (sets of tags, 2): the first tag, and all tags together

    # A row for each entry:
    form_ids: Ints
    lemma_ids: Ints
    tag_ids: Ints
    shapes: Ints  # of the word
    casings: Ints  # of the lemma
    stems: Ints  # how many letters form and lemma share at their start
    counts: Ints

    def __post_init__(self) -> None:
        substrings = self.forms.substrings()
        starts = self.forms.starts.take(self.form_ids)
        self.lemma_hashes = self.lemmas.hashes().take(self.lemma_ids)
        self.form_hashes = substrings(starts, self.forms.ends.take(self.form_ids))
        self.by_form = Index(self.form_hashes)
        self.by_stem = Index(substrings(starts, starts + self.stems))
        self.by_lemma = Index(self.lemma_hashes)
        self._contexts = contexts_of(self.tags.take(self.tag_ids, axis=0), self.shapes.astype(np.uint64))

    def corrected(self, new: "Lexicon") -> "Lexicon":
        """With the `new` entries, and without its own that give the same form and first tag another lemma."""
        questions, asked = (each.form_hashes + each.tags[each.tag_ids, 0] for each in (self, new))
        agrees = np.isin(questions * SPREAD + self.lemma_hashes, asked * SPREAD + new.lemma_hashes)
        kept = agrees | ~np.isin(questions, asked)

        def joined(name: str, shift: int = 0) -> Ints:
            return np.concatenate([getattr(self, name)[kept], getattr(new, name) + shift])

        return Lexicon(
            self.forms + new.forms,
            self.lemmas + new.lemmas,
            self.listed + new.listed,
            np.concatenate([self.tags, new.tags]),
            joined("form_ids", len(self.forms.lengths)),
            joined("lemma_ids", len(self.lemmas.lengths)),
            joined("tag_ids", len(self.tags)),
            *map(joined, ("shapes", "casings", "stems", "counts")),
        )

    def tally(self, entries: Ints, contexts: Hashes, groups: Ints, size: int) -> Ints:  # (size, kinds of context)
        """Add up the counts of entries in `size` groups, once for each kind of context.

        Each entry comes with its group, and with the contexts of a word. It counts where it has the same context.
        """
        if not len(entries):
            return np.zeros((size, contexts.shape[1]), np.int64)
        counts = (self._contexts.take(entries, axis=0) == contexts) * self.counts.take(entries)[:, None]
        return _add_rows(counts, groups, size)


def _add_rows(rows: Ints, groups: Ints, size: int) -> Ints:
    """The sum of the rows in each of `size` groups."""
    width = rows.shape[1]
    sums = np.zeros(size * width, np.int64)
    np.add.at(sums, (groups[:, None] * width + np.arange(width)).ravel(), rows.ravel())
    return sums.reshape(size, width)
