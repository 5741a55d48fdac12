"""Grids of runs."""

import pytest
from support import CASES, assert_fails

from difftag.config import loader
from difftag.errors import DifftagError
from difftag.experiments import grid


def test_a_grid_is_the_product_of_its_axes(write, tmp_path):
    text = (
        "seed: 9\ngrid:\n  model: [crf, diff_mf]\n  size: [xs, s]\n  encoder: {depth: [1]}\n  vectors: [null, v.txt]\n"
    )
    path = write("g.yaml", text + "except: {size: xs, model: [diff_mf]}\n")
    points = grid.expand(path, [])
    assert [p.name for p in points[:2]] == [f"model=crf,size=xs,encoder.depth=1,vectors={v}" for v in ("", "v.txt")]
    assert len(points) == 6
    assert points[1].recipe.vectors == str(tmp_path / "v.txt")
    assert points[0].recipe.seed == 9
    assert all(loader.load(path, p.overrides) == p.recipe and not grid.expand(path, p.overrides) for p in points)
    assert {p.recipe.model for p in grid.expand(path, ["model=uni", "grid.seed=[1, 2]"])} == {"uni"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("grid: {sede: [1]}", "did you mean seed"),
        ("grid: {model: [crf, difmf]}", "did you mean diff_mf"),
        ("grid: {seed: []}", "has no values"),
        ("grid: {seed: [1]}\nexcept: {size: s}", "not in the grid"),
        ("grid: {vectors: [a/v.txt, b/v.txt]}", "share the folder"),
        (f"grid: {{seed: {list(range(101))}, train.epochs: {list(range(1, 101))}}}", "the limit is"),
    ],
)
def test_a_faulty_grid_is_refused_before_any_run(write, text, message):
    with pytest.raises(DifftagError, match=message):
        grid.expand(write("g.yaml", text), [])


def test_a_grid_skips_finished_runs_and_outlives_a_failed_one(difftag, write, data, tmp_path):
    path = write(
        "g.yaml", f"model: hmm\ncolumns: upos\ngrid:\n  corpus.train: [{CASES}/untagged.conllu, {data}/dev.conllu]\n"
    )
    call, good = ["train", path, "-o", tmp_path / "runs"], tmp_path / "runs/corpus.train=dev.conllu"
    result = difftag(*call, "--jobs", 2)
    assert_fails(result, 1, "upos holds no tags", "1 of 2 failed")
    assert [line.split("\t")[0] for line in difftag(*call, "--dry-run").out.splitlines()] == ["new", "finished"]
    written = (good / "model.pt").stat().st_mtime_ns
    assert "1 to run, 1 already done" in difftag(*call).err
    assert "have changed: order" in difftag(*call, "--set", "order=2").err
    assert "changed\t" in difftag(*call, "--set", "order=2", "--dry-run").out
    assert (good / "model.pt").stat().st_mtime_ns == written
