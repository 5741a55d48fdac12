"""What a cell of a table looks like, for files that do not say what their columns hold."""

import re

from difftag.text.spans import is_label

UPOS = frozenset("ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split())

NO_LEMMA = frozenset({"<unknown>", "@card@", "@ord@"})
"""What TreeTagger writes in place of a lemma."""

_CHUNK_TYPES = frozenset("NP VP PP ADJP ADVP SBAR PRT CONJP".split())  # syntactic chunks are written like entities
_BUNDLE = re.compile(r"[A-Z][\w\[\]]*=[A-Z0-9][\w,]*(?:\|[A-Z][\w\[\]]*=[A-Z0-9][\w,]*)*")
_PROBABILITY = re.compile(r"0\.[0-9]{3}|1\.000")


def is_entity_label(cell: str) -> bool:
    return is_label(cell) and cell[2:] not in _CHUNK_TYPES


def is_bundle(cell: str) -> bool:
    return bool(_BUNDLE.fullmatch(cell))


def is_probability(cell: str) -> bool:
    """Whether a cell is a confidence, as difftag writes them."""
    return bool(_PROBABILITY.fullmatch(cell))


def may_be_lemma(cell: str, word: str) -> bool:
    """Whether a cell starts as the word does. Most lemmas do, in any language, and few tags or notes."""
    size = min(2, len(word))
    return cell[:size].lower() == word[:size].lower() or cell in NO_LEMMA


def is_note(cell: str, word: str) -> bool:
    """Whether a cell among lemmas is rather a remark: unlike its word, it has spaces, capitals or a question mark."""
    marks = (mark in cell and mark not in word for mark in " ?!")
    return not may_be_lemma(cell, word) and (any(marks) or (len(cell) > 2 and cell.isupper() and not word.isupper()))
