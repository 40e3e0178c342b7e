"""report.html: what it is made from, and what headless Chromium shows of it."""

import json
import math
import re
import shutil
import sqlite3
import sys

import pytest
from browser import Browser, find_chromium
from conftest import PROJECT, Kf
from kernels import kernel, write_task
from scripted_model import scripted, slow

sys.path.insert(0, str(PROJECT / "benchmarks/report"))
from made_up_run import write_killed_run, write_run  # noqa: E402

MARKUP = "</script><!-- <img src=x> \"q\" 'a' &amp; {{data}}"
QUICK = ("--no-certify", "--no-profile")
NAME = f"{MARKUP}\u2028end"
OPEN_EVERYTHING = "for (const each of document.querySelectorAll('details')) each.open = true"


@pytest.fixture(scope="module")
def chromium():
    program = find_chromium()
    if program is None:
        pytest.skip("needs Chromium, which Ubuntu offers only as a snap")
    with Browser(program) as browser:
        yield browser


@pytest.fixture
def tab(chromium):
    yield chromium
    problems, chromium.problems = chromium.problems, []
    assert problems == []


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    """A real run with a script as the model, and markup in every text that a user or a model gives."""
    kf = Kf(tmp_path_factory.mktemp("tuned"))
    kf.task = write_task(kf, kernel(slow(2000)), name=NAME)
    answers = [
        kernel(f"#error {MARKUP}"),
        kernel(f"// {MARKUP}\ny[i] = FACTOR * x[i];", ["tune FACTOR = 2, 3"]),
    ]
    script = {str(number): f"Idea: {NAME}\n```\n{code}```" for number, code in enumerate(answers, 1)}
    kf.optimized = kf.result(
        "optimize", kf.task, scripted(kf, script), "--model-calls=2", "--model-parallel=1", "--out=out"
    )
    return kf


def page_data(path):
    return json.loads(re.search(r'id="data">(.*?)</script>', path.read_text(), re.DOTALL)[1])


def first_shape(kf, *words):
    return page_data(kf.folder / kf.result("report", *words)["report"])["devices"][0]["shapes"][0]


def points(tab, section):
    """What the section's chart really draws, by the name of each series."""
    chart = f"Chart.getChart(document.querySelector('#{section} canvas'))"
    assert tab.evaluate(f"{chart}.ctx.getImageData(0, 0, 300, 200).data.some(Boolean)"), "it is blank"
    series = f"{chart}.data.datasets"
    return dict(tab.evaluate(f"{series}.map((each) => [each.label, each.data.map(({{x, y}}) => [x, y])])"))


