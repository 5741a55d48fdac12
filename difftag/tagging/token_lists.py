"""Results as the `conllu` library's `TokenList`, written by the same code as the command's CoNLL-U."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
from conllu import Metadata, Token, TokenList
from conllu.parser import DEFAULT_FIELD_PARSERS, parse_dict_value
from conllu.serializer import serialize_field

from difftag.formats import confidence, misc
from difftag.formats.conllu import FIELDS
from difftag.formats.writers.conllu import as_conllu
from difftag.tagging.results import Tagged
from difftag.tagging.sentences import word_tokens
from difftag.text.record import BLANK, Record
from difftag.text.running import Outline, RunningText


def as_token_list(tagged: Tagged) -> TokenList:
    if isinstance(tagged.source, TokenList):
        return _filled(deepcopy(tagged.source), _as_record(tagged))
    if not tagged.words:
        return TokenList([])
    comment, *lines = as_conllu(replace(_as_record(tagged), text=_running_text(tagged)))[0].split("\n")
    metadata = {"text": comment.removeprefix("# text = ")} if tagged.offsets else {}
    return TokenList([_token(line.split("\t")) for line in lines], Metadata(metadata))


def _token(cells: list[str]) -> Token:
    parsers = DEFAULT_FIELD_PARSERS
    return Token({name: parsers[name](cells, i) if name in parsers else cells[i] for i, name in enumerate(FIELDS)})


def _filled(sentence: TokenList, reading: Record) -> TokenList:
    tokens, keyed = word_tokens(sentence), {}
    for column, tags in reading.tags.items():
        if column in FIELDS or any(column in token for token in tokens):
            for token, tag in zip(tokens, tags, strict=True):
                token[column] = DEFAULT_FIELD_PARSERS[column]([tag], 0) if column in DEFAULT_FIELD_PARSERS else tag
        else:
            keyed[column] = tags
    keyed = {key: [""] * len(tokens) for key in confidence.outdated_by(reading)} | keyed | confidence.notes_of(reading)
    before = [serialize_field(token.get("misc")) or BLANK for token in tokens]
    for token, old, new in zip(tokens, before, misc.with_keys(before, keyed), strict=True):
        if new != old:
            token["misc"] = parse_dict_value(new)
    return sentence


def _as_record(tagged: Tagged) -> Record:
    chances = None
    if tagged.entity_column and tagged.confidence:
        chances = np.full(len(tagged), np.nan)
        for entity in tagged.entities:
            chances[entity.start : entity.end] = entity.probability
    of_columns = {name: np.array(values) for name, values in tagged.confidence.items()}
    return Record(
        tagged.words, np.array([len(tagged)]), None, tagged.columns, of_columns, tagged.entity_column, chances
    )


def _running_text(tagged: Tagged) -> RunningText:
    if not tagged.offsets:
        places = np.arange(len(tagged))
        return RunningText.of_tokens(tagged.words, places >= 0, places, Outline.flat(1), (places, places))
    starts, ends = np.array(tagged.offsets).T
    left = starts[0]
    text = tagged.source[left : ends[-1] + 1]  # with the character that shows whether a space follows
    return RunningText(text, starts - left, ends - left, Outline.flat(1), starts, ends)
