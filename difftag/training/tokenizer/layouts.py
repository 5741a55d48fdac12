"""Laying sentences out as people do: running on, wrapped, one to a line, or as lists and headlines."""

from collections.abc import Callable
from itertools import accumulate, pairwise
from random import Random

from difftag.tokenizer.lines import width
from difftag.training.tokenizer.augment import Editor
from difftag.training.tokenizer.gold import Page, Paragraph, Sentence, joined, running, spaced, text_of
from difftag.training.tokenizer.splices import has_stop


class Printer:
    """Makes a different page of the same paragraphs each time."""

    def __init__(self, editor: Editor, unspaced: bool, random: Random) -> None:
        self._editor = editor
        self._unspaced = unspaced
        self._random = random
        self._layouts: dict[Callable[[list[Sentence]], Page], float] = {
            running: 25,
            self._wrapped: 38,
            _one_to_a_line: 15,
            self._paragraph_to_a_line: 3,
            self._heading_and_text: 7,
            self._headlines: 15,
            self._list: 6,
            self._posts: 2,
        }

    def page(self, paragraphs: list[Paragraph], shuffle: bool) -> Page:
        """With `shuffle`, sentences get new neighbours."""
        pages = []
        for paragraph in self._shuffled(paragraphs) if shuffle else paragraphs:
            start = 0
            while start < len(paragraph):
                end = start + self._random.choice((2, 3, 4, 6, 12, 24))
                [layout] = self._random.choices(list(self._layouts), list(self._layouts.values()))
                pages.append(layout([self._varied(each) for each in self._editor.edited(paragraph[start:end])]))
                start = end
        return joined(pages)

    def _shuffled(self, paragraphs: list[Paragraph]) -> list[Paragraph]:
        """One long paragraph, less the sentences that had nothing but the end of their own to end them."""
        sentences = [each for lot in paragraphs for each in lot if has_stop(each) or each is not lot[-1]]
        self._random.shuffle(sentences)
        return [[[*each[:-1], spaced(each[-1], True)] for each in sentences]] if sentences else paragraphs

    def _varied(self, sentence: Sentence) -> Sentence:
        if self._unspaced and has_stop(sentence):
            return [*sentence[:-1], spaced(sentence[-1], self._random.random() < 0.4)]
        return sentence

    def _wrapped(self, sentences: list[Sentence]) -> Page:
        return Page(self._wrap(running(sentences).text, self._margin()), sentences)

    def _paragraph_to_a_line(self, sentences: list[Sentence]) -> Page:
        cuts = [0, *(at for at in range(1, len(sentences)) if self._random.random() < 0.35), len(sentences)]
        return joined([running(sentences[start:end]) for start, end in pairwise(cuts)], "\n")

    def _heading_and_text(self, sentences: list[Sentence]) -> Page:
        layout = self._random.choice((running, self._wrapped))
        return joined([self._headlines(sentences[:1]), layout(sentences[1:])], "\n")

    def _headlines(self, sentences: list[Sentence]) -> Page:
        """A few to a paragraph, since a short run of lines says least about the margin."""
        lines, size = self._clipped(sentences), self._random.choice((2, 3, 4, 12))
        return joined([_one_to_a_line(lines[start : start + size]) for start in range(0, len(lines), size)])

    def _list(self, sentences: list[Sentence]) -> Page:
        page = _one_to_a_line(
            self._editor.items(self._clipped(sentences) if self._random.random() < 0.6 else sentences)
        )
        margin = self._margin()
        if all(map(has_stop, page.sentences)) and self._random.random() < 0.25 and len(sentences) < 7:
            return running(page.sentences)
        return page._replace(text="\n".join(self._wrap(line, margin) for line in page.text.split("\n")))

    def _posts(self, sentences: list[Sentence]) -> Page:
        return _one_to_a_line([self._editor.post(sentence) for sentence in self._clipped(sentences)])

    def _clipped(self, sentences: list[Sentence]) -> list[Sentence]:
        """With no stops, and mostly cut after a long word to much the same width."""
        limit = self._random.choice((55, 60, 70, 85, 1000))
        clipped = []
        for sentence in sentences:
            ends = accumulate(len(form) + space_after for form, _, space_after in sentence)
            fitting = [at for at, end in enumerate(ends) if end <= limit]
            if len(fitting) < len(sentence):
                long = [at for at in fitting if len(sentence[at].form) > 3]
                sentence = sentence[: self._random.choice(long[-1:]) + 1] if long else sentence
            clipped.append(self._editor.headline(sentence))
        return clipped

    def _margin(self) -> int:
        return self._random.randint(*self._random.choice(((40, 80), (60, 80), (60, 120), (60, 120), (60, 200))))

    def _wrap(self, text: str, margin: int) -> str:
        """Now and then the margin wavers, as it does in text that was set in a proportional font."""
        waver = margin // 8 if self._random.random() < 0.15 else 0
        if self._unspaced and text:
            margin = margin * len(text) // max(width(text), 1)
        lines, start = [], 0
        while (limit := start + margin - self._random.randint(0, waver)) < len(text):
            if self._unspaced:
                end = limit
            elif (end := text.rfind(" ", start + 1, limit + 1)) < 0 and (end := text.find(" ", limit)) < 0:
                break
            lines.append(text[start:end])
            start = end + (text[end] == " ")
        return "\n".join([*lines, text[start:]])


def _one_to_a_line(sentences: list[Sentence]) -> Page:
    return Page("\n".join(text_of(sentence).rstrip() for sentence in sentences), sentences)
