"""GEMM's definition against the formula as documented, and its templates against the definition."""

from typing import Any

import pytest

# Written apart from the built-in reference, and from its activations.
FORMULA = """
//kf launch formula(a, b, bias, c, M, N, K) grid(B * M * N) block(1)
__kernel void formula(__global float* a, __global float* b, __global float* bias, __global float* c,
                      int m, int n, int k) {{
  const int at = get_group_id(0), j = at % n, i = at / n % m, matrix = at / n / m;
  double x = bias[j];
  for (int t = 0; t < k; ++t) x += (double)a[matrix * m * k + {a}] * b[matrix * n * k + {b}];
  c[at] = {activation};
}}
"""
A_INDEX = {"n": "i * k + t", "t": "t * m + i"}
B_INDEX = {"n": "t * n + j", "t": "j * k + t"}
ACTIVATIONS = {
    "relu": "fmax(x, 0.0)",
    "gelu": "x * (1 + erf(x * M_SQRT1_2)) / 2",
    "gelu_tanh": "x * (1 + tanh(sqrt(M_2_PI) * x * (1 + 0.044715 * x * x))) / 2",
    "silu": "x * (1 + tanh(x / 2)) / 2",
}
AWKWARD = [(1, 1, 1), (31, 33, 31), (33, 1, 257), (1, 131, 33)]


def task(shapes: list[tuple[int, int, int]], **options: Any) -> dict[str, Any]:
    batch = {"B": 3} if options.get("batched") else {}
    sizes = [batch | dict(zip("MNK", shape, strict=True)) for shape in shapes]
    return {"name": "gemm", "operation": {"name": "gemm", **options}, "shapes": sizes}


def fused_task(kf: Any, layout: str, activation: str, formula_layout: str) -> dict[str, Any]:
    a, b = A_INDEX[formula_layout[0]], B_INDEX[formula_layout[1]]
    kf.write("formula.cl", FORMULA.format(a=a, b=b, activation=ACTIVATIONS[activation]))
    return task([(67, 33, 31)], type="f32", layout=layout, batched=True, bias=True, activation=activation)


def assert_all_correct(kf: Any, given: dict[str, Any], device: str, count: int) -> None:
    path = kf.write("task.json", given)
    trials = kf.result("optimize", path, "--device", device, "--evaluations", count, "--no-certify")
    assert trials["evaluations"]["correct"] == trials["evaluations"]["total"] == count


@pytest.mark.parametrize(
    ("layout", "activation"), list(zip(("nt", "nn", "tn", "tt"), ACTIVATIONS, strict=True))
)
def test_formula_definition_and_portable_template_agree(kf: Any, layout: str, activation: str) -> None:
    assert_all_correct(
        kf, fused_task(kf, layout, activation, layout) | {"kernel": "formula.cl"}, "opencl:0", 2
    )


def test_another_layout_is_wrong(kf: Any) -> None:
    path = kf.write("task.json", fused_task(kf, "nt", "relu", "nn"))
    assert kf.run("check", path, "formula.cl", "--json").json["verdict"] == "wrong"


@pytest.mark.parametrize(("element", "shapes"), [("f16", AWKWARD[:2]), ("bf16", AWKWARD[2:3])])
def test_portable_template_is_right_at_awkward_sizes(
    kf: Any, element: str, shapes: list[tuple[int, int, int]]
) -> None:
    assert_all_correct(kf, task(shapes, type=element), "opencl:0", len(shapes))


@pytest.mark.cuda
@pytest.mark.parametrize(
    ("options", "precision"),
    [
        ({"type": "f16", "layout": "nt"}, "strict"),
        ({"type": "bf16", "layout": "tn", "batched": True, "bias": True, "activation": "gelu"}, "strict"),
        ({"type": "f32", "layout": "nn", "bias": True, "activation": "silu"}, "strict"),
        ({"type": "f32", "layout": "tt"}, "tf32"),
    ],
)
def test_cuda_templates_are_right_at_awkward_sizes(kf: Any, options: dict[str, Any], precision: str) -> None:
    shapes = [*AWKWARD, (1021, 2053, 521), (40, 72, 8200), (2312, 3000, 200)]
    assert_all_correct(kf, task(shapes, **options) | {"precision": precision}, "cuda:0", 12 * len(shapes))
