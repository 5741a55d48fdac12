"""Time each option, each format and the Python API against plain `tag`: whole processes, on one core."""

import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import DIFFTAG, Job, compare, print_table, sentences

parser = ArgumentParser(description=__doc__)
parser.add_argument("text", type=Path, help="a large CoNLL-U file, such as Brown")
parser.add_argument("model")
parser.add_argument("--repeats", type=int, default=3)
options = parser.parse_args()

LAYOUTS = {
    "columns": lambda words: "\n".join(words) + "\n\n",
    "vertical": lambda words: "<s>\n" + "\n".join(words) + "\n</s>\n",
    "text": lambda words: " ".join(words) + "\n",
    "raw": lambda words: "".join(" " * word[0].isalnum() + word for word in words).strip() + "\n",
    "slash": lambda words: " ".join(f"{word}/_" for word in words) + "\n",
}
API = "import sys, difftag; sum(1 for _ in difftag.load(sys.argv[1]).tag(line.split() for line in sys.stdin))"
tag = [*DIFFTAG, "tag", options.model]

with TemporaryDirectory() as folder:
    # For --keep, every third word has its tags.
    partial = Path(folder, "partial")
    with (
        subprocess.Popen([*tag, options.text], stdout=subprocess.PIPE, encoding="utf-8") as tagged,
        partial.open("w") as file,
    ):
        for i, row in enumerate(line.split("\t") for line in tagged.stdout):
            file.write("\t".join([*row[:3], "_", "_", "_", *row[6:]] if i % 3 and len(row) == 10 else row))
    jobs = {
        "plain": Job(tag, options.text),
        "`--keep`": Job([*tag, "--keep"], partial),
        "`--confidence`": Job([*tag, "--confidence"], options.text),
    }
    for name, layout in LAYOUTS.items():
        with Path(folder, name).open("w", encoding="utf-8") as file:
            file.writelines(map(layout, sentences(options.text)))
        jobs[f"`--format {name}`"] = Job([*tag, "--format", name], Path(file.name))
    jobs["Python API"] = Job([sys.executable, "-c", API, options.model], Path(folder, "text"))
    jobs["`--decode sample`"] = Job([*tag, "--decode", "sample"], options.text)
    jobs["`--n-best 3`"] = Job([*tag, "--n-best", "3"], options.text)
    timings = compare(jobs, options.repeats)

size = sum(map(len, sentences(options.text)))
rows = (
    [
        name,
        f"{size / t.seconds:,.0f}",
        f"{t.spread:.0%}",
        f"{timings['plain'].seconds / t.seconds:.2f}",
        f"{t.megabytes:.0f}",
    ]
    for name, t in timings.items()
)
print_table(["Way of tagging", "Words a second", "Spread", "Against plain", "Peak MB"], rows)
