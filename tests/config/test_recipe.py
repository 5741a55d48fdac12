"""Reading recipes, and the sizes that they give."""

from itertools import product

import numpy as np
import pytest
import torch

from difftag.columns import Tags
from difftag.config import loader, packaged
from difftag.errors import DifftagError
from difftag.experiments import grid
from difftag.model.column import Column
from difftag.model.lexicon import Lexicon
from difftag.model.spec import ModelSpec
from difftag.nn.network import Network
from difftag.training.design import architecture_of


def test_every_packaged_recipe_loads():
    paths = list(map(packaged.find, packaged.names()))
    paths.remove(distilled := packaged.find("pos_distilled"))
    assert loader.load(distilled, ["distill.text=[text.txt]"]).distill.teacher == "pos_best"
    loaded = [
        point.recipe
        for path in paths
        for point in grid.expand(path, ["seed=1", "size=compact"] * (path.stem == "paper"))
    ]
    loaded += map(loader.load, paths)
    small = ["Afrikaans-AfriBooms", "Czech-CLTT", "Italian-TWITTIRO", "Marathi-UFAL", "Turkish-FrameNet", "Welsh-CCG"]
    unpackaged = ["ja", "nl", "pt", "zh", *(f"UD_{name}" for name in small)]
    assert {each.data for each in loaded} - {None} == {*packaged.fragments("data"), *unpackaged}
    assert {each.model for each in loaded} == set(packaged.fragments("model"))


def test_the_merge_order(write):
    path = write("r.yaml", "data: fr_gsd\nmodel: uni\nsize: s\nencoder:\n  depth: 2\ncolumns: [xpos]\n")
    loaded = loader.load(path, ["model=diff_mf", "encoder.width=64", "seed=010"])
    assert loaded.order == 1
    assert loaded.inference.kind == "mean_field"
    assert loaded.corpus.name == "fr_gsd"
    assert loaded.columns == ("xpos",)
    assert loaded.encoder.kind == "transformer"
    assert loaded.encoder.depth == 2
    assert loaded.encoder.width == 64
    assert loaded.seed == 10
    assert loader.load(write("again.yaml", loader.dump(loaded))) == loaded


def test_values_are_typed_by_their_key(write, tmp_path):
    text = "\ufeffcolumns: [no]\r\ntrain:\r\n  learning_rate: 3e-5\r\ncorpus:\r\n  train: 1.10\r\n"
    text += "embedding.bigrams: no\r\n"
    loaded = loader.load(write("r.yaml", text))
    assert loaded.columns == ("no",)
    assert loaded.train.learning_rate == 3e-5
    assert not loaded.embedding.bigrams
    assert loaded.corpus.train == (str(tmp_path / "1.10"),)


def test_all_mistakes_are_named_at_once(write):
    path = write(
        "r.yaml",
        "model: difmf\ntrain:\n  epochs: 5\n  epochs: 50\n  batch_szie: 16\n  warmup: 2\ntask: nre\nclip: 1\nseed: x\n",
    )
    with pytest.raises(DifftagError) as error:
        loader.load(path)
    for line, message in [
        (1, "diff_mf?"),
        (4, "repeated"),
        (5, "train.batch_size?"),
        (6, "between"),
        (7, "ner?"),
        (8, "train.clip?"),
        (9, "whole"),
    ]:
        assert any(text.startswith(f"{path}:{line}: ") and message in text for text in str(error.value).split("\n"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model: diff_mf\nsize: xs\n", "no denoiser"),
        ("model: hmm\nsize: s\n", "size must be compact"),
        ("model: mf\norder: 2\n", "needs inference.kind exact"),
        ("model: memm\nembedding: {features: [sufix2@-1]}\n", "did you mean suffix2"),
        ("embedding: {features: [lower@-1]}\n", "needs a linear model"),
        ("recurrent: {features: [lower@-1]}\n", "has an offset"),
        ("model: diff_mf\nrecurrent: {features: [lower]}\n", "one-shot network"),
        ("linear: {features: [lower], share: 0.7}\nrecurrent: {features: [lower]}\n", "less than 1"),
        ("model: feature_crf\nvectors: glove.txt\n", "takes no vectors"),
        ("distill: {teacher: model.pt}\n", "distill.text is missing"),
        ("distill: {text: [a.txt]}\n", "go together"),
        ("encoder: {layers: 2}\n", "need encoder.pretrained"),
        ("train:\n\tepochs: 1\n", "spaces, not tabs"),
        ("- a\n", "key: value"),
        ("a: &a\n  b: *a\n", "modest size"),
        ("train: 3\n", "is a section"),
        ("seed: !!python/object/apply:os.getpid []\n", "takes one value"),
    ],
)
def test_an_impossible_recipe_is_refused(write, text, message):
    with pytest.raises(DifftagError, match=message):
        loader.load(write("r.yaml", text))


@pytest.mark.parametrize(("size", "millions"), [("xs", 20), ("s", 40), ("m", 60), ("l", 80), ("xl", 650)])
@pytest.mark.parametrize("types", [5_000, 50_000])  # German-GSD has about 50,000
def test_the_papers_sizes(size, millions, types):
    for model in ["uni", "crf", "diff_uni", "diff_mf"][: 2 if size == "xs" else 4]:
        settings = loader.load(None, [f"size={size}", f"model={model}"])
        lexicon = Lexicon.learn(list(map(str, range(types))), np.array([types]), settings.embedding)
        with torch.device("meta"):
            network = Network(
                ModelSpec(
                    architecture_of(settings),
                    lexicon,
                    (Column("upos", Tags(), tuple("abcdefghijklmnopq"), settings.order),),
                )
            )
        assert sum(p.numel() for p in network.parameters()) == pytest.approx(millions * 1e6, rel=0.1)


RELEASED_MODELS = """bilstm_crf bregman crf diff_bregman diff_crf diff_mf diff_uni feature_crf feature_hmm hmm memm mf
uni"""


@pytest.mark.parametrize("spelling", ["{}", "recipes/{}.yaml", "/a/clone/recipes/{}.yaml"])
def test_a_dataset_with_a_model_needs_no_file(spelling):
    for data, model in product(["en_ewt", "fr_gsd", "de_gsd", "nl_lassysmall"], RELEASED_MODELS.split()):
        path = packaged.find(spelling.format(f"{data}_{model}"))
        assert loader.load(path) == loader.load(None, [f"data={data}", f"model={model}"])
        assert loader.run_name(path, loader.load(path)) == f"{data}_{model}"
    for name in ["bundled_en", "wnut17_best", "en_ewt_vectors", "paper_sizes", "study", "en_ewt_diff_mf_glove"]:
        assert packaged.find(spelling.format(name)).is_file()


def test_a_bundled_recipes_teacher_is_the_users_to_supply(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert loader.load(packaged.find("bundled_en")).distill.teacher == str(tmp_path / "runs/en_ewt_best/model.pt")


def test_a_size_never_undoes_a_model():
    teacher = ["distill.teacher=en", "distill.text=a.txt"]
    for model in ("feature_crf", "memm"):
        alone, taught = (loader.load(None, [f"model={model}", *more]) for more in ([], teacher))
        assert (taught.embedding, taught.train) == (alone.embedding, alone.train)
    assert loader.load(None, ["model=bilstm_crf", "encoder.pretrained=some/encoder"]).encoder.depth == 1
    assert loader.load(None, ["model=crf", "encoder.pretrained=some/encoder"]).encoder.depth == 0
    assert not loader.load(None, teacher).embedding.bigrams
