"""A pretend CUDA device: tensors that say `cuda`, obey CUDA's rules on mixing devices, and hold real CPU values.

    python pretend_cuda.py train pos --train a.conllu --device cuda + tag runs/pos/model.pt b.conllu --device cuda

runs difftag's commands on it, with `+` between them. It patches private parts of torch, so it needs a process of its
own, and the version that test_pretend_device.py names.
It says nothing of cuDNN, NCCL, compiled kernels, autocast, memory or speed.
"""

import sys
from contextlib import contextmanager
from itertools import groupby

import torch
import torch._dynamo  # which lists functions of torch as it is imported, and must find the real ones
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode, _pop_mode_temporarily
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map

aten = torch.ops.aten
INDEXING = {aten.index.Tensor, aten.index_put_.default, aten.index_put.default, aten._index_put_impl_.default}
COPYING = {aten.copy_.default, aten._to_copy.default}


class OnGpu(torch.Tensor):
    """A tensor on the pretend device. Autograd wants real streams of a CUDA tensor, so torch's C++ sees `meta`."""

    __torch_function__ = torch._C._disabled_torch_function_impl
    device, is_cuda, is_meta = torch.device("cuda", 0), True, False

    @staticmethod
    def __new__(cls, held):
        layout = {"strides": held.stride(), "storage_offset": held.storage_offset(), "layout": held.layout}
        tensor = torch.Tensor._make_wrapper_subclass(cls, held.shape, dtype=held.dtype, device="meta", **layout)
        tensor.held = held
        return tensor

    def __repr__(self):
        return f"OnGpu({self.held})"

    def __getitem__(self, index):
        """A list in an index would become a meta tensor, with no values."""
        parts = index if isinstance(index, tuple) else (index,)
        return super().__getitem__(tuple(torch.as_tensor(i) if isinstance(i, list) else i for i in parts))

    def tolist(self):
        return self.cpu().tolist()

    def numpy(self, **_):
        raise TypeError("can't convert cuda:0 device type tensor to numpy")

    def __deepcopy__(self, memo):
        copy = self.detach().clone()
        memo[id(self)] = torch.nn.Parameter(copy, self.requires_grad) if getattr(self, "_is_param", False) else copy
        return memo[id(self)]

    def __reduce_ex__(self, protocol):
        return self.detach().cpu().__reduce_ex__(protocol)

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        return dispatch(func, args, kwargs or {})


class Factories(TorchDispatchMode):
    """Catches the operators that name the device, but have no tensor on it."""

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        return dispatch(func, args, kwargs or {})


class Renaming(TorchFunctionMode):
    """Turns `cuda` into `meta` on the way into C++, where a CPU build knows no such device."""

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        if func is torch.Tensor.to:
            args = tuple("meta" if is_cuda(value) else value for value in args)
        if is_cuda(kwargs.get("device")):
            if func in (torch.tensor, torch.as_tensor, torch.asarray):  # which would drop the values
                return func(*args, **kwargs | {"device": None}).to("meta")
            kwargs["device"] = "meta"
        return func(*args, **kwargs)


def is_cuda(value):
    return isinstance(value, str | torch.device) and str(value).startswith("cuda")


def held(value):
    return value.held if isinstance(value, OnGpu) else value


def is_on_host(value):
    """Whether CUDA's operators would refuse this argument. They take a CPU's scalars."""
    return isinstance(value, torch.Tensor) and not isinstance(value, OnGpu) and value.ndim > 0


def check_devices(func, args, kwargs):
    if func in COPYING:
        return
    checked = [args[0], *args[2:]] if func in INDEXING else tree_leaves((args, kwargs))  # indices may be anywhere
    if any(map(is_on_host, checked)):
        raise RuntimeError(f"{func}: expected all tensors to be on the same device, but found cuda:0 and cpu")


def dispatch(func, args, kwargs):
    """Run an operator on the values that its tensors hold, and put the result where CUDA would."""
    from_gpu = any(isinstance(value, OnGpu) for value in tree_leaves((args, kwargs)))
    target = kwargs.get("device")
    to_gpu = from_gpu if target is None else torch.device(target).type == "meta"
    if not from_gpu and not to_gpu:
        return func(*args, **kwargs)
    if from_gpu:
        check_devices(func, args, kwargs)
    options = tree_map(held, kwargs) | ({} if target is None else {"device": torch.device("cpu")})
    result = func(*tree_map(held, args), **options)
    if func is aten.copy_.default:
        return args[0]
    if not to_gpu or result is None:
        return result
    result = tree_map(lambda value: OnGpu(value) if isinstance(value, torch.Tensor) else value, result)
    return return_and_correct_aliasing(func, args, kwargs, result) if args and isinstance(args[0], OnGpu) else result


