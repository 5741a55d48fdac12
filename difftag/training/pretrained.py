"""Fetching what a recipe's `vectors` or `encoder.pretrained` names."""

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from difftag.config.settings import Recipe
from difftag.errors import DifftagError
from difftag.model.lexicon import normalise
from difftag.model.pieces import Subwords, WordList
from difftag.nn.pretrained import import_transformers, without_code
from difftag.training.pruning import pruned
from difftag.training.vectors import read_vectors

_WINDOW = 512  # pieces; a model that allows more pays for it quadratically
# On a GPU, transformers would otherwise download kernels, which can be neither exported nor run on a CPU.
_PLAIN_MODULES = {"trust_remote_code": False, "use_kernels": False, "dtype": torch.float32}


class PretrainedSource(NamedTuple):
    """Pretrained vectors or an encoder, with the vocabulary that goes with them. Empty if a recipe names neither."""

    pieces: Subwords | WordList | None = None
    start: Tensor | nn.Module | None = None  # the vectors, or the encoder with its weights
    config: dict[str, Any] | None = None  # of the encoder


def fetch(recipe: Recipe, words: Iterable[str] = ()) -> PretrainedSource:
    """A large vocabulary of pieces' vectors is cut down to those that suit `words`, the training text."""
    if recipe.vectors and Path(recipe.vectors).is_file():
        listed, vectors = read_vectors(Path(recipe.vectors), recipe.embedding.max_vectors)
        return PretrainedSource(WordList(listed), torch.from_numpy(vectors))
    if not (name := recipe.vectors or recipe.encoder.pretrained):
        return PretrainedSource()
    if Path(name).is_absolute() and not Path(name).exists():
        raise DifftagError(f"{name}: no such file or folder")
    transformers = import_transformers()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        _keep_layers(config, recipe.encoder.layers, name)
        transformer = transformers.AutoModel.from_pretrained(name, config=config, **_PLAIN_MODULES)
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise DifftagError(f"{name} is neither a local file nor a Hugging Face model that loads: {cause}") from error
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise DifftagError(f"{name}: its tokenizer is not one of the tokenizers library, so a model cannot hold it")
    table = transformer.get_input_embeddings().weight.detach()
    pieces = _subwords(tokenizer, transformer.config, len(table))
    if recipe.vectors:
        if len(table) > recipe.embedding.max_pieces:
            pieces, ids = pruned(pieces, list(map(normalise, dict.fromkeys(words))), recipe.embedding.max_pieces)
            table = table[ids]
        return PretrainedSource(pieces, table)
    if transformer.config.is_encoder_decoder:
        raise DifftagError(f"{name} is an encoder with a decoder; encoder.pretrained takes an encoder, such as BERT")
    description = json.loads(transformer.config.to_json_string(use_diff=False))
    return PretrainedSource(replace(pieces, pooling=recipe.encoder.pooling), transformer, without_code(description))


def _keep_layers(config: Any, layers: int | None, name: str) -> None:
    """Cut a configuration down to its lowest `layers`."""
    if layers is None:
        return
    if layers > config.num_hidden_layers:
        raise DifftagError(f"encoder.layers is {layers}, but {name} has only {config.num_hidden_layers}")
    config.num_hidden_layers = layers
    if getattr(config, "layer_types", None):
        config.layer_types = config.layer_types[:layers]


def _subwords(tokenizer: Any, config: Any, size: int) -> Subwords:
    sample = tokenizer("a", return_special_tokens_mask=True)
    rows, special = [i + 1 for i in sample["input_ids"]], sample["special_tokens_mask"]
    first, last = special.index(0), len(special) - special[::-1].index(0)
    return Subwords(
        Subwords.describe(json.loads(tokenizer.backend_tokenizer.to_str())),
        size + 1,
        (tokenizer.unk_token_id or 0) + 1,
        [i + 1 for i in tokenizer.all_special_ids],
        rows[:first],
        rows[last:],
        # RoBERTa's positions start at 2.
        min(_WINDOW, tokenizer.model_max_length, getattr(config, "max_position_embeddings", 1 << 20) - 2),
    )
