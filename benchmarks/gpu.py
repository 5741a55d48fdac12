"""Everything that needs a GPU, in under ten minutes: the tests, the kernels' timings, training and tagging speed.

It needs no data and downloads nothing. The JSON file is rewritten after each measurement, and one that fails stops no
other.
"""

import json
import os
import subprocess
import sys
import traceback
from argparse import ArgumentParser
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from time import perf_counter
from typing import NamedTuple

import numpy as np
import torch

from difftag import devices
from difftag.config import loader
from difftag.crf.kernels import guard
from difftag.nn.pretrained import import_transformers
from difftag.predict.decoding import Decoding
from difftag.predict.predictor import Predictor
from difftag.training import run
from difftag.training.dataset import Dataset
from difftag.training.listener import Listener
from difftag.training.methods import METHODS, Method, Position
from difftag.training.process_group import ProcessGroup
from difftag.training.setup import set_up

parser = ArgumentParser(description=__doc__)
parser.add_argument("output", type=Path, help="a JSON file")
parser.add_argument("--device", default="cuda")
parser.add_argument("--trial", action="store_true", help="tiny sizes, to try this script on a CPU")
options = parser.parse_args()

DEADLINE = perf_counter() + 540
TEST_SECONDS = 240
# The sentences to train on, those that `tag` reads at once, and the seconds of each timing.
SENTENCES, CHUNK, SECONDS = (60, 20, 0.2) if options.trial else (12_000, 900, 3.0)
MEDIUM, LARGEST = ("tiny", "tiny") if options.trial else ("m", "xl")
ON_GPU = options.device != "cpu"
RANDOM = np.random.default_rng(0)


class Variant(NamedTuple):
    settings: str  # on top of diff_mf at size m
    kernels: bool = True
    tags: bool = True  # whether tagging is timed too
    device: str = options.device
    pretrained: bool = False


FLOAT, WIDE = "train.precision=float32", "train.batch_size=4096"
VARIANTS = {
    "diff_mf": Variant(""),
    "diff_mf, no kernels": Variant("", kernels=False),
    "diff_mf, no kernels, float32": Variant(FLOAT, kernels=False),
    "diff_crf": Variant("model=diff_crf"),
    "diff_crf, no kernels": Variant("model=diff_crf", kernels=False),
    "crf, pretrained encoder": Variant("model=crf size=compact", pretrained=True),
    # These four show whether `train --device auto` is right to keep small models on the CPU.
    "diff_mf, size compact": Variant("size=compact"),
    "diff_mf, size compact, on the CPU": Variant("size=compact", tags=False, device="cpu"),
    "feature_crf": Variant("model=feature_crf size=compact", tags=False),
    "feature_crf, on the CPU": Variant("model=feature_crf size=compact", tags=False, device="cpu"),
    "diff_mf, batches of 4096": Variant(WIDE, tags=False),
    "diff_mf, batches of 4096, no kernels, float32": Variant(f"{WIDE} {FLOAT}", kernels=False, tags=False),
    "diff_mf, size xl": Variant(f"size={LARGEST}"),
    "diff_mf, compiled": Variant(f"train.compile={not options.trial}", tags=False),  # on a CPU, that takes minutes
}
results = {"torch": torch.__version__, "device": torch.cuda.get_device_name(options.device) if ON_GPU else "cpu"}


def record(name: str, measure) -> None:
    try:
        results[name] = measure() if perf_counter() < DEADLINE - 30 else {"error": "out of time"}
    except Exception:
        results[name] = {"error": traceback.format_exc()}
    print(name, results[name], flush=True)
    options.output.write_text(json.dumps(results, indent=2) + "\n")


def tests() -> dict:
    """Their output goes to a file, and so outlasts a run that takes too long."""
    chosen = "kernels and oracle and lengths2" if options.trial else "(cuda or kernels or guard) and not compiles"
    command = [sys.executable, "-u", "-m", "pytest", "--tb=short", "tests/crf", "tests/gpu", "-k", chosen]
    with TemporaryFile("w+") as log:
        try:
            root = Path(__file__).parent.parent
            code = subprocess.run(command, cwd=root, stdout=log, stderr=log, timeout=TEST_SECONDS).returncode
        except subprocess.TimeoutExpired:
            code = None
        log.seek(0)
        return {"passed": code == 0, "timed_out": code is None, "output": log.read()[-(200 if code == 0 else 8000) :]}


def use_kernels(wanted: bool) -> None:
    os.environ["DIFFTAG_KERNELS"] = str(int(wanted))


def chain_timings() -> dict:
    import chains  # which needs difftag[bench]

    use_kernels(True)
    return chains.measure(options.device, [(2, 4, 3)] if options.trial else chains.SHAPES, SECONDS / 15)


def made_up(sentences: int) -> list[list[str]]:
    """New text at each call: Zipf-distributed words, in sentences as long as a web treebank's."""
    ranks = ((30_000 ** RANDOM.random(1 + int(n))).astype(int) for n in RANDOM.gamma(1.8, 9, sentences))
    return [[f"w{rank}" for rank in sentence] for sentence in ranks]


