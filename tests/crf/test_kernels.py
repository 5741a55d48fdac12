"""The kernels compile for real GPUs, which needs none. test_inference.py checks their results."""

import os
import subprocess
import sys

import pytest

POINTERS = {"lengths": "*i64", "pointers": "*i64", "path": "*i64"}


def compile_all(capability):
    import triton
    from triton.backends.compiler import GPUTarget

    from difftag.crf.kernels import launch, programs

    for name in ("sweeps", "sweeps_gradient", "partition", "viterbi", "mean_field", "mean_field_gradient"):
        program = getattr(programs, name)
        constants = launch.constants(program, 17, shared=capability == 80)  # one kind of pairs each, to save time
        types = {argument: "i32" if argument.isupper() else "*fp32" for argument in program.arg_names}
        signature = {a: "constexpr" if a in constants else POINTERS.get(a, kind) for a, kind in types.items()}
        source = triton.compiler.ASTSource(program, signature, constants)
        print(name, len(triton.compile(source, target=GPUTarget("cuda", capability, 32)).asm["cubin"]))


@pytest.mark.parametrize("capability", [80, 90])
def test_every_kernel_compiles(capability, tmp_path):
    pytest.importorskip("triton")
    environment = os.environ | {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(tmp_path)}
    done = subprocess.run([sys.executable, __file__, str(capability)], env=environment, capture_output=True, text=True)
    sizes = [int(line.split()[1]) for line in done.stdout.splitlines()]
    assert len(sizes) == 6 and min(sizes) > 1000, done.stderr


if __name__ == "__main__":
    compile_all(int(sys.argv[1]))
