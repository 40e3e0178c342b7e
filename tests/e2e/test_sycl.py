"""SYCL kernels on the CPU. All but the first test need DPC++, and are skipped without it."""

import pytest
from conftest import available_backends
from kernels import WASTE

LAUNCH = "launch twice(x, y, N) grid(cdiv(N, 64)) block(64)"


@pytest.fixture
def dpcpp():
    if "sycl" not in available_backends():
        pytest.skip("needs DPC++")


def kernel(body="y[i] = 2 * x[i];", directives=(LAUNCH,), parameters="", before=""):
    lines = "".join(f"//kf {line}\n" for line in directives)
    return (
        f"{lines}#include <sycl/sycl.hpp>\n{before}\n"
        f"void twice(sycl::nd_item<1> item, const float* x, float* y, int n{parameters}) {{\n"
        f"  const int i = item.get_global_id(0);\n  if (i >= n) return;\n{body}\n}}\n"
    )


def write_task(kf, source=None, **keys):
    kf.write("twice.cpp", source or kernel())
    arguments = [
        {"name": "x", "type": "f32", "shape": ["N"]},
        {"name": "y", "type": "f32", "shape": ["N"], "access": "out"},
    ]
    task = {"name": "twice", "kernel": "twice.cpp", "shapes": [{"N": 4096}], "args": arguments, **keys}
    return kf.write("task.json", task)


def test_without_dpcpp_the_remedy_is_named(kf):
    run = kf.run("optimize", write_task(kf), KF_DPCPP=str(kf.folder))
    assert run.status == 3
    assert "KF_DPCPP" in run.stderr
    assert "no bin/icpx" in run.stderr


@pytest.mark.usefixtures("dpcpp")
def test_a_kernel_is_tuned_and_its_wrong_variant_rejected(kf):
    knobs = ["tune WASTE = 4000, 0", "tune SKIP = 0, 1", "require not (WASTE and SKIP)", LAUNCH]
    task = write_task(
        kf, kernel(f"{WASTE} if (i < n - SKIP) y[i] = 2 * x[i];", knobs), vary={"N": [1, 10000]}
    )
    result = kf.result("optimize", task, "--time=1h", "--out=tuned")
    shape = result["shapes"][0]
    assert (shape["improved"], shape["certified"], shape["knobs"]) == (True, True, {"WASTE": 0, "SKIP": 0})
    assert (result["evaluations"]["correct"], result["evaluations"]["wrong"]) == (2, 1)
    assert (kf.folder / "tuned/twice-N4096.cpp").read_text() == shape["source"]


@pytest.mark.usefixtures("dpcpp")
def test_every_kind_of_parameter_arrives_and_host_code_never_runs(kf):
    local = "local(f32[64])"
    launch = LAUNCH.replace("N) grid", f"N, {local}, {local}, {local}, {{1, 0.5}}, f16(2), null) grid")
    parameters = (
        ", float* plain, sycl::local_ptr<float> pointer, sycl::local_accessor<float, 1> accessor, "
        "Pair pair, sycl::half two, const int* nothing"
    )
    body = """const int own = item.get_local_id(0);
      static constexpr float table[] = {1, 1, 1};
      plain[own] = x[i];
      pointer[own] = pair.count * pair.share * table[i % 3];
      const float lanes = item.get_sub_group().get_max_local_range()[0];
      accessor[own] = accessor.size() / 32 * std::fabs(lanes) / 8;
      sycl::group_barrier(item.get_group());
      if (!nothing) y[i] = plain[own] * pointer[63 - own] * accessor[63 - own] * two;"""
    before = """#include <cmath>
      #define KF_SUB_GROUP_SIZE 8
      struct Pair { int count; float share; };
      const int trap = (__builtin_trap(), 0);
      int main() { sycl::queue().single_task([] {}); }"""
    task = write_task(kf, precision="fast")
    candidate = kf.write("other.cpp", kernel(body, [launch], parameters, before))
    assert kf.run("check", task, candidate, "--json").json["verdict"] == "correct"


@pytest.mark.usefixtures("dpcpp")
def test_each_fault_gets_its_verdict(kf):
    task = write_task(kf)
    state = "sycl::ext::oneapi::experimental::device_global<int> calls;"
    for source, verdict, words in [
        (kernel("y[i] = 2 * x[i + 1];"), "fault", "illegal memory access"),
        (kernel("y[i] = 2 * x[i] * sycl::native::exp(x[i] - x[i]);"), "wrong", "sycl::native::exp"),
        (kernel("y[i] = sycl::half(2 * x[i]);"), "wrong", "uses f16"),
        (kernel("y[i] = 2 * x[i]"), "compile_error", "other.cpp:7"),
        (kernel("y[i] = 2 * x[i] + calls.get()++ / 99;", before=state), "compile_error", "keep state"),
        (kernel(parameters=", float scale"), "invalid", "takes 4 arguments"),
    ]:
        result = kf.run("check", task, kf.write("other.cpp", source), "--json").json
        assert (result["verdict"], words in result["reason"]) == (verdict, True), result["reason"]


@pytest.mark.usefixtures("dpcpp")
def test_a_model_is_told_the_language_and_its_rewrite_wins(kf):
    task = write_task(kf, kernel(f"{WASTE.replace('WASTE', '4000')} y[i] = 2 * x[i];"))
    kf.write("answer.md", f"Idea: do less\n```cpp\n{kernel()}```\n")
    kf.write("model.sh", "cat > prompt.md; cat answer.md")
    result = kf.result("optimize", task, "--model=command:sh model.sh", "--model-calls=1", "--time=1h")
    assert result["shapes"][0]["improved"]
    assert "sink" not in result["shapes"][0]["source"]
    assert "sycl::local_accessor" in (kf.folder / "prompt.md").read_text()
