"""Which processor does the work, and with how many threads."""

import os
import re

from difftag.errors import DifftagError, UsageError, quote

LARGE_MODEL = 10_000_000
"""Parameters outside the tables. From here on, a GPU repays torch's start-up, and bfloat16 its conversions."""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def visible_gpus() -> list[str]:
    """The GPUs that this process may use, as CUDA_VISIBLE_DEVICES names them."""
    import torch

    count, named = torch.cuda.device_count(), os.environ.get("CUDA_VISIBLE_DEVICES")
    return named.split(",")[:count] if named else list(map(str, range(count)))


def resolve(device: str) -> str:
    """`auto`, `cpu`, `cuda` or `cuda:N` as a torch device that exists."""
    if not re.fullmatch(r"auto|cpu|cuda(:\d{1,3})?", device):
        raise UsageError(f"--device must be auto, cpu, cuda or cuda:N, not {quote(device)}")
    if device == "cpu":
        return device
    import torch

    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if device == "auto":
        return "cuda" if count else "cpu"
    if int(device.partition(":")[2] or 0) >= count:
        found = f"only {count} CUDA GPU{'s' * (count > 1)}" if count else "no CUDA GPU"
        raise DifftagError(f"--device {device}: torch {torch.__version__} finds {found} on this machine")
    return device


def mixed_precision(device: str, precision: str | None, parameters: int) -> bool:
    """Whether to multiply in bfloat16: if asked, or else for a large model on a processor that has it."""
    import torch

    if precision or parameters < LARGE_MODEL:
        return precision == "bfloat16"
    if device == "cpu":
        return torch.cpu._is_avx512_bf16_supported()
    return torch.cuda.is_bf16_supported(including_emulation=False)


def is_out_of_memory(error: Exception) -> bool:
    """In Python, on a GPU, or in torch's allocator for the CPU, which has no error of its own."""
    return isinstance(error, MemoryError) or bool(re.search("out of memory|can't allocate memory", str(error)))
