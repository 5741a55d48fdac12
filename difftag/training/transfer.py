"""Copying a model's weights into a network that has more words, or other tags.

Along an axis that runs over words or tags, each place has a key, such as ("suffix2", "ed"). A weight is copied to the
place with the same keys.
"""

import re
from collections.abc import Hashable, Mapping, Sequence
from itertools import product

import torch
from torch import Tensor

from difftag.config.templates import by_offset
from difftag.model.column import Column
from difftag.model.lexicon import Lexicon
from difftag.model.spec import ModelSpec
from difftag.nn.network import Network

type Keys = Sequence[Hashable]

_OF_A_COLUMN = re.compile(r"(heads|denoiser\.tags)\.(\d+)\.(.*)")


@torch.no_grad()
def transfer(
    weights: Mapping[str, Tensor], old: ModelSpec, sources: list[Column | None], network: Network, new: ModelSpec
) -> None:
    """`sources` are the old columns that the new ones come from. Fills `network.inherited`."""
    for table in network.tables():  # so that a new word starts as the unknown word that it was
        table.zero_()
    for full_name, parameter in network.named_parameters():
        if ".parametrizations." in full_name and not full_name.endswith(".original"):
            parameter.zero_()  # what tags with a part in common share is folded into the old weights
            continue
        name = full_name.replace(".parametrizations", "").removesuffix(".original")
        if found := _OF_A_COLUMN.fullmatch(name):
            group, c, rest = found.groups()
            column, source = new.columns[int(c)], sources[int(c)]
            name = f"{group}.{old.columns.index(source)}.{rest}" if source else ""
            if source is None or name not in weights:  # a new column, or one of a higher order than it was
                continue
            before, after = _tag_axes(rest, source, weights[name]), _tag_axes(rest, column, parameter)
        else:
            names = [source.name if source else None for source in sources]
            before, after = _axes(name, old, [column.name for column in old.columns]), _axes(name, new, names)
        _copy(weights[name], before, parameter, after)
        if before == after:
            network.inherited.add(parameter)


def _axes(name: str, spec: ModelSpec, column_names: Sequence[str | None]) -> dict[int, Keys]:
    """The keys of those axes of a weight that depend on the lexicon or on all the tags."""
    lexicon, is_linear = spec.lexicon, spec.architecture.encoder.kind == "linear"
    tags = [(name, tag) for name, column in zip(column_names, spec.columns, strict=True) for tag in column.tags]
    match name:
        case "words.table.weight" if is_linear:
            return {0: _template_keys(lexicon, spec.architecture.embedding.features), 1: tags}
        case "experts.linear.words.table.weight":
            return {0: _template_keys(lexicon, spec.architecture.linear.features)}
        case "experts.recurrent.words.features.table.weight" if spec.architecture.recurrent:
            return {0: _template_keys(lexicon, spec.architecture.recurrent.features)}
        case "words.table.weight":
            return {0: [None, *((feature, value) for feature, values in lexicon.features.items() for value in values)]}
        case "words.spelling.table.weight" | "experts.recurrent.words.spelling.table.weight":
            return {0: ["padding", "unseen", *lexicon.characters]}
        case "encoder.bigrams.table.weight" | "experts.linear.encoder.bigrams.table.weight":
            return {0: [None, *lexicon.pairs]} | ({1: list(product(("first", "second"), tags))} if is_linear else {})
        case "encoder.edges" | "encoder.bias":
            return {-1: tags}
    return {}


def _template_keys(lexicon: Lexicon, features: Sequence[str]) -> Keys:
    """Those of the rows of `TemplateWeights`."""
    templates = by_offset(features)
    return [None, *((template, value) for template in templates for value in lexicon.features[template.feature])]


def _tag_axes(name: str, column: Column, weight: Tensor) -> dict[int, Keys]:
    """The keys of those axes of a head's weight, or of the denoiser's table, that depend on one column's tags."""
    tags = column.tags
    match name.split("."):
        case ["unary" | "pair", "0", _]:  # a hidden layer
            return {}
        case ["unary", *_]:
            return {0: tags}
        case ["pair", *_]:
            return {0: list(product(tags, tags))}
        case ["shared"]:
            return {0: tags, 1: tags}
        case ["triple"]:
            return {0: list(product(tags, tags)), 1: tags}
        case ["weights", _]:  # of an HMM, in which the sentence's edge is one more tag
            return {axis: [*tags, None] for axis in range(weight.ndim)}
    return {0: [*tags, None][: len(weight)]}  # the denoiser's table may end in a row for a hidden tag


def _copy(source: Tensor, before: dict[int, Keys], target: Tensor, after: dict[int, Keys]) -> None:
    index = [torch.arange(size) for size in target.shape]
    for axis, keys in after.items():
        places = {key: place for place, key in enumerate(before[axis])}
        index[axis] = torch.tensor([place for place, key in enumerate(keys) if key in places], dtype=torch.int64)
        source = source.index_select(
            axis, torch.tensor([places[key] for key in keys if key in places], dtype=torch.int64)
        )
    if after:
        target[tuple(rows.view(-1, *[1] * (target.ndim - 1 - axis)) for axis, rows in enumerate(index))] = source
    else:
        target.copy_(source)
