"""Measurements that `difftag eval` does not make by itself."""

import gzip
import json
import subprocess
from argparse import ArgumentParser
from pathlib import Path
from random import Random
from statistics import mean
from tempfile import TemporaryDirectory
from time import perf_counter

from timing import DIFFTAG


def difftag(*arguments, text: str) -> str:
    command = [*DIFFTAG, *map(str, arguments)]
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout


def suspects(model: Path, text: str) -> None:
    """Swap 1% of the UPOS tags at random, and count those among as many suspects. A recipe cross-validates."""
    shares, start = [], perf_counter()
    for seed in range(options.seeds):
        rng, rows = Random(seed), [line.split("\t") for line in text.split("\n")]
        words = [i for i, row in enumerate(rows) if row[0].isdigit()]
        tags, swapped = {rows[i][3] for i in words}, rng.sample(words, len(words) // 100)
        for i in swapped:
            rows[i][3] = rng.choice(sorted(tags - {rows[i][3]}))
        changed = "\n".join(map("\t".join, rows))
        with TemporaryDirectory() as folder:
            (gold := Path(folder, "swapped.conllu")).write_text(changed, "utf-8")
            flags = ["--columns=upos", "--json", "--quiet", f"--suspects={len(swapped)}", *passed_on]
            found = json.loads(difftag("eval", model, gold, *flags, text=""))
        shares.append(len({suspect["line"] - 1 for suspect in found["suspects"]} & set(swapped)) / len(swapped))
    print(
        f"found {mean(shares):.1%} of {len(swapped)} swaps; from {min(shares):.1%} to {max(shares):.1%} "
        f"over {len(shares)} seeds, in {(perf_counter() - start) / len(shares):.0f} s each"
    )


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


def case(model: Path, text: str) -> None:
    """Score UPOS and lemmas with every word in capitals, in lower case, and with a first capital."""
    rows = [line.split("\t") for line in text.split("\n")]
    for change in (str, str.upper, str.lower, str.capitalize):
        changed = "\n".join("\t".join([row[0], *map(change, row[1:2]), *row[2:]]) for row in rows)
        scores = json.loads(difftag("eval", model, "-", "--columns=upos,lemma", "--json", text=changed))["scores"]
        print(change.__name__, *(f"{name} {score['accuracy']:.2f}" for name, score in scores.items()))


MEASURES = {measure.__name__: measure for measure in (suspects, invariance, case)}
parser = ArgumentParser(description=__doc__, epilog="For suspects, any other option goes to `difftag eval`.")
parser.add_argument("measure", choices=MEASURES)
parser.add_argument("model", type=Path, help="for suspects in a training file, a recipe such as pos")
parser.add_argument("gold", type=Path, help="CoNLL-U, plain or gzipped")
parser.add_argument("--seeds", type=int, default=5, help="how many times to plant errors")
options, passed_on = parser.parse_known_args()
if passed_on and options.measure != "suspects":
    parser.error(f"unrecognized arguments: {' '.join(passed_on)}")
with (gzip.open if options.gold.suffix == ".gz" else open)(options.gold, "rt", encoding="utf-8") as file:
    MEASURES[options.measure](options.model, file.read())
