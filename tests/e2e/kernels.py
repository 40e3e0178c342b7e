"""A small kernel, y = 2x, in both languages, with places to plant faults."""

import pytest

BACKENDS = ["opencl", pytest.param("cuda", marks=pytest.mark.cuda)]
LAUNCH = "launch twice(x, y, N) grid(cdiv(N, 64)) block(64)"
SIGNATURES = {
    "opencl": "__kernel void twice(__global const float* x, __global float* y, int n) {\n"
    "  const int i = get_global_id(0);\n",
    "cuda": "__global__ void twice(const float* x, float* y, int n) {\n"
    "  const int i = blockIdx.x * blockDim.x + threadIdx.x;\n",
}
# Costs time that no compiler can remove, and changes nothing.
WASTE = (
    "unsigned sink = i; for (int step = 0; step < WASTE; ++step) sink = sink * sink + step + i; "
    "if (sink == 0x9e3779b9u) return;"
)


def kernel(body="y[i] = 2 * x[i];", directives=(), backend="opencl", launch=LAUNCH):
    lines = "".join(f"//kf {line}\n" for line in (*directives, launch))
    return f"{lines}{SIGNATURES[backend]}  if (i >= n) return;\n{body}\n}}\n"


def write_task(kf, source=None, backend="opencl", **keys):
    name = "twice.cu" if backend == "cuda" else "twice.cl"
    kf.write(name, source or kernel(backend=backend))
    arguments = [
        {"name": "x", "type": "f32", "shape": ["N"]},
        {"name": "y", "type": "f32", "shape": ["N"], "access": "out"},
    ]
    return kf.write(
        "task.json", {"name": "twice", "kernel": name, "shapes": [{"N": 4096}], "args": arguments, **keys}
    )


def wasteful_task(kf, values="2000, 0", backend="opencl", **keys):
    return write_task(
        kf, kernel(f"{WASTE} y[i] = 2 * x[i];", [f"tune WASTE = {values}"], backend), backend, **keys
    )
