"""A kernel is kept only if it agrees with torch. Without a GPU, the kernels run in Triton's interpreter."""

import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch

from difftag.crf import Chain, Exact, MeanField, kernels
from difftag.crf.kernels import guard

launch = pytest.importorskip("difftag.crf.kernels.launch")

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
CALLERS = {
    "sweeps": Exact().log_marginals,
    "partition": lambda chain: Exact().loss(chain, torch.zeros_like(chain.mask, dtype=torch.int64), partial=False),
    "viterbi": Exact().decode,
    "mean_field": MeanField(2).log_marginals,
}
KERNEL_OF = {name: name for name in CALLERS} | {"sweeps_gradient": "sweeps", "mean_field_gradient": "mean_field"}


@pytest.fixture(autouse=True)
def untried(monkeypatch):
    monkeypatch.setenv("DIFFTAG_KERNELS", "1")
    monkeypatch.setattr(guard, "passed", set())
    monkeypatch.setattr(guard, "dropped", set())
    kernels.has_triton.cache_clear()
    yield
    kernels.has_triton.cache_clear()


@pytest.fixture
def launches(monkeypatch):
    """The programs that are launched."""
    seen, real = [], launch._launch
    monkeypatch.setattr(launch, "_launch", lambda program, *rest: (seen.append(program), real(program, *rest)))
    return seen


def make(by_position=False, pair_scale=1.0):
    generator = torch.Generator().manual_seed(1)
    unary = torch.randn(3, 5, 3, generator=generator)
    pair = torch.randn((3, 4, 3, 3) if by_position else (3, 3), generator=generator) * pair_scale
    return Chain(unary.to(DEVICE), torch.tensor([5, 1, 4], device=DEVICE), pair.to(DEVICE))


def outcome(name, chain):
    """A caller's result at the real words, and its gradients."""
    chain = chain.mapped(lambda scores: scores.clone().requires_grad_())
    result = CALLERS[name](chain)
    result = result[chain.mask] if result.ndim > 1 else result
    if not result.requires_grad:
        return [result]
    return [result, *torch.autograd.grad(result.square().sum(), (chain.unary, chain.pair))]


def spoil(monkeypatch, name):
    """Make one program read the pair scores the wrong way round."""
    real = launch._launch

    def wrong(program, directions, words, pair, *rest):
        real(program, directions, words, pair.mT if program is getattr(launch.programs, name) else pair, *rest)

    monkeypatch.setattr(launch, "_launch", wrong)


@pytest.mark.parametrize("by_position", [False, True])
@pytest.mark.parametrize("name", CALLERS)
def test_a_sound_kernel_is_kept_in_silence(name, by_position, capsys):
    outcome(name, make(by_position))
    assert [variant[0] for variant in guard.passed] == [name]
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("name", ["sweeps", "viterbi"])
def test_banned_tags_and_ties_are_no_disagreement(name):
    legal = torch.tensor([[True, False, True], [True, False, False], [True, False, True]], device=DEVICE)
    given = torch.tensor([[-1, 2, -1, -1, 0]] * 3, device=DEVICE)
    CALLERS[name](replace(make().scaled(0), pair=None, legal=legal).given(given))
    assert [variant[0] for variant in guard.passed] == [name]


def test_a_kept_kernel_is_not_tried_again(launches):
    Exact().decode(make())
    launches.clear()
    Exact().decode(make())
    assert launches == [launch.programs.viterbi]


def test_the_trial_leaves_a_runs_random_numbers_alone():
    before = torch.get_rng_state()
    outcome("mean_field", make())
    assert torch.equal(torch.get_rng_state(), before)


@pytest.mark.parametrize("program", KERNEL_OF)
def test_torch_takes_over_from_a_wrong_kernel(program, monkeypatch, capsys):
    name = KERNEL_OF[program]
    spoil(monkeypatch, program)
    found = [outcome(name, make()) for _ in range(2)]
    [line] = capsys.readouterr().err.splitlines()
    assert f"kernel {name}, which disagrees" in line
    monkeypatch.setenv("DIFFTAG_KERNELS", "0")
    torch.testing.assert_close(found, [outcome(name, make())] * 2)


def test_a_fault_shows_although_the_first_pair_scores_are_zero(monkeypatch):
    spoil(monkeypatch, "partition")
    outcome("partition", make(pair_scale=0))
    assert guard.dropped == {"partition"}


def test_a_gradient_is_tried_when_it_is_first_needed(monkeypatch):
    spoil(monkeypatch, "sweeps_gradient")
    Exact().marginals(make())
    assert guard.dropped == set()
    outcome("sweeps", make())
    assert guard.dropped == {"sweeps"}


def failing_with(error):
    def fail(*_):
        raise error

    return fail


def test_torch_takes_over_from_a_kernel_that_does_not_compile(monkeypatch, capsys):
    monkeypatch.setattr(launch, "_launch", failing_with(RuntimeError("Failed to find C compiler.\nMore")))
    assert Exact().decode(make()).shape == (3, 5)
    [line] = capsys.readouterr().err.splitlines()
    assert "viterbi, which failed (Failed to find C compiler.)" in line


def test_running_out_of_memory_is_no_fault_of_a_kernel(monkeypatch):
    monkeypatch.setattr(launch, "_launch", failing_with(torch.OutOfMemoryError("CUDA out of memory.")))
    with pytest.raises(torch.OutOfMemoryError):
        Exact().decode(make())


def on_gpu():
    """As much of a chain on a GPU as the choice looks at."""
    return Chain(SimpleNamespace(is_cuda=True, shape=(3, 5, 3)), None, pair=object())


@pytest.mark.parametrize(("setting", "expected"), [("", True), ("1", True), ("0", False)])
def test_a_gpu_gets_the_kernels_unless_they_are_turned_off(monkeypatch, setting, expected):
    monkeypatch.setenv("DIFFTAG_KERNELS", setting) if setting else monkeypatch.delenv("DIFFTAG_KERNELS")
    assert kernels.apply_to(on_gpu()) == expected


@pytest.mark.parametrize(("platform", "lines"), [("linux", 1), ("win32", 0)])
def test_a_missing_triton_is_mentioned_once_where_torch_brings_it(monkeypatch, capsys, platform, lines):
    monkeypatch.delenv("DIFFTAG_KERNELS")
    monkeypatch.setattr(sys, "platform", platform)
    monkeypatch.setattr(kernels, "find_spec", lambda _: None)
    assert [kernels.apply_to(on_gpu()) for _ in range(2)] == [False, False]
    assert capsys.readouterr().err.count("triton package is missing") == lines
