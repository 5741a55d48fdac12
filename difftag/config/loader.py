"""Reading recipes: defaults, then the data, model and size fragments, the recipe, and `--set`."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path

import yaml

from difftag.config import languages, packaged
from difftag.config.conflicts import conflicts
from difftag.config.names import SPLITS, column_names
from difftag.config.schema import Flat, Leaf, build
from difftag.config.settings import Recipe, local_folder
from difftag.errors import DifftagError, UsageError, quote, suggestion

GRID_SECTIONS = ("grid.", "except.")
# A setting in one of these turns `capacity: auto` off.
NETWORK_SECTIONS = ("embedding.", "encoder.", "linear.", "recurrent.", "diffusion.")

_MAX_BYTES = 1 << 20
_MAX_KEYS = 10_000
_CORPUS = tuple(f"corpus.{split}" for split in SPLITS)
_PATHS = ("distill.text", "word_list")
_MODELS = ("init", "entities", "distill.teacher")  # of difftag's, which are never folders
_SOURCES = (*_MODELS, "vectors", "encoder.pretrained")  # each a path, or a model's name
# Sections of a fragment that apply only when another key is set.
_CONDITIONS = {
    "if_diffusion.": "diffusion.steps",
    "if_vectors.": "vectors",
    "if_pretrained.": "encoder.pretrained",
    "if_init.": "init",
    "if_distilled.": "distill.teacher",
}
_PATH = re.compile(r"^[./~]|/.*/|\.(txt|vec|gz|xz|bz2|zip|pt)$")
_UD_ARCHIVE = "https://github.com/UniversalDependencies/{}/archive/refs/tags/r{}.zip"


def load(path: Path | None, overrides: Sequence[str] = ()) -> Recipe:
    """The recipe at `path`, with each `KEY=VALUE` of `overrides` on top."""
    problems: list[str] = []
    return resolve(read(path, overrides, problems), path, problems)


def read(path: Path | None, overrides: Sequence[str], problems: list[str]) -> Flat:
    """What the recipe and the overrides themselves say."""
    own: Flat = {}
    if path and not path.exists() and (pair := packaged.data_and_model(path.stem)):
        own = {key: Leaf(name, str(path)) for key, name in zip(("data", "model"), pair, strict=True)}
    elif path and (treebank := packaged.treebank_at(path)):
        own = _read(packaged.files()["pos"], problems) | {"data": Leaf(treebank, path.stem)}
    elif path:
        own = _read(path, problems)
    for override in overrides:
        own |= _override(override, problems)
    return own


def resolve(own: Flat, path: Path | None, problems: list[str]) -> Recipe:
    """Put the defaults and the fragments under `own`. Any grid is left aside."""
    own = {key: leaf for key, leaf in own.items() if not key.startswith(GRID_SECTIONS)}
    folders = [path.parent, packaged.FOLDER] if path else [packaged.FOLDER]

    fragments: dict[str, Flat] = {}
    for kind in ("data", "model", "size"):
        choice = own.get(kind, Leaf(getattr(Recipe, kind), "the defaults"))
        fragments[kind] = _fragment(kind, choice, folders, problems) if isinstance(choice.value, str) else {}
    if "encoder.kind" in fragments["model"] and "encoder.kind" in fragments["size"]:
        where = own.get("size", fragments["size"]["encoder.kind"]).where
        problems.append(f"{where}: this model has an encoder of its own, so its size must be compact")

    merged = fragments["data"] | fragments["model"] | fragments["size"]
    # A size's sections suit the usual encoder. They never undo what makes a model the one that it is.
    defining = fragments["model"].keys() - fragments["size"].keys()
    is_linear = (merged | own).get("encoder.kind", Leaf(None, "")).value == "linear"
    for section, condition in _CONDITIONS.items():
        applies = (merged | own).get(condition, Leaf(None, "")).value not in (None, "0")
        for key in [key for key in merged if key.startswith(section)]:
            leaf, setting = merged.pop(key), key.removeprefix(section)
            yields = key in fragments["size"] and (is_linear or setting in defining)
            if applies and not yields:
                merged[setting] = leaf

    recipe = build(Recipe, merged | own, problems)
    recipe = replace(recipe, columns=column_names(recipe.columns))
    if recipe.init or any(key.startswith(NETWORK_SECTIONS) for key in merged | own):
        recipe = replace(recipe, capacity="fixed")
    if found := list(conflicts(recipe)):
        raise DifftagError("\n".join(f"{path or 'the recipe'}: {conflict}" for conflict in found))
    return recipe


def dump(recipe: Recipe) -> str:
    """Every setting, as a recipe that repeats the run."""
    return yaml.safe_dump(json.loads(json.dumps(asdict(recipe))), sort_keys=False, allow_unicode=True)


def run_name(path: Path, recipe: Recipe) -> str:
    """The recipe's name, then whatever of the training file, the fragments and the seed tells runs apart."""
    files = [Path(name) for name in recipe.corpus.train or () if Path(name).is_absolute()]
    parts = [files[0].name.partition(".")[0] if files else recipe.data, recipe.model]
    if recipe.size != Recipe.size:
        parts.append(recipe.size)
    if recipe.seed != Recipe.seed:
        parts.append(f"seed{recipe.seed}")

    own = load(path) if packaged.treebank_at(path) else None

    def is_in_name(part: str) -> bool:
        if own:
            return part in (own.data, own.model, own.size)
        return f"_{path.stem}".endswith(f"_{part}") or path.stem.startswith(f"{part}_")

    return "-".join([path.stem, *(part for part in parts if part and not is_in_name(part))])


