"""Writing any input as CoNLL-U."""

from itertools import repeat

import numpy as np

from difftag.formats import confidence, misc
from difftag.formats.conllu import FIELDS
from difftag.formats.writers.writer import Converter, Copy, Place, by_sentence
from difftag.text.batches import positions_of
from difftag.text.record import BLANK, Record

_SPACING = np.array(["SpaceAfter=No", BLANK], object)
_ESCAPES = str.maketrans({" ": r"\s", "\t": r"\t", "\r": r"\r", "\n": r"\n", "|": r"\p", "\\": r"\\"})


class ConlluWriter(Converter):
    """Sentences under their `sent_id` and `text`. With `offsets`, MISC says enough to rebuild the input."""

    names_every_input = False

    def __init__(self, offsets: bool = False) -> None:
        super().__init__()
        self.offsets = offsets

    def sentences(self, reading: Record) -> list[str]:
        return as_conllu(reading, self.offsets)

    def placed(self, sentence: list[Copy], place: Place) -> str:
        head = "" if place.document is None else f"# newdoc id = {place.document}\n"
        head += "# newpar\n" if place.opens_paragraph else ""
        if not sentence[0].facts:
            return f"{head}# sent_id = {place.id}\n{sentence[0].text}\n\n"
        for number, (text, facts) in enumerate(sentence, 1):
            comment, _, lines = text.partition("\n")
            noted = "".join(f"# {key} = {value}\n" for key, value in facts.items())
            head += f"# sent_id = {place.id}{f'.{number}' if number > 1 else ''}\n{comment}\n{noted}{lines}\n\n"
        return head

    def skipped(self, text: str) -> str:
        return "".join(f"# skipped = {line}\n" for line in text.replace("\r", "").split("\n") if line)


def as_conllu(reading: Record, offsets: bool = False) -> list[str]:
    """Each sentence as its `# text` and the lines of its tokens and words."""
    text, places = reading.running, positions_of(reading.lengths) + 1
    of_tokens = _with_offsets(reading) if offsets else _SPACING[text.spaced.astype(int)].tolist()
    forms, of_words = list(reading.words), list(of_tokens)
    spaces = np.array(["", " "], object)[text.spaced.astype(int)].tolist()
    for first, size in text.multiword_tokens:
        forms[first : first + size] = [text.form(first), *[""] * (size - 1)]
        of_words[first : first + size], spaces[first : first + size - 1] = [BLANK] * size, [""] * (size - 1)

    keyed = {key: tags for key, tags in reading.tags.items() if key not in FIELDS} | confidence.notes_of(reading)
    ids = np.array(list(map(str, range(places.max() + 1))), object)[places].tolist()
    cells = {**reading.tags, "id": ids, "form": reading.words, "misc": misc.with_keys(of_words, keyed)}
    lines = list(map("\t".join, zip(*(cells.get(field) or repeat(BLANK) for field in FIELDS), strict=False)))
    for first, size in text.multiword_tokens:
        token = [f"{places[first]}-{places[first] + size - 1}", forms[first], *[BLANK] * 7, of_tokens[first]]
        lines[first] = "\t".join(token) + "\n" + lines[first]

    texts = by_sentence(reading, list(map(str.__add__, forms, spaces)), "")
    return [f"# text = {a.rstrip(' ')}\n{b}" for a, b in zip(texts, by_sentence(reading, lines), strict=True)]


def _with_offsets(reading: Record) -> list[str]:
    """The MISC of each word's token, as UDPipe writes it: the white space around it, and its range."""
    text = reading.running
    cells = list(map("TokenRange={}:{}".format, text.file_starts.tolist(), text.file_ends.tolist()))
    if not text.is_verbatim:
        return [cell if spaced else f"SpaceAfter=No|{cell}" for cell, spaced in zip(cells, text.spaced, strict=True)]
    whole, starts, ends = text.text, text.starts.tolist(), text.ends.tolist()
    for i, (start, end, space_end) in enumerate(zip(starts, ends, text.space_ends.tolist(), strict=True)):
        token, after = whole[start:end], whole[end:space_end]
        if token != reading.words[i] and token != text.form(i):
            cells[i] = f"SpacesInToken={token.translate(_ESCAPES)}|{cells[i]}"
        if i == 0 and 0 < start == text.file_starts[0] and whole[:start].isspace():  # the file starts with it
            cells[i] = f"SpacesBefore={whole[:start].translate(_ESCAPES)}|{cells[i]}"
        if after != " ":
            cells[i] = f"SpacesAfter={after.translate(_ESCAPES)}|{cells[i]}" if after else f"SpaceAfter=No|{cells[i]}"
    return cells
