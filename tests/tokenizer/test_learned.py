"""The learned tokeniser: its contract on any text, and what it carries over from a small corpus."""

import json
import pickle
import subprocess
import sys
import time
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from random import Random

import numpy as np
import pytest
import regex

from difftag.text.tokens import CONTEXT, Token
from difftag.tokenizer.learned import LearnedTokenizer
from difftag.training.tokenizer.learn import learn_tokenizer

MODES = ("auto", "end", "ignore")
NAMES = "Anna Boris Clara Dmitri Elena Farid Greta Hugo Ingrid Jonas Karim Lucia Marek Nadia Oskar Paula".split()
TITLES = "Doctor Colonel Professor Minister Governor Senator Director President".split()
NOUNS = """river garden window letter market bridge kitchen village teacher bottle engine forest pencil harbour basket
    ladder station blanket mirror orchard chapter section number volume figure article dog box cup road""".split()
VERBS = "opened found painted watched carried cleaned visited followed mended counted sold left".split()
AUXILIARIES = "did does could would has had was".split()
PIECES = [
    *NAMES[:4], *NOUNS[:9], "the", "didn't", "Dr.", "3.5", "km", *".,.?!\"'-()@_", *[" "] * 25, *["\n"] * 3, "\n\n",
    " \n", "\n \n", "\t", "\u00a0", "\u2028", "\x0c", "e\u0301", "\u0301", "🇫🇷", "🇩", "👩‍👩‍👧", "👍🏽",
    "1️⃣", "\u200d", "\u200b", "中文", "。", "क्षि", "\u1112\u1161\u11ab", "น้ำ", "İ", "ß", "\x00", "\ud800",
    "http://a.org/b", "jo@b.org", "www.",
]  # fmt: skip


def sentence_of(pattern):
    """Tokens from a pattern, in which `|` parts two that touch and `+` parts the words of one."""
    return [
        Token(form.replace("+", ""), tuple(form.split("+")), at == stretch.count("|"))
        for stretch in pattern.split()
        for at, form in enumerate(stretch.split("|"))
    ]


def english(count, seed=0):
    random = Random(seed)
    pick = random.choice

    def thing():
        return pick(
            [f"the {pick(NOUNS)}"] * 5
            + [f"{pick(NAMES)}+'s {pick(NOUNS)}", f"the co-{pick(NOUNS)}", f"the {pick(NOUNS)}|-|{pick(NOUNS)}"]
            + [
                f"{pick(NOUNS)} {random.randint(1, 30)}",
                f"{random.randint(1, 90)}|{pick(['kg', 'cm'])} of {pick(NOUNS)}",
            ]
        )

    def clause():
        who = pick(
            [pick(NAMES), f"the {pick(NOUNS)}", "she", "we", f"{pick(TITLES)} {pick(NAMES)}", f"Dr. {pick(NAMES)}"]
        )
        negation = pick(["", "", "", f"{pick(AUXILIARIES)}+n't "])
        return f"{who} {negation}{pick(VERBS)} {thing()}" + pick(["", f" near {thing()}", f" with {pick(NAMES)}"])

    patterns = [clause() + pick(["", f"|, and {clause()}"]) + pick(["|."] * 8 + ["|?", "|!"]) for _ in range(count)]
    sentences = [sentence_of(pattern[0].upper() + pattern[1:]) for pattern in patterns]
    return [sentences[start : start + 8] for start in range(0, count, 8)]


def chinese(count, seed=0):
    random = Random(seed)
    slots = [
        "我们 老师 学生 他 朋友们",
        "昨天 也 常常 不",
        "喜欢 看 买 参观 写",
        "图书馆 书 新 房子 电影 汉字",
        "。 。 ？",
    ]
    forms = [[random.choice(slot.split()) for slot in slots] for _ in range(count)]
    return [[[Token(form, (form,), False) for form in sentence] for sentence in forms]]


def words_only(corpus):
    return [
        [[Token(word, (word,)) for each in sentence for word in each.words] for sentence in part] for part in corpus
    ]


def text_of(sentences):
    return "".join(each.form + " " * each.space_after for sentence in sentences for each in sentence)


