"""kf optimize --lock, as a file that people commit."""

import json
import shutil
import subprocess

import pytest
from conftest import PROJECT
from kernel_project import build_project, write_project
from kernels import wasteful_task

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
