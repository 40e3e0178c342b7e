"""What only a real GPU can show."""

import json
import os
import sqlite3
import subprocess
import time
from pathlib import Path

import pytest
from kernels import kernel, wasteful_task, write_task

pytestmark = pytest.mark.cuda


def test_a_4_gib_input_stays_out_of_the_calling_process(kf):
    source = kernel(
        directives=["tune B = 64, 256"], backend="cuda", launch="launch twice(x, y, N) grid(N // B) block(B)"
    )
    task = write_task(kf, source, "cuda", shapes=[{"N": 1 << 30}])
    peak_kib = 0
    with kf.start("optimize", task, "--json") as process:
        # The process's own peak: getrusage would add its workers'.
        while os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak_kib = int(status.split("VmHWM:")[1].split()[0]) if "VmHWM:" in status else peak_kib
            time.sleep(0.01)
        result = json.loads(process.communicate()[0])
    print(f"peak of the calling process: {peak_kib / 1024:.1f} MiB")
    assert result["evaluations"]["correct"] == 2
    assert result["shapes"][0]["certified"]
    assert 0 < peak_kib < 200_000


def test_no_time_is_kept_while_another_process_uses_the_gpu(kf):
    load = """#include <cstdio>
        __global__ void spin() { for (long long start = clock64(); clock64() - start < 20000000;) {} }
        int main() {
          for (int i = 0;; ++i) {
            spin<<<1024, 256>>>();
            cudaDeviceSynchronize();
            if (i == 0) puts("on"), fflush(stdout);
          }
        }"""
    subprocess.run(["nvcc", "-arch=native", kf.write("load.cu", load), "-o", kf.folder / "load"], check=True)
    with subprocess.Popen([kf.folder / "load"], stdout=subprocess.PIPE) as other:
        try:
            other.stdout.readline()
            result = kf.result("optimize", wasteful_task(kf, backend="cuda"), "--no-certify")
        finally:
            other.kill()
    assert not result["shapes"][0]["improved"]
    assert any("another process" in warning for warning in result["warnings"])
    with sqlite3.connect(kf.archive) as archive:
        assert archive.execute("SELECT count(*) FROM timings").fetchone() == (0,)


def test_a_file_with_host_code_and_a_precompiled_header_run_in_the_sandbox(kf):
    for prefix, compiler in (("#include <vector>\n", "nvcc"), ("#include <cuda_fp16.h>\n", "NVRTC")):
        task = write_task(kf, prefix + kernel(backend="cuda"), "cuda")
        result = kf.result("check", task, "twice.cu")
        assert result["certificate"]["sandbox"]["status"] == "passed"
        assert result["certificate"]["shapes"][0]["compiler"].startswith(compiler)


def test_a_cuda_launch_that_disagrees_with_the_signature_is_refused(kf):
    source = kernel(backend="cuda", launch="launch twice(x, y, i64(N)) grid(1) block(1)")
    run = kf.run("optimize", write_task(kf, source, "cuda"))
    assert (run.status, "argument 3" in run.stderr) == (2, True)
