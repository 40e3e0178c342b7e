"""How much a model's rewrites gain over a plain kernel's own knob-tuned best.

Each task is rewritten; then every combination of the plain kernel's knobs is tried, and the two winners are
timed in turns on the same inputs. With the default `folder:` model, run this again on the same --work folder
each time the prompts there have been answered.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

TASKS = Path(__file__).resolve().parent / "tasks"
PLAIN = ["nbody", "histogram", "spmv", "stencil", "topk", "depthwise"]


def run_kf(options: argparse.Namespace, name: str, kind: str, words: list[str]) -> Any:
    command = [str(options.kf), *words, "--json", f"--archive={options.work / name}.db"]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode != 0:
        print(f"{name}: {kind} failed with status {run.returncode}: {run.stdout[-2000:]}{run.stderr[-500:]}")
        return None
    (options.work / f"{name}.{kind}.json").write_text(run.stdout)
    return json.loads(run.stdout)


def optimize(options: argparse.Namespace, name: str, kind: str, flags: list[str]) -> Any:
    return run_kf(options, name, kind, ["optimize", str(TASKS / f"{name}.json"), *flags])


def race_tuned(options: argparse.Namespace, name: str, winner: str) -> Any:
    """Times the winner in turns with the tuned plain kernel; the median of three sets of inputs."""
    tuned = optimize(options, name, "tuned", ["--strategy=exhaustive", "--evaluations=1000", "--no-certify"])
    if not tuned:
        return None
    with tempfile.TemporaryDirectory() as temporary:
        folder = shutil.copytree(TASKS, Path(temporary) / "tasks")
        (folder / f"{name}.cu").write_text(tuned["shapes"][0]["source"])
        (folder / "winner.cu").write_text(winner)
        words = ["time", str(folder / f"{name}.json"), str(folder / "winner.cu")]
        races = [run_kf(options, name, f"race{index}", words) for index in range(3)]
    if not all(races):
        return None
    return sorted((race["shapes"][0] for race in races), key=lambda race: race["speedup"])[1]


def rewrite(options: argparse.Namespace, name: str) -> Any:
    flags = [
        f"--model={options.model or f'folder:{options.work / name}'}",
        f"--model-calls={options.answers}",
        f"--model-parallel={options.round}",
        "--model-wait=0",
        f"--strategy={options.strategy}",
    ]
    if options.interim:
        flags.append("--no-certify")
    if name == "cute":
        flags += [f"--cutlass={options.cutlass}", "--rewrite-trials=1"]
    return optimize(options, name, "rewritten", flags)


def measure(options: argparse.Namespace, name: str) -> tuple[str, float | None]:
    """A row of the table, and the gain."""
    result = rewrite(options, name)
    if not result:
        return name, None
    shape = result["shapes"][0]
    tuned_us, best_us = shape["tuned_us"], shape["best_us"]
    if name in PLAIN and not options.interim:
        race = race_tuned(options, name, shape["source"])
        tuned_us, best_us = (race["baseline_us"], race["time_us"]) if race else (None, None)
    gain = tuned_us / best_us if tuned_us and best_us else None
    figures = " ".join(f"{value:9.2f}" if value else f"{'-':>9}" for value in (tuned_us, best_us, gain))
    answers = f"{result['models']['calls']:8} {shape['certified']!s:>10}"
    return f"{name:10} {figures} {answers}  {result['stopped']}, {result['rewriting']['outcomes']}", gain


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kf", type=Path, required=True)
    parser.add_argument(
        "--work", type=Path, default=Path("build/rewrites"), help="archives, prompts, answers"
    )
    parser.add_argument("--model", help="by default, a folder for each task under --work")
    parser.add_argument("--strategy", default="map-elites")
    parser.add_argument("--answers", type=int, default=12, help="for each task")
    parser.add_argument("--round", type=int, default=3, help="questions open at once")
    parser.add_argument("--cutlass", type=Path, help="CUTLASS's headers; adds the CuTe task")
    parser.add_argument("--interim", action="store_true", help="skip certification and the final timing")
    parser.add_argument("tasks", nargs="*")
    options = parser.parse_args()
    names = options.tasks or PLAIN + (["cute"] if options.cutlass else [])
    options.work.mkdir(parents=True, exist_ok=True)

    # The processes take turns on the device, so only their compiles overlap.
    with ThreadPoolExecutor(len(names)) as pool:
        rows, gains = zip(*pool.map(lambda name: measure(options, name), names), strict=True)
    print(f"{'task':10} {'tuned us':>9} {'best us':>9} {'gain':>9} {'answers':>8} {'certified':>10}")
    print(*rows, sep="\n")
    if known := [gain for gain in gains if gain]:
        print(f"geometric mean over {len(known)} tasks: {statistics.geometric_mean(known):.2f}x")


if __name__ == "__main__":
    main()
