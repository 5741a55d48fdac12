"""Score models from raw text to lemmas, and their sentences when the text is wrapped or has one to a line."""

import textwrap
from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path
from statistics import mean

from timing import print_table

import difftag
from difftag.corpus.labelled import LabelledFile
from difftag.evaluation import of_model
from difftag.formats.options import FileOptions
from difftag.predict.decoding import Decoding

WIDTHS = (60, 72, 80, 100, 120, 200)

parser = ArgumentParser(description=__doc__)
parser.add_argument("pairs", nargs="+", metavar="MODEL=GOLD")
options = parser.parse_args()


def wrapped(text: str, width: int) -> str:
    lines = (textwrap.fill(line, width, break_long_words=False, break_on_hyphens=False) for line in text.split("\n"))
    return "\n".join(lines)


def one_to_a_line(gold) -> str:
    paragraphs = (replace(gold, text=each, paragraphs=list(range(len(each)))) for each in gold.in_paragraphs())
    return "\n".join(paragraph.untokenised().replace("\n\n", "\n") for paragraph in paragraphs)


def measure(model: str, path: Path) -> list[float]:
    pipeline, file = difftag.load(model).pipeline, LabelledFile(path, FileOptions())
    gold = file.with_text(of_model.gold_for(pipeline, file, (), None))
    tagged = of_model.compare(pipeline, gold, probabilities=False).summary()["scores"]

    def from_text(text: str) -> dict:
        return of_model.from_raw_text(pipeline, gold.only(["upos"]), Decoding(), text)["scores"]

    plain = from_text(text := gold.untokenised())
    return [
        plain["words"]["f1"],
        plain["sentences"]["f1"],
        min(from_text(wrapped(text, width))["sentences"]["f1"] for width in WIDTHS),
        from_text(one_to_a_line(gold))["sentences"]["f1"],
        tagged["upos"]["accuracy"],
        tagged["lemma"]["accuracy"],
    ]


pairs = [pair.split("=") for pair in options.pairs]
rows = {Path(gold).name.partition("-")[0]: measure(model, Path(gold)) for model, gold in pairs}
rows["Mean"] = list(map(mean, zip(*rows.values(), strict=True)))
header = ["Treebank", "Words", "Sentences", "Wrapped, at worst", "One to a line", "UPOS", "Lemmas"]
print_table(header, ([name, *(f"{score:.2f}" for score in scores)] for name, scores in rows.items()))
