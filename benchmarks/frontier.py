"""UPOS accuracy against whole-process speed on one core, for our models and their peers: a table and a plot."""

import json
import shlex
import subprocess
from argparse import ArgumentParser
from pathlib import Path
from time import perf_counter

from timing import DIFFTAG, Job, compare, print_table, sentences

parser = ArgumentParser(description=__doc__)
parser.add_argument("text", type=Path, help="a large CoNLL-U file to time, such as Brown")
parser.add_argument("gold", type=Path, help="a CoNLL-U file to score")
parser.add_argument("--model", action="append", default=[], metavar="NAME=MODEL")
parser.add_argument("--peer", action="append", default=[], metavar="NAME=COMMAND", help="the first is the yardstick")
parser.add_argument("--repeats", type=int, default=3)
parser.add_argument("--plot", type=Path)
options = parser.parse_args()

SLOW = 10  # seconds on the gold file; such a system is timed on that file alone
peers, models = (dict(text.split("=", 1) for text in given) for given in (options.peer, options.model))
commands = {name: shlex.split(command) for name, command in peers.items()}
commands |= {name: [*DIFFTAG, "tag", model, "--columns=upos", "--threads=1"] for name, model in models.items()}
gold_words, text_words = (sum(map(len, sentences(path))) for path in (options.gold, options.text))
rows = [line.split("\t") for line in options.gold.read_text("utf-8").split("\n")]
untagged = "\n".join("\t".join([*row[:2], *"_" * 8] if len(row) == 10 else row) for row in rows).encode()

accuracy, speed, notes = {}, {}, {}
for name, command in commands.items():
    start = perf_counter()
    output = subprocess.run(command, input=untagged, stdout=subprocess.PIPE, check=True).stdout
    if (seconds := perf_counter() - start) > SLOW:
        speed[name], notes[name] = gold_words / seconds, ["-", "-"]
    score = [*DIFFTAG, "eval", options.gold, "-", "--columns=upos", "--json"]
    accuracy[name] = json.loads(subprocess.check_output(score, input=output))["scores"]["upos"]["accuracy"]
jobs = {name: Job(command, options.text) for name, command in commands.items() if name not in speed}
for name, timing in compare(jobs, options.repeats).items():
    speed[name], notes[name] = text_words / timing.seconds, [f"{timing.spread:.0%}", f"{timing.megabytes:.0f}"]

first = next(iter(commands))
print_table(
    ["Tagger", "UPOS", "Words a second", f"Against {first}", "Spread", "Peak MB"],
    ([n, f"{accuracy[n]:.2f}", f"{speed[n]:,.0f}", f"{speed[n] / speed[first]:.3g}", *notes[n]] for n in commands),
)

if options.plot:
    from matplotlib import pyplot, rcParams, ticker

    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "difftag", "font.size": 9})
    figure, axes = pyplot.subplots(figsize=(7.5, 4.2), layout="constrained")
    for label, group, style in [("difftag", models, {"c": "#0b6bcb"}), ("others", peers, {"c": "#777", "marker": "s"})]:
        axes.scatter([speed[name] for name in group], [accuracy[name] for name in group], label=label, **style)
    for name in commands:
        side = {"xytext": (-6, -3), "ha": "right"} if name in peers else {"xytext": (6, -3)}
        axes.annotate(name, (speed[name], accuracy[name]), textcoords="offset points", **side)
    axes.set(xscale="log", xlabel="Words a second: whole process, one core", ylabel="UPOS accuracy, %")
    axes.set_xlim(min(speed.values()) / 1.5, max(speed.values()) * 4)
    axes.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,.0f}"))
    axes.grid(alpha=0.25)
    axes.legend(loc="lower left")
    figure.savefig(options.plot, metadata={"Date": None, "Creator": None})
