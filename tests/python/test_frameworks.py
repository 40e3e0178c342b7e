"""Real kernels in PyTorch and JAX: on OpenCL with tensors in host memory, and on a GPU if there is one."""

import copy

import jax
import numpy as np
import pytest
import torch
from torch import nn

import kf.jax
import kf.torch

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)]
LANGUAGES = {"cpu": "opencl", "cuda": "cuda"}
JAX_LANGUAGE = "cuda" if jax.default_backend() == "gpu" else "opencl"


def square(x, scale=2):
    return scale * x * x


@pytest.mark.parametrize("device", DEVICES)
def test_an_operator_works_eagerly_compiled_and_backward(make_task, device):
    operator = kf.torch.operator(
        kf.Kernel(make_task(LANGUAGES[device])), f"test::square_{device}", gradient=square
    )
    x = torch.randn(140, device=device)[::2].requires_grad_()
    torch.testing.assert_close(operator(x), square(x))
    torch.testing.assert_close(torch.autograd.grad(operator(x).sum(), x)[0], 4 * x)
    compiled = torch.compile(
        lambda x: operator(x, 3.0) + 1, backend="aot_eager", fullgraph=True, dynamic=True
    )
    torch.testing.assert_close(compiled(x), square(x, 3) + 1)
    torch.testing.assert_close(torch.autograd.grad(compiled(x).sum(), x)[0], 6 * x)
    with pytest.raises(kf.BadInputError, match="float32"):
        operator(x.double())


def test_an_operator_writes_back_to_a_strided_argument(make_task):
    operator = kf.torch.operator(kf.Kernel(make_task(accumulates=True)))
    x, totals = torch.arange(5.0), torch.ones(5, 2)
    torch.testing.assert_close(torch.ops.kf.square(x, totals[:, 0]), square(x))
    torch.testing.assert_close(totals, torch.stack([x + 1, torch.ones(5)], 1))
    assert operator(x[:0], x[:0].clone()).shape == (0,)


@pytest.mark.cuda
def test_an_operator_runs_on_the_current_stream_and_in_a_graph(make_task):
    operator = kf.torch.operator(kf.Kernel(make_task("cuda")), "test::square_captured")
    x = torch.randn(100, device="cuda")
    operator(x)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = operator(x + 1)
    x.normal_()
    graph.replay()
    torch.testing.assert_close(y, square(x + 1))
    y = torch.empty_like(x)
    kf.Kernel(make_task("cuda"))(x, y)
    torch.testing.assert_close(y, square(x))


@pytest.mark.parametrize("device", DEVICES)
def test_optimize_module_tunes_a_network_s_regions_once(device, tmp_path, monkeypatch):
    module = nn.Sequential(nn.Conv2d(2, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(3, 2, 1)).to(device)
    twin, x = copy.deepcopy(module), torch.randn(3, 2, 12, 11, device=device)
    settings = {"least_speedup": 0, "least_bytes": 0, "channels_last": False, "winners": tmp_path}
    settings |= {"evaluations": 1, "no_certify": True}
    kf.torch.optimize_module(module, x, **settings)
    monkeypatch.setattr(kf, "optimize", None)
    optimized = kf.torch.optimize_module(module, x, **settings)
    assert [each.replaced for each in optimized.kf_report.regions] == [True, True], optimized.kf_report
    with torch.no_grad():
        torch.testing.assert_close(optimized(-x), twin(-x))
    torch.testing.assert_close(module.state_dict(), twin.state_dict())


def test_a_jax_function_works_under_jit_grad_and_vmap(make_task):
    function = kf.jax.function(kf.Kernel(make_task(JAX_LANGUAGE)), gradient=square)
    x = jax.numpy.linspace(-1, 2, 70)
    np.testing.assert_allclose(jax.jit(lambda x: function(x + 1, 3) - 1)(x), square(x + 1, 3) - 1, atol=1e-5)
    np.testing.assert_allclose(jax.jit(jax.grad(lambda x: function(x).sum()))(x), 4 * x, atol=1e-5)
    np.testing.assert_allclose(jax.vmap(function)(x.reshape(7, 10)), square(x).reshape(7, 10), atol=1e-5)
    with pytest.raises(kf.BadInputError, match="make it static"):
        jax.jit(function)(x, 3.0)


def test_jax_gets_a_changed_argument_as_a_result_and_a_failure_as_an_error(make_task, monkeypatch):
    function = kf.jax.function(kf.Kernel(make_task(JAX_LANGUAGE, accumulates=True)))
    x, ones = jax.numpy.arange(5.0), jax.numpy.ones(5)
    np.testing.assert_allclose((*function(x, ones), ones), (x + 1, square(x), np.ones(5)))
    monkeypatch.setattr(kf.kernel.Launcher, "launch", lambda *_: 1 / 0)
    with pytest.raises(Exception, match="kf: ZeroDivisionError"):
        jax.block_until_ready(function(x, ones))
