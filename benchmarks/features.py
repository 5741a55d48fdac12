"""Time each option, each pair of formats and the Python API: whole processes, on one core."""

import json
import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import DIFFTAG, Job, compare, print_table, sentences

parser = ArgumentParser(description=__doc__)
parser.add_argument("text", type=Path, help="a large CoNLL-U file, such as Brown")
parser.add_argument("prose", type=Path, help="a large file of raw text, such as some novels")
parser.add_argument("model")
parser.add_argument("--flags", action="append", default=[], help="further options to time, as in --flags=--columns=ner")
parser.add_argument("--no-formats", action="store_true", help="leave out the table of formats")
parser.add_argument("--repeats", type=int, default=3)
options = parser.parse_args()

OUTPUTS = ("conllu", "vertical", "csv", "jsonl", "columns", "slash")
LAYOUTS = {
    "columns": lambda words: "\n".join(words) + "\n\n",
    "vertical": lambda words: "<s>\n" + "\n".join(words) + "\n</s>\n",
    "text": lambda words: " ".join(words) + "\n",
    "slash": lambda words: " ".join(f"{word}/_" for word in words) + "\n",
    "jsonl": lambda words: json.dumps({"tokens": words}) + "\n",
}
LOAD = "import sys, difftag; tagger = difftag.load(sys.argv[1]); "
TAG = LOAD + "sum(1 for _ in tagger.tag(line.split() for line in sys.stdin))"
PIPE = LOAD + "sum(1 for _ in tagger.pipe(sys.stdin.read().split('\\n\\n')))"
tag = [*DIFFTAG, "tag", options.model]


def written(path: Path, pieces) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(pieces)
    return path


def output_of(*arguments):
    """The lines that `tag` writes."""
    with subprocess.Popen([*tag, *arguments], stdout=subprocess.PIPE, encoding="utf-8") as process:
        yield from process.stdout


def print_speeds(title: str, jobs: dict[str, Job], words: int) -> None:
    timings = compare(jobs, options.repeats)
    first = next(iter(timings.values())).seconds
    rows = (
        [name, f"{t.seconds:.2f}", f"{words / t.seconds:,.0f}", f"{first / t.seconds:.2f}", f"{t.megabytes:.0f}"]
        for name, t in timings.items()
    )
    print_table([title, "Seconds", "Words a second", "Against the first", "Peak MB"], rows)


with TemporaryDirectory() as name:
    folder, size = Path(name), sum(map(len, sentences(options.text)))
    inputs = {name: written(folder / name, map(layout, sentences(options.text))) for name, layout in LAYOUTS.items()}
    rows = enumerate(line.split("\t") for line in output_of(options.text))  # for --keep, every third word has its tags
    partial = ("\t".join([*row[:2], *"____", *row[6:]] if i % 3 and len(row) == 10 else row) for i, row in rows)
    jobs = {"CoNLL-U": Job(tag, options.text), "`--keep`": Job([*tag, "--keep"], written(folder / "partial", partial))}
    jobs |= {
        f"`{flags}`": Job([*tag, *flags.split()], options.text)
        for flags in ("--confidence", "--decode sample", "--n-best 3", *options.flags)
    }
    jobs["`tagger.tag`"] = Job([sys.executable, "-c", TAG, options.model], inputs["text"])
    print_speeds("Listed words", jobs, size)

    cut = written(folder / "cut", output_of(options.prose))
    raw = [*tag, "--format=raw"]
    jobs = {
        "To CoNLL-U": Job(raw, options.prose),
        "`--offsets`": Job([*raw, "--offsets"], options.prose),
        "`tagger.pipe`": Job([sys.executable, "-c", PIPE, options.model], options.prose),
        "Its words, already cut, without lemmas": Job([*tag, "--columns=upos,xpos,feats"], cut),
    }
    print_speeds("Raw text", jobs, prose_size := sum(map(len, sentences(cut))))

    if options.no_formats:
        sys.exit()
    table = []
    for name, path in {"conllu": options.text, **inputs, "raw": options.prose}.items():
        timings = compare({to: Job([*tag, "--format", name, "--to", to], path) for to in OUTPUTS}, options.repeats)
        words = prose_size if name == "raw" else size
        table.append([name, *(f"{words / timing.seconds / 1000:.0f}" for timing in timings.values())])
    print_table(["Thousands of words a second, from", *(f"to {to}" for to in OUTPUTS)], table)
