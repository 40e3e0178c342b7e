"""Callback tables, and back ends and profilers as shared libraries."""

import json

import pytest
from embedding import PROJECT, SCALE, fake_backend, passes_silently, succeed

EXAMPLE_TASK = PROJECT / "examples/embed/scale.json"


def build_fake(kf, **macros):
    """The fake plug-in, with faults planted through its macros."""
    flags = [f"-D{name}={value}" for name, value in macros.items()]
    source = PROJECT / "tests/capi/fake_plugin.c"
    succeed(kf, "cc", "-shared", "-fPIC", f"-I{PROJECT}/include", *flags, source, "-o", "fake.so")
    return "fake.so"


def task_with_faults(kf, values):
    text = SCALE.with_suffix(".cl").read_text().replace("FAULT = 0, 1", f"FAULT = {values}")
    kf.write("scale.cl", text.replace("2000, 0, 1000", "2000, 0"))
    return kf.write("scale.json", SCALE.read_text())


@pytest.mark.parametrize("kind", ["strategy", "template", "evaluator", "model"])
def test_a_callback_table_works_and_its_failures_are_errors(kf, kind):
    passes_silently(kf, kf.build / "bin/capi_callbacks_test", kind, SCALE, fake_backend(kf))


def run_example(kf, kind, config):
    return json.loads(succeed(kf, kf.build / f"bin/example_{kind}", EXAMPLE_TASK, json.dumps(config)))


def test_the_strategy_and_evaluator_examples(kf):
    for kind in ("evaluator", "strategy"):
        result = run_example(kf, kind, {**fake_backend(kf), "archive": f"{kind}.db"})
        assert (result["stopped"], result["evaluations"]["correct"]) == ("exhausted", 3)


def test_the_template_and_model_examples_write_correct_kernels(kf):
    assert run_example(kf, "template", {})["evaluations"]["correct"] == 3 + 2
    assert run_example(kf, "model", {})["evaluations"]["correct"] == 3 + 1


def test_the_example_back_end_tells_right_from_wrong(kf):
    plugin = ["--backend-plugin", kf.build / "lib/libexample_backend.so", "--plugin-read", "/etc/OpenCL"]
    source = EXAMPLE_TASK.with_suffix(".cl").read_text()
    kf.write("scale.cl", source.replace("1, 64, 256", "1, 64").replace("i < n", "i < n && GROUP == 1"))
    result = kf.result("optimize", kf.write("scale.json", EXAMPLE_TASK.read_text()), "--no-certify", *plugin)
    assert result["device"] == "Example device"
    assert (result["evaluations"]["correct"], result["evaluations"]["wrong"]) == (1, 1)
    assert result["shapes"][0]["baseline_us"] > 0


def test_the_example_profiler_adds_its_metrics(kf):
    plugins = ["--profiler-plugin", kf.build / "lib/libexample_profiler.so"]
    assert '"host_page_faults"' in json.dumps(kf.result("profile", EXAMPLE_TASK, *plugins))


def test_each_failure_of_a_kernel_on_a_back_end_has_its_verdict(kf):
    result = kf.result(
        "optimize", task_with_faults(kf, "0, 1, 2, 3, 4, 5, 6"), "--backend-plugin", build_fake(kf)
    )
    shape = result["shapes"][0]
    verdicts = {failure["knobs"]["FAULT"]: failure["verdict"] for failure in shape["failures"]}
    assert verdicts == {1: "fault", 2: "wrong", 3: "wrong", 4: "invalid", 5: "fault", 6: "compile_error"}
    assert (shape["baseline_us"], shape["best_us"]) == (2010, 10)
    checks = {check["name"]: check["status"] for check in result["certificate"]["shapes"][0]["checks"]}
    assert checks["every output element against the reference"] == "passed"
    assert checks["guard pages"] == checks["sanitizer"] == "not run"


def test_a_time_of_zero_crowns_no_winner(kf):
    result = kf.run("optimize", task_with_faults(kf, "0, 7"), "--backend-plugin", build_fake(kf))
    assert (result.status, "gave a time of 0" in result.stderr) == (3, True)


def test_a_rebuilt_back_end_gets_nothing_from_the_archive(kf):
    def cached(**macros):
        result = kf.result("optimize", SCALE, "--backend-plugin", build_fake(kf, **macros))
        return result["evaluations"]["cached"]

    assert [cached(), cached(), cached(METRICS='"{}"')] == [0, 5, 0]


def test_a_plug_in_is_loaded_inside_the_sandbox_alone(kf):
    kf.write("open/keep", "")
    attempts = [f'if (fopen("{kf.folder}/{name}/mark", "a") == NULL) (void)0' for name in ("open", ".")]
    listing = kf.result(
        "devices", "--backend-plugin", build_fake(kf, AT_LOAD=";".join(attempts)), "--plugin-write=open"
    )
    assert [device["name"] for device in listing["devices"]] == ["Fake"]
    assert (kf.folder / "open/mark").exists()
    sandbox = next(backend["sandbox"] for backend in listing["backends"] if backend["available"])
    if "files are not confined" in sandbox:
        pytest.skip(sandbox)
    assert not (kf.folder / "mark").exists()


@pytest.mark.parametrize(
    ("macros", "words"),
    [
        ({"kf_plugin_backend": "other"}, "does not export kf_plugin_backend"),
        ({"CHANGE_TABLE": "return NULL"}, "is null"),
        ({"CHANGE_TABLE": "table.struct_size = 3"}, "struct_size is 3"),
        ({"CHANGE_TABLE": "table.launch = NULL"}, "has no `launch`"),
        ({"CHANGE_TABLE": 'table.language = "cuda"'}, "compiles cuda"),
        ({"DEVICES": '"[{"'}, "not JSON"),
        ({"DEVICES": r'"[{\"name\": 3}]"'}, "must be string"),
        ({"AT_LOAD": "abort()"}, "the driver failed"),
    ],
)
def test_a_broken_back_end_is_named_with_the_cause(kf, macros, words):
    result = kf.run("optimize", SCALE, "--backend-plugin", build_fake(kf, **macros))
    assert (result.status, words in result.stderr) == (3, True), result.stderr


def test_a_library_that_is_absent_or_no_library(kf):
    assert "absent.so does not exist" in kf.run("optimize", SCALE, "--backend-plugin=absent.so").stderr
    assert "cannot load" in kf.run("optimize", SCALE, "--backend-plugin", kf.write("text.so", "text")).stderr


def test_a_broken_profiler_costs_only_its_own_metrics(kf):
    library = build_fake(kf, METRICS=r'"{\"runs\": []}"')
    result = kf.result("profile", SCALE, "--backend-plugin", library, "--profiler-plugin", library)
    assert "is not a number" in json.dumps(result)
