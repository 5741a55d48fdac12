"""How a corpus tokenises certain things, so that invented text can do the same."""

from collections import Counter, defaultdict
from itertools import pairwise

from difftag.text.tokens import Token
from difftag.tokenizer.characters import STOPS, is_vowel
from difftag.training.tokenizer.gold import Sentence

_COMMON = 120  # words that count as common
_CHANCE = 2  # examples that are too few to show a convention
_AMBIGUOUS = 30  # occurrences that a token needs both as one word and as several


class Conventions:
    """Each answer is by a count over the corpus. Where it has no example, the answer is the usual one."""

    def __init__(self, sentences: list[Sentence]) -> None:
        forms = Counter(each.form for sentence in sentences for each in sentence)
        pairs = [pair for sentence in sentences for pair in pairwise(sentence[:-1])]
        touching = [(left.form, right.form) for left, right in pairs if not left.space_after]
        common = [form for form, _ in forms.most_common(_COMMON) if form.isalpha() and form.islower()]

        self.counts = forms
        self.common = frozenset(common)
        self.stop = max(STOPS, key=lambda stop: forms[stop])
        capitals = [right.form for _, right in pairs if right.form.istitle() and right.form.isalpha()]
        self.names = [form for form in capitals if self.is_name(form)] or capitals
        self.lacks_questions = forms["?"] + forms["!"] < 0.02 * len(sentences)
        self.titles = [left.form for left, right in pairs if _is_title(left.form) and right.form.istitle()]
        short_words = [form for form in common if len(form) < 5]
        # Short words that are not common, and so mostly nouns, verbs and names.
        rare = [form for form in forms if form.isalpha() and 2 < len(form) < 5 and form not in self.common]
        self.short_nouns = [form for form in rare if not form.isupper() and any(map(is_vowel, form))]
        # The words that are counted, as in `20 people`, and how readily each other word comes before such a count.
        counts = dict.fromkeys(
            (before.form, after.form)
            for (before, number), (again, after) in pairwise(pairs)
            if number is again and number.form.isdecimal() and is_content_word(after.form) and before.form.islower()
        )
        self.counted = [after for _, after in counts if after not in self.common]
        varieties = Counter(before for before, _ in counts)
        self.before_counts = {form: n / forms[form] for form, n in varieties.items() if n > 0.006 * forms[form]}
        # The likes of `the` and `his`: common words that are seldom followed by a number, a mark or another of them.
        before_others = Counter(
            left.form for left, right in pairs if right.form in self.common or not right.form.isalpha()
        )
        self.determiners = [form for form in common if before_others[form] < 0.25 * forms[form]]
        self.long_words = [form for form in forms if is_content_word(form)]
        # Do sentences start in lower case, in a script that has capitals?
        self.lacks_capitals = sum(sentence[0].form.islower() for sentence in sentences) > 0.7 * len(sentences)

        cut = [left for left, right in touching if right == "." and len(left) < 5]
        whole = [form[:-1] for form in forms.elements() if form[-1] == "."]
        # Is the stop of `Dr. Who` part of its token? Is that of `1. Open the box`?
        self.word_keeps_stop = 3 * sum(map(str.isalpha, whole)) >= sum(map(str.isalpha, cut))
        self.number_keeps_stop = sum(map(str.isdecimal, whole)) > sum(map(str.isdecimal, cut)) + _CHANCE
        # Is `10km` two tokens? Endings such as that of `4th` are few, however often they come.
        units = Counter(right for left, right in touching if left.isdecimal() and right.isalpha())
        tails = (form.lstrip("0123456789") for form in forms.elements() if form[0].isdecimal())
        endings = Counter(filter(str.isalpha, tails))
        self.cuts_units = len(units) >= len(endings)
        self.number_endings = sorted(ending for ending, count in endings.items() if count > max(units[ending], 1))
        # The marks that stay inside a number, as in `3.14` and `11:59`.
        in_numbers = Counter(mark for form in forms.elements() if form[0].isdecimal() for mark in form[1:-1])
        after_numbers = Counter(left for left, right in touching if right[0].isdecimal())
        self.number_marks = [mark for mark in ".,:" if in_numbers[mark] >= after_numbers[mark]]
        # Does a sentence end with a quoted one, or go on to say who spoke?
        quoted = Counter(
            at == len(sentence)
            for sentence in sentences
            for at, (left, right) in enumerate(pairwise(sentence), 2)
            if right.form in '"”»' and left.form in STOPS and not left.space_after
        )
        self.quotation_ends = quoted[True] >= quoted[False]
        # The prefixes that stay with their words, as `co-` does.
        kept = Counter(form.partition("-")[0].lower() for form in forms if form.partition("-")[2].isalpha())
        parted = Counter(left.lower() for left, right in touching if right == "-")
        self.prefixes = [start for start, count in kept.items() if start.isalpha() and count > max(parted[start], 1)]
        # Is the `-il` of `dit-il` a token? Then so is any ending that is mostly cut off, or a short common word.
        hung = Counter(form.rpartition("-")[2] for form in forms.elements() if "-" in form[1:] and form[0] != "-")
        words = [form[1:] for form in forms if form[0] == "-" and form[1:].isalpha() and forms[form[1:]] > _CHANCE]
        clitics = [word for word in words if forms[f"-{word}"] > max(hung[word] / 2, 1)]
        has_clitics = sum(forms[f"-{word}"] for word in short_words) > 4
        self.clitics = 3 * clitics + short_words if has_clitics else []
        # By common word: the tokens that can stand in its place as one word, each with a token that followed it.
        self.stand_ins = _stand_ins(pairs, common)
        # What those tokens start with when they are several words: the `de` of `du`.
        ambiguous = {first.form for uses in self.stand_ins.values() for first, _ in uses}
        self.first_words = {each.words[0] for _, each in pairs if each.form in ambiguous and len(each.words) > 1}
        # The words that follow those mostly with no article, as mass nouns do: the `thé` of `tasse de thé`.
        bare = Counter(right.form for left, right in pairs if left.form in self.first_words and len(right.words) == 1)
        contracted = Counter(right.form for left, right in pairs if len(left.words) > 1)
        nouns = (form for form in bare if form.isalpha() and form.islower() and form not in self.common)
        self.mass_nouns = [form for form in nouns if bare[form] > 2 * contracted[form]]

    def is_name(self, form: str) -> bool:
        """Whether a word with a capital is not far more common without."""
        return self.counts[form.lower()] <= 3 * self.counts[form]


