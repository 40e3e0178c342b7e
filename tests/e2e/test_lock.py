"""kf optimize --lock, as a file that people commit."""

import contextlib
import json
import shutil
import signal
import sqlite3
import subprocess
import time

import numpy as np
import pytest
from conftest import PROJECT
from hosts import Exported, Kernel, open_host
from kernel_project import build_project, write_project
from kernels import kernel, wasteful_task, write_task

QUICK = ("--no-certify", "--lock=kf.lock")


@pytest.mark.slow
def test_a_lock_changes_only_for_a_winner_that_beats_its_own(kf):
    task = wasteful_task(kf, "8000, 1000, 0")
    lock = kf.folder / "kf.lock"

    def tune(evaluations, archive):
        flags = [f"--evaluations={evaluations}", f"--archive={archive}", "--strategy=exhaustive"]
        result = kf.result("optimize", task, *flags, *QUICK)
        (winner,) = json.loads(lock.read_text())["tasks"]["twice"]["devices"][0]["winners"]
        return result["lock"]["changed"], len(result["lock"]["kept"]), winner["knobs"]["WASTE"]

    assert tune(2, "a.db") == (True, 0, 1000)
    assert tune(3, "a.db") == (True, 0, 0)
    best = lock.read_bytes()
    assert tune(2, "b.db") == (False, 1, 0)
    assert lock.read_bytes() == best and str(kf.folder).encode() not in best


def test_a_lock_that_cannot_be_used_is_refused_before_the_search(kf):
    task = wasteful_task(kf)
    before = task.read_text()
    for lock, cause in [(task, "not a lock file"), (kf.folder, "plain file"), (task / "kf.lock", "folder")]:
        run = kf.run("optimize", task, "--lock", lock)
        assert run.status == 2 and cause in run.stderr
    assert task.read_text() == before and not kf.archive.exists()
    run = kf.run("export", "absent.lock", "--out=out")
    assert run.status == 2 and "kf optimize TASK --lock absent.lock" in run.stderr


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs the CUDA Toolkit")
def test_a_lock_written_on_a_gpu_by_the_first_release_builds_without_one(kf):
    shutil.copytree(PROJECT / "tests/runtime/forms", kf.folder, dirs_exist_ok=True)
    write_project(kf, "TASK hopper.json LOCK hopper.lock")
    is_built, output = build_project(kf)
    assert is_built and "warning" not in output, output
    subprocess.run([kf.folder / "the build/app"], check=True)
    assert b"weights_of_columns" in (kf.folder / "the build/app").read_bytes()


def test_a_starting_kernel_that_fails_its_reference_is_never_the_fallback(kf):
    kf.write("right.cl", kernel())
    source = kernel("y[i] = FACTOR * x[i];", ["tune FACTOR = 3, 2"])
    task = write_task(kf, source, reference={"kernel": "right.cl"})
    kf.result("optimize", task, "--evaluations=2", *QUICK)
    host, x = open_host("opencl"), np.arange(100, dtype=np.float32)
    exported = kf.result("export", "kf.lock", "--out=out")
    with Kernel(host, task, lock=kf.folder / "kf.lock", archive=kf.folder / "other.db") as library:
        library.prepare(4096)
        for warnings in (exported["warnings"], library.report()["warnings"]):
            assert "found wrong" in warnings[0] and "not certified" in warnings[1]
        for launcher in (library, Exported(host, kf.folder / "out", exported["launchers"][0])):
            y = host.upload(-x)
            launcher.launch([100], [host.upload(x), y])
            assert np.array_equal(host.download(y, 100, np.float32), 2 * x)


@pytest.mark.slow
@pytest.mark.parametrize("event", ["edit", "cancel"])
def test_a_search_that_was_undermined_or_cut_short_locks_nothing(kf, event):
    kf.write("two.h", "#define TWO 2\n")
    knob = ["tune UNUSED = range(1000)"]
    task = write_task(kf, '#include "two.h"\n' + kernel("y[i] = TWO * x[i];", knob))
    budget = "--evaluations=1" if event == "edit" else "--time=5m"
    run = kf.start("optimize", task, budget, *QUICK, "--json")
    while not has_trials(kf.archive):
        time.sleep(0.02)
    if event == "edit":
        kf.write("two.h", "#define TWO 3\n")
    else:
        run.send_signal(signal.SIGINT)
    result = json.loads(run.communicate()[0])
    assert (kf.folder / "kf.lock").exists() == (event == "cancel" and result["shapes"][0]["improved"])
    assert event == "cancel" or "header two.h changed during the search" in result["lock"]["error"]


def has_trials(archive):
    with contextlib.suppress(sqlite3.Error):
        return sqlite3.connect(f"file:{archive}?mode=ro", uri=True).execute("SELECT * FROM checks").fetchone()
    return None