def rows(tokens, shift=0):
    """Each token's start, end, whether it closes a sentence, and its words if it has several."""
    columns = (tokens.starts + shift).tolist(), (tokens.ends + shift).tolist(), tokens.closes.tolist()
    return [(*row, tokens.expansions.get(at)) for at, row in enumerate(zip(*columns, strict=True))]


def cut(tokenizer, text, line_breaks="auto"):
    """Each sentence as its words, with spaces between."""
    sentences = [[]]
    for start, end, closes, words in rows(tokenizer.split(text, line_breaks)):
        sentences[-1] += words or [text[start:end]]
        sentences += [[]] * closes
    return [" ".join(words) for words in sentences[:-1]]


def odd_texts(count):
    random = Random(1)
    return ["".join(random.choices(PIECES, k=random.choice([0, 1, 3, 20, 200]))) for _ in range(count)]


def wrapped(text, margin):
    return regex.sub(rf"(.{{1,{margin}}})(?: |$)", "\\1\n", text.rstrip())


@pytest.fixture(scope="module")
def tokenizer():
    return learn_tokenizer(english(800), [], seed=0)


@pytest.fixture(scope="module")
def segmenter():
    return learn_tokenizer(chinese(200), [], seed=0)


@pytest.fixture(params=["tokenizer", "segmenter"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("line_breaks", MODES)
def test_tokens_hold_every_visible_character_once_and_cut_no_grapheme(either, line_breaks):
    for text in odd_texts(150):
        found = rows(either.split(text, line_breaks))
        forms = [text[start:end] for start, end, _, _ in found]
        assert "".join("".join(forms).split()) == "".join(text.split())
        assert all(form and form == form.strip() and not regex.search(r"\n\s*\n", form) for form in forms)
        assert all(len(words) > 1 and all(words) for *_, words in found if words is not None)
        assert not found or found[-1][2]
        edges = {grapheme.end() for grapheme in regex.finditer(r"\X", text)}
        assert all(left[1] in edges for left, right in pairwise(found) if left[1] == right[0])


@pytest.mark.parametrize("line_breaks", MODES)
def test_cutting_at_any_sure_end_changes_nothing(either, line_breaks):
    random = Random(2)
    prose = [text_of(paragraph) for paragraph in english(64, seed=5)]
    layouts = [wrapped(text, random.randint(40, 120)) for text in prose]
    layouts += [text.replace(". ", random.choice([". \n", "\n"])) for text in prose]
    cuts = 0
    for text in [*odd_texts(40), *layouts, "\n".join(prose * 2), "x " * 1500 + "road.\n" + layouts[0]]:
        whole = rows(either.split(text, line_breaks))
        for end in {either.sure_end(text[: found.end()], line_breaks) for found in regex.finditer("\n", text)} - {0}:
            rest = either.split(text[end:], line_breaks, before=text[:end][-CONTEXT:])
            assert rows(either.split(text[:end], line_breaks)) + rows(rest, end) == whole
            cuts += 1
    assert cuts > 20


def test_no_paragraph_affects_another(either):
    texts = [*odd_texts(30), *(wrapped(text_of(paragraph), 60) for paragraph in english(40, seed=6))]
    for first, second in pairwise(texts):
        apart = rows(either.split(first)) + rows(either.split(second), len(first) + 3)
        assert rows(either.split(f"{first}\n \n{second}")) == apart


def test_it_survives_storage_and_pickling(either):
    description, arrays = either.stored()
    assert all(array.dtype.kind in "iuf" for array in arrays.values())
    copies = (
        LearnedTokenizer.from_stored(json.loads(json.dumps(description)), arrays),
        pickle.loads(pickle.dumps(either)),
    )
    text = "".join(odd_texts(30)) + text_of(english(8, seed=7)[0]) + text_of(chinese(8, seed=7)[0])
    assert all(rows(copy.split(text)) == rows(either.split(text)) for copy in copies)


def test_threads_may_share_one(tokenizer):
    texts = [f"{text} {chr(0x4E00 + at)}{chr(0x400 + at)}" for at, text in enumerate(odd_texts(60))]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(tokenizer.split, texts))
    assert [rows(each) for each in together] == [rows(tokenizer.split(text)) for text in texts]


def test_it_is_imported_without_torch():
    code = "import sys, difftag.tokenizer.learned; sys.exit('torch' in sys.modules or 'regex' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("piece", ["a.", "🇫🇷", "a", "\n", " ", "a\n", "a@", "@a-", "www.", "a.org.", "://(", "\u0301"])
def test_time_is_linear(tokenizer, piece):
    def seconds(count):
        start = time.process_time()
        tokenizer.split(f"a{piece * count}a")
        return time.process_time() - start

    assert seconds(32_000) < 60 * seconds(2_000) + 0.05  # quadratic time would take 256 times as long


def test_a_seed_fixes_the_result():
    first, again, other = (learn_tokenizer(english(24), [], seed).stored() for seed in (1, 1, 2))
    assert first[0] == again[0]
    assert all(np.array_equal(first[1][name], again[1][name]) for name in first[1])
    assert not np.array_equal(first[1]["hidden"], other[1]["hidden"])


@pytest.mark.parametrize(
    "expected",
    [
        ["Zora painted the fence .", "The otter followed Wim !"],
        ["We should n’t sell Jo 's barn ."],
        ["She found the co-author near the lamp - post ."],
        ["Capt. Hugo opened chap. 3 near the road ."],
        ["THE TEACHER DID N'T SELL THE BOX .", "WE LEFT ."],
        ["“ We found the garden ? ” Anna asked .", "She left the road ."],
        ["We visited https://example.org/a.b?c=1 , and she found jo.b@mail.example.org ."],
    ],
)
def test_conventions_carry_over_to_new_words(tokenizer, expected):
    text = regex.sub(r" (?=[.,!?”]|n’t|N'T|'s)|(?<=“) ", "", " ".join(expected)).replace(" - ", "-")
    assert cut(tokenizer, text) == expected


def test_marks_that_the_corpus_lacks(tokenizer):
    assert cut(tokenizer, "We _never_ sold 12km of @zed_9.") == ["We _ never _ sold 12 km of @zed_9 ."]
    assert len(cut(tokenizer, "We left the river.[1] She found the box.[2][3] Anna sold it.")) == 3


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("We left the garden. 20 bottles left.", ["We left the garden .", "20 bottles left ."]),
        ("She sold the box. 20 bottles left.", ["She sold the box .", "20 bottles left ."]),
        ("We opened sect. 7. The teacher left.", ["We opened sect. 7 .", "The teacher left ."]),
        ("« We found the garden ? » she said.", ["« We found the garden ? » she said ."]),
        ("We sold 5oz, and left.", ["We sold 5 oz , and left ."]),
    ],
)
def test_hard_ends_and_starts(tokenizer, text, expected):
    assert cut(tokenizer, text) == expected


