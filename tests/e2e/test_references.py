"""Where the right answer comes from, and what kf says of a check's own limits."""

import re
import shutil
import sys

import numpy as np
import pytest
from kernels import WASTE, kernel, write_task

X = {"name": "x", "type": "f32", "shape": ["N"]}
Y = {"name": "y", "type": "f32", "shape": ["N"], "access": "out"}


def check(kf, task, body, **environment):
    return kf.run("check", task, kf.write("candidate.cl", kernel(body)), "--json", **environment).json


def test_a_command_is_the_reference(kf):
    kf.write("ref.py", "import numpy as np\nnp.save('y.npy', 3 * np.load('x.npy').astype(np.float64))\n")
    task = write_task(kf, reference={"command": [sys.executable, "ref.py"]})
    assert check(kf, task, "y[i] = 3 * x[i];")["reason"] == "agrees with the reference"
    assert check(kf, task, "y[i] = 2 * x[i];")["verdict"] == "wrong"


@pytest.mark.parametrize(
    ("script", "phrase"), [("raise SystemExit('no licence')", "no licence"), ("", "wrote no y.npy")]
)
def test_a_failing_command_is_bad_input(kf, script, phrase):
    kf.write("ref.py", script)
    run = kf.run("optimize", write_task(kf, reference={"command": [sys.executable, "ref.py"]}))
    assert (run.status, phrase in run.stderr) == (2, True)


def test_files_are_the_reference(kf):
    x = np.linspace(-1, 1, 4096, dtype=np.float32)
    np.save(kf.folder / "x.npy", x)
    np.save(kf.folder / "y.npy", 2 * x)
    reference = {"files": {"y": "y.npy"}}
    assert "x is random" in kf.run("optimize", write_task(kf, reference=reference)).stderr
    task = write_task(kf, reference=reference, args=[{**X, "file": "x.npy"}, Y])
    checks = check(kf, task, "y[i] = x[i] + x[i];")["certificate"]["shapes"][0]["checks"]
    assert {
        "name": "fresh random and stress inputs",
        "status": "not run",
        "reason": "every input comes from a file",
    } in checks
    assert check(kf, task, "y[i] = i == 4095 ? 0 : 2 * x[i];")["reason"].startswith(
        "y[4095] is 0, expected 2"
    )


def test_a_starting_kernel_that_fails_its_reference_never_wins(kf):
    kf.write("plain.cl", kernel())
    source = kernel(f"{WASTE} y[i] = (WASTE ? 2 : 2.001f) * x[i];", ["tune WASTE = 0, 500"])
    result = kf.result("optimize", write_task(kf, source, reference={"kernel": "plain.cl"}))
    assert result["shapes"][0]["knobs"] == {"WASTE": 500}
    assert "fails its reference" in result["warnings"][0]


def test_a_failure_is_shrunk_and_named(kf):
    task = write_task(kf, shapes=[{"N": 65536}], vary={"N": [1, 65536]})
    reason = check(kf, task, "y[i] = i == 99 ? NAN : 2 * x[i];")["reason"]
    match = re.fullmatch(r"y\[99\] is nan, expected -?[\d.e-]+ \(random inputs, N=(\d+)\)", reason)
    assert 100 <= int(match[1]) < 200


def test_precision_and_tolerance_say_what_may_differ(kf):
    coarse = "y[i] = 2.002f * x[i];"
    assert check(kf, write_task(kf), coarse)["verdict"] == "wrong"
    assert check(kf, write_task(kf, precision="tf32"), coarse)["verdict"] == "correct"
    assert check(kf, write_task(kf, tolerance={"rtol": 0.01, "atol": 0}), coarse)["verdict"] == "correct"
    approximate = "y[i] = native_divide(x[i], 0.5f);"
    assert "native_divide" in check(kf, write_task(kf, precision="tf32"), approximate)["reason"]
    assert check(kf, write_task(kf, precision="fast"), approximate)["verdict"] == "correct"
    assert check(kf, write_task(kf), f"if (0) {approximate}\ny[i] = 2 * x[i];")["verdict"] == "correct"


def test_inputs_that_overflow_the_reference_are_shrunk_and_reported(kf):
    body = "y[i] = exp(x[i]);"
    cases = check(kf, write_task(kf, kernel(body)), body)["certificate"]["shapes"][0]["checks"][0]["cases"]
    assert {case["status"] for case in cases} == {"passed"}
    assert "inputs scaled x25, N=4096" in {
        case["inputs"] for case in cases if "inputs_shrunk_because" in case
    }


