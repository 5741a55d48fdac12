"""Tiny made-up corpora with rules that a model can learn in seconds."""

from random import Random

NOUNS = "cat dog ferry kettle barrel owl mouse gate well fish can walk".split()
VERBS = "see fill hunt mend fish can walk open".split()
ADJECTIVES = "old dry red quiet open".split()
PLACES = ["Norvale", "Askel", "Port Askel", "Upper Port Norvale"]
FIRMS = ["Brindle Mills", "Askel Mills"]
HANZI = "我们 小猫 屋顶 睡觉 在 上 天 天天 晴 雨 停 了 风 也 好 修好 接口 小时".split()


def conllu(rows):
    """Sentences of (form, upos, xpos, feats, misc) as CoNLL-U, with a flat tree for udeval."""
    lines = []
    for number, sentence in enumerate(rows, 1):
        lines += [f"# sent_id = s{number}"]
        lines += [
            f"{i}\t{form}\t_\t{upos}\t{xpos}\t{feats}\t{i - 1}\t{'dep' if i > 1 else 'root'}\t_\t{misc}"
            for i, (form, upos, xpos, feats, misc) in enumerate(sentence, 1)
        ]
        lines += [""]
    return "".join(line + "\n" for line in lines)


def treebank(sentences, seed):
    """Several words are both noun and verb, so the tagger needs their context."""
    rng = Random(seed)

    def phrase():
        plural = rng.random() < 0.4
        noun = rng.choice(NOUNS) + "s" * plural, "NOUN", "NNS" if plural else "NN"
        adjectives = [(rng.choice(ADJECTIVES), "ADJ", "JJ", "Degree=Pos", "_") for _ in range(rng.randrange(3))]
        return [
            ("the", "DET", "DT", "Definite=Def", "_"),
            *adjectives,
            (*noun, f"Number={'Plur' if plural else 'Sing'}", "Head=Yes"),
        ]

    def sentence():
        verb = rng.choice(VERBS), "VERB", "VB", "Style=Coll|VerbForm=Inf", "_"
        return [
            *phrase(),
            ("will", "AUX", "MD", "VerbForm=Fin", "_"),
            verb,
            *phrase() * rng.randrange(2),
            (".", "PUNCT", ".", "_", "_"),
        ]

    return conllu(sentence() for _ in range(sentences))


def entities(sentences, seed):
    rng, lines = Random(seed), []
    for _ in range(sentences):
        for _ in range(rng.randrange(1, 4)):
            kind, names = rng.choice([("LOC", PLACES), ("ORG", FIRMS)])
            lines += [f"{rng.choice(NOUNS + VERBS)}\tO" for _ in range(rng.randrange(1, 3))]
            lines += [f"{word}\t{'I' if i else 'B'}-{kind}" for i, word in enumerate(rng.choice(names).split())]
        lines += [""]
    return "".join(line + "\n" for line in lines)


def segmented(sentences, seed):
    rng = Random(seed)
    return "".join(" ".join(rng.choices(HANZI, k=rng.randrange(1, 9))) + "\n" for _ in range(sentences))
