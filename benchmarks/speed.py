"""Time `difftag tag` beside its peers: whole processes, by turns, on the same cores."""

import shlex
import sys
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import DIFFTAG, Job, compare, print_table, run, sentences

parser = ArgumentParser(description=__doc__)
parser.add_argument("text", type=Path, help="a large CoNLL-U file, such as Brown")
parser.add_argument("models", nargs="+", metavar="NAME=ARGUMENTS", help="a model, and any options of `tag`")
parser.add_argument(
    "--peer", action="append", default=[], metavar="NAME=COMMAND", help="a filter from CoNLL-U to CoNLL-U"
)
parser.add_argument("--cores", type=int, nargs="*", default=[1], help="the peers run only on one")
parser.add_argument("--repeats", type=int, default=3)
parser.add_argument("--new-words", type=int, default=0, help="also measure memory on this many different words")
options = parser.parse_args()


def as_conllu(words) -> str:
    return "".join(f"{i}\t{word}" + "\t_" * 8 + "\n" for i, word in enumerate(words, 1)) + "\n"


systems = {name: shlex.split(command) for name, _, command in (peer.partition("=") for peer in options.peer)}
ours = {name: [*DIFFTAG, "tag", *shlex.split(rest)] for name, _, rest in (m.partition("=") for m in options.models)}
systems |= ours
size = sum(map(len, sentences(options.text)))

with TemporaryDirectory() as folder:
    one = Path(folder, "one.conllu")
    one.write_text(as_conllu(next(sentences(options.text))), "utf-8")
    jobs = {name: Job(command, one) for name, command in systems.items()}
    starts = compare(jobs | {"import torch": Job([sys.executable, "-c", "import torch"])}, 2 * options.repeats + 1)
    rows = (
        [name, f"{t.seconds:.3f}", f"{t.seconds / starts['import torch'].seconds:.2f}"] for name, t in starts.items()
    )
    print_table(["One sentence", "Seconds", "Against importing torch"], rows)

    for cores in options.cores:
        timings = compare(
            {name: Job(command, options.text, cores) for name, command in (systems if cores == 1 else ours).items()},
            options.repeats,
        )
        first, base = next(iter(timings.items()))
        rows = (
            [
                name,
                f"{size / t.seconds:,.0f}",
                f"{t.spread:.0%}",
                f"{base.seconds / t.seconds:.2f}",
                f"{t.megabytes:.0f}",
            ]
            for name, t in timings.items()
        )
        print_table(
            [f"{size:,} words, {cores} core(s)", "Words a second", "Spread", f"Against {first}", "Peak MB"], rows
        )

    if options.new_words:
        rows = []
        for count in (options.new_words // 10, options.new_words):
            with Path(folder, "new.conllu").open("w") as file:
                file.writelines(as_conllu(f"w{n:x}s" for n in range(i, i + 20)) for i in range(0, count, 20))
            seconds, megabytes = run(Job(next(iter(ours.values())), Path(file.name), max(options.cores, default=1)))
            rows.append([f"{count:,}", f"{count / seconds:,.0f}", f"{megabytes:.0f}"])
        print_table(["Different words", "Words a second", "Peak MB"], rows)
