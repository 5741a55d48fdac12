"""A tokeniser follows the treebank that it learned from."""

from random import Random

import pytest

from difftag.text.tokens import Token
from difftag.tokenizer.tables import TableTokenizer


def learn(*sentences):
    """In these, `a=b+c` is a multiword token, `~` a missing space after a token, and `_` a space within one."""

    def token(text):
        form, _, words = text.rstrip("~").replace("_", " ").partition("=")
        return Token(form, tuple(words.split("+")) if words else (form,), not text.endswith("~"))

    return TableTokenizer.learn([list(map(token, sentence.split())) for sentence in sentences])


ENGLISH = learn(
    "Mr. Finch can't=ca+n't send e-mail to well~ -~ known firms~ .",
    "We don't=do+n't and didn't=did+n't say no~ .",
    "Ann's=Ann+'s and Bo's=Bo+'s and it's=it+'s long~ -~ term~ .",
)
FRENCH = learn(
    "L' ami du=de+le grand-père a 10_000 ans , dit -il .",
    "Le prix des=de+les pommes et le goût des=de+les poires .",
    "Il mange des noix .",
)


def words(tokenizer, text):
    return " // ".join("|".join(word for token in s for word in token.words) for s in tokenizer.sentences(text))


@pytest.mark.parametrize(
    ("tokenizer", "text", "expected"),
    [
        (
            ENGLISH,
            "Mr. O'Neil shouldn’t e-mail Jo's far-off aunt.",
            "Mr.|O'Neil|should|n’t|e-mail|Jo|'s|far|-|off|aunt|.",
        ),
        (
            ENGLISH,
            'DON\'T pay $3.50 (see https://a.example/x?y=1). "No!" he said.',
            'DO|N\'T|pay|$|3.50|(|see|https://a.example/x?y=1|)|. // "|No|!|"|he|said|.',
        ),
        (
            FRENCH,
            "Du chou-fleur, crie-il. L’eau vaut 25 000 francs !",
            "De|le|chou-fleur|,|crie|-il|. // L’|eau|vaut|25 000|francs|!",
        ),
        (FRENCH, "Elle mange des figues. Le prix des figues.", "Elle|mange|des|figues|. // Le|prix|de|les|figues|."),
    ],
)
def test_conventions_carry_over_to_new_words(tokenizer, text, expected):
    assert words(tokenizer, text) == expected


@pytest.mark.parametrize("tokenizer", [ENGLISH, FRENCH])
def test_no_character_is_ever_lost(tokenizer):
    rng, pieces = Random(0), [*"aZ0 .'’-/@!\"(İß\n\u0301\u00a0猫", "du", "n't", "'s", "10 000", "www.", "des"]
    for _ in range(2000):
        text = "".join(rng.choices(pieces, k=rng.randrange(12)))
        tokens = [token for sentence in tokenizer.sentences(text) for token in sentence]
        assert "".join(token.form + " " * token.space_after for token in tokens).split() == text.split()
        assert all(word.strip() for token in tokens for word in token.words)
