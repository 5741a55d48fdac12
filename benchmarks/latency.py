"""Time one sentence through `tagger(text)`, warm, beside a spaCy pipeline on the same sentences."""

from argparse import ArgumentParser
from pathlib import Path
from statistics import median
from time import perf_counter

import spacy
from timing import print_table

import difftag

parser = ArgumentParser(description=__doc__)
parser.add_argument("prose", type=Path, help="raw text")
parser.add_argument("model")
parser.add_argument("spacy", help="a spaCy pipeline, such as the model-best that peers.py trains")
options = parser.parse_args()

systems = {"difftag": difftag.load(options.model, threads=1), "spaCy": spacy.load(options.spacy)}
document = systems["difftag"](options.prose.read_text("utf-8")[:500_000])
sentences = [" ".join(sentence.text.split()) for sentence in document if 15 <= len(sentence) <= 25][:500]
seconds = {name: [] for name in systems}
for _ in range(3):
    for name, system in systems.items():
        for sentence in sentences:
            start = perf_counter()
            system(sentence)
            seconds[name].append(perf_counter() - start)
print_table(["15 to 25 words", "Median, ms"], ([name, f"{1000 * median(each):.2f}"] for name, each in seconds.items()))
