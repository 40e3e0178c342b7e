"""How far model calls, compiles and trials overlap, and what share of a run is kf's own bookkeeping.

A script stands in for the model: after --latency seconds it answers with a new variant of the kernel. The
baseline is the same run with one question and one compile at a time. Bookkeeping is all the processor time of
the kf process itself, on all its threads; kernels are compiled and run in other processes.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
KERNELS = {"cuda": "softmax/softmax.cu", "opencl": "stencil/heat.cl"}
MODEL = """
import os, sys, time
time.sleep(float(sys.argv[1]))
name = os.environ["KF_EXCHANGE"].replace("-", "_")
print(f"```\\n{open(sys.argv[2]).read()}\\ntypedef int {name};\\n```")
"""


def own_processor_seconds(process: subprocess.Popen[bytes]) -> float:
    """Waits for the process, and leaves out the time of its children."""
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def optimize(options: argparse.Namespace, flags: list[str]) -> tuple[Any, float]:
    kernel = EXAMPLES / KERNELS[options.backend]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "model.py").write_text(MODEL)
        command = [str(options.kf), "optimize", str(kernel.with_suffix(".json")), "--json", *flags]
        command += [
            f"--archive={folder}/a.db",
            f"--model=command:{sys.executable} {folder}/model.py {options.latency} {kernel}",
            f"--model-calls={options.answers}",
            f"--rewrite-trials={options.trials}",
            "--no-certify",
        ]
        with (
            (folder / "result.json").open("wb") as output,
            subprocess.Popen(command, stdout=output) as process,
        ):
            own_s = own_processor_seconds(process)
        if process.returncode != 0:
            sys.exit((folder / "result.json").read_text())
        return json.loads((folder / "result.json").read_text()), own_s


def report(label: str, result: Any, own_s: float) -> None:
    time = result["time"]
    parts = (result["models"]["seconds"], time["compile_s"], time["device_s"])
    print(
        f"{label}: {time['total_s']:.1f} s for {result['models']['calls']} answers and "
        f"{result['evaluations']['total']} trials; model {parts[0]:.1f} s, compiles {parts[1]:.1f} s, "
        f"device {parts[2]:.1f} s, so {sum(parts) / time['total_s']:.2f} at once; "
        f"bookkeeping {own_s:.2f} s ({own_s / time['total_s']:.1%})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kf", type=Path, required=True)
    parser.add_argument("--backend", choices=KERNELS, default="cuda")
    parser.add_argument("--latency", type=float, default=5, help="seconds for an answer")
    parser.add_argument("--answers", type=int, default=16)
    parser.add_argument("--trials", type=int, default=12, help="for each rewrite")
    options = parser.parse_args()
    overlapped = optimize(options, [])
    print(overlapped[0]["task"], "on", overlapped[0]["device"])
    report("default", *overlapped)
    serial = optimize(options, ["--model-parallel=1", "--jobs=1"])
    report("one at a time", *serial)
    print(f"the default is {serial[0]['time']['total_s'] / overlapped[0]['time']['total_s']:.2f}x as fast")


if __name__ == "__main__":
    main()
