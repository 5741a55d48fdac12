"""The migration from format 1, which held one network and described it by its whole recipe.

The names here are those of the recipes of that time, and must not follow later renamings.
"""

from typing import Any

GRAPH_INDEX = "difftag/graphs.json"

RECIPE = {"tokenizer": "tables", "lemmas": "tags", "capacity": "fixed"}
"""The settings that a run of format 1 had no names for, and must go on with."""
MAX_PIECES = 10**9  # it kept every pretrained vector

_DEFAULTS = {"noise": "uniform", "power": 3.0}  # of the settings that its earliest files lack
_BLOCKS = ("width", "depth", "hidden", "heads", "dropout")
_EMBEDDING = ("features", "width", "characters", "character_width", "vector_width", "vector_dropout", "bigram_dropout")


def components(model: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The description of each component, from a format-1 `model.json`."""
    tagger = {key: model[key] for key in ("lexicon", "threshold", "parameters", "transformer", "combinations")}
    tagger["casing"] = None
    tagger["architecture"] = _architecture(model["recipe"])
    tagger["columns"] = [column | {"kind": _kind(column, model["recipe"]["task"])} for column in model["columns"]]
    if model["tokenizer"] is None:
        return {"tagger": tagger}
    return {"tagger": tagger, "tokenizer": {"kind": "tables", **model["tokenizer"]}}


def graph_index(index: dict[str, Any]) -> dict[str, Any]:
    return {"contextualise" if stage == "read" else stage: members for stage, members in index.items()}


def _architecture(recipe: dict[str, Any]) -> dict[str, Any]:
    def section(name: str, *keys: str) -> dict[str, Any]:
        return {key: (_DEFAULTS | recipe[name])[key] for key in keys}

    return {
        "name": recipe["model"],
        "embedding": section("embedding", *_EMBEDDING),
        "encoder": section("encoder", "kind", *_BLOCKS) | {"positions": "distance"},
        "denoiser": section("denoiser", *_BLOCKS) | {"kind": "transformer", "positions": "distance"},
        "linear": {"features": (), "width": 0, "share": 0.0},
        "head": section("head", "kind", "hidden", "pairs"),
        "inference": section("inference", "kind", "iterations", "temperature"),
        "diffusion": section("diffusion", "noise", "steps", "power"),
        "int8_tables": recipe["int8"],
        "precision": recipe["train"]["precision"],
    }


def _kind(column: dict[str, Any], task: str) -> dict[str, Any]:
    """A column of lemmas was a closed set of tags, like any other."""
    if task == "segment":
        return {"name": "word boundaries"}
    if task == "ner":
        return {"name": "entities", "scheme": column["scheme_name"]}
    return {"name": "bundles" if column["name"] == "feats" else "tags"}