def is_content_word(form: str) -> bool:
    """A guess from its length, for a word in lower case."""
    return len(form) > 3 and form.isalpha() and form.islower()


def _is_title(form: str) -> bool:
    return len(form) > 2 and form[-1] == "." and form[:-1].isalpha() and form.istitle()


def _stand_ins(pairs: list[tuple[Token, Token]], common: list[str]) -> dict[str, list[tuple[Token, Token]]]:
    """French `du` is seldom an article. But it can be one wherever `une` is, since the two follow the same words."""
    expanded = Counter(right.form for _, right in pairs if len(right.words) > 1)
    before: defaultdict[str, Counter[str]] = defaultdict(Counter)
    uses: defaultdict[str, list[tuple[Token, Token]]] = defaultdict(list)
    wanted = {*common, *expanded}
    for left, right in pairs:
        if right.form in wanted and len(right.words) == 1:
            before[right.form][left.form] += 1
        if expanded[left.form] >= _AMBIGUOUS and len(left.words) == 1:
            uses[left.form].append((left, right))

    def likeness(one: str, other: str) -> float:
        """The cosine between the square roots of the counts of what comes before each."""
        shared = sum((count * before[other][word]) ** 0.5 for word, count in before[one].items())
        return shared / (before[one].total() * before[other].total() + 1) ** 0.5

    stand_ins: defaultdict[str, list[tuple[Token, Token]]] = defaultdict(list)
    for form in (form for form in uses if _AMBIGUOUS <= len(uses[form]) < expanded[form]):
        for word in sorted(common, key=lambda word: -likeness(form, word))[:4]:
            stand_ins[word] += (uses[form] * 1000)[:1000]  # each form equally often
    return dict(stand_ins)
