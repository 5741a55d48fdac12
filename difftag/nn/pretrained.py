"""A Hugging Face encoder, as part of a network."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from torch import Tensor, nn

from difftag.errors import DifftagError
from difftag.nn.tables import StoredTable

_NAMES_CODE = re.compile(
    r"^_|implementation|kernels|^kernel_config|^auto_map|^custom_|^quantization_config|remote_code"
)


def import_transformers() -> ModuleType:
    try:
        import transformers
    except ImportError as error:
        raise DifftagError(
            "Hugging Face models need the transformers package: pip install 'difftag[pretrained]'"
        ) from error
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers


def blank_transformer(config: dict[str, Any]) -> nn.Module:
    """The architecture alone, to take a model file's weights. Only those built into transformers are possible."""
    transformers = import_transformers()
    with _offline():
        built_in = transformers.AutoConfig.for_model(**without_code(config))
        return transformers.AutoModel.from_config(built_in, trust_remote_code=False)


@contextmanager
def _offline() -> Iterator[None]:
    """Shut off the Hub. Some architectures fetch a kernel or a backbone as they are built, whatever their keys say."""
    from huggingface_hub import constants

    before, constants.HF_HUB_OFFLINE = constants.HF_HUB_OFFLINE, True
    try:
        yield
    finally:
        constants.HF_HUB_OFFLINE = before


def without_code(config: dict[str, Any]) -> dict[str, Any]:
    """A configuration less the keys, at any depth, that can name code for transformers to fetch and run."""

    def cleaned(value: Any) -> Any:
        if isinstance(value, list):
            return [cleaned(item) for item in value]
        if isinstance(value, dict):
            return {key: cleaned(item) for key, item in value.items() if not _NAMES_CODE.search(key)}
        return value

    return cleaned(config)


class Pretrained(nn.Module):
    """A fine-tuned transformer over subword pieces, projected to the width of our own encoder."""

    def __init__(self, transformer: Any, width: int) -> None:
        super().__init__()
        self.transformer = transformer
        self.padding = transformer.config.pad_token_id or 0
        if hasattr(transformer, "pooler"):
            transformer.pooler = None
        # Training sees few of the pieces, and moving only those would part them from the rest.
        transformer.get_input_embeddings().requires_grad_(False)
        self.project = nn.Linear(transformer.config.hidden_size, width)

    def forward(self, sequences: Tensor) -> Tensor:  # (W, L, width)
        return self.project(self.read(sequences).last_hidden_state)

    def read(self, sequences: Tensor, **options: bool) -> Any:
        """The transformer's own output for rows of pieces (W, L)."""
        mask = sequences > 0
        ids = (sequences - 1).masked_fill(~mask, self.padding)
        return self.transformer(input_ids=ids, attention_mask=mask.long(), **options)

    def store_table(self) -> None:
        """Put the pieces' vectors in int8. They are most of a multilingual encoder."""
        table = self.transformer.get_input_embeddings()
        if type(table) is nn.Embedding:  # a subclass does more than look rows up
            self.transformer.set_input_embeddings(StoredTable(table.weight, int8=True))
