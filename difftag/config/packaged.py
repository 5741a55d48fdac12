"""The recipes that come with difftag, and finding a recipe by its name."""

from pathlib import Path

from difftag.config import languages
from difftag.errors import DifftagError

_PACKAGE = Path(__file__).parent.parent
FOLDER = _PACKAGE / "recipes" if (_PACKAGE / "recipes" / "model").is_dir() else _PACKAGE.parent / "recipes"

_FRAGMENT_KINDS = ("data", "model", "size")


def fragments(kind: str) -> list[str]:
    """The names of the packaged fragments of a kind: data, model or size."""
    return sorted(path.stem for path in (FOLDER / kind).glob("*.yaml"))


def files() -> dict[str, Path]:
    """The packaged recipes that have a file, by name."""
    paths = sorted(FOLDER.rglob("*.yaml"))
    return {path.stem: path for path in paths if path.parent.name not in _FRAGMENT_KINDS}


def names() -> list[str]:
    """Every packaged recipe: the files, and each dataset with each model, as in `fr_gsd_hmm`."""
    pairs = (f"{data}_{model}" for data in fragments("data") for model in fragments("model"))
    return sorted({*files(), *pairs})


def data_and_model(name: str) -> tuple[str, str] | None:
    """The fragments that a name such as `fr_gsd_hmm` stands for."""
    for data in fragments("data"):
        if name.startswith(f"{data}_") and (model := name.removeprefix(f"{data}_")) in fragments("model"):
            return data, model
    return None


def find(recipe: str) -> Path:
    """A recipe's path. `pos`, `pos.yaml` and `recipes/pos.yaml` all work, in a clone or outside one.

    A dataset with a model, a language and a UD treebank each get the path of no file: the name is the whole recipe.
    """
    path = Path(recipe)
    if path.is_file():
        return path
    name = path.name.removesuffix(".yaml")
    if path.parent.name in ("", "recipes") and name in names():
        return files().get(name, FOLDER / f"{name}.yaml")
    if (name == recipe or path.parent == FOLDER) and languages.treebank_of(name):
        return FOLDER / f"{languages.code_of(name) or name}.yaml"
    raise DifftagError(f"{recipe}: no such file, packaged recipe or language{languages.advice(name, names())}")


def treebank_at(path: Path) -> str | None:
    """The UD treebank that a path from `find` stands for, if it does."""
    return languages.treebank_of(path.stem) if path.parent == FOLDER and not path.exists() else None


def holds(folder: Path) -> bool:
    return folder.resolve().is_relative_to(FOLDER.resolve())
