"""The files of Kernel Tuner and KTT: T1 in, T4 out."""

import json
import numbers

import numpy as np
from kernels import kernel, write_task

INVALIDITIES = {"correct", "compile", "runtime", "correctness", "constraints", "timeout"}


def read_t4(kf):
    """The results, once they are seen to have T4's form."""
    document = json.loads((kf.folder / "out/t4.json").read_text())
    assert (document["schema_version"], document["metadata"]["timeunit"]) == ("1.0.0", "milliseconds")
    for result in document["results"]:
        assert result["invalidity"] in INVALIDITIES
        assert result["correctness"] == int(result["invalidity"] == "correct")
        assert not isinstance(result["correctness"], bool)
        assert isinstance(result["times"]["compilation_time"], numbers.Real)
        times = [each["value"] for each in result["measurements"] if each["name"] in result["objectives"]]
        assert times == result["times"]["runtimes"]
    return document["results"]


def write_t1(kf, answer, **keys):
    """y = FACTOR * x on x = 0, 1, 2..., whose default FACTOR is not the one that `answer` gives."""
    kf.write(
        "scale.cl",
        "__kernel void scale(__global const float* x, __global float* y) {\n"
        "#if FACTOR == 0\n#error planted\n#endif\n"
        "  y[get_global_id(0)] = FACTOR * x[get_global_id(0)] + 0.25f;\n}\n",
    )
    vector = {"Type": "float", "MemoryType": "Vector", "Size": 256}
    specification = {
        "Language": "OpenCL",
        "KernelName": "scale",
        "KernelFile": "scale.cl",
        "GlobalSize": {"X": "256"},
        "LocalSize": {"X": "64"},
        "Arguments": [
            {**vector, "Name": "x", "AccessType": "ReadOnly", "FillType": "Generator", "DataSource": "i"},
            {**vector, "Name": "the result", "AccessType": "WriteOnly"},
        ],
        "ReferenceArguments": [{"Name": "answer", "TargetName": "the result", **answer}],
    }
    space = {"TuningParameters": [{"Name": "FACTOR", "Type": "int", "Values": "[3, 2, 0]"}]}
    return kf.write("t1.json", {"ConfigurationSpace": space, "KernelSpecification": specification, **keys})


def test_a_t1_files_answer_picks_the_winner_and_t4_lists_every_trial(kf):
    t1 = write_t1(kf, {"FillType": "Generator", "DataSource": "2 * i", "ValidationThreshold": 0.3})
    result = kf.result("optimize", t1, "--no-certify", "--out=out")
    assert result["shapes"][0]["knobs"] == {"FACTOR": 2}
    trials = {trial["configuration"]["FACTOR"]: trial for trial in read_t4(kf)}
    assert [trials[factor]["invalidity"] for factor in (3, 2, 0)] == ["correctness", "correct", "compile"]
    assert 0 < trials[2]["times"]["runtimes"][0] < trials[2]["times"]["compilation_time"]
    assert "planted" in trials[0]["measurements"][0]["value"]


def test_a_t1_files_budget_holds_until_a_flag_replaces_it(kf):
    (3 * np.arange(256, dtype=np.float32) + 0.25).tofile(kf.folder / "y.bin")
    budget = [{"Type": "ConfigurationFraction", "BudgetValue": 0.3}]
    t1 = write_t1(kf, {"FillType": "BinaryRaw", "DataSource": "y.bin"}, Budget=budget)
    counts = kf.result("optimize", t1, "--no-certify")["evaluations"]
    assert (counts["total"], counts["correct"]) == (1, 1)
    assert kf.result("optimize", t1, "--no-certify", "--evaluations=2")["evaluations"]["total"] == 2


def test_t4_tells_shapes_apart_and_charges_a_shared_binary_once(kf):
    source = kernel(directives=["tune B = 64, 1 << 20"], launch="launch twice(x, y, N) grid(2) block(B)")
    task = write_task(kf, source, shapes=[{"N": 64}, {"N": 128}])
    kf.result("optimize", task, "--no-certify", "--out=out")
    trials = read_t4(kf)
    assert [(trial["configuration"], trial["invalidity"]) for trial in trials] == [
        ({"B": block, "N": size}, word)
        for size in (64, 128)
        for block, word in ((64, "correct"), (1 << 20, "constraints"))
    ]
    assert [trial["times"]["compilation_time"] > 0 for trial in trials] == [True, False, False, False]


def test_a_t4_file_that_cannot_be_written_is_a_warning_in_the_saved_result(kf):
    kf.write("out/t4.json/in the way", "")
    result = kf.result("optimize", write_task(kf, kernel()), "--no-certify", "--out=out")
    saved = json.loads((kf.folder / "out/result.json").read_text())
    for warnings in (result["warnings"], saved["warnings"]):
        assert sum("t4.json" in warning for warning in warnings) == 1
