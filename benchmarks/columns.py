"""How well a grid's models make their columns agree, and use given tags. With fewer errors than a baseline, in %.

Each run is scored on its own test file. If the grid has several datasets, their sentences are pooled.
"""

from argparse import ArgumentParser
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

import difftag
from difftag.columns import Answers
from difftag.corpus.labelled import LabelledFile
from difftag.evaluation.comparison import Comparison
from difftag.evaluation.of_model import gold_for
from difftag.experiments.summary import error_reduction, find_groups
from difftag.formats.options import FileOptions
from difftag.tagging.annotator import Options
from difftag.tagging.labeller import Labeller
from difftag.text.record import BLANK, Record


def variants(model):
    """By name. As trained, with no agreement, and with that and a single denoiser call."""
    apart = replace(model, combinations=())
    found = {"": model, ", no agreement": apart}
    return found | {", no agreement, one call": replace(apart, threshold=0)} if model.diffusion else found


def counts(pipeline, gold):
    """For each measure, what was right and what was scored in each sentence."""
    labeller, size = Labeller(pipeline, Options(columns=tuple(gold.tags), keep=True)), len(gold.words)
    tenth, nothing = np.random.default_rng(0).random(size) < 0.1, np.zeros(size, bool)

    def scored(is_given, skipped=nothing):
        given = {
            name: np.where(is_given(name), [t or BLANK for t in tags], BLANK).tolist()
            for name, tags in gold.tags.items()
        }
        [reading] = labeller.annotate(Record(gold.words, gold.lengths), given)
        answers = {
            name: Answers(
                np.where(skipped, None, tags).tolist(), reading.tags[name], gold.kinds[name], gold.words, gold.lengths
            )
            for name, tags in gold.tags.items()
        }
        return Comparison(gold, answers).counts

    plain, with_upos = scored(lambda _: nothing), scored(lambda name: nothing | (name == "upos"))
    found = {
        "UPOS": plain["upos"],
        "AllTags": plain["all_tags"],
        "Sentences": plain["all_tags_sentences"],
        "A tenth given": scored(lambda _: tenth, tenth)["all_tags"],
        "UPOS given": with_upos["all_tags"],
    }
    if "all_columns" in plain:
        found |= {"With lemmas": plain["all_columns"], "With lemmas, UPOS given": with_upos["all_columns"]}
    return found


parser = ArgumentParser(description=__doc__)
parser.add_argument("runs", type=Path, help="the folder of a grid such as study_columns")
parser.add_argument("--baseline", default="crf", help="the name of a row")
options = parser.parse_args()

found = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))  # by row, measure and seed
for run in (run for group in find_groups(options.runs) for run in group if run.folder.finished):
    file = LabelledFile(Path(run.folder.read(run.folder.metrics)["files"]["test"]["path"]), FileOptions())
    pipeline = difftag.load(run.folder.model).pipeline
    gold, predictor = gold_for(pipeline, file, (), None), pipeline.predictor
    row = " ".join(value for key, value in run.values.items() if key != "data")
    for suffix, model in variants(predictor.spec).items():
        for measure, own in counts(pipeline.with_predictor(predictor.with_spec(model)), gold).items():
            found[row + suffix][measure][run.seed].append(own)


def pooled(seeds):  # (seeds, 2, sentences)
    return np.array([np.concatenate(datasets, axis=1) for datasets in seeds.values()], float)


header = found[options.baseline]
print("| Model |", " | ".join(header), "|\n|---" + "|---" * len(header) + "|")
for name, measures in found.items():
    cells = []
    for measure, seeds in measures.items():
        own, base = pooled(seeds), pooled(found[options.baseline][measure])
        scores = 100 * np.divide(*own.sum(2).T)
        gain = "{percent:.1f} [{low:.1f}, {high:.1f}]".format(**error_reduction(own, base))
        cells.append(f"{scores.mean():.2f} ± {scores.std(ddof=1):.2f}" + f"<br>{gain}" * (name != options.baseline))
    print(f"| {name} | {' | '.join(cells)} |")
