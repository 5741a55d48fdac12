"""The tokens and labels of one JSON object, as Prodigy, doccano, Hugging Face datasets and `tag` write them."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from difftag.arrays import Ints
from difftag.config.names import UD_COLUMNS
from difftag.errors import quote
from difftag.formats.block import ENTITY_KEYS, LABEL
from difftag.text.record import BLANK
from difftag.text.spans import OUTSIDE
from difftag.text.tokens import Tokens

_SPAN_KEYS = ("spans", "label", "labels", "entities")
# A list beside `tokens`, and the column that it holds.
_TAG_KEYS = {
    **{name: name for name in UD_COLUMNS},
    "lemmas": "lemma",
    "ner": "ner",
    "ner_tags": "ner",
    **dict.fromkeys(["pos", "pos_tags", "tags", "labels"], LABEL),
}


class RecordError(ValueError):
    """What is wrong with one object."""


class Mention(NamedTuple):
    """An entity, as a range of characters."""

    start: int
    end: int
    type: str


def text_and_tokens(data: dict[str, Any], is_labelled: bool) -> tuple[str, Tokens | None]:
    """An object's text, and its tokens if it lists them. A text that was changed since its tagging is cut anew."""
    if tagged_words(data) and isinstance(data.get("text"), str):
        try:
            return data["text"], _tagged_tokens(data)
        except RecordError:
            if is_labelled:
                raise
    if "tokens" not in data or (data["tokens"] is None and isinstance(data.get("text"), str)):
        return data["text"], None
    listed = data["tokens"]
    words: list[Any] = [None]
    if isinstance(listed, list):
        words = [token.get("text") if isinstance(token, dict) else token for token in listed]
    if not all(isinstance(word, str) for word in words):
        raise RecordError("`tokens` must be a list of words")
    text = data["text"] if isinstance(data.get("text"), str) else " ".join(words)
    starts, ends, place = [], [], 0
    for word in words:
        word = word.strip()
        if not word and isinstance(listed[0], dict):  # Prodigy lists line breaks as tokens
            continue
        start = text.find(word, place)
        if not word or start < 0 or text[place:start].strip():
            raise RecordError(f"the token {quote(word)} is {'not next in the text' if word else 'empty'}")
        starts.append(start)
        ends.append(place := start + len(word))
    if text[place:].strip():
        raise RecordError(f"the text goes on after the last token, with {quote(text[place:])}")
    closes = np.arange(len(starts)) == len(starts) - 1
    return text, Tokens(np.array(starts, np.int64), np.array(ends, np.int64), closes, {})


def _tagged_sentences(data: dict[str, Any]) -> list[list[dict[str, Any]]]:
    """The words of each sentence, if the object is as `tag` writes it."""
    sentences = data.get("sentences")
    if not isinstance(sentences, list):
        return []
    if not all(isinstance(sentence, dict) and isinstance(sentence.get("words"), list) for sentence in sentences):
        return []
    found = [sentence["words"] for sentence in data["sentences"] if sentence["words"]]
    return found if all(isinstance(word, dict) for words in found for word in words) else []


def tagged_words(data: dict[str, Any]) -> list[dict[str, Any]]:
    """The words of an earlier tagging."""
    return [word for sentence in _tagged_sentences(data) for word in sentence]


def _tagged_tokens(data: dict[str, Any]) -> Tokens:
    ranges: list[tuple[int, int]] = []
    forms: list[list[str]] = []
    lasts = []
    for words in _tagged_sentences(data):
        for i, word in enumerate(words):
            start, end, form = word.get("start"), word.get("end"), word.get("form")
            if i and (start, end) == ranges[-1] and isinstance(form, str) and form.strip():
                forms[-1].append(form)
                continue
            least = ranges[-1][1] if ranges else 0
            if not (type(start) is type(end) is int and least <= start < end <= len(data["text"]) and form):
                raise RecordError(f"the word {quote(str(form))} has no place of its own in the text")
            ranges.append((start, end))
            forms.append([str(form)])
        lasts.append(len(ranges) - 1)
    starts, ends = np.array(ranges, np.int64).T
    text, gaps = data["text"], zip([0, *ends.tolist()], [*starts.tolist(), None], strict=True)
    pairs = ((text[start:end], words[0]) for (start, end), words in zip(ranges, forms, strict=True) if len(words) == 1)
    if any(text[start:end].strip() for start, end in gaps) or any(a.split() != b.split() for a, b in pairs):
        raise RecordError("the words of `sentences` are not those of `text`")
    expansions = {i: tuple(words) for i, words in enumerate(forms) if len(words) > 1}
    return Tokens(starts, ends, np.isin(np.arange(len(ranges)), lasts), expansions)


