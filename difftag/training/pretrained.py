"""Fetching what a recipe's `vectors` or `encoder.pretrained` names."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from difftag.config.settings import Recipe
from difftag.errors import DifftagError
from difftag.model.pieces import Subwords, WordList
from difftag.nn.pretrained import import_transformers, without_code
from difftag.training.vectors import read_vectors

_WINDOW = 512  # pieces; a model that allows more pays for it quadratically
# On a GPU, transformers would otherwise download kernels, which can be neither exported nor run on a CPU.
_PLAIN_MODULES = {"trust_remote_code": False, "use_kernels": False, "dtype": torch.float32}


class PretrainedSource(NamedTuple):
    """Pretrained vectors or an encoder, with the vocabulary that goes with them. Empty if a recipe names neither."""

    pieces: Subwords | WordList | None = None
    start: Tensor | nn.Module | None = None  # the vectors, or the encoder with its weights
    config: dict[str, Any] | None = None  # of the encoder


def fetch(recipe: Recipe) -> PretrainedSource:
    if recipe.vectors and Path(recipe.vectors).is_file():
        words, vectors = read_vectors(Path(recipe.vectors), recipe.embedding.max_vectors)
        return PretrainedSource(WordList(words), torch.from_numpy(vectors))
    if not (name := recipe.vectors or recipe.encoder.pretrained):
        return PretrainedSource()
    if Path(name).is_absolute() and not Path(name).exists():
        raise DifftagError(f"{name}: no such file or folder")
    transformers = import_transformers()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        transformer = transformers.AutoModel.from_pretrained(name, **_PLAIN_MODULES)
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise DifftagError(f"{name} is neither a local file nor a Hugging Face model that loads: {cause}") from error
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise DifftagError(f"{name}: its tokenizer is not one of the tokenizers library, so a model cannot hold it")
    table = transformer.get_input_embeddings().weight.detach()
    pieces = _subwords(tokenizer, transformer.config, len(table))
    if recipe.vectors:
        return PretrainedSource(pieces, table)
    if transformer.config.is_encoder_decoder:
        raise DifftagError(f"{name} is an encoder with a decoder; encoder.pretrained takes an encoder, such as BERT")
    config = json.loads(transformer.config.to_json_string(use_diff=False))
    return PretrainedSource(pieces, transformer, without_code(config))


def _subwords(tokenizer: Any, config: Any, size: int) -> Subwords:
    sample = tokenizer("a", return_special_tokens_mask=True)
    rows, special = [i + 1 for i in sample["input_ids"]], sample["special_tokens_mask"]
    first, last = special.index(0), len(special) - special[::-1].index(0)
    return Subwords(
        json.dumps(json.loads(tokenizer.backend_tokenizer.to_str()), ensure_ascii=False, separators=(",", ":")),
        size + 1,
        (tokenizer.unk_token_id or 0) + 1,
        [i + 1 for i in tokenizer.all_special_ids],
        rows[:first],
        rows[last:],
        # RoBERTa's positions start at 2.
        min(_WINDOW, tokenizer.model_max_length, getattr(config, "max_position_embeddings", 1 << 20) - 2),
    )