def write_corpus(path: Path) -> None:
    """Made-up text in 17 tags."""
    lines = (" ".join(f"{word}/T{int(word[1:]) % 17}" for word in sentence) for sentence in made_up(SENTENCES))
    path.write_text("".join(line + "\n" for line in lines))


def write_encoder(folder: Path) -> None:
    """One of the shape of RoBERTa base, with random weights, and a tokenizer for the made-up text."""
    from tokenizers import ByteLevelBPETokenizer, processors

    transformers, pieces = import_transformers(), ByteLevelBPETokenizer()
    text = (" " + " ".join(sentence) for sentence in made_up(SENTENCES))
    pieces.train_from_iterator(text, 8000, 2, False, ["<s>", "<pad>", "</s>", "<unk>"])
    pieces.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    transformers.PreTrainedTokenizerFast(tokenizer_object=pieces._tokenizer, unk_token="<unk>").save_pretrained(folder)
    sizes = {"hidden_size": 48, "num_hidden_layers": 1, "intermediate_size": 48} if options.trial else {}
    config = transformers.RobertaConfig(vocab_size=8000, max_position_embeddings=514, **sizes)
    transformers.RobertaModel(config).save_pretrained(folder)


def steps(method: Method) -> Iterator[int]:
    """Train without end, keeping the position as `Trainer.run` does. Yields the words of each step."""
    at = Position()
    while True:
        before = at.words
        for _ in method.epoch(at):
            at.step += 1
            yield at.words - before
            before = at.words
        at.epoch, at.step = at.epoch + 1, 0


def training_speed(method: Method) -> float:
    """In words a second. A first round warms up."""
    work = steps(method)
    next(work)  # in which kernels are compiled and checked
    for seconds in (SECONDS / 2, SECONDS):
        start, words = perf_counter(), 0
        while perf_counter() - start < seconds:
            words += next(work)
        if ON_GPU:
            torch.cuda.synchronize(options.device)
    elapsed = perf_counter() - start
    work.close()
    return words / elapsed


def tagging_speed(predictor: Predictor, decode: str) -> float:
    """In words a second, on text that is never repeated, since caches of words and of shapes would flatter."""
    for seconds in (SECONDS / 2, SECONDS):
        elapsed, total = 0.0, 0
        while elapsed < seconds:
            text = made_up(CHUNK)
            words, lengths = list(chain.from_iterable(text)), np.array(list(map(len, text)))
            start = perf_counter()
            predictor.predict(words, lengths, Decoding(decode))
            elapsed, total = elapsed + perf_counter() - start, total + len(words)
    return total / elapsed


def speeds(folder: Path, variant: Variant) -> dict:
    """The weights are hardly trained, so greedy decoding makes one call, as it does for most trained models."""
    use_kernels(variant.kernels)
    settings = [f"corpus.train={folder / 'corpus'}", f"corpus.dev={folder / 'corpus'}", "corpus.format=slash"]
    settings += ["model=diff_mf", f"size={MEDIUM}", "train.epochs=1000", *variant.settings.split()]
    if variant.pretrained:
        write_encoder(folder / "encoder")
        settings.append(f"encoder.pretrained={folder / 'encoder'}")
    if ON_GPU:
        torch.cuda.reset_peak_memory_stats(options.device)
    network, objective = set_up(Dataset.read(loader.load(None, settings), Listener()), variant.device, Listener())
    method = METHODS["stochastic"](network.train(), objective, ProcessGroup(variant.device))
    found = {"training": training_speed(method)}
    del method
    if variant.device != "cpu":
        found["peak_gb"] = torch.cuda.max_memory_allocated(options.device) / 1e9
    if variant.tags:
        predictor = Predictor(objective.spec, network.frozen(), devices.gpu_batch_size(network.state_width))
        for decode in ("greedy", "sample"):
            found[f"tagging, {decode}"] = tagging_speed(predictor, decode)
    return found


def ratios() -> dict:
    plain, mean_field, exact = (results[name] for name in ("diff_mf, no kernels, float32", "diff_mf", "diff_crf"))
    return {
        "training against float32 with no kernels": mean_field["training"] / plain["training"],
        "greedy tagging against halving in float32": mean_field["tagging, greedy"] / plain["tagging, sample"],
        **{
            f"diff_crf's time against diff_mf's, {job}": mean_field[job] / exact[job]
            for job in ("training", "tagging, greedy")
        },
    }


def kept_kernels() -> dict:
    """If any was dropped, the timings with kernels are partly those of torch."""
    kept = {variant[0] for variant in guard.passed} - guard.dropped
    return {"passed": not guard.dropped and bool(kept or not ON_GPU), "kept": sorted(kept), "dropped": [*guard.dropped]}


record("tests", tests)
record("chains", chain_timings)
run.configure(torch.get_num_threads(), seed=1)
with TemporaryDirectory() as name:
    write_corpus(Path(name, "corpus"))
    for title, variant in VARIANTS.items():
        record(title, partial(speeds, Path(name), variant))
DEADLINE = float("inf")  # the rest takes no time
record("ratios", ratios)
record("kernels", kept_kernels)
sys.exit(any("error" in part or not part.get("passed", True) for part in results.values() if isinstance(part, dict)))
