"""The tokeniser of model format 1: rules, and tables counted from a treebank."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cache, cached_property, lru_cache
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from difftag.config.names import LineBreaks
from difftag.errors import UsageError
from difftag.text.hashing import code_points
from difftag.text.spacing import is_space
from difftag.text.tokens import Token, Tokens

_MAX_ATOMS = 9  # in a known token
_MAX_CHUNKS = 4  # in a word that holds spaces
_KEY = str.maketrans("123456789’ʼ\u00a0\u202f", "000000000''  ")
_LONGEST_CHUNK = 400  # characters that the patterns see at once, since some take quadratic time
_ENDING_LINES = {
    # A line of 40 to 100 characters that ends in no stop, or in a title such as "Mr.", was wrapped.
    "auto": r"""^(?:.{0,39} ?|.{100,}[^ \n] *|.*(?<!\b[A-Z])(?<!\b[A-Z][a-z])(?<!\bMrs)[.!?…。][ "'”’»)\]]*)\n""",
    "end": r"\n",
    "ignore": r"^[^\S\n]*\n",
}
_JOINERS = "-'/&_+"
_STOPS, _CLOSERS = ".!?…。！？।؟", "\"'”’»)]"


@cache
def _atom_pattern() -> Any:
    import regex  # slow to import, and needed only for raw text

    return regex.compile(
        r"""(?:https?://|www\.|mailto:)\S*[\w/=]
        | [\w.+-]{1,64}+@[\w.-]*\w
        | \w[\w-]{0,63}+(?:\.[\w-]{1,63}+){0,4}?\.(?:com|org|net|gov|edu|html?|docx?|xlsx?|pdf|jpg)\b
        | (?:\p{L}\.){2,}(?!\w) | \p{Lu}\.(?=\S*$)(?<!I\.)
        | \d+(?:[.,:]\d+)+ | \d{1,2}/\d{1,2}/\d{2,4} | \d{3}(?:-\d{3})?-\d{4}\b
        | \w+ | [.!?]{2,} | ([-=*_~+#<>$])\1+ | [:;]-?[()DP]$ | \X""",
        regex.VERBOSE,
    )


def _atoms(text: str) -> list[str]:
    """The pieces that are never cut: addresses, numbers, runs of letters, and other characters."""
    parts = (text[i : i + _LONGEST_CHUNK] for i in range(0, len(text), _LONGEST_CHUNK))
    return [found[0] for part in parts for found in _atom_pattern().finditer(part)]


def _ending_lines(text: str, line_breaks: LineBreaks) -> Iterator[re.Match[str]]:
    return re.finditer(_ENDING_LINES[line_breaks], text, re.MULTILINE)


def _key(text: str) -> str:
    return text.lower().translate(_KEY)


def _contexts(previous: str) -> tuple[str, str]:
    return _key(previous), f"*{_key(previous)[-2:]}"


@dataclass(frozen=True)
class TableTokenizer:
    """A `Tokenizer` whose tables are all by key: lower case, with plain apostrophes and every digit 0."""

    whole: list[str]  # tokens of several atoms that the treebank mostly keeps whole: "e-mail", "l'", "00 000"
    joiners: str  # punctuation that mostly does not split an unseen word
    expansions: dict[str, list[str]]  # the words of multiword tokens: "du" is "de le"
    expands: dict[str, dict[str, bool]]  # whether a token is expanded: after a context, or by default ("")
    clitics: list[str]  # endings that are words of their own in any token: "n't"
    spaced: bool  # false for scripts that need a segmenter

    @classmethod
    def learn(cls, sentences: Sequence[list[Token]]) -> "TableTokenizer":
        keyed = [[_key(token.form) for token in sentence] for sentence in sentences]
        counts = Counter(key for keys in keyed for key in keys)
        candidates = {key for key in counts if not key.isalnum() and 1 < len(_atoms(key)) <= _MAX_ATOMS}
        neighbours = [(a, b) for sentence in sentences for a, b in pairwise(sentence)]
        knows_spacing = any(not a.space_after for a, _ in neighbours)
        apart: Counter[str] = Counter()  # the same texts, where the treebank has them as several tokens
        for sentence, keys in zip(sentences, keyed, strict=True):
            for i in range(len(keys) - 1):
                text = keys[i]
                for j in range(i + 1, min(i + 3, len(keys))):
                    both_words = keys[j - 1][-1].isalnum() and keys[j][0].isalnum()
                    text += " " * (sentence[j - 1].space_after if knows_spacing else both_words) + keys[j]
                    apart[text] += text in candidates
                if i and keys[i] in _JOINERS and text[len(keys[i]) :][:1].isalpha():
                    apart[keys[i]] += not (knows_spacing and sentence[i - 1].space_after)
        inside = Counter(
            key[i] for key, n in counts.items() if n < 3 for i in range(1, len(key) - 1) if key[i + 1].isalpha()
        )
        between_letters = [a.space_after for a, b in neighbours if a.form[-1].isalpha() and b.form[0].isalpha()]
        return cls(
            sorted(key for key in candidates if counts[key] > apart[key]),
            "".join(joiner for joiner in _JOINERS if inside[joiner] > apart[joiner] or joiner == "'"),
            *_learn_expansions(sentences),
            spaced=2 * sum(between_letters) >= len(between_letters),
        )

    def split(self, text: str, line_breaks: LineBreaks = "auto", before: str = "") -> Tokens:
        if not self.spaced:
            raise UsageError("this model's language has no spaces between words: cut raw text with a segmenter first")
        cut_off = before.rpartition("\n")[2]  # the start of the first line
        ends = [found.end() - len(cut_off) for found in _ending_lines(cut_off + text, line_breaks)]
        sentences = [s for start, end in pairwise([0, *ends, len(text)]) for s in self.sentences(text[start:end])]
        tokens = [token for sentence in sentences for token in sentence]
        # A token's place follows from how many characters other than white space come before it.
        solid = np.flatnonzero(~is_space(code_points(text)))
        sizes = np.array([len(form) - form.count(" ") for form, _, _ in tokens], np.int64)
        closes = np.zeros(len(tokens), bool)
        closes[np.cumsum(list(map(len, sentences)), dtype=int) - 1] = True
        expansions = {i: token.words for i, token in enumerate(tokens) if len(token.words) > 1}
        return Tokens(solid[np.cumsum(sizes) - sizes], solid[np.cumsum(sizes) - 1] + 1, closes, expansions)

    def sure_end(self, text: str, line_breaks: LineBreaks = "auto") -> int:
        return max((found.end() for found in _ending_lines(text, line_breaks)), default=0)

    def stored(self) -> tuple[dict[str, Any], dict[str, Any]]:
        return {"kind": "tables", **asdict(self)}, {}

    def sentences(self, passage: str) -> Iterator[list[Token]]:
        sentence: list[Token] = []
        chunks, ended = self._chunks(passage), False
        for chunk in chunks:
            tokens, ambiguous, stops = self._cut(chunk) if len(chunk) < 200 else self._cut.__wrapped__(chunk)
            closing = ended and not chunk.strip("»”)" + _STOPS)
            # Only a plain full stop ends a sentence before a lower-case word.
            if ended and not closing and (sentence[-1].form in ".!?" or not chunk[0].islower()):
                yield sentence
                sentence = []
            if ambiguous:
                for token in tokens:
                    sentence.append(self._in_context(token, sentence[-1].form if sentence else ""))
            else:
                sentence += tokens
            ended = stops or closing
        if sentence:
            yield sentence

    def _chunks(self, passage: str) -> list[str]:
        """Split at white space, except inside the words that the treebank writes with spaces."""
        chunks = passage.split()
        if not self._openers:
            return chunks
        keys, joined, end = _key(" ".join(chunks)).split(" "), [], 0
        for i in (i for i, key in enumerate(keys) if key in self._openers):
            for j in range(min(i + _MAX_CHUNKS, len(keys)), i + 1, -1):
                if i >= end and " ".join(keys[i:j]).rstrip(",;:" + _STOPS + _CLOSERS) in self._whole:
                    joined += [*chunks[end:i], " ".join(chunks[i:j])]
                    end = j
        return joined + chunks[end:]

    @cached_property
    def _cut(self) -> Any:
        @lru_cache(maxsize=1 << 16)
        def cut(chunk: str) -> tuple[list[Token], bool, bool]:
            """A chunk's tokens; whether any depends on its context; whether they end a sentence."""
            forms = self._forms(chunk)
            tokens = [Token(form, self._words(form), i + 1 == len(forms)) for i, form in enumerate(forms)]
            last = next((form for form in reversed(forms) if form.strip(_CLOSERS)), "x")
            return tokens, any(len(self.expands.get(_key(form), "")) > 1 for form in forms), not last.strip(_STOPS)

        return cut

    def _forms(self, chunk: str) -> list[str]:
        atoms, forms, i = _atoms(chunk), [], 0
        while i < len(atoms):
            ends = range(min(i + _MAX_ATOMS, len(atoms)), i + 1, -1)
            end = next((j for j in ends if _key("".join(atoms[i:j])) in self._whole), i + 1)
            forms.append("".join(atoms[i:end]))
            i = end
        groups: list[list[str]] = []
        for before, form, after in zip(["", *forms], forms, [*forms[1:], ""], strict=False):
            key, follows_word = _key(form), before[-1:].isalnum()
            joins = key in self.joiners + " " and follows_word and after[:1].isalnum()
            joined = groups and len(groups[-1]) > 1 and _key(before) in self.joiners + " "
            if joins or joined or (follows_word and key in self.clitics):
                groups[-1].append(form)
            elif form != " ":
                groups.append([form])
        return ["".join(parts) for parts in groups]

    def _words(self, form: str, expand: bool | None = None) -> tuple[str, ...]:
        key = _key(form)
        if key not in self.expansions:
            size = next((len(clitic) for clitic in self.clitics if key.endswith(clitic) and key != clitic), 0)
            return (form[:-size], form[-size:]) if size else (form,)
        if not (self.expands[key][""] if expand is None else expand):
            return (form,)
        words = self.expansions[key]
        if "".join(words) == key and len(key) == len(form):
            return tuple(form[a:b] for a, b in pairwise(accumulate(map(len, words), initial=0)))
        if form.isupper():
            return tuple(word.upper() for word in words)
        return (words[0].capitalize() if form[0].isupper() else words[0], *words[1:])

    def _in_context(self, token: Token, previous: str) -> Token:
        choices = self.expands.get(_key(token.form), {})
        expand = next((choices[context] for context in _contexts(previous or "^") if context in choices), None)
        return token if expand is None else Token(token.form, self._words(token.form, expand), token.space_after)

    @cached_property
    def _whole(self) -> frozenset[str]:
        return frozenset(self.whole)

    @cached_property
    def _openers(self) -> frozenset[str]:
        return frozenset(key.partition(" ")[0] for key in self.whole if " " in key)


def _learn_expansions(
    sentences: Sequence[list[Token]],
) -> tuple[dict[str, list[str]], dict[str, dict[str, bool]], list[str]]:
    readings: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for token in (token for sentence in sentences for token in sentence if len(token.words) > 1):
        readings[_key(token.form)][tuple(map(_key, token.words))] += 1
    expansions = {key: list(seen.most_common(1)[0][0]) for key, seen in readings.items()}

    votes: dict[str, Counter[str]] = {key: Counter() for key in expansions}  # for expanding, less against
    for sentence in sentences:
        for previous, token in zip(["^", *(token.form for token in sentence)], sentence, strict=False):
            for context in ("", *_contexts(previous)) if _key(token.form) in votes else ():
                votes[_key(token.form)][context] += 1 if len(token.words) > 1 else -1
    expands = {}
    for key, vote in votes.items():
        choices = {context: margin > 0 for context, margin in vote.items() if margin or not context}
        expands[key] = choices if len(set(choices.values())) > 1 else {"": choices[""]}

    endings = Counter(words[-1] for key, words in expansions.items() if "".join(words) == key)
    clitics = [ending for ending, hosts in endings.items() if hosts >= 3 and "'" in ending and ending != "'"]
    return expansions, expands, sorted(clitics, key=lambda clitic: (-len(clitic), clitic))
