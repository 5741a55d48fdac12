"""Measurements that `difftag eval` does not make by itself."""

import gzip
import json
import subprocess
from argparse import ArgumentParser
from pathlib import Path
from random import Random
from statistics import mean

from timing import DIFFTAG


def difftag(*arguments, text: str) -> str:
    command = [*DIFFTAG, *map(str, arguments)]
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout


def suspects(model: Path, text: str) -> None:
    """Swap 1% of the UPOS tags at random, and count those among as many suspects."""
    shares = []
    for seed in range(5):
        rng, rows = Random(seed), [line.split("\t") for line in text.split("\n")]
        words = [i for i, row in enumerate(rows) if row[0].isdigit()]
        tags, swapped = {rows[i][3] for i in words}, rng.sample(words, len(words) // 100)
        for i in swapped:
            rows[i][3] = rng.choice(sorted(tags - {rows[i][3]}))
        changed = "\n".join(map("\t".join, rows))
        found = json.loads(
            difftag("eval", model, "-", "--columns=upos", "--json", f"--suspects={len(swapped)}", text=changed)
        )
        shares.append(len({suspect["line"] - 1 for suspect in found["suspects"]} & set(swapped)) / len(swapped))
    print(f"found {mean(shares):.1%} of {len(swapped)} swaps; from {min(shares):.1%} to {max(shares):.1%} over 5 seeds")


def invariance(model: Path, text: str) -> None:
    """Count the words whose tags change with the batch size, the threads, the order or the split."""
    sentences = [sentence + "\n\n" for sentence in text.split("\n\n") if sentence]
    size = sum(line.partition("\t")[0].isdigit() for line in text.split("\n"))
    for decode in ("greedy", "sample"):

        def tag(part: list[str], *options, decode=decode) -> list[str]:
            return difftag("tag", model, f"--decode={decode}", *options, text="".join(part)).split("\n\n")[:-1]

        base, half = "\n".join(tag(sentences, "--threads=1")).split("\n"), len(sentences) // 2
        for name, other in {
            "batch size 1": tag(sentences, "--batch-size=1"),
            "batch size 20,000": tag(sentences, "--batch-size=20000"),
            "2 threads": tag(sentences, "--threads=2"),
            "reversed": tag(sentences[::-1])[::-1],
            "in two files": tag(sentences[:half]) + tag(sentences[half:]),
        }.items():
            changed = sum(a != b for a, b in zip(base, "\n".join(other).split("\n"), strict=True))
            print(f"{decode}, {name}: {changed} of {size:,} words differ")


MEASURES = {measure.__name__: measure for measure in (suspects, invariance)}
parser = ArgumentParser(description=__doc__)
parser.add_argument("measure", choices=MEASURES)
parser.add_argument("model", type=Path)
parser.add_argument("gold", type=Path, help="CoNLL-U, plain or gzipped")
options = parser.parse_args()
with (gzip.open if options.gold.suffix == ".gz" else open)(options.gold, "rt", encoding="utf-8") as file:
    MEASURES[options.measure](options.model, file.read())
