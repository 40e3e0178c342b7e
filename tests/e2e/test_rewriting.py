"""The rewrite loop, with a script or the test itself as the model."""

import json
import signal
import sqlite3
import time

import pytest
from kernels import kernel, write_task
from scripted_model import RIGHT, asked, edit, scripted, slow, whole


def test_each_bad_answer_gets_its_reason_and_the_good_one_wins_at_its_best_knobs(kf):
    task = write_task(kf, kernel(slow(1000)), vary={"N": [1, 5000]})
    kf.write("private.h", "the password is swordfish")
    tunable = whole(slow("STEPS"), ["tune STEPS = 4000, 0", "require N % 2 == 0"])
    answers = [
        (tunable[:-40], "unusable", "cut short"),
        ("fail", "unusable", "out of order"),
        (edit("y[i] = 3;", ""), "unusable", "does not apply"),
        (whole('#include "private.h"'), "invalid", "is refused"),
        (whole(RIGHT, ["tune"]), "invalid", "rewrite-5.cl:1"),
        (whole("y[i] = oops;"), "compile_error", "oops"),
        # Slower than the start, and wrong only on inputs that a first trial does not try.
        (whole(slow(2000, "y[i] = fabs(x[i]) > 5000 ? 0 : 2 * x[i];")), "wrong", "expected"),
        (tunable, "correct", ""),
        (whole(RIGHT, ["require N == 4096"]), "invalid", "leaves only the timed sizes"),
    ]
    model = scripted(kf, {str(index + 1): answer[0] for index, answer in enumerate(answers)})
    result = kf.result("optimize", task, model, "--model-calls=8", "--model-parallel=1", "--out=out")

    shape = result["shapes"][0]
    for rewrite, (_, outcome, reason) in zip(shape["rewrites"][1:], answers, strict=True):
        assert (rewrite["outcome"], reason in rewrite.get("reason", "")) == (outcome, True), rewrite
    assert (shape["rewritten"], shape["certified"], shape["knobs"]) == (True, True, {"STEPS": 0})
    assert (result["stopped"], result["models"]["calls"]) == ("budget", 8)
    assert shape["narrowed_by"] == ["rewrite-8.cl:2: require N % 2 == 0"]
    assert any("N % 2 == 0" in warning for warning in result["warnings"])
    prompts = [path.read_text() for path in sorted(kf.folder.glob("*.seen"))]
    assert "oops" in prompts[-1]
    assert "swordfish" not in "".join(prompts) + json.dumps(result)
    with sqlite3.connect(kf.archive) as archive:
        [(record,)] = archive.execute("SELECT record FROM rewrites WHERE name = '8'")
    assert json.loads(record)["cell"].keys() == {"memory", "algorithm", "coordination"}

    with sqlite3.connect(kf.archive) as archive:
        archive.execute("DELETE FROM exchanges")
    replay = kf.run("optimize", task, "--model=replay:out/exchanges", "--no-certify")
    assert "rewrite-8.cl STEPS=0" in replay.stdout
    assert "do less" in replay.stdout
    assert len(asked(kf)) == len(answers)


def test_a_folder_is_answered_in_rounds_starting_from_no_kernel(kf):
    task = write_task(kf, kernel=None, reference={"kernel": "twice.cl"}, guidance="Double each value.")
    command = [
        "optimize",
        task,
        "--model=folder:box",
        "--model-calls=2",
        "--model-parallel=1",
        "--model-wait=0",
    ]
    result = kf.result(*command)
    assert (result["stopped"], result["shapes"][0]["source"]) == ("waiting", None)
    [question] = result["models"]["waiting"]
    assert "Double each value." in (kf.folder / question["prompt"]).read_text()
    assert question["answer"] in kf.run(*command).stdout

    kf.write(question["answer"], whole("y[i] = 3 * x[i];"))
    [question] = kf.result(*command)["models"]["waiting"]
    assert "fails as wrong" in (kf.folder / question["prompt"]).read_text()

    kf.write(question["answer"], "```\n" + edit("y[i] = 3 * x[i];", "y[i] = x[i] + x[i];") + "\n```")
    result = kf.result(*command, "--no-certify")
    assert result["stopped"] == "budget"
    assert "x[i] + x[i]" in result["shapes"][0]["source"]


