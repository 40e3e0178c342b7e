"""What a user has without kf."""

import contextlib
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from cases import BenchmarkError, Case
from cublaslt import CublasLt
from timing import Timer
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

Run = Callable[[], torch.Tensor]

DTYPES = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}

MEMORY_FUNCTIONS: dict[str, Callable[..., torch.Tensor]] = {
    "softmax": lambda x: torch.softmax(x, -1),
    "layernorm": lambda x, weight, bias: functional.layer_norm(x, weight.shape, weight, bias, 1e-5),
    "rmsnorm": lambda x, weight: functional.rms_norm(x, weight.shape, weight, 1e-5),
    "row-sum": lambda x: x.sum(1),
    "column-sum": lambda x: x.sum(0),
    "cumsum": lambda x: x.cumsum(1),
    "transpose": lambda x: x.t().contiguous(),
    "gelu": lambda x: functional.gelu(x * 0.5 + 1) * 2,
}


def empty_inputs(case: Case) -> list[torch.Tensor]:
    shapes = list(case.shapes.values())[:-1]
    return [torch.empty(shape, dtype=DTYPES[case.type], device="cuda") for shape in shapes]


def eager(case: Case, *inputs: torch.Tensor) -> torch.Tensor:
    if case.family == "memory":
        return MEMORY_FUNCTIONS[case.name](*inputs)
    if case.family == "gemm":
        forms = zip(inputs, case.operation["layout"], strict=True)
        return torch.mm(*(matrix.t() if form == "t" else matrix for matrix, form in forms))
    q, k, v = inputs
    grouped = q.shape[1] != k.shape[1]
    return functional.scaled_dot_product_attention(
        q, k, v, is_causal=case.operation["causal"], enable_gqa=grouped
    )


def expected_output(case: Case, inputs: list[torch.Tensor]) -> torch.Tensor:
    """PyTorch's result in f32."""
    wide = [tensor.float() for tensor in inputs]
    if case.family == "attention":
        # In f32, only a back end that stores every score takes grouped queries.
        wide[1:] = [tensor.repeat_interleave(case.sizes["H"] // case.sizes["HKV"], 1) for tensor in wide[1:]]
    return eager(case, *wide)


def attend_with(backend: SDPBackend, case: Case, inputs: list[torch.Tensor]) -> torch.Tensor:
    with sdpa_kernel(backend):
        return eager(case, *inputs)


class HeldBack(Exception):
    """Stops a compiled function before its first kernel."""


class Baselines:
    def __init__(self) -> None:
        self._compiled: dict[Case, Callable[..., torch.Tensor]] = {}
        self._may_run = True
        self._cublaslt: CublasLt | None = None
        # Cases share their Python functions, and each needs a compile of its own.
        torch._dynamo.config.recompile_limit = torch._dynamo.config.accumulated_recompile_limit

    def compile_ahead(self, case: Case) -> None:
        """Does torch.compile's work on the CPU and runs no kernel, so kf may be tuning meanwhile."""
        self._may_run = False
        with contextlib.suppress(HeldBack):
            self._compile(case)(*empty_inputs(case))
        self._may_run = True

    def prepare(self, name: str, case: Case, inputs: list[torch.Tensor], timer: Timer) -> Run:
        if name == "copy":
            source = torch.rand(max(1, case.traffic_bytes // 8), device="cuda")
            return partial(torch.empty_like(source).copy_, source)
        if name == "torch.compile":
            return partial(self._compile(case), *inputs)
        if name == "cuBLASLt":
            return self._best_algorithm(case, inputs, timer)
        if case.family == "attention":
            backend = SDPBackend.CUDNN_ATTENTION if name == "cuDNN" else SDPBackend.FLASH_ATTENTION
            return partial(attend_with, backend, case, inputs)
        return partial(eager, case, *inputs)

    def _compile(self, case: Case) -> Callable[..., torch.Tensor]:
        if case not in self._compiled:
            function = MEMORY_FUNCTIONS[case.name]
            self._compiled[case] = torch.compile(
                function, backend=self._inductor, dynamic=False, fullgraph=True
            )
        return self._compiled[case]

    def _inductor(self, graph: Any, example_inputs: list[torch.Tensor]) -> Callable[..., Any]:
        """torch.compile's default back end, which tunes its kernels only when they first run."""
        compiled = torch._dynamo.lookup_backend("inductor")(graph, example_inputs)

        def run(*inputs: torch.Tensor) -> Any:
            if not self._may_run:
                raise HeldBack
            return compiled(*inputs)

        return run

    def _best_algorithm(self, case: Case, inputs: list[torch.Tensor], timer: Timer) -> Run:
        """A heat and a final. The winner is timed afresh with the others, so luck does not carry over."""
        self._cublaslt = self._cublaslt or CublasLt()
        a, b = inputs
        working: list[Run] = []
        for run in self._cublaslt.products(a, b, a.new_empty(case.shapes["c"]), case.operation["layout"]):
            with contextlib.suppress(BenchmarkError):
                run()
                working.append(run)
        if not working:
            raise BenchmarkError("cuBLASLt offers no algorithm")
        for samples, kept in ((3, 4), (9, 1)):
            times = timer.medians_us({run: run for run in working}, samples)
            working = sorted(times, key=times.__getitem__)[:kept]
        return working[0]
