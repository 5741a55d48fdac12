"""A word list, which tells a tokeniser of words that its treebank lacks."""

from random import Random

import pytest
from support import assert_fails

from difftag.errors import DifftagError
from difftag.text.tokens import Token
from difftag.training.tokenizer import word_list
from difftag.training.tokenizer.learn import learn_tokenizer
from difftag.training.tokenizer.word_list import read_word_list


def test_listed_words_are_found_though_training_never_saw_them():
    """The words are random strings, so nothing but a list can tell where a new one ends."""
    random, letters = Random(0), [chr(code) for code in range(0x4E00, 0x4F00)]
    words = ["".join(random.choices(letters, k=random.choice([2, 3]))) for _ in range(1700)]
    seen, new = words[:1600], words[1600:]
    train = [[[Token(word, (word,), False) for word in [*seen[i : i + 8], "。"]]] for i in range(0, len(seen), 8)]
    text = "".join("".join(new[i : i + 10]) + "。" for i in range(0, len(new), 10))

    def found(listed):
        tokens = learn_tokenizer(train, [], 1, listed).split(text)
        return len({text[start:end] for start, end in zip(tokens.starts, tokens.ends, strict=True)} & set(new))

    assert found([]) < 50
    assert found(words) > 90


@pytest.mark.parametrize(
    "content",
    [
        "北京\nHà Nội\n",
        "\ufeff北京\r\n\r\n  Hà  Nội ",
        "北京\tnoun\nHà Nội\t7\n",
        "北京 34488 ns\nHà Nội 3\n",
        "北京,12\nHà Nội;0.5;x\n",
        '"北京",12\n"Hà Nội",3\n',
    ],
)
def test_lists_as_people_save_them(write, content):
    assert read_word_list(write("words.txt", content)) == ["北京", "Hà Nội"]


def test_faulty_lists(write, monkeypatch):
    monkeypatch.setattr(word_list, "MAX_WORDS", 2)
    faults = {
        b"a\n\xb1\xb1\n": r"words.txt:2: .* is not UTF-8",
        b"\n": "holds no words",
        b"a\nb\nc\n": ":3: .* up to 2",
    }
    for content, message in faults.items():
        with pytest.raises(DifftagError, match=message):
            read_word_list(write("words.txt", content))


def test_a_missing_list_is_reported_before_training(difftag, data, tmp_path):
    result = difftag("train", "pos", "--train", data / "train.conllu", "--set", "word_list=no.txt", "-o", tmp_path)
    assert_fails(result, 1, "no.txt")
    assert "epoch" not in result.err
