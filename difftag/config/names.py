"""The names of tasks, formats, schemes and columns, which recipes and options share."""

from collections.abc import Iterable
from typing import Literal

Task = Literal["tag", "ner", "segment"]
FormatName = Literal["conllu", "columns", "vertical", "text", "raw", "slash", "jsonl", "xml"]
OutputName = Literal["conllu", "vertical", "csv", "jsonl", "columns", "slash"]
SchemeName = Literal["iob1", "iob2", "bioes", "bilou"]
LineBreaks = Literal["auto", "end", "ignore"]

SPLITS = ("train", "dev", "test")
UD_COLUMNS = ("upos", "xpos", "feats", "lemma")


def column_names(names: Iterable[str]) -> tuple[str, ...]:
    """`UPOS` is `upos`. Keys in MISC keep their case."""
    return tuple(name.lower() if name.lower() in UD_COLUMNS else name for name in names)
