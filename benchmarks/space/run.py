"""Times `kf space` against Kernel Tuner's search-space builder on T1 files.

usage: ./dev bench space T1_FILE...

Needs the kernel_tuner package, which runs the Python in these files: pass only files that you trust.
kf's time covers its whole process; Kernel Tuner's leaves out starting Python and importing.
"""

import argparse
import importlib
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path


def count_with_kf(kf: Path, t1: Path) -> int:
    done = subprocess.run([kf, "space", t1, "--json"], check=True, capture_output=True)
    return int(json.loads(done.stdout)["valid"])


def count_with_kernel_tuner(t1: Path) -> int:
    space = json.loads(t1.read_text())["ConfigurationSpace"]
    values = {each["Name"]: list(eval(each["Values"])) for each in space["TuningParameters"]}
    conditions = [each["Expression"] for each in space.get("Conditions", [])]
    searchspace = importlib.import_module("kernel_tuner.searchspace")
    return int(searchspace.Searchspace(values, conditions, max_threads=sys.maxsize).size)


def median_seconds(count: Callable[[], int], runs: int) -> float:
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        count()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kf", type=Path, required=True)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()

    print(f"{'file':<28}{'valid':>10}{'kf, s':>10}{'Kernel Tuner, s':>18}{'ratio':>8}")
    for t1 in options.files:
        ours = partial(count_with_kf, options.kf.resolve(), t1)
        theirs = partial(count_with_kernel_tuner, t1)
        valid, expected = ours(), theirs()
        if valid != expected:
            print(f"{t1}: kf counts {valid}, but Kernel Tuner counts {expected}", file=sys.stderr)
            return 1
        our_seconds, their_seconds = median_seconds(ours, options.runs), median_seconds(theirs, options.runs)
        ratio = their_seconds / our_seconds
        print(f"{t1.name:<28}{valid:>10}{our_seconds:>10.3f}{their_seconds:>18.3f}{ratio:>8.1f}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