def _fragment(kind: str, choice: Leaf, folders: list[Path], problems: list[str]) -> Flat:
    name = choice.value
    for folder in folders:
        if (path := folder / kind / f"{name}.yaml").is_file():
            return _read(path, problems)
    if kind == "data":
        return _dataset(choice, problems)
    problems.append(f"{choice.where}: unknown {kind} {quote(name)}{suggestion(name, packaged.fragments(kind))}")
    return {}


def _dataset(choice: Leaf, problems: list[str]) -> Flat:
    """Data that has no fragment: a folder under $DIFFTAG_DATA, a UD treebank, or a language's usual one."""
    name = choice.value
    if not languages.is_treebank(name) and re.fullmatch(r"[\w-]+", name) and local_folder(name):
        return {"corpus.name": choice}
    if treebank := languages.treebank_of(name):
        url = _UD_ARCHIVE.format(treebank, languages.RELEASE)
        return {"corpus.name": Leaf(treebank, choice.where), "corpus.url": Leaf(url, choice.where)}
    problems.append(f"{choice.where}: unknown data {quote(name)}{languages.advice(name, packaged.fragments('data'))}")
    return {}


def _read(path: Path, problems: list[str]) -> Flat:
    if path.stat().st_size > _MAX_BYTES:
        raise DifftagError(f"{path}: larger than {_MAX_BYTES >> 20} MB, so not a recipe")
    node = _compose(path.read_bytes(), str(path))
    if node is None:
        return {}
    if not isinstance(node, yaml.MappingNode):
        raise DifftagError(f"{path}:{node.start_mark.line + 1}: expected lines of `key: value`")
    flat: Flat = {}
    _flatten(node, "", str(path), flat, problems)
    named = flat.get("corpus.name", Leaf(None, "")).value is not None  # then its files are bare names
    return {key: leaf if named and key in _CORPUS else _located(key, leaf, path.parent) for key, leaf in flat.items()}


def _override(text: str, problems: list[str]) -> Flat:
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals or not key:
        raise UsageError(f"--set takes KEY=VALUE, found {quote(text)}")
    if key in _CORPUS and not value.startswith('["'):  # a path is taken as it is, unless it is a list in quotes
        return {key: _located(key, Leaf(value or None, "--set"), Path())}
    node = _compose(value, f"--set {key}")
    return {key: _located(key, Leaf(node and _value(node, "--set", problems), "--set"), Path())}


def _located(key: str, leaf: Leaf, folder: Path) -> Leaf:
    """With any paths made absolute. A source is a path if it exists or is written like one, and else a name."""
    key = key.removeprefix("grid.").removeprefix("except.")

    def locate(name: str) -> str:
        path = os.path.abspath(folder / os.path.expanduser(name))
        if packaged.holds(folder) and not os.path.exists(path):  # then it is the user's to supply
            path = os.path.abspath(os.path.expanduser(name))
        exists = os.path.isfile(path) if key in _MODELS else os.path.exists(path)
        return path if name and (key not in _SOURCES or exists or _PATH.search(name)) else name

    if leaf.value is None or key not in (*_CORPUS, *_PATHS, *_SOURCES):
        return leaf
    return leaf._replace(value=list(map(locate, leaf.value)) if isinstance(leaf.value, list) else locate(leaf.value))


@lru_cache(64)  # a grid reads the same fragments for every run
def _compose(text: str | bytes, source: str) -> yaml.Node | None:
    """Parse YAML without typing its values, which is the schema's job."""
    try:
        return yaml.compose(text, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = (
            "; indent with spaces, not tabs. If this is a corpus, use `train pos --train FILE`"
            if "'\\t'" in str(error.problem)
            else ""
        )
        raise DifftagError(f"{source}:{line}: not valid YAML: {error.problem}{hint}") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise DifftagError(f"{source}: not YAML in UTF-8: {str(error).splitlines()[0]}") from error


def _flatten(node: yaml.MappingNode, prefix: str, source: str, flat: Flat, problems: list[str]) -> None:
    for key_node, value in node.value:
        where = f"{source}:{key_node.start_mark.line + 1}"
        if not isinstance(key_node.value, str) or prefix.count(".") > 4 or len(flat) + len(problems) > _MAX_KEYS:
            raise DifftagError(f"{where}: expected a plain key, in a recipe of modest size")
        key = prefix + key_node.value
        if isinstance(value, yaml.MappingNode):
            _flatten(value, f"{key}.", source, flat, problems)
        elif key in flat:
            problems.append(f"{where}: the key {quote(key)} is repeated; it was set at {flat[key].where}")
        else:
            flat[key] = Leaf(_value(value, where, problems), where)


def _value(node: yaml.Node, where: str, problems: list[str]) -> str | list[str] | None:
    if isinstance(node, yaml.ScalarNode):
        return None if node.tag.endswith(":null") else str(node.value)
    if all(isinstance(item, yaml.ScalarNode) for item in node.value):
        return ["" if item.tag.endswith(":null") else item.value for item in node.value]
    problems.append(f"{where}: expected a value, or a list of values")
    return None
