"""Measures how soon, and in how much memory, `kf optimize` gets going in spaces of 10^11 points or more.

usage: ./dev bench large_space [--device D] [--runs N]

The time runs from the call until the strategy's first proposal has been checked and timed, on an empty archive.
So it includes starting workers and compiling, which the space of 10 points shows alone. The memory is the peak of
the calling process.
"""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

KNOBS = "ABCDEFGHIJKL"
TUNES = [f"tune {name} = range(1, 11)" for name in KNOBS]
SPACES = {
    "10 points": TUNES[:1],
    "no constraint": TUNES[:-1],
    "chained constraints": [*TUNES, *(f"require {a} * {b} <= 70" for a, b in itertools.pairwise(KNOBS))],
    "one constraint on all": [*TUNES, f"require ({' + '.join(KNOBS)}) % 3 == 0"],
    "both": [
        *TUNES,
        *(f"require {a} * {b} <= 81" for a, b in itertools.pairwise(KNOBS)),
        "require (A * B * C + D * E * F) * G + (H + I) * J * K * L <= 4096",
    ],
}


def write_task(folder: Path, directives: list[str]) -> Path:
    task = {
        "source": "__kernel void copy(__global const float* x, __global float* y) {"
        " y[get_global_id(0)] = x[get_global_id(0)]; }",
        "language": "opencl",
        "directives": [*directives, "launch copy(x, y) grid(64) block(64)"],
        "args": [
            {"name": "x", "type": "f32", "shape": [4096]},
            {"name": "y", "type": "f32", "shape": [4096], "access": "out"},
        ],
    }
    (folder / "task.json").write_text(json.dumps(task))
    return folder / "task.json"


def start_search(kf: Path, task: Path, device: str) -> tuple[float, float]:
    """Returns the seconds and the megabytes."""
    peak_kib = 0
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as output:
        flags = [
            "--evaluations=2",
            "--no-certify",
            f"--archive={folder}/a.db",
            f"--device={device}",
            "--json",
        ]
        with subprocess.Popen(
            [kf, "optimize", task, *flags], stdout=output, stderr=subprocess.DEVNULL
        ) as run:
            # getrusage would report the workers' peak.
            while os.waitid(os.P_PID, run.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None:
                _, found, rest = Path(f"/proc/{run.pid}/status").read_text().partition("VmHWM:")
                peak_kib = int(rest.split()[0]) if found else peak_kib
                time.sleep(0.01)
        output.seek(0)
        result = json.load(output)
    if "error" in result:
        sys.exit(result["error"])
    return result["time"]["total_s"] - result["time"]["final_s"], peak_kib * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kf", type=Path, required=True)
    parser.add_argument("--device", default="opencl")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()

    print(f"{'space':<24}{'valid':>10}{'seconds':>9}{'beyond the first':>18}{'MB':>6}")
    first_s = None
    with tempfile.TemporaryDirectory() as folder:
        for name, directives in SPACES.items():
            task = write_task(Path(folder), directives)
            counted = subprocess.run([options.kf, "space", task, "--json"], check=True, capture_output=True)
            runs = [start_search(options.kf, task, options.device) for _ in range(options.runs)]
            seconds = statistics.median(run[0] for run in runs)
            first_s = first_s or seconds
            print(
                f"{name:<24}{json.loads(counted.stdout)['valid']:>10.2g}{seconds:>9.2f}"
                f"{seconds - first_s:>18.2f}{max(run[1] for run in runs):>6.0f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
