"""How much a model's rewrites gain over a plain kernel's own knob-tuned best.

Each task runs twice, and both times come from kf's final confirmation: once with every combination of the plain
kernel's knobs, and once with the model. With the default `folder:` model, run this again on the same --work folder
each time the prompts there have been answered.
"""

import argparse
import json
import statistics
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

TASKS = Path(__file__).resolve().parent / "tasks"
PLAIN = ["nbody", "histogram", "spmv", "stencil", "topk", "depthwise"]


def optimize(options: argparse.Namespace, name: str, kind: str, flags: list[str]) -> Any:
    command = [str(options.kf), "optimize", str(TASKS / f"{name}.json"), "--json"]
    command += [f"--archive={options.work / name}.db", *flags]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode != 0:
        print(f"{name}: {kind} failed with status {run.returncode}: {run.stdout[-2000:]}{run.stderr[-500:]}")
        return None
    (options.work / f"{name}.{kind}.json").write_text(run.stdout)
    return json.loads(run.stdout)


def tune(options: argparse.Namespace, name: str) -> Any:
    if name not in PLAIN or options.interim:
        return None
    return optimize(options, name, "tuned", ["--strategy=exhaustive", "--evaluations=1000", "--no-certify"])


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
        flags.append(f"--cutlass={options.cutlass}")
    return optimize(options, name, "rewritten", flags)


def report(name: str, tuned: Any, rewritten: Any) -> float | None:
    shape = rewritten["shapes"][0]
    tuned_us = tuned["shapes"][0]["best_us"] if tuned else shape["tuned_us"]
    gain = float(tuned_us / shape["best_us"]) if tuned_us and shape["best_us"] else None
    times = " ".join(f"{us:9.1f}" if us else f"{'-':>9}" for us in (tuned_us, shape["best_us"], gain))
    print(
        f"{name:10} {times} {rewritten['models']['calls']:8} {shape['certified']!s:>10}  "
        f"{rewritten['stopped']}, {rewritten['rewriting']['outcomes']}"
    )
    return gain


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
    parser.add_argument(
        "--interim", action="store_true", help="skip certification and the plain kernels' run"
    )
    parser.add_argument("tasks", nargs="*")
    options = parser.parse_args()
    names = options.tasks or PLAIN + (["cute"] if options.cutlass else [])
    options.work.mkdir(parents=True, exist_ok=True)

    # The processes take turns on the device, so only their compiles overlap.
    with ThreadPoolExecutor(len(names)) as pool:
        results = list(pool.map(lambda name: (tune(options, name), rewrite(options, name)), names))
    print(f"{'task':10} {'tuned us':>9} {'best us':>9} {'gain':>9} {'answers':>8} {'certified':>10}")
    gains = [
        report(name, tuned, rewritten)
        for name, (tuned, rewritten) in zip(names, results, strict=True)
        if rewritten
    ]
    if known := [gain for gain in gains if gain]:
        print(f"geometric mean over {len(known)} tasks: {statistics.geometric_mean(known):.2f}x")


if __name__ == "__main__":
    main()
