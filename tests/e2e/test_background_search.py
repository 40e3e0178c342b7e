"""on_miss tunes in the background of a host that goes on launching."""

import sqlite3
import time

import numpy as np
import pytest
from hosts import Kernel, open_host
from kernels import BACKENDS, WASTE, kernel, write_task


class Twice:
    def __init__(self, host, count):
        self.host, self.count = host, count
        self.x = np.arange(count, dtype=np.float32)
        self.buffers = [host.upload(self.x), host.upload(-self.x)]
        self.launches = 0

    def check(self, handle):
        """Input and output trade places, so that no earlier result could pass for this one."""
        source, target = self.buffers
        handle.launch([self.count], [source, target])
        assert np.array_equal(self.host.download(target, self.count, np.float32), 2 * self.x)
        self.launches += 1
        self.x *= 2
        self.buffers.reverse()
        if self.launches % 100 == 0:
            self.x = np.arange(self.count, dtype=np.float32)
            self.buffers[0] = self.host.upload(self.x)


def is_searching(handle):
    return handle.report()["misses"][0]["state"] in ("seen", "recorded", "tuning")


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_host_keeps_launching_while_candidates_fault_and_hang(kf, backend):
    fault = "if (MODE == 1) y[i + (1L << 40)] = 1;"
    hang = "while (MODE == 2 && ((volatile GLOBAL const float*)x)[0] != 1.25e-7f) {}"
    body = f"{fault} {hang} {WASTE} y[i] = 2 * x[i];".replace("GLOBAL", "__global" * (backend == "opencl"))
    directives = ["tune MODE = 0, 1, 2, 3", "let WASTE = 0 if MODE else 20000"]
    task = write_task(kf, kernel(body, directives, backend), backend)
    host = open_host(backend)
    twice = Twice(host, 1000)
    with Kernel(host, task, on_miss="tune", evaluations=4, trial_timeout="1s", no_certify=True) as handle:
        handle.prepare(4096)
        twice.check(handle)
        while is_searching(handle):
            twice.check(handle)
            time.sleep(0.1)
        assert twice.launches > 10
        assert handle.explain([1000], None)["knobs"] == {"MODE": 3}, handle.report()
        twice.check(handle)
    rows = sqlite3.connect(kf.archive).execute("SELECT verdict FROM trial_results ORDER BY knobs")
    assert [verdict for (verdict,) in rows] == ["correct", "fault", "timeout", "correct"]


@pytest.mark.slow
@pytest.mark.parametrize("backend", BACKENDS)
def test_times_disturbed_by_the_hosts_own_load_crown_no_winner(kf, backend):
    # A GPU's contention is seen outright, so not even a true gain counts. On a CPU, the two are equals.
    directives = [
        "tune MODE = 0, 1",
        f"let WASTE = {'0 if MODE else 20000' if backend == 'cuda' else 500}",
    ]
    task = write_task(kf, kernel(f"{WASTE} y[i] = 2 * x[i];", directives, backend), backend)
    host = open_host(backend)
    twice = Twice(host, 1 << (20 if backend == "cuda" else 12))
    with Kernel(host, task, on_miss="tune", evaluations=2, no_certify=True) as handle:
        handle.prepare(twice.count)
        twice.check(handle)
        while is_searching(handle):
            for _ in range(10):
                handle.launch([twice.count], twice.buffers)
            twice.check(handle)
        assert handle.explain([twice.count], None)["kernel"] == "start"
        assert handle.report()["misses"][0]["state"] == ("disturbed" if backend == "cuda" else "tuned")
        if backend == "cuda":
            deadline = time.monotonic() + 60
            while handle.explain([twice.count], None)["kernel"] == "start":
                assert time.monotonic() < deadline, "a quiet host gets its winner from the next search"
                time.sleep(0.2)
            twice.check(handle)
