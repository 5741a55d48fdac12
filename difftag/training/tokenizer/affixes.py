"""Learning the lexicon and the rules that expand multiword tokens."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from difftag.tokenizer.expansions import LONGEST_AFFIX, Expansions, folded
from difftag.training.tokenizer.gold import Sentence

_CONTEXT = 3  # the most letters of the stem that a rule may ask for


def learn_expansions(sentences: list[Sentence]) -> Expansions:
    seen: defaultdict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for form, words, _ in (each for sentence in sentences for each in sentence if len(each.words) > 1):
        if all(word.strip() for word in words):
            seen[_key(form)][tuple(map(_key, words))] += 1
    lexicon = {form: list(counts.most_common(1)[0][0]) for form, counts in seen.items()}
    mirrored = _suffix_rules({form[::-1]: _mirror(words) for form, words in lexicon.items()})
    prefixes = {affix[::-1]: (trust, _mirror(words)) for affix, (trust, words) in mirrored.items()}
    rules = Expansions({}, _suffix_rules(lexicon), prefixes)
    return rules._replace(lexicon={form: words for form, words in lexicon.items() if rules.by_rule(form) != words})


def _key(text: str) -> str:
    return folded(unicodedata.normalize("NFC", text))


def _mirror(words: Sequence[str]) -> list[str]:
    return [word[::-1] for word in reversed(words)]


def _suffix_rules(lexicon: Mapping[str, Sequence[str]]) -> dict[str, tuple[float, list[str]]]:
    """For each ending, what it most often stands for, and in what share of the tokens that have it.

    `shouldn't` votes that `n't` is (``, `n't`), that `dn't` is (`d`, `n't`), and so on. A rule is kept if it is
    trusted more than any for a shorter ending, or says something else.
    """
    votes: defaultdict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    endings = Counter(form[-size:] for form in lexicon for size in range(1, min(len(form), LONGEST_AFFIX + 1)))
    for form, (first, *rest) in lexicon.items():
        stem = max(size for size in range(min(len(form), len(first) + 1)) if form[:size] == first[:size])
        for cut in range(max(stem - _CONTEXT, 1, len(form) - LONGEST_AFFIX), stem + 1):
            votes[form[cut:]][first[cut:], *rest] += 1
    rules: dict[str, tuple[float, list[str]]] = {}
    for suffix in sorted(votes, key=len):
        [(words, count)] = votes[suffix].most_common(1)
        trust = round(count / (endings[suffix] + 1), 3)
        if all(trust > rules[suffix[cut:]][0] for cut in range(1, len(suffix)) if suffix[cut:] in rules):
            rules[suffix] = trust, list(words)
    return rules
