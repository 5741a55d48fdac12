"""Which processor does the work, and with how many threads."""

import os
import re
import sys
import warnings

from difftag.errors import DifftagError, OptionError, first_line, quote

LARGE_MODEL = 10_000_000
"""Parameters outside the tables. From here on, a GPU repays torch's start-up, and bfloat16 its conversions."""

_GPU_BATCH_SIZE = 16_384  # words
_MOST_STATE = 1 << 28  # numbers in a batch; decoding needs about 8 bytes for each


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def visible_gpus() -> list[str]:
    """The GPUs that this process may use, as CUDA_VISIBLE_DEVICES names them."""
    import torch

    count, named = torch.cuda.device_count(), os.environ.get("CUDA_VISIBLE_DEVICES")
    return named.split(",")[:count] if named else list(map(str, range(count)))


def resolve(device: str) -> str:
    """`auto`, `cpu`, `cuda` or `cuda:N` as a torch device that exists. It leaves the GPU free for other processes."""
    if not re.fullmatch(r"auto|cpu|cuda(:\d{1,3})?", str(device)):
        raise OptionError(f"`device` must be auto, cpu, cuda or cuda:N, not {quote(str(device))}")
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


def choose(device: str, parameters: int = LARGE_MODEL) -> str:
    """The torch device for a model of so many parameters. `auto` is a GPU if the model is large and the GPU works."""
    chosen = resolve("cpu" if device == "auto" and parameters < LARGE_MODEL else device)
    if chosen == "cpu":
        return chosen
    try:
        _try_out(chosen)
    except RuntimeError as error:
        if device != "auto":
            raise DifftagError(f"--device {device}: the GPU cannot be used: {first_line(error)}") from error
        print(f"the GPU cannot be used, so the CPU does the work: {first_line(error)}", file=sys.stderr, flush=True)
        return "cpu"
    return chosen


def _try_out(device: str) -> None:
    """One small operation. torch also lists GPUs that are too old for its build, or held by another process."""
    import torch

    with warnings.catch_warnings(action="ignore"):
        torch.ones(2, device=device).sum().item()


def configure_cudnn() -> None:
    """Undo two of torch's defaults on a GPU. Both switches hold for the whole process."""
    import torch

    # cuDNN's attention builds a graph for each new shape, and nearly every batch has its own.
    torch.backends.cuda.enable_cudnn_sdp(False)
    # Its LSTM would multiply float32 with the precision of TF32.
    torch.backends.cudnn.allow_tf32 = False


def gpu_batch_size(state_width: int) -> int:
    """The words to tag at once on a GPU, if the network keeps `state_width` numbers for each."""
    return max(1, min(_GPU_BATCH_SIZE, _MOST_STATE // state_width))


def mixed_precision(device: str, precision: str | None, parameters: int) -> bool:
    """Whether to multiply in bfloat16: if asked, or else for a large model on a processor that has it."""
    import torch

    if precision or parameters < LARGE_MODEL:
        return precision == "bfloat16"
    if device == "cpu":
        return torch.cpu._is_avx512_bf16_supported()
    return torch.cuda.get_device_capability(device) >= (8, 0)  # earlier GPUs only emulate it


def is_out_of_memory(error: Exception) -> bool:
    """In Python, on a GPU, or in torch's allocator for the CPU, which has no error of its own."""
    return isinstance(error, MemoryError) or bool(re.search("out of memory|can't allocate memory", str(error)))