def edit_json(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def made_up_shape(kf, knobs, trials):
    """Trials are (values, time) or (values, verdict, reason)."""
    rows = [
        [0, values, "correct", rest[0], 1, ""] if len(rest) == 1 else [0, values, rest[0], None, 1, rest[1]]
        for values, *rest in trials
    ]
    kernels = [{"name": "kernel.cu", "rewritten": False, "knobs": knobs}]
    write_run(kf.folder / "out", 1)
    edit_json(
        kf.folder / "out/history.json", lambda all: all["shapes"][0].update(kernels=kernels, trials=rows)
    )
    return first_shape(kf, "out")


def test_the_page_of_a_run_shows_why_its_winner_won(tuned, tab):
    [shape] = tuned.optimized["shapes"]
    assert shape["speedup_low"] <= shape["speedup"] <= shape["speedup_high"]
    tab.open(tuned.folder / tuned.optimized["report"])

    shown = [float(each.replace(",", "")) for each in re.findall(r"([\d.,]+)×", tab.text("header .lead"))]
    assert shown == pytest.approx(
        [shape[key] for key in ("speedup", "speedup_low", "speedup_high")], rel=0.006
    )
    assert "It is rewrite-2.cl at FACTOR=2, which a model wrote" in tab.text("#speedup")
    [certificate] = tuned.optimized["certificate"]["shapes"]
    assert len(points(tab, "speedup")["Winner"]) == certificate["confirmation"]["samples"]
    progress = points(tab, "progress")
    [[start_s, start_us]], [[winner_s, winner_us]] = progress["Starting kernel"], progress["Winner"]
    assert 0 == start_s < winner_s < tuned.optimized["time"]["total_s"]
    assert [y for _, y in progress["Best so far"]] == [start_us, winner_us, winner_us]
    assert "#define FACTOR 2" in tab.text("#diff .added")
    assert "step < 2000" in tab.text("#diff .removed")
    assert "kf profile" in tab.text("#roofline")
    assert "winner, on the front" in tab.text("#pareto .marked")
    assert tab.text("#grid .marked").endswith("#2")
    assert re.search(r"descent is marked: start → (#1 → )?#2", tab.text("#lineage"))
    assert re.search(r"2 of 4 trials failed: .*1 wrong", tab.text("#failures"))
    tab.act(OPEN_EVERYTHING)
    assert certificate["source_sha256"] in tab.text("#certificate")
    assert all(str(case["seed"]) in tab.text("#certificate") for case in certificate["checks"][0]["cases"])


def test_names_source_and_messages_stay_text(tuned, tab):
    tab.open(tuned.folder / "out/report.html")
    tab.act(OPEN_EVERYTHING)
    assert tab.evaluate("document.querySelector('h1').textContent") == NAME
    for section in ("#speedup", "#diff", "#lineage", "#failures"):
        assert MARKUP in tab.text(section), section
    assert tab.evaluate("[document.images.length, document.scripts.length]") == [0, 3]
    assert "Released under the MIT License" in (tuned.folder / "out/report.html").read_text()


def test_a_folder_a_saved_result_and_a_task_give_the_same_report_with_no_device(tuned, kf):
    written = page_data(tuned.folder / "out/report.html")
    saved = kf.write("saved.json", tuned.optimized)
    for source, archive in (
        (tuned.folder / "out", "absent.db"),
        (saved, tuned.archive),
        (tuned.task, tuned.archive),
    ):
        result = kf.result(
            "report", source, "--archive", archive, "--out=page.html", OCL_ICD_VENDORS="/absent"
        )
        assert (result["trials"], result["warnings"]) == (4, [])
        assert page_data(kf.folder / "page.html") == written
    assert not (kf.folder / "absent.db").exists()


def test_a_run_that_never_finished_is_reported_as_unconfirmed(tuned, kf, tab):
    with sqlite3.connect(tuned.archive) as whole, sqlite3.connect(kf.archive) as killed:
        whole.backup(killed)
        killed.execute("DELETE FROM runs")
        killed.execute(
            "UPDATE checks SET reason = CAST(? AS TEXT) WHERE verdict = 'wrong'", (b"bad \xff\xc3 bytes",)
        )
        recorded = json.loads((PROJECT / "tests/profile/recorded/planted.jsonl").read_text().splitlines()[0])
        killed.execute("UPDATE profiles SET measurements = ?", (json.dumps(recorded["measurements"]),))
    assert kf.result("report", tuned.task)["trials"] == 4
    tab.open(kf.folder / "report.html")
    assert "unconfirmed speedup" in tab.text("header")
    assert "neither confirmed nor certified" in tab.text("#speedup")
    assert [x for x, _ in points(tab, "progress")["Starting kernel"]] == [1]
    assert "#define FACTOR 2" in tab.text("#diff")
    assert "2 answers, 1 worked" in tab.text("#lineage")
    assert "bad \ufffd\ufffd bytes" in tab.text("#failures")
    assert "Memory bandwidth" in tab.text("#roofline")
    assert "There is no certificate" in tab.text("#certificate")

    # A result of an earlier kf has no history, and takes the archive's trials.
    old = kf.write("old.json", {key: value for key, value in tuned.optimized.items() if key != "finished_at"})
    shape = first_shape(kf, old)
    assert (len(shape["trials"]), shape["certified"]) == (4, True)
    assert shape["trials"][shape["winner"]][1:3] == [[2], "correct"]
    assert "may be another run's" in shape["notes"][0]
    assert kf.result("report", old, "--archive=absent.db")["warnings"]
    tab.open(kf.folder / "report.html")
    assert "trials were not found" in tab.text("#progress")
    assert MARKUP in tab.text("#failures")


def test_what_a_prune_or_damage_left_is_not_passed_off_as_the_starting_kernel(kf):
    task = write_killed_run(kf.build / "bin/kf", kf.folder, 50)
    with sqlite3.connect(kf.archive) as archive:
        archive.execute("UPDATE timings SET time_us = 1e5 WHERE rowid = 1")
    whole = first_shape(kf, task)
    assert (whole["baseline"], whole["improved"]) == (0, True)
    assert whole["speedup"] == 1e5 / whole["best_us"]
    assert len([line for line in whole["diff"] if line[0] == "+"]) == len(
        [line for line in whole["diff"] if line[0] == "-"]
    )
    with sqlite3.connect(kf.archive) as archive:
        archive.execute("UPDATE checks SET knobs = '{damage' WHERE rowid = 1")
        archive.execute("INSERT INTO runs SELECT task, device, '[]', '', '{}', '{damage' FROM searches")
    shape = first_shape(kf, task)
    assert (shape["baseline"], shape["baseline_us"], shape["best_us"]) == (None, None, whole["best_us"])
    assert "a finished run was left out" in page_data(kf.folder / "report.html")["devices"][0]["warnings"][0]


def test_trials_of_an_earlier_kernel_are_not_passed_off_as_the_tasks(tuned, kf):
    task = write_task(kf, kernel(slow(1999)), name=NAME)
    run = kf.run("report", task, "--archive", tuned.archive)
    assert (run.status, "the shapes that it has now" in run.stderr) == (2, True)


def test_a_run_is_outdated_once_a_header_a_flag_or_the_task_has_changed(kf, tab):
    source = '#include "factor.h"\n' + kernel("y[i] = FACTOR * x[i];")
    kf.write("factor.h", "#define FACTOR 2")
    kf.result("optimize", write_task(kf, source), "--no-profile")
    for factor, keys, change in (
        (3, {}, "header factor.h changed"),
        (2, {"flags": ["-cl-mad-enable"]}, "flags was added"),
        (2, {"vary": {"N": [1, 5000]}}, "vary was added"),
    ):
        kf.write("factor.h", f"#define FACTOR {factor}")
        (warning,) = kf.result("report", write_task(kf, source, **keys))["warnings"]
        assert change in warning
        tab.open(kf.folder / "report.html")
        assert ("Outdated" in tab.text("header"), "Certified" in tab.text("header")) == (True, False)
        assert "No run finished" not in tab.text("#speedup")
    assert first_shape(kf, write_task(kf, source))["certified"]

    # A run of the changed task that was killed later leaves trials, and no result.
    with sqlite3.connect(kf.archive) as archive:
        archive.execute("UPDATE uses SET used_at = used_at + 3600")
    assert first_shape(kf, write_task(kf, source, flags=["-cl-mad-enable"]))["unconfirmed"]

    # Earlier histories have no inputs.
    with sqlite3.connect(kf.archive) as archive:
        archive.execute("UPDATE runs SET history = json_remove(history, '$.inputs')")
    assert first_shape(kf, write_task(kf, source))["certified"]
    kf.result("optimize", write_task(kf, source, shapes=[{"N": 4096}, {"N": 64}]), *QUICK)
    with sqlite3.connect(kf.archive) as archive:
        archive.execute("UPDATE runs SET shapes = '[]' WHERE json_type(history, '$.inputs') IS NULL")
    kf.write("factor.h", "#define FACTOR 3")
    assert first_shape(kf, write_task(kf, source))["outdated"]


def test_a_task_is_not_shown_the_run_or_the_trials_of_a_namesake(kf):
    def write(folder, operation, **keys):
        return kf.write(
            f"{folder}/task.json", {"operation": {"name": operation}, "shapes": [{"M": 8, "N": 64}], **keys}
        )

    def kernels(task):
        return {each["name"].partition("/")[0] for each in first_shape(kf, task)["kernels"]}

    for operation, evaluations in (("softmax", 1), ("rmsnorm", 2)):
        kf.result(
            "optimize", write(operation, operation), f"--evaluations={evaluations}", "--device=opencl", *QUICK
        )
    assert kernels(write("softmax", "softmax")) == {"softmax"}
    reordered = write("softmax", "softmax", shapes=[{"N": 64, "M": 8}])
    assert kf.result("report", reordered)["warnings"] == []
    changed = write("softmax", "softmax", tolerance={"rtol": 0.01})
    assert kernels(changed) == {"softmax"}
    (warning,) = kf.result("report", changed)["warnings"]
    assert ", tolerance was added;" in warning
    (warning,) = kf.result("report", write("never run", "layernorm"))["warnings"]
    assert "the unconfirmed trials may be its" in warning


def test_two_files_of_one_name_keep_their_runs_and_are_not_pruned_as_one(kf):
    tasks = []
    for factor in (2, 3):
        keys = json.loads(write_task(kf).read_text())
        kf.write(f"{factor}/twice.cl", kernel(f"y[i] = {factor} * x[i];"))
        tasks.append(kf.write(f"{factor}/task.json", keys))
        kf.result("optimize", tasks[-1], *QUICK)
    assert not any(first_shape(kf, task).get("unconfirmed") for task in tasks)
    refused = kf.run("archive", "prune", "--task", tasks[1], "--winners")
    assert (refused.status, f"{tasks[0]} is named twice too" in refused.stderr) == (2, True)
    assert kf.result("archive", "list")["trials"] == 2
    search = kf.result("archive", "show", tasks[1])["shapes"][0]["best"][0]["search"]
    one = kf.result("archive", "prune", "--task", tasks[1], "--search", search, "--winners", "--dry-run")
    assert one["removed"]["trials"] == 1
    tasks[0].write_text("{ in the middle of an edit")
    assert kf.run("archive", "prune", "--task", tasks[1], "--winners").status == 2
    tasks[0].unlink()
    assert kf.result("archive", "prune", "--task", tasks[1], "--winners")["removed"]["trials"] == 2


def test_a_pruned_shape_leaves_the_report_and_the_others_stay(kf):
    task = write_task(kf, shapes=[{"N": 64}, {"N": 128}])
    kf.result("optimize", task, *QUICK)
    kf.result("archive", "prune", "--shape=N=64", "--winners")
    assert kf.result("report", task)["trials"] == 1
    pruned, kept = page_data(kf.folder / "report.html")["devices"][0]["shapes"]
    assert (pruned["trials"], "unconfirmed" in kept) == ([], False)


def test_a_report_that_cannot_be_written_costs_no_winner_and_devices_share_a_page(kf, tab):
    kf.write("out/opencl-0/report.html/in the way", "")
    words = ["--device=opencl:0,opencl:0", "--evaluations=1", "--no-certify", "--no-profile", "--out=out"]
    result = kf.result("optimize", write_task(kf), *words)
    assert (kf.folder / "out/opencl-0" / result["shapes"][0]["file"]).exists()
    assert ["the report was not written" in warning for warning in result["warnings"]] == [True]

    tab.open(kf.folder / "out/report.html")
    assert "nothing else was tried" in tab.text("#speedup")
    assert "There was one trial" in tab.text("#progress")
    remedies = {"knobs": "//kf tune", "roofline": "--no-profile", "pareto": "--energy"}
    remedies |= {"grid": "--model", "lineage": "--model", "certificate": "--no-certify"}
    for section, remedy in remedies.items():
        assert remedy in tab.text(f"#{section}")

    failed = {"device": "Other GPU", "device_id": "cuda:1", "error": "it fell off the bus"}
    edit_json(kf.folder / "out/result.json", lambda all: all["devices"].append(failed))
    assert kf.result("report", "out", "--device=opencl:0")["devices"] == 1
    assert kf.result("report", "out")["devices"] == 2
    tab.open(kf.folder / "out/report.html")
    tab.act("const list = document.querySelector('nav select'); list.selectedIndex = 1; list.onchange()")
    assert "it fell off the bus" in tab.text("header")


def test_a_knob_is_not_credited_with_the_gain_of_its_usual_companion(kf):
    # As in a search, the good value of REAL is mostly tried with one value of COMPANION.
    counts = {(1, "a"): 18, (1, "b"): 2, (2, "a"): 2, (2, "b"): 18}
    pairs = [pair for pair, count in counts.items() for _ in range(count)]
    trials = [
        ([companion, index % 10, real], 30 / real**2 * math.exp(0.02 * math.sin(index * index)))
        for index, (real, companion) in enumerate(pairs)
    ]
    effects = made_up_shape(kf, ["COMPANION", "MANY", "REAL"], trials)["kernels"][0]["effects"]
    real, *others = effects["knobs"]
    assert (real["name"], effects["is_rough"]) == ("REAL", False)
    assert real["share"] > 0.95
    assert all(knob["share"] < 0.01 for knob in others)
    assert [value["slowdown"] for value in real["values"]] == pytest.approx([4, 1], rel=0.03)


def test_one_timing_of_each_value_makes_the_fit_a_hint(kf):
    shape = made_up_shape(kf, ["A"], [([1], 10.0), ([2], 10.1), ([3], 10.05)])
    assert shape["kernels"][0]["effects"]["is_rough"]


def test_failures_are_grouped_by_cause_with_the_knob_values_that_they_share(kf):
    trials = [
        ([1, 1, 7], 10),
        ([2, 1, 7], 9),
        ([1, 4, 7], "wrong", "y2[3, 9] is -1.5e-3, expected 0.25 (random inputs, N=33)"),
        ([2, 4, 7], "wrong", "y2[70, 1] is 12, expected 7 (inputs scaled x100, N=5)"),
        ([4, 4, 7], "wrong", "y2[0, 0] is 1, expected 2 (random inputs, N=1)"),
        ([2, 2, 7], "compile_error", "warning: unused\nk.cu(3): error: no room\n  here"),
        ([2, 8, 7], "compile_error", "k.cu(40): error: no room"),
        ([4, 1, 7], "wrong", "the input x was changed"),
    ]
    causes = made_up_shape(kf, ["A", "B", "FIXED"], trials)["causes"]
    assert [[each.get(key) for key in ("count", "cause", "common", "passed_alike")] for each in causes] == [
        [3, "y2[#, #] is #, expected #", {"B": 4}, 0],
        [2, "error: no room", {"A": 2}, 1],
        [1, "the input x was changed", None, None],
    ]


def test_each_of_thirty_shapes_can_be_shown_in_a_narrow_dark_window(kf, tab):
    write_run(kf.folder / "out", 600, shapes=30)
    kf.result("report", "out")
    tab.open(kf.folder / "out/report.html", width=360, scheme="dark")
    assert tab.evaluate("document.querySelectorAll('#shapes tbody tr').length") == 30
    tab.act("document.querySelectorAll('#shapes a')[29].click()")
    assert tab.text("#shapes .marked").startswith("N=30720")
    last = json.loads((kf.folder / "out/result.json").read_text())["shapes"][29]
    assert [y for _, y in points(tab, "progress")["Winner"]] == [last["best_us"]]
    ends = "[...document.querySelectorAll('#shapes .interval')].map(({style}) => [style.left, style.width])"
    assert all(float(left[:-1]) + float(width[:-1]) < 99 for left, width in tab.evaluate(ends))
    assert tab.evaluate("Object.keys(Chart.instances).length") == 2
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360
    assert tab.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(16, 19, 24)"


def test_the_roofline_and_energy_are_drawn_and_stay_as_tables_without_the_chart_library(kf, tab):
    roofline = {"flops_per_byte": 2, "flops_per_us": 6e6, "dram_bytes_per_us": 3e6}
    roofline |= {"ceiling_flops_per_us": 60e6, "ceiling_bytes_per_us": 4e6}
    finding = {
        "title": "Loads are narrow",
        "gain": 1.2,
        "evidence": "4 bytes.",
        "lines": ["k.cu:4"],
        "fixes": [],
    }
    profile = {
        "bound": "memory-bound",
        "summary": "",
        "roofline": roofline,
        "findings": [finding],
        "missing": [],
    }
    finalists = [
        {
            "candidate": "k.cu",
            "knobs": {"A": time},
            "winner": time == 11,
            "time_us": time,
            "energy_uj": energy,
        }
        for time, energy in ((10, 9000), (11, 300), (12, 8500))
    ]
    write_run(kf.folder / "out", 20)
    details = {"profile": profile, "finalists": finalists, "pareto": finalists[:2]}
    details |= {"objective": "energy", "energy": {"baseline_uj": 9000, "best_uj": 300}}
    edit_json(kf.folder / "out/result.json", lambda all: all["shapes"][0].update(details))
    page = kf.folder / kf.result("report", "out")["report"]
    tab.open(page)
    drawn = points(tab, "roofline")
    assert (drawn["Winner"], drawn["Memory: 4.00\xa0TB/s"][1]) == ([[2, 6e6]], [15, 60e6])
    drawn = points(tab, "pareto")
    assert (drawn["Front"], drawn["Beaten"]) == ([[10, 9000], [11, 300]], [[12, 8500]])
    assert tab.evaluate("Chart.getChart(document.querySelector('#pareto canvas')).scales.y.min") == 0
    assert "9.00 mJ → 300 µJ energy of one run" in tab.text("header")
    assert "a run takes 300 µJ, and the starting kernel's 9.00 mJ" in tab.text("#speedup")

    page.write_text(re.sub(r'(?s)(id="chart-library">).*?</script>', r"\1</script>", page.read_text()))
    tab.open(page)
    assert "libjs-chart.js" in tab.text("header")
    assert tab.evaluate("document.querySelectorAll('canvas').length") == 0
    assert "Memory bandwidth 3.00 TB/s 4.00 TB/s 75%" in tab.text("#roofline")
    assert "Loads are narrow (likely 1.20×)" in tab.text("#roofline")
    assert "k.cu A=11 11.0 µs 300 µJ" in tab.text("#pareto .marked")
    assert tab.evaluate("document.querySelectorAll('#progress tbody tr').length") > 1


def test_bad_input_is_refused_with_its_cause(kf):
    write_run(kf.folder / "out", 5)
    result = json.loads((kf.folder / "out/result.json").read_text())
    (kf.folder / "empty").mkdir()
    for words, cause in (
        (["absent"], "No such file"),
        (["empty"], "no result.json here"),
        ([kf.write("later.json", {**result, "format": 2})], "upgrade kf"),
        ([kf.write("damaged.json", {**result, "shapes": [7]})], "the result is damaged"),
        ([kf.write("cut/result.json", json.dumps(result)[:99]).parent], "not JSON"),
        (["archive.db"], "--archive names the archive"),
        (["out/history.json"], "not a result of kf optimize"),
        ([write_task(kf)], "there is no archive here"),
        (["out", "--device=H100"], "there is: No device"),
        (["out", "--out=out/result.json"], "named *.html"),
    ):
        run = kf.run("report", *words)
        assert (run.status, cause in run.stderr) == (2, True), run.stderr
    assert not list(kf.folder.rglob("*.html"))

    # The result is worth a page without them.
    for change, warning in (
        (lambda all: all.update(format=2), "upgrade kf"),
        (lambda all: all["shapes"][0]["trials"][0][1].pop(), "damaged"),
        (lambda all: all["shapes"][0].update(winner=5), "damaged"),
        (lambda all: all.update(finished_at="another run"), "neither beside"),
    ):
        shutil.copytree(kf.folder / "out", kf.folder / "copy", dirs_exist_ok=True)
        edit_json(kf.folder / "copy/history.json", change)
        reported = kf.result("report", "copy")
        assert (reported["trials"], warning in reported["warnings"][0]) == (0, True)
