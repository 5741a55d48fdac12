"""How well a grid's models make their columns agree, and use given tags. With fewer errors than a baseline, in %."""

from argparse import ArgumentParser
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

import difftag
from difftag.corpus.corpus import Document
from difftag.crf import UNKNOWN
from difftag.evaluation.comparison import Comparison, gold_for
from difftag.experiments.summary import error_reduction, find_groups
from difftag.formats import FileOptions


def variants(model):
    """By name. As trained, with no agreement, and with that and a single denoiser call."""
    apart = replace(model, combinations=())
    found = {"": model, ", no agreement": apart}
    return found | {", no agreement, one call": replace(apart, threshold=0)} if model.diffusion else found


def counts(predictor, gold):
    """For each measure, what was right and what was scored in each sentence."""
    model = predictor.model
    ids, tenth = model.tag_ids(gold.tags, len(gold.words)), np.random.default_rng(0).random(len(gold.words)) < 0.1

    def scored(given, skipped=None):
        tags = predictor.predict(gold.words, gold.lengths, given=np.where(given, ids, UNKNOWN)).tags[0]
        predicted = {column.name: column.named(tags[:, c]) for c, column in enumerate(model.columns)}
        rest = {name: np.where(skipped, None, own).tolist() for name, own in gold.tags.items()}
        return Comparison("tag", replace(gold, tags=rest), predicted).by_sentence()

    plain = scored(False)
    return {
        "UPOS": plain["upos"],
        "AllTags": plain["all_tags"],
        "Sentences": plain["all_tags_sentences"],
        "A tenth given": scored(tenth[:, None], tenth)["all_tags"],
        "UPOS given": scored([column.name == "upos" for column in model.columns])["all_tags"],
    }


parser = ArgumentParser(description=__doc__)
parser.add_argument("runs", type=Path, help="the folder of a grid such as study_columns")
parser.add_argument("gold", type=Path)
parser.add_argument("--baseline", default="crf", help="the name of a row")
options = parser.parse_args()

document, found = Document(options.gold, FileOptions()), defaultdict(lambda: defaultdict(list))
for run in (run for group in find_groups(options.runs) for run in group):
    predictor = difftag.load(run.folder / "model.pt").predictor
    gold = gold_for(predictor.model, document, (), None)
    for suffix, model in variants(predictor.model).items():
        for measure, own in counts(predictor.of(model), gold).items():
            found[" ".join(run.values.values()) + suffix][measure].append(own)

header = found[options.baseline]
print("| ModelSpec |", " | ".join(header), "|\n|---" + "|---" * len(header) + "|")
for name, measures in found.items():
    cells = []
    for measure, seeds in measures.items():
        own, base = np.array(seeds, float), np.array(found[options.baseline][measure], float)
        scores = 100 * np.divide(*own.sum(2).T)
        gain = "{percent:.1f} [{low:.1f}, {high:.1f}]".format(**error_reduction(own, base))
        cells.append(f"{scores.mean():.2f} ± {scores.std(ddof=1):.2f}" + f"<br>{gain}" * (name != options.baseline))
    print(f"| {name} | {' | '.join(cells)} |")
