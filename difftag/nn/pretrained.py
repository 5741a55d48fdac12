"""A Hugging Face encoder, as part of a network."""

from types import ModuleType
from typing import Any

from torch import Tensor, nn

from difftag.errors import DifftagError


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
    return transformers.AutoModel.from_config(transformers.AutoConfig.for_model(**config), trust_remote_code=False)


class Pretrained(nn.Module):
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
        mask = sequences > 0
        ids = (sequences - 1).masked_fill(~mask, self.padding)
        return self.project(self.transformer(input_ids=ids, attention_mask=mask.long()).last_hidden_state)