def test_no_answer_is_lost_or_asked_for_again_after_a_kill(kf):
    task = write_task(kf, kernel(slow(1000)))
    script = {"1": whole(), "2": "hang", "3": "No idea."}
    command = [
        "optimize",
        task,
        scripted(kf, script),
        "--model-calls=3",
        "--model-parallel=3",
        "--no-certify",
    ]
    process = kf.start(*command)
    deadline = time.monotonic() + 120
    while not (kf.folder / "asked.log").exists() or len(asked(kf)) < 3 or answered(kf) < 2:
        assert process.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.02)
    process.send_signal(signal.SIGKILL)
    process.communicate()

    kf.write("script.json", {"2": "Nor have I."})
    result = kf.result(*command)
    assert sorted(name[-1] for name in asked(kf)) == ["1", "2", "2", "3"]
    assert (result["models"]["recalled"], result["shapes"][0]["candidate"]) == (2, "rewrite-1.cl")


def answered(kf):
    with sqlite3.connect(kf.archive) as archive:
        return archive.execute("SELECT count(*) FROM exchanges WHERE outcome = 'answered'").fetchone()[0]


def test_a_later_shape_starts_from_an_earlier_rewrite_and_a_folded_scalar_is_told(kf):
    task = write_task(kf, kernel(slow(1000)), shapes=[{"N": 4096}, {"N": 2048}])
    keys = json.loads(task.read_text())
    keys["args"].append({"name": "factor", "type": "f32", "value": 2})
    kf.write("task.json", keys)
    result = kf.result("optimize", task, scripted(kf, {"1": whole()}), "--model-calls=2", "--no-certify")
    assert len({name[:-4] for name in asked(kf)}) == 2
    assert [(shape["rewritten"], shape["holds_for"]) for shape in result["shapes"]] == [
        (True, {"factor": 2})
    ] * 2
    assert result["shapes"][1]["rewrites"][2]["outcome"] == "unusable"
    assert any("factor" in warning for warning in result["warnings"])


def test_the_best_kernel_behind_a_slower_one_is_found_by_all_but_greedy_search(kf):
    quick, detour, best = whole(slow(250)), whole(slow(4000)), whole("y[i] = x[i] + x[i];")
    model = scripted(kf, {"< 1000;": [detour, quick], "< 250;": [quick], "< 4000;": [best], "+ x[i]": [best]})
    for strategy in ("map-elites", "mcts", "greedy"):
        task = write_task(kf, kernel(slow(1000)), name=strategy)
        flags = ["--model-calls=20", "--model-parallel=1", "--no-certify", "--no-profile"]
        result = kf.result("optimize", task, model, f"--strategy={strategy}", *flags)
        assert ("x[i] + x[i]" in result["shapes"][0]["source"]) == (strategy != "greedy"), strategy


def test_a_model_that_only_repeats_itself_cannot_keep_a_run_going(kf):
    model = scripted(kf, {"twice": [whole()]})
    result = kf.result("optimize", write_task(kf), model, "--evaluations=100", "--no-certify")
    assert result["evaluations"]["total"] == 1
    assert any("not asked again" in warning for warning in result["warnings"])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--strategy=mcts"], "needs a --model"),
        (["--strategy=map-elite", "--model=folder:box"], 'did you mean "map-elites"'),
    ],
)
def test_bad_options_are_refused(kf, flags, message):
    run = kf.run("optimize", write_task(kf), *flags)
    assert (run.status, message in run.stderr) == (2, True), run.stderr


def test_a_task_whose_output_could_be_memorized_is_refused(kf):
    task = write_task(kf)
    keys = json.loads(task.read_text())
    keys["args"][0]["range"] = [1, 1]
    kf.write("task.json", keys)
    run = kf.run("optimize", task, "--model=folder:box")
    assert (run.status, "needs a random input" in run.stderr) == (2, True), run.stderr


def test_a_run_that_finds_no_first_kernel_says_what_it_spent(kf):
    task = write_task(kf, kernel=None, reference={"kernel": "twice.cl"})
    run = kf.run("optimize", task, scripted(kf, {"1": whole("oops;")}), "--model-calls=1")
    assert run.status == 2
    assert all(part in run.stderr for part in ("in 1 calls", "the archive keeps", "oops")), run.stderr


@pytest.mark.cuda
def test_the_example_replays(kf):
    folder = kf.examples / "rewriting"
    result = kf.result(
        "optimize", folder / "nbody.json", f"--model=replay:{folder / 'exchanges'}", "--no-certify"
    )
    assert result["rewriting"]["outcomes"] == {"correct": 3}
    assert result["shapes"][0]["rewritten"]
