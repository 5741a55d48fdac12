"""Summing up many runs, and following a denoiser call by call."""

import csv
import json
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from support import CASES, build, shaken

from difftag.experiments.summary import error_reduction
from difftag.predict.decoding import Decoding
from difftag.predict.predictor import Predictor
from difftag.predict.trace import trace

ODD = "=1+2|<b>_$&"


@pytest.fixture
def runs(pos, tmp_path):
    """A grid of copies of one run, with errors put in: 20 and 10 in 100 words for crf, and 6 for the other."""
    plan = {}
    for number, (model, seed, errors) in enumerate([("crf", 1, 20), ("crf", 2, 10), (ODD, 1, 6), (ODD, 2, None)]):
        plan[f"r{number}"] = {"model": model, "seed": str(seed)}
        if errors:
            folder = shutil.copytree(pos.parent, tmp_path / f"r{number}")
            counts = [[int(i >= errors) for i in range(100)], [1] * 100]
            (folder / "counts.json").write_text(json.dumps({"dev": {"greedy": {"upos": counts}}}))
    (tmp_path / "grid.json").write_text(json.dumps(plan))
    return tmp_path


def test_seeds_are_averaged_and_missing_ones_shown(difftag, runs):
    base, other = difftag("eval", runs, "--split", "dev", "--json").json["groups"]
    assert base["mean"] == 85
    assert base["standard_deviation"] == pytest.approx(50**0.5)
    assert base["error_reduction"] is None
    assert other["mean"] == 94
    assert other["seeds"] == ["1"]
    assert other["missing_seeds"] == ["2"]
    assert other["error_reduction"]["low"] < other["error_reduction"]["percent"] == pytest.approx(60)
    assert "1 (missing: 2)" in difftag("eval", runs, "--split", "dev").out
    assert "--split dev" in difftag("eval", runs).err
    assert difftag("eval", runs, "--split", "dev", "--baseline", "model=cfr").code == 2


def test_a_baseline_may_differ_in_several_settings(difftag, runs):
    plan = json.loads((runs / "grid.json").read_text())
    sized = {name: values | {"size": "xs" if values["model"] == "crf" else "s"} for name, values in plan.items()}
    (runs / "grid.json").write_text(json.dumps(sized))

    def against(*settings):
        return difftag("eval", runs, "--split=dev", "--json", *(f"--baseline={setting}" for setting in settings))

    assert against("crf").json["groups"][1]["error_reduction"] is None
    assert against("crf", "size=xs").json["groups"][1]["error_reduction"]["percent"] == pytest.approx(60)
    assert "together with" in against("crf", "size=s").err
    assert "two values" in against("size=xs", "size=s").err


def test_names_stay_text_in_every_table_and_plot(difftag, runs):
    def table(form):
        return difftag("eval", runs, "--split=dev", "--table", form, "--plots", runs / "plots").out

    assert [row["model"] for row in csv.DictReader(table("csv").splitlines())] == ["crf", f"'{ODD}"]
    assert r"| =1+2\|\<b>\_$\& |" in table("markdown")
    assert all(text in table("latex") for text in (r"=1+2|<b>\_\$\& &", r"85.00 $\pm$ 7.07"))
    for name in ("curves", "sizes"):
        assert ODD in ElementTree.parse(runs / f"plots/{name}.svg").getroot().itertext()


def test_runs_without_logs_are_plotted_by_size_and_have_no_curve(difftag, runs):
    def texts(name):
        return set(ElementTree.parse(runs / name).getroot().itertext())

    (runs / "r2/log.jsonl").unlink()
    assert difftag("eval", runs, "--split=dev", "--plots", runs / "some").code == 0
    assert {"crf", ODD} <= texts("some/sizes.svg")
    assert {"crf", ODD} & texts("some/curves.svg") == {"crf"}
    for log in runs.glob("*/log.jsonl"):
        log.unlink()
    assert difftag("eval", runs, "--split=dev", "--plots", runs / "none").code == 0
    assert [plot.name for plot in (runs / "none").iterdir()] == ["sizes.svg"]


def test_a_runs_counts_give_its_scores(difftag, pos, ner, data):
    scores = difftag("eval", pos, data / "dev.conllu", "--json").json
    for folder, options, expected in [
        (pos.parent, ["--measure=feats"], scores["scores"]["feats"]["accuracy"]),
        (pos.parent, ["--measure=all_tags"], scores["all_tags"]),
        (pos.parent, ["--measure=upos_sentences"], scores["scores"]["upos"]["sentence_accuracy"]),
        (ner.parent, [], difftag("eval", ner, data / "dev.bio", "--json").json["scores"]["ner"]["f1"]),
    ]:
        [group] = difftag("eval", folder, "--split=dev", "--json", *options).json["groups"]
        assert group["mean"] == pytest.approx(expected)


def test_the_bootstrap_is_paired_and_covers_the_truth():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(40):
        wrong = rng.random(300) < 0.3
        base, own = (np.array([[~errors, np.ones(300)]]) for errors in (wrong, wrong & (rng.random(300) < 0.75)))
        found = error_reduction(own, base)
        covered += found["low"] <= 25 <= found["high"]
        assert found["high"] - found["low"] < 25  # unpaired, it would be about 40
    assert covered >= 35


@pytest.mark.parametrize("decode", ["greedy", "sample"])
def test_a_trace_follows_the_real_decoding(data, decode):
    model, network, dataset = build(data, "pos", "conllu", "model=diff_mf")
    predictor, dev = Predictor(model, shaken(network)), dataset.splits["dev"]
    found = trace(predictor, dev.words, dev.lengths, Decoding(decode))
    assert found.steps == [16, 8, 4, 2, 1] and (found.best[0] != found.best[-1]).any()
    assert (found.best[0] == predictor.predict(dev.words, dev.lengths).tags[0]).all()
    assert (found.seen[1:] == found.best[:-1]).all() == (decode == "greedy")
    last = predictor.with_spec(replace(model, threshold=2.0)).predict(dev.words, dev.lengths).tags[0]
    assert (found.best[-1] == last).all() == (decode == "greedy")


def test_eval_and_tag_show_the_calls(difftag, pos, ner, data):
    calls = difftag("eval", pos, data / "dev.conllu", "--json", "--columns=upos").json["calls"]
    assert [call["t"] for call in calls] == [16, 8, 4, 2, 1] and calls[-1]["score"] > 95
    lines = [
        line.split() for line in difftag("tag", pos, data / "dev.conllu", "--trace", "--columns=upos").out.split("\n")
    ]
    assert lines[0][:2] == ["upos", "the"]
    assert lines[1][:2] == ["t=16", "sees"]
    assert lines[10][:3] == ["t=1", "says", "DET"]
    assert difftag("tag", ner, CASES / "mwt.conllu", "--trace").code == 2
