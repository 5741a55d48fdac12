"""Rewriting sentences to hold what treebanks lack. Every word comes from the corpus, so this suits any language."""

from collections.abc import Callable
from random import Random

from difftag.text.tokens import Token
from difftag.training.tokenizer.abbreviations import (
    abbreviated,
    with_numbered_end,
    with_qualifier,
    with_short_end,
    with_title,
)
from difftag.training.tokenizer.conventions import Conventions
from difftag.training.tokenizer.gold import Sentence, spaced, token
from difftag.training.tokenizer.splices import (
    capitalised,
    enclosed,
    followed,
    has_stop,
    loosened,
    plain_words,
    replaced,
)

_EDITED = 0.35  # the share of sentences that get an edit
_EDITED_OF_FEW = 0.6  # the same in a corpus that is too small to show much by itself
_FEW = 300  # sentences
_QUOTES = ('""', '""', '""', '""', "''", "«»", "«»")
_STRAYS = (*",,,;:", "🙂", "👍🏽", "™", "†")
_BULLETS = ("-", "-", "-", "*", "*", "•", "–", "+")
_SMILEYS = (":)", ":)", ":D", ";)", ":(", ":-)", "🙂")


class Editor:
    """Makes random changes to sentences, and tokenises what it adds as the corpus would."""

    def __init__(self, sentences: list[Sentence], conventions: Conventions, random: Random) -> None:
        self._sentences = sentences
        self._conventions = conventions
        self._random = random
        self._share = _EDITED_OF_FEW if len(sentences) < _FEW else _EDITED
        self._edits: dict[Callable[[Sentence], Sentence], float] = {
            self._abbreviation: 8,
            self._qualifier: 1.5,
            self._title: 2,
            self._numbered_end: 2,
            self._short_end: 4.5,
            self._count_first: 0.5,
            self._late_start: 1,
            self._dash: 1,
            self._quotation: 2 * conventions.quotation_ends,
            self._quotation_with_speaker: 3,
            self._footnote: 1.5,
            self._italics: 1.5,
            self._handle: 1.5,
            self._stray_mark: 1,
            self._other_stop: 4 if conventions.lacks_questions and len(sentences) < _FEW else 1,
            self._capitals: 2,
            self._unit: 1 * conventions.cuts_units,
            self._clitics: 4 * bool(conventions.clitics),
            self._number: 0.7 * bool(conventions.number_marks),
            self._new_word: 2,
            self._prefix: 1 * bool(conventions.prefixes),
        }

    def edited(self, sentences: list[Sentence]) -> list[Sentence]:
        """Now and then with a change, if the one that was drawn applies."""
        edited, edit = [], None
        for sentence in map(self._recased, map(self._stand_in, sentences)):
            if edit == self._short_end and self._random.random() < 0.6:  # the hardest start for such an end
                edit = self._random.choice((self._count_first, self._count_first, self._name_first))
            elif self._random.random() < self._share:
                [edit] = self._random.choices(list(self._edits), list(self._edits.values()))
            else:
                edit = None
            edited.append(edit(sentence) if edit else sentence)
        return edited

    def headline(self, sentence: Sentence) -> Sentence:
        """With no stop, and now and then in title case."""
        sentence = sentence[:-1] if has_stop(sentence) else sentence
        if self._random.random() < 0.2:
            shortest = self._random.choice((1, 4))
            return [capitalised([each])[0] if len(each.form) >= shortest else each for each in sentence]
        return sentence

    def items(self, sentences: list[Sentence]) -> list[Sentence]:
        """As a list, with bullets or numbers."""
        if self._random.random() < 0.5:
            bullet = token(self._random.choice(_BULLETS))
            return [[bullet, *sentence] for sentence in sentences]
        mark, first = self._random.choice("...)"), self._random.choice((1, 1, 8))
        if mark == "." and self._conventions.number_keeps_stop:
            return [[token(f"{number}."), *sentence] for number, sentence in enumerate(sentences, first)]
        return [[token(str(number), False), token(mark), *each] for number, each in enumerate(sentences, first)]

    def post(self, sentence: Sentence) -> Sentence:
        """As on social media: after a mention, in lower case, and perhaps with a smiley or a hashtag."""
        words = [each.form.lower() for each in sentence if each.form.isalpha()]
        if not words:
            return sentence
        first = sentence[0]._replace(form=self._random.choice((sentence[0].form, sentence[0].form.lower())))
        post = [token(f"@{self._random.choice(words)}"), first, *sentence[1:]]
        ending = self._random.choice(("", "", self._random.choice(_SMILEYS), f"#{self._random.choice(words)}"))
        return [*post[:-1], spaced(post[-1], True), token(ending)] if ending else post

    def _abbreviation(self, sentence: Sentence) -> Sentence:
        return abbreviated(sentence, self._conventions, self._random)

    def _qualifier(self, sentence: Sentence) -> Sentence:
        return with_qualifier(sentence, self._conventions, self._random)

    def _title(self, sentence: Sentence) -> Sentence:
        return with_title(sentence, self._conventions, self._random)

    def _numbered_end(self, sentence: Sentence) -> Sentence:
        return with_numbered_end(sentence, self._conventions, self._random)

    def _short_end(self, sentence: Sentence) -> Sentence:
        return with_short_end(sentence, self._conventions, self._random)

    def _count_first(self, sentence: Sentence) -> Sentence:
        """`20 people got out.` A number and what it counts take the place of the first word."""
        if len(sentence) < 3 or not sentence[0].form.isalpha() or not self._conventions.counted:
            return sentence
        return [token(self._digits(3)), *replaced(sentence, 0, self._random.choice(self._conventions.counted))]

    def _name_first(self, sentence: Sentence) -> Sentence:
        if not sentence[0].form.isalpha() or not self._conventions.names:
            return sentence
        return replaced(sentence, 0, self._random.choice(self._conventions.names))

    def _recased(self, sentence: Sentence) -> Sentence:
        """For a corpus in lower case: mostly with a capital at the start, and perhaps with one as if for a name."""
        if not self._conventions.lacks_capitals or self._random.random() < 0.3:
            return sentence
        return capitalised(capitalised(sentence), self._random.choice((0, 0, 0, self._random.randrange(len(sentence)))))

    def _late_start(self, sentence: Sentence) -> Sentence:
        """Without its first words, since a small corpus shows few of the words that can start a sentence."""
        words = [at for at in plain_words(sentence[:-2]) if sentence[at].form.islower()]
        return capitalised(sentence[self._random.choice(words) :]) if words else sentence

    def _dash(self, sentence: Sentence) -> Sentence:
        """`wait--no` or `It is so.--I know`: a dash with no spaces, as in older books."""
        ends = [at for at in plain_words(sentence) if at and sentence[at - 1].form.isalpha()]
        if not ends or not has_stop(sentence):
            return sentence
        end = self._random.choice((self._random.choice(ends), len(sentence)))
        dash = token(self._random.choice(("--", "—")), False)
        return [*sentence[: end - 1], spaced(sentence[end - 1], False), dash, *sentence[end:]]

    def _quoted(self, sentence: Sentence, pair: str) -> Sentence:
        quoted = enclosed(sentence, pair)
        return loosened(quoted) if pair == "«»" and self._random.random() < 0.6 else quoted

    def _quotation(self, sentence: Sentence) -> Sentence:
        if not has_stop(sentence):
            return sentence
        if self._random.random() < 0.3:
            sentence = self._other_stop(sentence)
        pair = self._random.choice((*_QUOTES, "()"))
        return self._quoted(sentence, pair)

    def _quotation_with_speaker(self, sentence: Sentence) -> Sentence:
        """`"Is it raining?" Martha asked.` Who speaks, and how, is the start of some other sentence."""
        other = self._random.choice(self._sentences)
        size = self._random.choice((2, 2, 2, 3))
        if not has_stop(sentence) or len(other) <= size or not all(each.form.isalpha() for each in other[:size]):
            return sentence
        speaker, draw = other[:size], self._random.random()
        if draw < 0.5 and self._conventions.names:
            speaker[0] = token(self._random.choice(self._conventions.names))
        elif draw < 0.7:
            speaker = self._random.choice((speaker, other[:-1]))
            speaker[0] = speaker[0]._replace(form=speaker[0].form.lower())
        speaker[-1] = spaced(speaker[-1], sentence[-1].space_after)
        if draw < 0.1 and self._conventions.titles:
            speaker.insert(0, token(self._random.choice(self._conventions.titles)))
        pair = self._random.choice(_QUOTES)
        marks = "???!!," if self._conventions.quotation_ends else "?!,.."
        said = self._quoted([*sentence[:-1], token(self._random.choice(marks))], pair)
        return [*said, *followed(speaker, self._conventions.stop)]

    def _footnote(self, sentence: Sentence) -> Sentence:
        """`It floods.[2][3]` or `It floods.²`, or the same after a comma."""
        if not has_stop(sentence):
            return sentence
        end = self._random.choice(
            [at + 1 for at, each in enumerate(sentence) if each.form == ","] + [len(sentence)] * 3
        )
        marks = [self._random.choice("¹²³*†")]
        if self._random.random() < 0.85:
            numbers = self._random.sample(range(1, self._random.choice((10, 40))), self._random.choice((1, 1, 2, 3)))
            marks = [mark for number in numbers for mark in ("[", str(number), "]")]
        return [*followed(sentence[:end], *marks), *sentence[end:]]

    def _italics(self, sentence: Sentence) -> Sentence:
        """`_not_` or `*at all*`."""
        if not (words := plain_words(sentence)):
            return sentence
        start = self._random.choice([*words, words[-1]])
        end = start + 1 + (start + 1 in words and self._random.random() < 0.3)
        mark = self._random.choice("___*")
        return [*sentence[:start], *enclosed(sentence[start:end], 2 * mark), *sentence[end:]]

    def _handle(self, sentence: Sentence) -> Sentence:
        """A mention or a hashtag in place of a word."""
        if not (words := plain_words(sentence)):
            return sentence
        at = self._random.choice([*words, words[0]])
        name = self._random.choice((sentence[at].form, sentence[at].form.lower()))
        number = self._digits(4)
        ending = self._random.choice(("", "", "", "", number, f"_{number}", f"_{sentence[words[-1]].form}"))
        return replaced(sentence, at, self._random.choice("@#") + name + ending)

    def _stray_mark(self, sentence: Sentence) -> Sentence:
        """A mark after a word, or a pair around it, for a corpus with little punctuation."""
        if not (words := [at for at in plain_words(sentence[:-1]) if sentence[at].space_after]):
            return sentence
        at = self._random.choice(words)
        if self._random.random() < 0.7:
            return [*followed(sentence[: at + 1], self._random.choice(_STRAYS)), *sentence[at + 1 :]]
        pair = self._random.choice(("()", '""'))
        return [*sentence[:at], *enclosed([sentence[at]], pair), *sentence[at + 1 :]]

    def _other_stop(self, sentence: Sentence) -> Sentence:
        if has_stop(sentence):
            return [*sentence[:-1], token(self._random.choice("?!"), sentence[-1].space_after)]
        return followed(sentence, self._random.choice("..?!")) if sentence[-1].form.isalpha() else sentence

    def _capitals(self, sentence: Sentence) -> Sentence:
        return [Token(form.upper(), words, space_after) for form, words, space_after in sentence]

    def _unit(self, sentence: Sentence) -> Sentence:
        """`10km`: a number and a few letters in place of a word."""
        if not (words := [at for at in plain_words(sentence) if at and len(sentence[at].form) > 3]):
            return sentence
        at = self._random.choice(words)
        letters = "".join(self._random.sample(sentence[at].form, self._random.choice((1, 2, 2, 2, 3))))
        unit = letters.upper() if self._random.random() < 0.15 else letters.lower()
        return sentence if unit in self._conventions.number_endings else replaced(sentence, at, self._digits(3), unit)

    def _new_word(self, sentence: Sentence) -> Sentence:
        """An unknown word that is no abbreviation, made by turning a known one round. Often it is the last."""
        words = [
            at
            for at, each in enumerate(sentence)
            if len(each.form) > 3 and each.form.isalpha() and len(each.words) == 1
        ]
        if not words:
            return sentence
        at = self._random.choice((words[-1], self._random.choice(words)))
        form = sentence[at].form
        cut = self._random.randrange(1, len(form))
        new = (form[cut:] + form[:cut]).lower()
        return (
            replaced(sentence, at, new.title() if form.istitle() else new) if form.lower() != form.upper() else sentence
        )

    def _number(self, sentence: Sentence) -> Sentence:
        """`11:59` or `3.5` in place of a word."""
        if not (words := plain_words(sentence)):
            return sentence
        at, mark = self._random.choice(words), self._random.choice(self._conventions.number_marks)
        return replaced(sentence, at, f"{self._digits(2)}{mark}{self._digits(3)}")

    def _digits(self, most: int) -> str:
        return "".join(self._random.choices("123456789", k=self._random.randint(1, most)))

    def _clitics(self, sentence: Sentence) -> Sentence:
        """`Donne-le-moi`: short common words hung on a word by hyphens."""
        words = [at for at in plain_words(sentence) if len(sentence[at].form) > 2 and sentence[at].form.islower()]
        if not (words := [at for at in words if sentence[at].form not in self._conventions.common]):
            return sentence
        at = self._random.choice([*words, words[-1]])
        clitics = self._random.choices(self._conventions.clitics, k=self._random.choice((1, 1, 2)))
        host = sentence[: at + 1] if self._random.random() < 0.4 else capitalised([sentence[at]])
        return [*followed(host, *(f"-{clitic}" for clitic in clitics)), *sentence[at + 1 :]]

    def _prefix(self, sentence: Sentence) -> Sentence:
        """`co-author`: a prefix that the corpus keeps with its word, on another word."""
        if not (words := [at for at in plain_words(sentence) if len(sentence[at].form) > 3]):
            return sentence
        at = self._random.choice(words)
        return replaced(sentence, at, f"{self._random.choice(self._conventions.prefixes)}-{sentence[at].form}")

    def _stand_in(self, sentence: Sentence) -> Sentence:
        """`mange du pain` for `mange une pomme`: a token that is often several words, in a place where it is one."""
        if not (stand_ins := self._conventions.stand_ins):
            return sentence
        places = [at for at in plain_words(sentence[:-2]) if at and sentence[at].form in stand_ins]
        if not (places := [at for at in places if len(sentence[at - 1].form) > 3]):
            return sentence
        at = self._random.choice(places)
        first, second = self._random.choice(stand_ins[sentence[at].form])
        if self._conventions.mass_nouns and self._random.random() < 0.7:  # or the few known nouns are learned by heart
            second = token(self._random.choice(self._conventions.mass_nouns))
        return [*sentence[:at], first, spaced(second, sentence[at + 1].space_after), *sentence[at + 2 :]]
