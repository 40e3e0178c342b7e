"""Attention's definition against the formula as documented, and its templates against the definition."""

import pytest

# Written apart from the built-in reference. The holes are where a convention could differ.
FORMULA = """
//kf launch formula(q, k, v, o, H, HKV, NQ, NK, D) grid(B * H * NQ * D) block(1)
__kernel void formula(__global half* q, __global half* k, __global half* v, __global half* o,
                      int heads, int key_heads, int queries, int keys, int width) {{
  const int at = get_group_id(0), column = at % width, row = at / width, query = row % queries;
  const int head = row / queries % heads, batch = row / queries / heads;
  const int first = (batch * key_heads + {key_head}) * keys * width;
  double peak = -INFINITY, sum = 0, total = 0;
  for (int key = 0; key <= {last_key}; ++key) {{
    double score = 0;
    for (int i = 0; i < width; ++i) {{
      score += {scale} * vload_half(row * width + i, q) * vload_half(first + key * width + i, k);
    }}
    const double raised = fmax(peak, score), fading = exp(peak - raised), weight = exp(score - raised);
    sum = sum * fading + weight * vload_half(first + key * width + column, v);
    total = total * fading + weight;
    peak = raised;
  }}
  vstore_half(sum / total, at, o);
}}
"""
DOCUMENTED = {
    "key_head": "head / (heads / key_heads)",
    "last_key": "query + keys - queries",
    "scale": "rsqrt((double)width)",
}


def sizes(*extents):
    return dict(zip(("B", "H", "HKV", "NQ", "NK", "D"), extents, strict=True))


def task(shapes, **options):
    return {"name": "attention", "operation": {"name": "attention", **options}, "shapes": shapes}


def first_trials(kf, task, device, count):
    path = kf.write("task.json", task)
    return kf.result("optimize", path, "--device", device, "--evaluations", count, "--no-certify")[
        "evaluations"
    ]


@pytest.mark.parametrize(
    ("options", "holes"),
    [({"causal": True}, {}), ({"scale": 0.3}, {"last_key": "keys - 1", "scale": "0.3"})],
)
def test_formula_definition_and_portable_template_agree(kf, options, holes):
    kf.write("formula.cl", FORMULA.format(**DOCUMENTED | holes))
    given = task([sizes(2, 4, 2, 33, 131, 8)], type="f16", **options) | {"kernel": "formula.cl"}
    trials = first_trials(kf, given, "opencl:0", 2)
    assert trials["correct"] == trials["total"] == 2


@pytest.mark.parametrize("holes", [{"last_key": "query"}, {"key_head": "head % key_heads"}])
def test_other_conventions_are_wrong(kf, holes):
    candidate = kf.write("formula.cl", FORMULA.format(**DOCUMENTED | holes))
    path = kf.write("task.json", task([sizes(2, 4, 2, 33, 131, 8)], type="f16", causal=True))
    assert kf.run("check", path, candidate, "--json").json["verdict"] == "wrong"


@pytest.mark.cuda
@pytest.mark.parametrize(("element", "causal"), [("bf16", True), ("f16", False)])
def test_cuda_templates_are_right_at_awkward_sizes(kf, element, causal):
    shapes = [sizes(1, 1, 1, 1, 1, 64), sizes(3, 6, 2, 31, 33, 128), sizes(2, 4, 1, 3, 4099, 80)]
    shapes += [sizes(5, 14, 7, 1021, 1031, 128), sizes(1, 2, 2, 257, 521, 256), sizes(1, 2, 1, 97, 97, 33)]
    trials = first_trials(kf, task(shapes, type=element, causal=causal), "cuda:0", 24)
    assert trials["correct"] == trials["total"] > 0
