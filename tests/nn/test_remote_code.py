"""Neither a model file nor a recipe can make transformers fetch code."""

import json
import socket
from contextlib import suppress
from unittest.mock import Mock

import pytest
import torch
import transformers
from support import build, in_torch, small_recipe
from tiny_encoders import tiny_roberta
from transformers.integrations import hub_kernels

from difftag.model.archive import TAGGER, Component
from difftag.nn.pretrained import blank_transformer, without_code
from difftag.nn.storage import save_model
from difftag.training.pretrained import fetch

SIZES = {"vocab_size": 30, "hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "pad_token_id": 0}
OWN_SETTINGS = {
    "bert": {},
    "distilbert": {},
    "xlm-roberta": {},
    "deberta-v2": {"relative_attention": True, "position_buckets": 8, "pos_att_type": ["p2c", "c2p"]},  # as in v3
    "modernbert": {"local_attention": 4},
    "mpnet": {},
    "albert": {},
    "electra": {},
    "convbert": {"conv_kernel_size": 3},  # a kernel that is not code
}


@pytest.fixture(autouse=True)
def network(monkeypatch):
    """What stands in for every connection."""
    refusing = Mock(side_effect=AssertionError("a connection"))
    monkeypatch.setattr(socket, "getaddrinfo", refusing)
    monkeypatch.setattr(socket.socket, "connect", refusing)
    return refusing


@pytest.fixture
def loader(monkeypatch):
    """What stands in for the loader of the Hub's kernels."""
    monkeypatch.setattr(hub_kernels, "get_kernel", refusing := Mock(side_effect=AssertionError("a kernel")))
    return refusing


@pytest.fixture(scope="module")
def roberta(tmp_path_factory):
    return tiny_roberta(tmp_path_factory.mktemp("roberta"))


@pytest.mark.parametrize("name", ["org/repo", {"": "org/repo"}])
def test_a_model_file_that_names_a_kernel_loads_without_it(data, roberta, tmp_path, loader, name):
    spec, network, _ = build(data, "pos", "conllu", "columns=upos", f"encoder.pretrained={roberta}")
    description = spec.to_json() | {"transformer": spec.transformer | {"attn_implementation": name}}
    save_model(path := tmp_path / "model.pt", network.stored(True), {TAGGER: Component.of(description, {})}, {}, None)
    assert in_torch(path)[1].pretrained.transformer.config._attn_implementation == "sdpa"
    loader.assert_not_called()


@pytest.mark.parametrize(
    ("outer", "inner"), [({"text_config": "org/repo"}, None), ({"": "eager"}, "org/repo")], ids=["outside", "inside"]
)
def test_a_kernel_named_for_a_nested_configuration_is_left_out(loader, outer, inner):
    parts = {"text_config": SIZES | {"attn_implementation": inner}, "vision_config": SIZES}
    model = blank_transformer({"model_type": "clip", "attn_implementation": outer, **parts})
    assert model.config.text_config._attn_implementation == "sdpa"
    loader.assert_not_called()


def test_keys_are_dropped_at_any_depth():
    config = {"a": [{"b": {"attn_implementation": "org/repo", "_attn_implementation_internal": "org/repo", "c": 1}}]}
    assert without_code(config | {"auto_map": {"AutoModel": "org/repo--a.B"}}) == {"a": [{"b": {"c": 1}}]}


def test_an_architecture_that_fetches_as_it_is_built_cannot_connect(network):
    with suppress(OSError, ValueError):
        blank_transformer({"model_type": "dpt", "backbone": "org/repo"})
    network.assert_not_called()


@pytest.mark.parametrize("model_type", OWN_SETTINGS)
def test_an_encoder_is_the_same_from_its_stored_configuration(model_type):
    config = transformers.AutoConfig.for_model(model_type, **SIZES, **OWN_SETTINGS[model_type])
    original, ids = transformers.AutoModel.from_config(config).eval(), torch.arange(3, 23)[None]
    rebuilt = blank_transformer(json.loads(config.to_json_string(use_diff=False))).eval()
    rebuilt.load_state_dict(original.state_dict())
    torch.testing.assert_close(rebuilt(ids).last_hidden_state, original(ids).last_hidden_state, atol=0, rtol=0)


def test_a_fetched_encoder_swaps_in_no_kernels(data, roberta):
    assert not fetch(small_recipe("pos", data, "conllu", f"encoder.pretrained={roberta}")).start.use_kernels
