"""Runs that are cut short, and the runs that follow them."""

import contextlib
import json
import os
import signal
import sqlite3
from pathlib import Path

import pytest
from kernels import BACKENDS, kernel, wasteful_task, write_task
from watching import stored_trials, wait_until, workers

MANY = "3000, " + ", ".join(map(str, range(400)))


@pytest.mark.parametrize("backend", BACKENDS)
def test_after_kill_no_worker_is_left_and_no_trial_is_repeated(kf, backend):
    task = wasteful_task(kf, MANY, backend)
    with kf.start("optimize", task, "--time=1h") as process:
        wait_until(lambda: len(stored_trials(kf)) >= 3 and workers(kf))
        process.kill()
    wait_until(lambda: not workers(kf))
    finished = len(stored_trials(kf))
    counts = kf.result("optimize", task, f"--evaluations={finished + 2}", "--no-certify")["evaluations"]
    assert (counts["cached"], counts["total"]) == (finished, finished + 2)
    assert len(stored_trials(kf)) == finished + 2


def test_a_worker_in_a_hung_kernel_dies_with_its_host(kf):
    task = write_task(kf, kernel("for (volatile int forever = 1; forever;) {}"))
    with kf.start("optimize", task, "--trial-timeout=1h") as process:

        def is_spinning(worker):
            with contextlib.suppress(OSError):
                return int(Path(f"/proc/{worker}/stat").read_text().split()[13]) > os.sysconf("SC_CLK_TCK")

        wait_until(lambda: any(map(is_spinning, workers(kf, "device-"))))
        process.kill()
    wait_until(lambda: not workers(kf))


def test_ctrl_c_returns_the_best_so_far(kf):
    with kf.start("optimize", wasteful_task(kf, MANY), "--time=1h", "--json") as process:
        wait_until(lambda: len(stored_trials(kf)) >= 4)
        process.send_signal(signal.SIGINT)
        result = json.loads(process.communicate()[0])
    assert (process.returncode, result["stopped"]) == (0, "cancelled")
    assert result["shapes"][0]["improved"]
    assert result["shapes"][0]["certified"]
    assert not list((kf.folder / "tmp").iterdir())


def test_a_cancelled_run_leaves_an_earlier_runs_certified_winners(kf):
    earlier = {"result.json": json.dumps({"shapes": [{"certified": True}]}), "twice-N4096.cl": "the winner"}
    for name, text in earlier.items():
        kf.write(f"out/{name}", text)
    task = wasteful_task(kf, MANY)
    with kf.start("optimize", task, "--time=1h", "--no-certify", "--out=out", "--json") as process:
        wait_until(lambda: stored_trials(kf))
        process.send_signal(signal.SIGINT)
        result = json.loads(process.communicate()[0])
    out = kf.folder / "out"
    assert {path.name: path.read_text() for path in out.iterdir() if path.is_file()} == earlier
    assert (kf.folder / result["out"] / "twice-N4096.cl").read_text() == result["shapes"][0]["source"]
    assert result["report"] == "out/cancelled/report.html"


def test_a_worker_killed_from_outside_costs_no_verdict(kf):
    with kf.start(
        "optimize", wasteful_task(kf, MANY), "--evaluations=6", "--no-certify", "--json"
    ) as process:
        wait_until(lambda: len(stored_trials(kf)) >= 2)
        for worker in workers(kf):
            # It may have been replaced since, or be a fork that went with the worker killed before it.
            with contextlib.suppress(ProcessLookupError):
                os.kill(worker, signal.SIGKILL)
        assert json.loads(process.communicate()[0])["evaluations"]["correct"] == 6


def test_a_second_run_reuses_what_still_holds(kf):
    def cached(task, *flags):
        return kf.result("optimize", task, "--no-certify", *flags)["evaluations"]["cached"]

    task = wasteful_task(kf, "100, 0")
    assert cached(task) == 0
    assert cached(task) == 2
    assert cached(task, "--evaluations=1") == 1
    with sqlite3.connect(kf.archive) as archive:
        archive.execute("UPDATE timings SET time_us = 0 WHERE knobs = '{\"WASTE\":0}'")
    assert cached(task) == 1
    assert all(time_us > 0 for _, time_us in stored_trials(kf))
    assert cached(wasteful_task(kf, "100, 0", precision="fast")) == 0
