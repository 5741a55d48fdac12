"""Everything that needs a GPU, in under ten minutes: the tests, the kernels' timings, training and tagging speed.

It needs no data. The JSON file is rewritten after each measurement, and one that fails stops no other.
"""

import json
import os
import subprocess
import sys
import traceback
from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import chains
import numpy as np
import torch

from difftag.config import loader as recipe
from difftag.predict.decoding import Decoding
from difftag.predict.predictor import Predictor
from difftag.training import run
from difftag.training.dataset import Dataset
from difftag.training.listener import Listener
from difftag.training.methods import METHODS, Position
from difftag.training.process_group import ProcessGroup
from difftag.training.setup import set_up

parser = ArgumentParser(description=__doc__)
parser.add_argument("output", type=Path, help="a JSON file")
parser.add_argument("--device", default="cuda")
parser.add_argument("--trial", action="store_true", help="tiny sizes, to try this script on a CPU")
options = parser.parse_args()

DEADLINE = perf_counter() + 540
SENTENCES, SECONDS, SIZE = (60, 0.2, "compact") if options.trial else (12_000, 5.0, "m")
FLOAT = "train.precision=float32"
VARIANTS = {  # the settings, and whether the kernels run
    "diff_mf, eager float32": (["model=diff_mf", FLOAT], False),
    "diff_mf": (["model=diff_mf"], False),
    "diff_mf, kernels": (["model=diff_mf"], True),
    "diff_crf, kernels": (["model=diff_crf"], True),
    "diff_crf": (["model=diff_crf"], False),
    "diff_mf, kernels, batches of 4096": (["model=diff_mf", "train.batch_size=4096"], True),
    "diff_mf, eager float32, batches of 4096": (["model=diff_mf", FLOAT, "train.batch_size=4096"], False),
    "diff_mf, kernels, size xl": (["model=diff_mf", f"size={'compact' if options.trial else 'xl'}"], True),
    "diff_mf, kernels, compiled": (["model=diff_mf", "train.compile=true"], True),
}
ON_GPU = options.device != "cpu"
results = {"torch": torch.__version__, "device": torch.cuda.get_device_name(options.device) if ON_GPU else "cpu"}


def record(name: str, measure) -> None:
    try:
        results[name] = measure() if perf_counter() < DEADLINE - 30 else {"error": "out of time"}
    except Exception:
        results[name] = {"error": traceback.format_exc()}
    print(name, results[name], flush=True)
    options.output.write_text(json.dumps(results, indent=2) + "\n")


def tests() -> dict:
    chosen = "kernels and oracle and lengths2" if options.trial else "cuda or kernels or either_device"
    command = [sys.executable, "-m", "pytest", "--tb=short", "-k", f"({chosen}) and not compiles"]
    done = subprocess.run(command, cwd=Path(__file__).parent.parent, capture_output=True, text=True, timeout=240)
    return {"passed": done.returncode == 0, "output": done.stdout[-(200 if done.returncode == 0 else 8000) :]}


def use_kernels(wanted: bool) -> None:
    os.environ["DIFFTAG_KERNELS"] = str(int(wanted))


def chain_timings(kernels: bool) -> dict:
    use_kernels(kernels)
    return chains.measure(options.device, [(2, 4, 3)] if options.trial else chains.SHAPES, SECONDS / 25)


def words_per_second(work) -> float:
    """`work` does a little, and says how many words that was. A first round warms up."""
    for seconds in (SECONDS / 2, SECONDS):
        work()
        if ON_GPU:
            torch.cuda.synchronize()
        start, words = perf_counter(), 0
        while perf_counter() - start < seconds:
            words += work()
        if ON_GPU:
            torch.cuda.synchronize()
    return words / (perf_counter() - start)


def speeds(path: Path, settings: list[str], kernels: bool) -> dict:
    """The weights are hardly trained, so greedy decoding makes one call, as it does for most trained models."""
    use_kernels(kernels)
    files = [f"corpus.train={path}", f"corpus.dev={path}", "corpus.format=slash"]
    dataset = Dataset.read(recipe.load(None, [*files, f"size={SIZE}", "train.epochs=1000", *settings]), Listener())
    if ON_GPU:
        torch.cuda.reset_peak_memory_stats()
    network, objective = set_up(dataset, options.device, Listener())
    method, at = METHODS["stochastic"](network.train(), objective, ProcessGroup(options.device)), Position()
    steps = (None for _ in range(1000) for _ in method.epoch(at))

    def step() -> int:
        before = at.words
        next(steps)
        return at.words - before

    found = {"training": words_per_second(step), "peak_gb": torch.cuda.max_memory_allocated() / 1e9 if ON_GPU else None}
    steps.close()
    predictor, text = Predictor(objective.model, network.frozen(), 16_384), dataset.splits["dev"].first(32_768)
    for decode in (
        () if {"train.compile=true", "train.batch_size=4096", "size=xl"} & {*settings} else ("greedy", "sample")
    ):
        tag = partial(predictor.predict, text.words, text.lengths, Decoding(decode))
        found[f"tagging, {decode}"] = words_per_second(lambda tag=tag: tag().tags.shape[1])
    return found


def made_up() -> str:
    """Zipf-distributed words in 17 tags, with the sentence lengths of a web treebank."""
    rng = np.random.default_rng(0)
    ranks = ((30_000 ** rng.random(1 + int(n))).astype(int) for n in rng.gamma(1.8, 9, SENTENCES))
    return "".join(" ".join(f"w{rank:x}/T{rank % 17}" for rank in sentence) + "\n" for sentence in ranks)


def ratios() -> dict:
    eager, mean_field, exact = (
        results[f"diff_{name}"] for name in ("mf, eager float32", "mf, kernels", "crf, kernels")
    )
    return {
        "training against eager float32": mean_field["training"] / eager["training"],
        "greedy tagging against eager float32 halving": mean_field["tagging, greedy"] / eager["tagging, sample"],
        **{
            f"diff_crf's time against diff_mf's, {job}": mean_field[job] / exact[job]
            for job in ("training", "tagging, greedy")
        },
    }


record("tests", tests)
record("chains, kernels", partial(chain_timings, True))
run.configure(torch.get_num_threads(), seed=1)
with TemporaryDirectory() as folder:
    Path(folder, "corpus").write_text(made_up())
    for name, (settings, kernels) in VARIANTS.items():
        record(name, partial(speeds, Path(folder, "corpus"), settings, kernels))
        if name == "diff_crf, kernels":
            record("ratios", ratios)
sys.exit(any("error" in part or not part.get("passed", True) for part in results.values() if isinstance(part, dict)))
