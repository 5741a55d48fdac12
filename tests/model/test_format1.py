"""Models, runs and checkpoints of format 1 keep opening.

The files in format1/ were made by release 0.1.0 (commit b81b015), from the packaged sample. The CoNLL-U files are
what it wrote for text.txt with `--confidence`, and finished.json is its summary of the finished run.
"""

import json
import shutil
from pathlib import Path

import pytest
import torch
from support import Result, in_torch

FILES = Path(__file__).parent / "format1"
SETTINGS = [
    *("encoder.width=16", "encoder.hidden=8", "encoder.depth=1", "embedding.width=8", "denoiser.width=8"),
    *("embedding.features=lower,shape,suffix2", "denoiser.hidden=8", "train.epochs=12", "train.learning_rate=0.02"),
]


def probabilities(rows):
    return [float(item.partition("=")[2]) for row in rows for item in row[9].split("|") if "Prob=" in item]


@pytest.mark.parametrize("name", ["finished", "columns", "entities", "segmenter"])
def test_a_model_gives_the_same_tags_and_probabilities(difftag, name):
    model = FILES / ("finished/model.pt" if name == "finished" else f"{name}.pt")
    found = difftag("tag", model, FILES / "text.txt", "--confidence").rows
    expected = Result(0, (FILES / f"{name}.conllu").read_text(), "").rows
    assert [row[:9] for row in found] == [row[:9] for row in expected]
    assert [row[9].partition("Prob")[0] for row in found] == [row[9].partition("Prob")[0] for row in expected]
    assert probabilities(found) == pytest.approx(probabilities(expected), abs=0.003)


def test_its_weights_still_load_for_a_gpu_or_a_teacher():
    spec, network = in_torch(FILES / "columns.pt")
    assert [column.kind.name for column in spec.columns] == ["tags", "tags", "bundles", "tags"]
    assert len(network.heads) == 4


def test_a_run_is_summed_up_as_before(difftag):
    assert difftag("eval", FILES / "finished", "--split=dev", "--json").json == json.loads(
        (FILES / "finished.json").read_text()
    )


def test_a_checkpoint_resumes_to_the_model_that_an_unbroken_run_gave(difftag, tmp_path):
    folder = shutil.copytree(FILES / "unfinished", tmp_path / "run")
    result = difftag("train", "sample", *(f"--set={x}" for x in SETTINGS), "-o", folder, "--resume", "--device=cpu")
    assert result.code == 0, result.err
    assert "resuming after 6 of 12 epochs" in result.err
    found, expected = (torch.load(path / "model.pt", weights_only=True) for path in (folder, FILES / "finished"))
    for name, weights in expected["weights"].items():  # another processor may round an int8 row the other way
        tolerance = 2 if weights.dtype == torch.int8 else 0.02
        torch.testing.assert_close(found["weights"][name], weights, atol=tolerance, rtol=0)
    assert "already finished" in difftag("train", folder / "recipe.yaml", "-o", folder, "--resume").err
