"""Tiny made-up corpora with rules that a model can learn in seconds."""

from random import Random

NOUNS = "cat dog ferry kettle barrel owl mouse gate well fish can walk".split()
VERBS = "see fill hunt mend fish can walk open".split()
ADJECTIVES = "old dry red quiet open".split()
PLACES = ["Norvale", "Askel", "Port Askel", "Upper Port Norvale"] * 2 + ["Tarn"]
FIRMS = ["Brindle Mills", "Askel Mills"] * 4 + ["Tarn"]  # which no model can tell from the place
HANZI = "我们 小猫 屋顶 睡觉 在 上 天 天天 晴 雨 停 了 风 也 好 修好 接口 小时 时".split()


def conllu(rows, lemma=lambda form, upos: "_"):
    """Sentences of (form, upos, xpos, feats, misc) as CoNLL-U, with a flat tree for udeval."""
    lines = []
    for number, sentence in enumerate(rows, 1):
        lines += [f"# sent_id = s{number}"]
        lines += [
            f"{i}\t{form}\t{lemma(form, upos)}\t{upos}\t{xpos}\t{feats}\t"
            f"{i - 1}\t{'dep' if i > 1 else 'root'}\t_\t{misc}"
            for i, (form, upos, xpos, feats, misc) in enumerate(sentence, 1)
        ]
        lines += [""]
    return "".join(line + "\n" for line in lines)


def treebank(sentences, seed):
    """Several words are both noun and verb, so the tagger needs their context. Nothing tells what `light` is."""
    rng = Random(seed)

    def phrase():
        plural = rng.random() < 0.4
        noun = rng.choice(NOUNS) + "s" * plural, "NOUN", "NNS" if plural else "NN"
        adjectives = [(rng.choice(ADJECTIVES), "ADJ", "JJ", "Degree=Pos", "_") for _ in range(rng.randrange(3))]
        if rng.random() < 0.1:
            adjectives.append(("light", *rng.choice([("ADJ", "JJ", "Degree=Pos"), ("NOUN", "NN", "Number=Sing")]), "_"))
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

    def lemma(form, upos):
        return form.removesuffix("s") if upos == "NOUN" else form

    return conllu((sentence() for _ in range(sentences)), lemma)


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
