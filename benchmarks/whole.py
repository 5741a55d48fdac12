"""Time whole pipelines, from raw text to CoNLL-U: whole processes, by turns, on one core."""

import shlex
import subprocess
from argparse import ArgumentParser
from pathlib import Path
from tempfile import NamedTemporaryFile

from timing import Job, compare, print_table, sentences

parser = ArgumentParser(description=__doc__)
parser.add_argument("systems", nargs="+", metavar="NAME=INPUT=COMMAND", help="a filter that writes CoNLL-U")
parser.add_argument("--repeats", type=int, default=3)
options = parser.parse_args()


def words_written(job: Job) -> int:
    with job.stdin.open("rb") as stdin, NamedTemporaryFile() as output:
        subprocess.run(job.command, stdin=stdin, stdout=output, check=True)
        return sum(map(len, sentences(Path(output.name))))


described = (system.split("=", 2) for system in options.systems)
jobs = {name: Job(shlex.split(command), Path(text)) for name, text, command in described}
words = {name: words_written(job) for name, job in jobs.items()}
rows = (
    [
        name,
        f"{words[name]:,}",
        f"{words[name] / t.seconds:,.0f}",
        f"{len(jobs[name].stdin.read_text('utf-8')) / t.seconds:,.0f}",
        f"{t.spread:.0%}",
        f"{t.megabytes:.0f}",
    ]
    for name, t in compare(jobs, options.repeats).items()
)
print_table(["System", "Words", "Words a second", "Characters a second", "Spread", "Peak MB"], rows)