@pytest.mark.parametrize(
    ("body", "keys", "phrase"),
    [
        ("y[i] = 1e-9f * x[i];", {"tolerance": {"rtol": 0, "atol": 1e-3}}, "would pass all zeros"),
        ("y[i] = fmax(x[i], 0);", {"args": [{**X, "range": [0, 1]}, Y]}, "would pass a copy of the input x"),
    ],
)
def test_a_weak_check_is_reported(kf, body, keys, phrase):
    result = kf.result("optimize", write_task(kf, kernel(body), **keys), "--no-certify")
    assert any(phrase in warning for warning in result["warnings"])


def test_a_setup_kernel_shapes_the_inputs(kf):
    kf.write(
        "setup.cl",
        "//kf launch even(x) grid(N) block(1)\n"
        "__kernel void even(__global float* x) { x[get_global_id(0)] = 2 * rint(x[get_global_id(0)]); }",
    )
    assert check(kf, write_task(kf, setup="setup.cl"), "y[i] = 4 * rint(x[i] / 2);")["verdict"] == "correct"
    assert check(kf, write_task(kf), "y[i] = 4 * rint(x[i] / 2);")["verdict"] == "wrong"


def test_a_sanitizer_that_is_not_installed_is_not_run(kf):
    (kf.folder / "bin").mkdir()
    (kf.folder / "bin/ld").symlink_to(shutil.which("ld"))  # PoCL links with it.
    result = check(kf, write_task(kf), "y[i] = x[i] + x[i];", PATH=str(kf.folder / "bin"))
    oclgrind = result["certificate"]["shapes"][0]["checks"][-1]
    assert (oclgrind["status"], "not installed" in oclgrind["reason"]) == ("not run", True)


@pytest.mark.parametrize("mask", ["-1e30f", "-1e4f", "-INFINITY"])
def test_a_mask_excuses_no_error_and_keeps_inputs_large(kf, mask):
    task = write_task(kf, kernel(f"y[i] = i % 2 ? {mask} : 2 * x[i];"))
    assert check(kf, task, f"y[i] = i % 2 ? {mask} : 2.001f * x[i];")["verdict"] == "wrong"
    assert (
        "scaled x" in check(kf, task, f"y[i] = i % 2 ? {mask} : 2 * clamp(x[i], -900.0f, 900.0f);")["reason"]
    )


def test_a_tasks_tolerance_leaves_integers_exact(kf):
    def indices(body):
        return kernel(body).replace("float* y", "int* y")

    task = write_task(
        kf, indices("y[i] = i;"), args=[X, {**Y, "type": "i32"}], tolerance={"rtol": 0.01, "atol": 0}
    )
    run = kf.run("check", task, kf.write("candidate.cl", indices("y[i] = i > 256 ? i & ~1 : i;")), "--json")
    assert run.json["reason"].startswith("y[257] is 256, expected 257")


def test_a_kernel_that_compiles_its_size_in_is_checked_at_the_bound(kf):
    task = write_task(kf, shapes=[{"N": 256}], vary={"N": [1, 8192]})
    source = kernel("y[i] = SIZE > 6000 && i == 0 ? 0 : 2 * x[i];", ["let SIZE = N"])
    assert kf.run("check", task, kf.write("candidate.cl", source), "--json").json["verdict"] == "wrong"


def test_a_starting_kernel_without_a_tail_guard_is_not_excused_as_the_reference(kf):
    unguarded = kernel().replace("if (i >= n) return;", "")
    task = write_task(kf, unguarded, vary={"N": [1, 30000]})
    assert "out of bounds" in kf.run("check", task, "twice.cl", "--json").json["reason"]
    assert kf.run("check", task, kf.write("same.cl", unguarded + "\n")).status == 1
    assert kf.run("optimize", task).status == 2


def test_a_reference_that_stops_answering_certifies_nothing(kf):
    once = kf.folder / "answered"
    kf.write(
        "ref.py", f"import numpy as np\nopen({str(once)!r}, 'x')\nnp.save('y.npy', 2 * np.load('x.npy'))\n"
    )
    run = kf.run("check", write_task(kf, reference={"command": [sys.executable, "ref.py"]}), "twice.cl")
    assert (run.status, "too many cases" in run.stderr) == (2, True)
