"""Other UPOS taggers, behind one interface.

    python peers.py spacy train MODEL TRAIN.conllu DEV.conllu
    python peers.py spacy tag MODEL < in.conllu > out.conllu

The peers are spacy, udpipe and tnt. They need spacy, ufal.udpipe and nltk. CRFsuite is in crfsuite_tagger.py.
spacy-whole and udpipe-whole go from raw text to lemmas instead.
"""

import pickle
import subprocess
import sys
from itertools import tee
from pathlib import Path


def sentences(file):
    """Each sentence's lines, split as far as UPOS, and those of them that are words."""
    lines = []
    for line in file:
        lines.append(line.split("\t", 4))
        if line == "\n":
            yield lines, [fields for fields in lines if fields[0].isdigit()]
            lines = []


def tagged(path):
    with open(path, encoding="utf-8") as file:
        return [([row[1] for row in rows], [row[3] for row in rows]) for _, rows in sentences(file)]


def pipe(tag_all):
    """Tag standard input with a function from word lists to tag lists."""
    ahead, behind = tee(sentences(sys.stdin))
    for tags, (lines, rows) in zip(tag_all([row[1] for row in rows] for _, rows in ahead), behind, strict=True):
        for row, tag in zip(rows, tags, strict=True):
            row[3] = tag
        sys.stdout.write("".join(map("\t".join, lines)))


class Spacy:
    """The tagger of `spacy init config --optimize efficiency`, with the best of 15 epochs on dev."""

    def train(self, model, train, dev):
        from spacy.tokens import Doc, DocBin
        from spacy.vocab import Vocab

        folder, vocab, spacy = Path(model), Vocab(), [sys.executable, "-m", "spacy"]
        folder.mkdir(exist_ok=True)
        for name, path in [("train", train), ("dev", dev)]:
            DocBin(docs=[Doc(vocab, words, tags=tags) for words, tags in tagged(path)]).to_disk(
                folder / f"{name}.spacy"
            )
        subprocess.run([*spacy, "init", "config", "-F", "-p", "tagger", "-o", "efficiency", folder / "cfg"], check=True)
        options = [f"--paths.{name}={folder / name}.spacy" for name in ("train", "dev")]
        options += [f"--corpora.{name}.gold_preproc=true" for name in ("train", "dev")]
        subprocess.run(
            [*spacy, "train", folder / "cfg", "-o", folder, "--training.max_epochs=15", *options], check=True
        )

    def tag(self, model):
        import spacy
        from spacy.tokens import Doc

        nlp = spacy.load(Path(model, "model-best"))
        docs = lambda all_words: nlp.pipe((Doc(nlp.vocab, words) for words in all_words), batch_size=256)  # noqa: E731
        pipe(lambda all_words: ([token.tag_ for token in doc] for doc in docs(all_words)))


class Udpipe:
    """UDPipe 1, for UPOS alone, with the best of ten iterations on dev."""

    def train(self, model, train, dev):
        from ufal import udpipe

        def read(path):
            all_sentences = udpipe.Sentences()
            for words, tags in tagged(path):
                sentence = udpipe.Sentence()
                for word, tag in zip(words, tags, strict=True):
                    sentence.addWord(word).upostag = tag
                all_sentences.append(sentence)
            return all_sentences

        unused = [f"{verb}_{field}=0" for verb in ("use", "provide") for field in ("lemma", "xpostag", "feats")]
        settings = ";".join(["models=1", "iterations=10", *unused])
        Path(model).write_bytes(
            udpipe.Trainer.train("morphodita_parsito", read(train), read(dev), "none", settings, "none")
        )

    def tag(self, model):
        from ufal import udpipe

        loaded = udpipe.Model.load(model)
        pipeline = udpipe.Pipeline(loaded, "conllu", udpipe.Pipeline.DEFAULT, udpipe.Pipeline.NONE, "conllu")
        sys.stdout.write(pipeline.process(sys.stdin.read()))


class WholeUdpipe:
    """UDPipe 1's tokeniser, and its tagger for all four columns, with their default settings."""

    def train(self, model, train, dev, passes=None):
        """Fewer `passes` make a model that is less accurate, but does the same work."""
        from ufal import udpipe

        def read(path):
            all_sentences, reader = udpipe.Sentences(), udpipe.InputFormat.newConlluInputFormat()
            reader.setText(Path(path).read_text("utf-8"))
            while reader.nextSentence(sentence := udpipe.Sentence()):
                all_sentences.append(sentence)
            return all_sentences

        settings = (f"epochs={passes}", f"iterations={passes}") if passes else ("", "")
        Path(model).write_bytes(udpipe.Trainer.train("morphodita_parsito", read(train), read(dev), *settings, "none"))

    def tag(self, model):
        from ufal import udpipe

        loaded = udpipe.Model.load(model)
        pipeline = udpipe.Pipeline(loaded, "tokenize", udpipe.Pipeline.DEFAULT, udpipe.Pipeline.NONE, "conllu")
        sys.stdout.write(pipeline.process(sys.stdin.read()))


class WholeSpacy:
    """A published pipeline such as en_core_web_sm, with its quick sentence splitter, and no parser or entities."""

    def tag(self, model):
        import spacy

        nlp = spacy.load(model, exclude=["parser", "ner"])
        nlp.enable_pipe("senter")
        paragraphs = (" ".join(paragraph.split()) for paragraph in sys.stdin.read().split("\n\n"))
        for sentence in (sentence for doc in nlp.pipe(paragraphs, batch_size=64) for sentence in doc.sents):
            for i, t in enumerate(sentence, 1):
                feats = str(t.morph) or "_"
                sys.stdout.write(f"{i}\t{t.text}\t{t.lemma_}\t{t.pos_}\t{t.tag_}\t{feats}\t_\t_\t_\t_\n")
            sys.stdout.write("\n")


class Tnt:
    """NLTK's trigram HMM."""

    def train(self, model, train, dev):
        from nltk.tag.tnt import TnT

        tagger = TnT(C=True)
        tagger.train([list(zip(words, tags, strict=True)) for words, tags in tagged(train)])
        Path(model).write_bytes(pickle.dumps(tagger))

    def tag(self, model):
        tagger = pickle.loads(Path(model).read_bytes())
        pipe(lambda all_words: ([tag for _, tag in tagger.tag(words)] for words in all_words))


if __name__ == "__main__":
    name, action, *paths = sys.argv[1:]
    peers = {"spacy": Spacy, "udpipe": Udpipe, "tnt": Tnt, "spacy-whole": WholeSpacy, "udpipe-whole": WholeUdpipe}
    getattr(peers[name](), action)(*paths)
