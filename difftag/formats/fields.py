"""Which fields of a file of columns hold tags, and of which columns."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from difftag.formats.block import ENTITY_KEYS
from difftag.formats.layout import COLUMN_TITLES, TAG_TITLES, Layout, Sample
from difftag.formats.reader import Expected
from difftag.text import cells as looks
from difftag.text.record import BLANK
from difftag.text.spans import OUTSIDE

_USUAL_CONFIDENCE = 0.6  # at the least, on average


class FieldFinder:
    """Names the fields after the word, by their titles and by what they hold."""

    def __init__(self, sample: Sample, layout: Layout) -> None:
        self.sample, self.layout = sample, layout
        self.words = sample.cells(layout.word)
        keys = () if layout.final else layout.keys  # a final tag is one of the file's tags
        self.after_word = [n for n in range(layout.word + 1, layout.width) if n not in keys]

    def for_learning(self, label: int | None) -> Layout:
        """The label follows a numbered word, and is otherwise last. Lemmas and confidences are never the label."""
        if label is not None:
            return replace(self.layout, label=label, blank_is_outside=self._without_outside(label))
        fields = {COLUMN_TITLES[title]: n for n, title in enumerate(self.sample.titles) if title in COLUMN_TITLES}
        unnamed = [n for n in self.after_word if not self._are_numbers(n)]
        unnamed = [n for n in unnamed if n not in fields.values()] or ([] if fields else self.after_word)
        lemmas = [n for n in unnamed if self._share(n, looks.may_be_lemma) > 0.7]
        if lemmas and len(unnamed) + len(fields) > 1:
            fields.setdefault("lemma", lemmas[-1])
        tags = [n for n in unnamed if n != fields.get("lemma")]
        if len(tags) > 1 and self._all(tags[0], looks.UPOS.__contains__) and self._all(tags[-1], looks.is_bundle):
            between = {"xpos": tags[1]} if len(tags) == 3 else {}
            return replace(self.layout, fields={"upos": tags[0], **between, "feats": tags[-1]} | fields)
        preferred = tags if self.layout.is_numbered and not self.layout.header else tags[::-1]
        if entities := [n for n in preferred if self._all(n, looks.is_entity_label)]:
            fields.setdefault(ENTITY_KEYS[0], entities[0])
        if self.layout.header:  # which may hold tags beside entities
            preferred = self._titled_as_tags([n for n in preferred if n not in entities], fields) or entities
        entity_field = fields.get(ENTITY_KEYS[0])
        outside = None if entity_field is None else self._without_outside(entity_field)
        label = next(iter(preferred), None)
        of_upos = (n for n in tags if label in entities and self._all(n, looks.UPOS.__contains__))
        return replace(self.layout, fields=fields, label=label, upos=next(of_upos, None), blank_is_outside=outside)

    def _titled_as_tags(self, candidates: list[int], fields: dict[str, int]) -> list[int]:
        """A field with a title of the user's own may hold notes. It counts only if no other holds tags."""
        titled = [n for n in candidates if self.sample.titles[n] in TAG_TITLES]
        if titled or fields.keys() - {"lemma"}:
            return titled
        return sorted(candidates, key=lambda n: -len(self._filled[n]))

    def _without_outside(self, n: int) -> int | None:
        """The field, if it has entity labels and empty cells, but no O."""
        cells = set(self.sample.cells(n))
        return n if "" in cells and OUTSIDE not in cells and self._all(n, looks.is_entity_label) else None

    def for_tagging(self, expected: Expected, label: int | None, blanks_are_tags: bool) -> Layout:
        """The fields that hold the model's kinds of tag, and so may be written over. All others are the user's."""
        first = expected.written[0]
        titled = {title: n for n, title in enumerate(self.sample.titles) if title in expected.recognisers}
        fields = {column: n for column, n in titled.items() if self._holds(n, column, expected) or self._is_blank(n)}
        entities = self._entities(expected)
        if label is not None and label not in entities.values():
            fields = {column: n for column, n in fields.items() if n != label} | {first: label}
        free = [n for n in self.after_word if n not in entities.values()]
        for n in free if first not in fields else ():
            is_usual = n == free[-1] or (n == free[0] and self.layout.is_numbered)
            if self._is_blank(n):
                is_label = is_usual and blanks_are_tags and not self.layout.header
            else:
                starts_run = self._run(n + 1, {first: n}, expected) is not None
                is_label = self._holds(n, first, expected) and (is_usual or starts_run)
            if is_label:
                fields[first] = n
                break
        # Entities that come after the tags are a part of their run.
        fields |= {name: n for name, n in entities.items() if n < fields.get(first, self.layout.width)}
        for start in range(max(fields.values()) + 1, self.layout.width) if fields else ():
            is_in_place = start == max(fields.values()) + 1 or self.layout.is_numbered or label is not None
            if is_in_place and (run := self._run(start, fields, expected)) is not None:
                return replace(self.layout, fields=entities | run[0], probabilities=run[1])
        return replace(self.layout, fields=entities | fields)

    def _entities(self, expected: Expected) -> dict[str, int]:
        """The last field that holds a second network's entities. It may lie anywhere, unless a header titles it."""
        if not (name := expected.entities) or self.layout.header:
            return {}
        found = [n for n in self.after_word if not self._is_blank(n) and self._holds(n, name, expected)]
        return {name: found[-1]} if found else {}

    def _run(self, start: int, fields: dict[str, int], expected: Expected) -> tuple[dict[str, int], int] | None:
        """If the line from `start` on is as `tag` ends it: `fields` with those columns, and how many probabilities."""
        found, end = dict(fields), self.layout.width
        for n in range(start, end):
            if self._are_probabilities(n):
                are_all = all(self._all(m, looks.is_probability) or self._is_blank(m) for m in range(n, end))
                return (found, end - n) if are_all and end - n <= len(found) + 1 else None
            fitting = [c for c in expected.recognisers if c not in found and self._holds(n, c, expected)]
            if self.layout.header:  # under which `tag` titles what it adds
                fitting = [c for c in fitting if self.sample.titles[n] == c.lower()]
            if not fitting:
                return None
            found[fitting[0]] = n
        return found, 0

    def _holds(self, n: int, column: str, expected: Expected) -> bool:
        recognises = expected.recognisers[column]
        if self._is_blank(n):
            return column not in expected.free_text and recognises(BLANK, BLANK)
        if column in expected.free_text and not self.layout.header and self._share(n, looks.is_note):
            return False
        # Where only gaps are filled, a misspelt tag is safe, and will be reported as one.
        return self._share(n, recognises) >= (0.5 if expected.keeps or column in expected.free_text else 1)

    @cached_property
    def _filled(self) -> list[list[tuple[str, str]]]:
        """For each field, the cells that are not blank, with their words."""
        pairs = (zip(self.sample.cells(n), self.words, strict=True) for n in range(self.layout.width))
        return [[(cell, word) for cell, word in each if cell not in ("", BLANK)] for each in pairs]

    def _is_blank(self, n: int) -> bool:
        return not self._filled[n]

    def _share(self, n: int, test: Callable[[str, str], bool]) -> float:
        return sum(test(cell, word) for cell, word in self._filled[n]) / max(len(self._filled[n]), 1)

    def _all(self, n: int, test: Callable[[str], bool]) -> bool:
        return self._share(n, lambda cell, _: test(cell)) == 1

    def _are_probabilities(self, n: int) -> bool:
        """Whether a field holds confidences, and not the user's own numbers: by its title, or by their being high."""
        cells = self.sample.cells(n)
        if not all(map(looks.is_probability, cells)):
            return False
        if self.layout.header:
            return self.sample.titles[n].endswith("prob")
        return sum(map(float, cells)) >= _USUAL_CONFIDENCE * len(cells)

    def _are_numbers(self, n: int) -> bool:
        """Whether a field holds probabilities, offsets or the like."""
        is_titled = bool(self.layout.header) and self.sample.titles[n] in ("start", "end", "id")
        return is_titled or all(map(looks.is_probability, self.sample.cells(n)))
