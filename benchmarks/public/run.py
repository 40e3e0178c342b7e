"""Tunes and certifies kernels of llm.c, ggml, cuda-samples and CLBlast, with their sources untouched.

usage: ./dev bench public --llm.c DIR --ggml DIR --cuda-samples DIR --clblast DIR [TASK...] [-- KF FLAGS]

Each DIR is a checkout. Tasks whose checkout is not given are left out. Needs an NVIDIA GPU and nvcc.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

TASKS = Path(__file__).parent / "tasks"
# From the prefix of a task's name to the folder that its paths begin with.
PROJECTS = {"llmc": "llm.c", "ggml": "ggml", "samples": "cuda-samples", "clblast": "CLBlast"}


def parse_options() -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kf", type=Path, required=True)
    for prefix, project in PROJECTS.items():
        parser.add_argument(f"--{project.lower()}", dest=prefix, type=Path, metavar="DIR")
    parser.add_argument("tasks", nargs="*", help="names from tasks/; default: all")
    parser.add_argument("--evaluations", type=int, default=60)
    parser.add_argument("--parallel", type=int, default=4, help="tasks at once; their timings take turns")
    parser.add_argument("--work", type=Path, help="keeps the archives and results here")
    words = sys.argv[1:]
    split = words.index("--") if "--" in words else len(words)
    options = parser.parse_args(words[:split])
    known = sorted(task.stem for task in TASKS.glob("*.json") if getattr(options, task.stem.split("_")[0]))
    options.tasks = options.tasks or known
    if not known or not set(options.tasks) <= set(known):
        parser.error(f"with these checkouts, the tasks are: {', '.join(known) or 'none'}")
    return options, words[split + 1 :]


def place_tasks(options: argparse.Namespace, work: Path) -> None:
    """Copies the tasks, and links each checkout beside them."""
    shutil.copytree(TASKS, work, dirs_exist_ok=True)
    for prefix, project in PROJECTS.items():
        if checkout := getattr(options, prefix):
            (work / project).unlink(missing_ok=True)
            (work / project).symlink_to(checkout.resolve())


def describe(result: dict[str, Any]) -> str:
    shape = result["shapes"][0]
    if shape["best_us"] is None:
        return "could not be timed"
    knobs = " ".join(f"{name}={value}" for name, value in shape["knobs"].items())
    return (
        f"{shape['baseline_us']:>10.1f}{shape['best_us']:>10.1f}{shape['speedup']:>9.2f}"
        f"{result['evaluations']['total']:>8}  {'yes' if shape['certified'] else 'no':<11}{knobs}"
    )


def tune(name: str, options: argparse.Namespace, flags: list[str], work: Path) -> bool:
    done = subprocess.run(
        [
            *(options.kf, "optimize", work / f"{name}.json", f"--evaluations={options.evaluations}"),
            *(f"--archive={work / name}.db", f"--out={work / 'out' / name}", "--json", *flags),
        ],
        capture_output=True,
        text=True,
        check=False,
    )
    row = describe(json.loads(done.stdout)) if done.returncode == 0 else f"failed:\n{done.stderr}"
    print(f"{name:<28}{row}", flush=True)
    return done.returncode == 0


def main() -> int:
    options, flags = parse_options()
    with tempfile.TemporaryDirectory() as temporary:
        work = options.work or Path(temporary)
        place_tasks(options, work)
        print(f"{'task':<28}{'start, us':>10}{'best, us':>10}{'speedup':>9}{'trials':>8}  certified  knobs")
        with ThreadPoolExecutor(options.parallel) as pool:
            succeeded = list(pool.map(lambda name: tune(name, options, flags, work), options.tasks))
    return 0 if all(succeeded) else 1


if __name__ == "__main__":
    sys.exit(main())
