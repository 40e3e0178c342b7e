"""Every algorithm that cuBLASLt's heuristic proposes for a product, ready to be timed."""

import ctypes
from collections.abc import Callable
from functools import partial

import torch
from native import Library, address, current_stream

WORKSPACE_BYTES = 128 << 20
MOST_ALGORITHMS = 100

# From library_types.h, cublas_api.h and cublasLt.h.
DATA_TYPES = {torch.float32: 0, torch.float16: 2, torch.bfloat16: 14}
COMPUTE_32F = 68
DESC_TRANSA, DESC_TRANSB = 3, 4
PREF_MAX_WORKSPACE_BYTES = 1


class HeuristicResult(ctypes.Structure):
    _fields_ = (
        ("algorithm", ctypes.c_uint64 * 8),
        ("workspace_bytes", ctypes.c_size_t),
        ("state", ctypes.c_int),
        ("waves", ctypes.c_float),
        ("reserved", ctypes.c_int * 4),
    )


class CublasLt:
    """Its few small descriptors are kept until the process ends."""

    def __init__(self) -> None:
        self._library = Library(f"libcublasLt.so.{str(torch.version.cuda).partition('.')[0]}")
        self._handle = self._library.create("cublasLtCreate")
        self._workspace = torch.empty(WORKSPACE_BYTES, dtype=torch.uint8, device="cuda")
        self._preference = self._library.create("cublasLtMatmulPreferenceCreate")
        limit = ctypes.c_uint64(WORKSPACE_BYTES)
        self._set("cublasLtMatmulPreferenceSetAttribute", self._preference, PREF_MAX_WORKSPACE_BYTES, limit)

    def products(
        self, a: torch.Tensor, b: torch.Tensor, c: torch.Tensor, layout: str
    ) -> list[Callable[[], torch.Tensor]]:
        """Each writes a @ b to c. The library is column-major, so it is asked for the transpose: b first."""
        product = self._library.create("cublasLtMatmulDescCreate", COMPUTE_32F, DATA_TYPES[torch.float32])
        for attribute, form in ((DESC_TRANSA, layout[1]), (DESC_TRANSB, layout[0])):
            self._set("cublasLtMatmulDescSetAttribute", product, attribute, ctypes.c_int32(form == "t"))
        a_layout, b_layout, c_layout = (self._layout(matrix) for matrix in (a, b, c))
        results, count = (HeuristicResult * MOST_ALGORITHMS)(), ctypes.c_int()
        problem = (self._handle, product, b_layout, a_layout, c_layout, c_layout, self._preference)
        self._library.call(
            "cublasLtMatmulAlgoGetHeuristic", *problem, len(results), results, ctypes.byref(count)
        )

        def multiply(result: HeuristicResult) -> torch.Tensor:
            one, zero = ctypes.byref(ctypes.c_float(1)), ctypes.byref(ctypes.c_float(0))
            inputs = (one, address(b), b_layout, address(a), a_layout)
            outputs = (zero, address(c), c_layout, address(c), c_layout)
            means = (result.algorithm, address(self._workspace), ctypes.c_size_t(WORKSPACE_BYTES))
            self._library.call(
                "cublasLtMatmul", self._handle, product, *inputs, *outputs, *means, current_stream()
            )
            return c

        return [partial(multiply, result) for result in results[: count.value] if result.state == 0]

    def _layout(self, matrix: torch.Tensor) -> ctypes.c_void_p:
        rows, columns = (ctypes.c_uint64(extent) for extent in matrix.shape)
        return self._library.create(
            "cublasLtMatrixLayoutCreate", DATA_TYPES[matrix.dtype], columns, rows, columns
        )

    def _set(
        self, function: str, target: object, attribute: int, value: ctypes.c_int32 | ctypes.c_uint64
    ) -> None:
        self._library.call(
            function, target, attribute, ctypes.byref(value), ctypes.c_size_t(ctypes.sizeof(value))
        )