def test_a_heading_in_title_case_is_a_sentence(tokenizer):
    lines = ["Teacher Carried Basket Near Orchard And Found Another Ladder", "Anna mended the window near the station."]
    assert cut(tokenizer, "\n".join(lines)) == [lines[0], "Anna mended the window near the station ."]


def test_a_corpus_with_no_capitals():
    random = Random(0)
    patterns = [f"the {random.choice(NOUNS)} will {random.choice(['fish', 'run', 'paint'])} ." for _ in range(200)]
    tokenizer = learn_tokenizer([[sentence_of(pattern) for pattern in patterns]], [], seed=0)
    assert cut(tokenizer, "The dog will fish. Will it?") == ["The dog will fish .", "Will it ?"]


def test_decomposed_and_typographic_text_is_cut_as_plain_text_is(tokenizer):
    plain = "Zoé didn't mend Léa's café. \"We sold the crêpe!\" Noël said. Dr. Éva left."
    fancy = unicodedata.normalize(
        "NFD", plain.replace("'", "’").replace('"W', "“W").replace('"', "”").replace(" ", "\u00a0")
    )
    restored = [
        unicodedata.normalize("NFC", each).translate(str.maketrans("’“”", '\'""')) for each in cut(tokenizer, fancy)
    ]
    assert restored == cut(tokenizer, plain)


@pytest.mark.parametrize("margin", [60, 72, 120, 200])
def test_wrapped_text_is_joined(tokenizer, margin):
    [paragraph] = english(8, seed=margin)
    expected = [" ".join(word for each in sentence for word in each.words) for sentence in paragraph]
    assert cut(tokenizer, wrapped(text_of(paragraph), margin)) == expected


