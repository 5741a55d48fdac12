"""A teacher that is named by a recipe, and so is trained as a part of its student's run."""

from dataclasses import replace
from pathlib import Path

from difftag.config import loader, packaged
from difftag.config.settings import Recipe
from difftag.errors import DifftagError
from difftag.files import sha256
from difftag.training.dataset import Dataset

# What a teacher has in common with its student, whatever its own recipe says.
_SHARED = ("data", "corpus", "task", "columns", "lemmas", "tokenizer", "word_list", "seed")


def teacher_recipe(student: Recipe) -> Recipe | None:
    """The recipe that `distill.teacher` names, for the student's data. None if it names a model, or nothing."""
    name = student.distill.teacher
    if not name or not (name.endswith((".yaml", ".yml")) or name in packaged.names()):
        return None
    own = loader.load(packaged.find(name))
    if own.distill.teacher:
        raise DifftagError(f"{name}: a teacher's recipe cannot have a teacher of its own")
    return replace(own, **{key: getattr(student, key) for key in _SHARED})


def taught_by(dataset: Dataset, model: Path) -> Dataset:
    """The student's dataset, with the trained `model` in place of its recipe."""
    recipe = replace(dataset.recipe, distill=replace(dataset.recipe.distill, teacher=str(model.absolute())))
    return replace(dataset, recipe=recipe, hashes=dataset.hashes | {"teacher": sha256(model)})
