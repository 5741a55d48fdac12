"""The parts of the learned tokeniser that need no training."""

from random import Random

import numpy as np
import pytest

from difftag.text.tokens import Token
from difftag.tokenizer.addresses import addresses
from difftag.tokenizer.keys import KeyTable
from difftag.tokenizer.lines import width
from difftag.training.tokenizer.affixes import learn_expansions
from difftag.training.tokenizer.gold import text_of, token
from difftag.training.tokenizer.spacing import Typist

SEEN = {
    "don't": "do n't", "didn't": "did n't", "isn't": "is n't", "won't": "will not", "du": "de le",
    "dá-lo": "dá lo", "vê-lo": "vê lo", "walkitab": "wal kitab", "walbayt": "wal bayt", "walqalam": "wal qalam",
}  # fmt: skip


@pytest.mark.parametrize("size", [0, 1, 5000])
def test_a_key_table_agrees_with_a_dictionary(size):
    random = np.random.default_rng(size)
    crowded = random.integers(0, 2**12, size, np.uint32)
    keys = np.unique(np.append(random.integers(0, 2**32, size, np.uint32), crowded))
    wanted = np.concatenate([keys, keys + 1, np.array([0, 2**32 - 1], np.uint32)])
    numbers = {key: number for number, key in enumerate(keys.tolist(), 1)}
    assert KeyTable(keys).rows(wanted).tolist() == [numbers.get(key, 0) for key in wanted.tolist()]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(see https://a.org/b_(c)?d=1).", {"https://a.org/b_(c)?d=1"}),
        ("At www.a-b.org, or mail jo.b+x@mail.a-b.org.", {"www.a-b.org", "jo.b+x@mail.a-b.org"}),
        ("见http://a.cn/b和", {"http://a.cn/b"}),
        ("Open my_notes.pdf or a.co.net.", {"my_notes.pdf", "a.co.net"}),
        ("Awww.That is @jo.b at 3@4", set()),
    ],
)
def test_addresses(text, expected):
    found = {text[start:end] for start, end in addresses(text)}
    assert {each for each in found if not any(each in other for other in found - {each})} == expected


def test_width_counts_columns():
    assert [width(line) for line in ("abc", "中文a", "e\u0301")] == [3, 5, 1]


@pytest.mark.parametrize(
    ("form", "words"),
    [
        ("Du", "De le"), ("DU", "DE LE"), ("Won't", "Will not"), ("Shouldn’t", "Should n’t"), ("HASN'T", "HAS N'T"),
        ("Fazê-lo", "Fazê lo"), ("faze\u0302-lo", "faze\u0302 lo"), ("walmadina", "wal madina"),
        ("n't", "n't"), ("other", "other"),
    ],
)  # fmt: skip
def test_expansions_keep_the_spelling_of_the_text(form, words):
    expansions = learn_expansions([[Token(seen, tuple(parts.split())) for seen, parts in SEEN.items()]])
    assert expansions.words(form) == tuple(words.split())


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("He said , \" I do n't have Jo 's $ 5 ( yet ) . \"", "He said, \"I don't have Jo's $5 (yet).\" "),
        ("L' ami dit -il vrai ...", "L'ami dit-il vrai... "),
        ("我们 看 DVD 。", "我们看DVD。"),
    ],
)
def test_spacing_is_rebuilt(words, text):
    sentence = [token(word) for word in words.split()]
    assert text_of(Typist([sentence], Random(0)).respaced(sentence)) == text
