"""The model of entities that a new model is to hold beside its tagger."""

from difftag.config.settings import Recipe
from difftag.errors import DifftagError
from difftag.model.archive import ENTITY_MODEL, Component, network_file
from difftag.model.bundled import locate
from difftag.tagging.pipeline import Pipeline


def entity_component(recipe: Recipe) -> Component | None:
    """The model that a recipe's `entities` names, whole."""
    if not recipe.entities:
        return None
    with network_file(locate(recipe.entities), for_entities=True) as file:
        column = Pipeline.load(file, "cpu").predictor.spec.columns[0]
    if not column.kind.marks_entities:
        raise DifftagError(f"{file.path}: this model finds no entities; `difftag train ner` makes one that does")
    if column.name in recipe.columns:
        raise DifftagError(f"{file.path}: its column {column.name} is also one of those that the tagger is to learn")
    described = Component.of(column.to_json(), {})
    return Component({**described.files, ENTITY_MODEL: file.contents or file.path.read_bytes()})
