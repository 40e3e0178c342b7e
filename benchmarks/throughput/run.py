"""How many distinct configurations kf checks and times in a second, and where the time goes.

Each task starts from an empty archive. A task's shapes share binaries, and the report counts the builds.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

SOFTMAX = Path(__file__).resolve().parents[2] / "examples/softmax/softmax.json"


def optimize(kf: Path, task: Path, evaluations: int, strategy: str | None) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        command = [
            str(kf),
            "optimize",
            str(task),
            "--json",
            f"--evaluations={evaluations}",
            f"--archive={folder}/a.db",
        ]
        command += [f"--strategy={strategy}"] if strategy else []
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def report(result: Any) -> None:
    counts, time = result["evaluations"], result["time"]
    before_s = time["total_s"] - time["search_s"] - time["final_s"]
    print(
        f"{result['task']} on {result['device']}, "
        f"{time['compilers']} compilers: speedup {result['speedup']:.2f}x"
    )
    print(
        f"  {counts['total']} trials, {counts['correct']} of them checked and timed; {time['builds']} builds"
    )
    print(f"  start {before_s:.1f} s, search {time['search_s']:.1f} s, final checks {time['final_s']:.1f} s")
    for label, seconds in (("of search", time["search_s"]), ("of the whole run", time["total_s"])):
        print(
            f"  a second {label}: {counts['total'] / seconds:.1f} trials, "
            f"{counts['correct'] / seconds:.1f} timed"
        )
    print(
        f"  compiling: {time['compile_s'] / time['builds']:.2f} s a build, "
        f"{time['compile_s'] / time['compilers'] / time['total_s']:.0%} of the compilers' time"
    )
    print(
        f"  device: {1000 * time['device_s'] / counts['total']:.0f} ms a trial, leaders' and winners' checks "
        f"included; held for {time['device_s'] / time['total_s']:.0%} of the run"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Trials a second, and where the time goes.")
    parser.add_argument("--kf", type=Path, required=True)
    parser.add_argument("--hub", type=Path, help="a checkout of AutoTuningAssociation/benchmark_hub")
    parser.add_argument("--strategy", help="by default, kf's own default")
    options = parser.parse_args()
    report(optimize(options.kf, SOFTMAX, 600, options.strategy))
    if options.hub:
        report(optimize(options.kf, options.hub / "kernels/convolution_milo.json", 150, options.strategy))
    else:
        print("convolution_milo was not run: give --hub")


if __name__ == "__main__":
    main()