def test_line_breaks(tokenizer):
    items = ["- Anna cleaned the kitchen near the old station", "- We mended the ladder", "- She sold the engine"]
    assert cut(tokenizer, "\n".join(items)) == items
    prose = "The teacher carried the basket near the orchard, and we found\nthe ladder."
    assert [len(cut(tokenizer, prose, mode)) for mode in MODES] == [1, 2, 1]
    assert [len(cut(tokenizer, "We left the\ngarden.", mode)) for mode in MODES] == [2, 2, 1]


@pytest.mark.parametrize(
    ("ending", "sure"),
    [("the garden.", True), ("the garden. ", True), ("Zanzibar.", True), ("the dog?", True), ("it in 1990.", True),
     ("Dr.", False), ("Capt.", False), ("the garden", False), ('the dog?"', False)],
)  # fmt: skip
def test_sure_ends(tokenizer, ending, sure):
    text = f"A short line\nThe teacher carried the basket, and then we all found {ending}\n"
    assert tokenizer.sure_end(text) == (len(text) if sure else len("A short line\n"))
    assert tokenizer.sure_end(text, "end") == len(text)
    assert tokenizer.sure_end(text, "ignore") == 0
    assert tokenizer.sure_end(f"{text} \nmore\n", "ignore") == len(text) + 2


@pytest.mark.parametrize("prepare", [list, words_only])
def test_a_script_without_spaces(prepare):
    segmenter = learn_tokenizer(prepare(chinese(200)), [], seed=0)
    assert cut(segmenter, "朋友们常常参观图书馆。他不买书？") == ["朋友们 常常 参观 图书馆 。", "他 不 买 书 ？"]


def test_a_corpus_with_no_raw_text():
    tokenizer = learn_tokenizer(words_only(english(400)), [], seed=0)
    expected = ["We did n't sell Zora 's barn , and she left .", "Dr. Hugo found the co-author ."]
    assert cut(tokenizer, "We didn't sell Zora's barn, and she left. Dr. Hugo found the co-author.") == expected
    assert cut(tokenizer, " ".join(expected)) == expected


def test_words_with_spaces_and_tokens_that_are_multiword_by_context():
    random = Random(0)

    def sentence():
        noun, other = random.choices(["chats", "murs", "livres", "arbres", "trains", "ponts", "jours"], k=2)
        first = sentence_of(random.choice([f"Elle voit des {noun}", f"Elle aime les {noun} de+les {other}"]))
        number = f"{random.randint(1, 99)} 000"
        rest = [*sentence_of("pour"), Token(number, (number,)), *sentence_of("euros|.")]
        return [each._replace(form="des") if len(each.words) > 1 else each for each in first] + rest

    tokenizer = learn_tokenizer([[sentence() for _ in range(150)]], [], seed=0)
    text = "Elle voit des ponts pour 12\u00a0000 euros. Elle aime les murs des jours pour 7 000 euros."
    found = rows(tokenizer.split(text))
    assert [words for start, end, _, words in found if text[start:end] == "des"] == [None, ("de", "les")]
    assert [text[start:end] for start, end, _, _ in found if text[start].isdigit()] == ["12\u00a0000", "7 000"]


@pytest.mark.parametrize(
    "patterns",
    [["word"], ["we left the road", "she sold a box", "it rained"], ["We left|.", "She came|.", "It rained|."]],
)
def test_a_tiny_corpus_still_parts_words_from_punctuation(patterns):
    tokenizer = learn_tokenizer([[sentence_of(pattern) for pattern in patterns]], [], seed=0)
    assert " ".join(cut(tokenizer, "Otters swim, and herons wait.")) == "Otters swim , and herons wait ."


@pytest.mark.parametrize("pattern", ["We saw 3 cats by 2 dogs|.", "about 30 kg", "A|.", "1 2 3", "中|文|。"])
def test_a_corpus_may_lack_any_kind_of_word(pattern):
    paragraphs = [[sentence_of(pattern)] * 6] * 3
    assert len(learn_tokenizer(paragraphs, paragraphs, 1).split("a b").starts) == 2


def test_an_empty_corpus_is_refused():
    with pytest.raises(ValueError, match="no words"):
        learn_tokenizer([[]], [], seed=0)