def listed_tags(data: dict[str, Any], size: int, is_labelled: bool) -> dict[str, list[str]]:
    """The tags of an object's `size` words, by column."""
    words = tagged_words(data)
    if len(words) == size > 0:
        names = [key for key, value in words[0].items() if key != "form" and isinstance(value, str)]
        return {name: [str(word.get(name) or BLANK) for word in words] for name in names}
    columns = {}
    for key, name in _TAG_KEYS.items():
        tags = data.get(key)
        if not isinstance(tags, list) or any(isinstance(tag, list | dict) for tag in tags) or (size and not tags):
            continue
        if len(tags) == size and all(tag is None or isinstance(tag, str) for tag in tags):
            columns[name] = [" ".join((tag or "").split()) or BLANK for tag in tags]
        elif is_labelled and len(tags) != size:
            raise RecordError(f"`{key}` has {len(tags)} tags for {size} tokens")
        elif is_labelled and not any(isinstance(tag, str) for other in _TAG_KEYS for tag in _first_of(data.get(other))):
            raise RecordError(f"`{key}` holds numbers; export the tags' names, with the dataset's `int2str`")
    return columns


def _first_of(value: Any) -> list[Any]:
    return value[:1] if isinstance(value, list) else []


def mentions(data: dict[str, Any], text: str) -> list[Mention] | None:
    """An object's entities, or None if it does not say."""
    sentences = _tagged_sentences(data)
    has_predictions = bool(sentences) and any(key in sentences[0][0] for key in ENTITY_KEYS)
    keys = [key for key in _SPAN_KEYS if isinstance(data.get(key), list) and not any(map(_is_tag, data[key]))]
    if has_predictions and "entities" in keys:
        keys = ["entities"]
    elif sentences and data.get("entities") == []:  # written by a model that finds none
        keys.remove("entities")
    if not keys:
        return [] if data.get("answer") == "accept" else None
    return [_mention(span, len(text)) for span in max((data[key] for key in keys), key=len)]


def _is_tag(item: Any) -> bool:
    return not isinstance(item, list | dict)


def _mention(span: Any, size: int) -> Mention:
    if isinstance(span, dict):
        edges = [span.get(edge, span.get(f"{edge}_offset")) for edge in ("start", "end")]
        span = [*edges, span.get("label", span.get("type"))]
    start, end, kind = [*span, None, None, None][:3]
    if not (type(start) is type(end) is int and isinstance(kind, str) and kind.strip()):
        raise RecordError(f"expected a span's start, end and label, found {quote(str(span))}")
    if not 0 <= start < end <= size:
        raise RecordError(f"the span {start}:{end} is not within the text, which has {size} characters")
    return Mention(start, end, " ".join(kind.split()))


def kept_together(tokens: Tokens, mentions: Sequence[list[Mention] | None], origins: Ints) -> Tokens:
    """The tokens, with no sentence ending inside an entity."""
    closes = tokens.closes.copy()
    for spans, origin in zip(mentions, origins.tolist(), strict=False):
        for start, end, _ in spans or ():
            first, after = tokens.ends.searchsorted(origin + start, "right"), tokens.starts.searchsorted(origin + end)
            closes[first : max(first, after - 1)] = False
    return tokens._replace(closes=closes)


def only_entities(tags: list[str]) -> list[str]:
    """Tags with every O blank, but for the one that ends an entity."""
    return [BLANK if before == tag == OUTSIDE else tag for before, tag in zip([OUTSIDE, *tags], tags, strict=False)]


def with_other_keys(entities: list[dict[str, Any]], data: dict[str, Any]) -> list[dict[str, Any]]:
    """New entities. One that the object's `entities` had already keeps its other keys, such as an id."""
    old = {}
    for span in data["entities"] if isinstance(data.get("entities"), list) else ():
        with suppress(RecordError):
            if isinstance(span, dict):
                old[_mention(span, sys.maxsize)] = {key: span[key] for key in span if key != "probability"}
    return [old.get(Mention(each["start"], each["end"], each["type"]), {}) | each for each in entities]


def as_tags(spans: list[Mention], starts: Ints, ends: Ints, text: str) -> tuple[list[str], list[str]]:
    """IOB2 tags for words with these ranges, and what had to be changed to get them. Longer spans come first."""
    tags, flaws = [OUTSIDE] * len(starts), []
    for start, end, kind in sorted(set(spans), key=lambda span: (span.start - span.end, span)):
        first, after = int(ends.searchsorted(start, "right")), int(starts.searchsorted(end))
        shown = f"the span {quote(text[start:end])} at {start}:{end}"
        if first >= after or set(tags[first:after]) != {OUTSIDE}:
            flaws.append(f"{shown} {'holds no word' if first >= after else 'overlaps another'}, and is left out")
            continue
        if starts[first] < start or ends[after - 1] > end:
            flaws.append(f"{shown} cuts a word, and is widened to {quote(text[starts[first] : ends[after - 1]])}")
        tags[first:after] = [f"B-{kind}", *[f"I-{kind}"] * (after - first - 1)]
    return tags, flaws
