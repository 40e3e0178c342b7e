"""Measures how soon, and in how much memory, a search starts in spaces of 10^11 points or more.

usage: ./dev bench large_space [TASK...]

Times are of a whole process that reads the task and gets the strategy's first 16 proposals. They leave out
starting workers and compiling, which take the same in any space. Further tasks or T1 files may be given.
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


def write_task(path: Path, directives: list[str]) -> Path:
    path.write_text(json.dumps({"source": "//", "language": "opencl", "directives": directives}))
    return path


def start_search(program: Path, task: Path) -> tuple[float, float, float, float]:
    """Returns the valid points, the seconds, the CPU seconds and the peak megabytes."""
    start = time.perf_counter()
    with subprocess.Popen([program, task], stdout=subprocess.PIPE) as process:
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status != 0 or process.stdout is None:
            sys.exit(f"\n{task}: the search did not start")
        return float(process.stdout.read()), seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kf", type=Path, required=True)
    parser.add_argument("tasks", type=Path, nargs="*")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()

    print(f"{'space':<24}{'valid':>10}{'seconds':>9}{'of CPU':>9}{'MiB':>6}")
    with tempfile.TemporaryDirectory() as folder:
        own = [write_task(Path(folder, name), directives) for name, directives in SPACES.items()]
        for task in own + options.tasks:
            runs = [start_search(options.kf.parent / "kf_start_search", task) for _ in range(options.runs)]
            valid, seconds, cpu_s, mib = map(statistics.median, zip(*runs, strict=True))
            print(f"{task.name:<24}{valid:>10.2g}{seconds:>9.3f}{cpu_s:>9.3f}{mib:>6.0f}", flush=True)


if __name__ == "__main__":
    main()