def attention(q, k, v, attn_mask=None, dropout_p=0.0, is_causal=False, scale=None, **_):
    scores = q @ k.mT * (scale or q.shape[-1] ** -0.5)
    if attn_mask is not None:
        scores = scores.masked_fill(~attn_mask, -1e30) if attn_mask.dtype == torch.bool else scores + attn_mask
    return scores.softmax(-1) @ v


def lstm(self, x):
    hidden = cell = x.new_zeros(len(x), self.hidden_size)
    states = []
    for step in F.linear(x, self.weight_ih_l0, self.bias_ih_l0 + self.bias_hh_l0).unbind(1):
        i, f, g, o = (step + F.linear(hidden, self.weight_hh_l0)).chunk(4, -1)
        cell = f.sigmoid() * cell + i.sigmoid() * g.tanh()
        hidden = o.sigmoid() * cell.tanh()
        states.append(hidden)
    return torch.stack(states, 1), None


def replace_on_gpu(owner, name, plain):
    """Use `plain` code for a fused operator, in any call that has a tensor on the device."""
    fused = getattr(owner, name)

    def either(*args, **kwargs):
        return (plain if any(isinstance(value, OnGpu) for value in args) else fused)(*args, **kwargs)

    setattr(owner, name, either)


@contextmanager
def without_gpu():
    """Plain torch, with no such device.

    torch.export wants no foreign mode around it, and transformers loads weights on the real meta device.
    """
    torch.cuda.is_available = lambda: False
    try:
        with _disable_current_modes(), _pop_mode_temporarily():
            yield
    finally:
        torch.cuda.is_available = lambda: True


def patch_torch():
    cuda = torch.cuda
    cuda._lazy_init = cuda.set_device = cuda.manual_seed_all = cuda.synchronize = lambda *_: None
    cuda.is_available = lambda: True
    cuda.device_count = lambda: 1
    cuda.get_device_capability = lambda *_: (9, 0)
    cuda.is_bf16_supported = lambda *_, **__: True
    cuda.is_current_stream_capturing = lambda: False
    torch.backends.cudnn.enabled = False
    torch.__future__.set_overwrite_module_params_on_conversion(True)
    torch.autograd.set_multithreading_enabled(False)
    torch.Tensor.pin_memory = torch.Tensor.clone
    replace_on_gpu(F, "scaled_dot_product_attention", attention)
    replace_on_gpu(torch.nn.LSTM, "forward", lstm)
    run_backward = torch.autograd._engine_run_backward

    def backward(*args, **kwargs):
        with Renaming():  # which is off within the call of `backward` that it saw
            return run_backward(*args, **kwargs)

    torch.autograd._engine_run_backward = backward


def patch_difftag():
    from difftag.crf.kernels import launch
    from difftag.nn import export
    from difftag.training import components, setup

    export_stage, launch_program = export._export, launch._launch

    def export_from_cpu(module, stage, inputs):
        tensors = (*module.parameters(), *module.buffers(), *inputs)
        assert not any(isinstance(tensor, OnGpu) for tensor in tensors), "exported from the GPU"
        with without_gpu():
            return export_stage(module, stage, inputs)

    def interpret(*args):
        check_devices("a kernel", args, {})
        launch_program(*map(held, args))

    export._export, launch._launch = export_from_cpu, interpret
    setup.fetch = without_gpu()(setup.fetch)
    components.learn_tokenizer = without_gpu()(components.learn_tokenizer)  # its many small steps would be slow


def main(arguments):
    from difftag import cli

    patch_torch()
    patch_difftag()
    commands = [list(words) for is_plus, words in groupby(arguments, "+".__eq__) if not is_plus]
    with Renaming(), Factories():
        for command in commands:
            try:
                cli.run(command)
            except SystemExit as end:
                if end.code:
                    raise


if __name__ == "__main__":
    main(sys.argv[1:])
