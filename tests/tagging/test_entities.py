"""A model that holds a second network, for entities."""

import pickle

import pytest
import synthetic
from support import Notes, assert_fails, in_torch, small_recipe

import difftag as api
from difftag.errors import DifftagError
from difftag.model.archive import ENTITIES, TAGGER, Component, ModelFile
from difftag.nn.storage import save_model
from difftag.predict.predictor import Predictor
from difftag.training.components import components_for
from difftag.training.dataset import Dataset
from difftag.training.setup import set_up


def components(data, name, suffix, pos, *settings):
    """Those that a run gives its model, if that starts from `pos`."""
    recipe = small_recipe(name, data, suffix, f"init={pos}", *settings)
    return components_for(Dataset.read(recipe, Notes()).for_training(Notes()), Predictor(*in_torch(pos)), Notes())


@pytest.fixture(scope="module")
def both(tmp_path_factory, data, pos, ner):
    path, (spec, network) = tmp_path_factory.mktemp("both") / "model.pt", in_torch(pos)
    parts = components(data, "pos", "conllu", pos, f"entities={ner}")
    save_model(path, network, {TAGGER: Component.of(spec.to_json(), {}), **parts}, {}, None)
    return path


@pytest.fixture(scope="module")
def sentences():
    return [
        [line.split()[0] for line in block.splitlines()] for block in synthetic.entities(20, 7).strip().split("\n\n")
    ]


def test_entities_cost_nothing_unless_they_are_asked_for(both, pos):
    tagger = api.load(both)
    assert (tagger.columns, tagger.extra_columns) == (api.load(pos).columns, ("NE",))
    assert list(tagger("The dog barks.").sentences[0].columns) == list(tagger.columns)
    assert "entities" not in vars(tagger.pipeline)


def test_each_network_answers_as_it_does_alone(both, ner, sentences):
    tagger = pickle.loads(pickle.dumps(api.load(both)))
    together = list(tagger.tag(sentences, columns=["NE", "upos", "lemma"], confidence=True))
    tags = tagger.tag(sentences, columns=["upos", "lemma"], confidence=True)
    entities = api.load(ner).tag(sentences, confidence=True)
    assert any(sentence.entities for sentence in together)
    for found, tagged, marked in zip(together, tags, entities, strict=True):
        assert list(found.columns.items()) == list((tagged.columns | marked.columns).items())
        assert (found.entities, found.confidence) == (marked.entities, tagged.confidence | marked.confidence)


@pytest.mark.parametrize("options", [[], ["--n-best", 2], ["--scheme", "bioes"], ["--keep"], ["--to", "jsonl"]])
def test_alone_they_are_written_as_their_own_model_writes_them(difftag, data, both, ner, options):
    found, expected = (difftag("tag", model, data / "dev.bio", "--columns", "NE", *options) for model in (both, ner))
    assert found.code == 0 and found == expected


def test_given_tags_and_entities_are_both_kept(difftag, write, both, ner):
    kind = next(tag for tag in api.load(ner).tagsets["NE"] if tag.startswith("B-"))
    path = write("in.conllu", f"1\tthe\t_\tVERB\t_\t_\t_\t_\t_\tNE={kind}\n2\tdog\t_\t_\t_\t_\t_\t_\t_\t_\n\n")
    first, second = difftag("tag", both, path, "--columns", "upos,NE", "--keep").rows
    assert (first[3], first[9]) == ("VERB", f"NE={kind}")
    assert second[3] != "_" and second[9].startswith("NE=")


@pytest.mark.parametrize("to", ["slash", "columns", "vertical", "csv", "conllu"])
@pytest.mark.parametrize("columns", ["upos,NE", "upos,lemma,NE", "upos,xpos,feats,lemma,NE"])
def test_its_own_output_is_read_back(difftag, write, both, sentences, to, columns):
    text = write("in.txt", "".join(" ".join(words) + "\n" for words in sentences))
    first = difftag("tag", both, text, "--format", "text", "--to", to, "--columns", columns).out
    again = ["tag", both, write("out", first), "--format", "columns" if to == "csv" else to]
    assert difftag(*again, "--columns", columns).out == first
    assert difftag(*again, "--columns", columns, "--keep").out == first
    if to == "slash":  # which holds only what was asked for
        first = difftag("tag", both, text, "--format", "text", "--to", to, "--columns", "NE").out
    assert difftag(*again, "--columns", "NE").out == first


@pytest.mark.parametrize("options", [[], ["--label-column", 2]])
def test_tags_are_added_beside_given_entities(difftag, write, both, options):
    path = write("in.tsv", "the\tB-ORG\ndog\tO\n\n")
    result = difftag("tag", both, path, "--columns", "upos,NE", "--keep", *options)
    assert result.out.splitlines()[:2] == ["the\tB-ORG\tDET", "dog\tO\tNOUN"], result.err


def test_eval_finds_upos_beside_entities(difftag, write, both):
    path = write("gold.tsv", "the\tDET\tO\ndog\tNOUN\tB-ORG\n\n")
    assert difftag("eval", both, path, "--columns", "upos", "--json").json["scores"]["upos"]["accuracy"] == 100


def test_the_networks_draw_apart(both, ner, sentences):
    """Else, with a tagger of one column, an unlikely tag would come with an unlikely entity."""
    drawn = (api.load(model).tag(sentences, columns=["NE"], decode="sample", draws=50) for model in (both, ner))
    within, alone = ([[other.tags for other in tagged.alternatives] for tagged in each] for each in drawn)
    assert within != alone


def test_draws_have_both_and_n_best_is_refused(both, sentences):
    tagger = api.load(both)
    [drawn] = tagger.tag(sentences[:1], columns=["upos", "NE"], decode="sample", draws=2)
    parts = [next(tagger.tag(sentences[:1], columns=[name], decode="sample", draws=2)) for name in ("upos", "NE")]
    assert drawn.probability == pytest.approx(parts[0].probability * parts[1].probability)
    with pytest.raises(DifftagError, match="ask for them apart"):
        tagger.tag(sentences, columns=["upos", "NE"], n_best=2)


def test_eval_scores_what_the_file_has(difftag, data, both, ner):
    expected = difftag("eval", ner, data / "dev.bio", "--json").json
    assert difftag("eval", both, data / "dev.bio", "--json").json == expected
    assert "upos" in difftag("eval", both, data / "dev.conllu", "--json").json["scores"]
    assert_fails(difftag("eval", both, data / "dev.bio", "--columns", "upos,NE"), 2, "NE is scored apart")


def test_a_child_keeps_the_entities_or_starts_from_them(data, both, ner):
    with ModelFile(both) as file:
        assert components(data, "pos", "conllu", both)[ENTITIES] == file.companions()[ENTITIES]
    dataset = Dataset.read(small_recipe("ner", data, "bio", f"init={both}"), Notes())
    assert set_up(dataset, "cpu", Notes())[1].spec.architecture == in_torch(ner)[0].architecture
    assert ENTITIES not in components_for(dataset, Predictor(*in_torch(ner)), Notes())


def test_a_model_without_entities_is_refused_before_training(data, pos):
    dataset = Dataset.read(small_recipe("pos", data, "conllu", f"entities={pos}"), Notes())
    with pytest.raises(DifftagError, match="this model finds no entities"):
        dataset.for_training(Notes())
