"""What kf_kernel_launch adds to a bare cuLaunchKernel, and an exported kernel's time against kf's figure.

It needs a Hopper GPU, nvcc, and for the second part PyTorch.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
PROJECT = HERE.parents[1]
TASKS = [PROJECT / "examples/softmax/softmax.json", PROJECT / "examples/gemm/linear_gelu.json"]


def run_kf(kf: Path, folder: Path, *words: object) -> Any:
    command = [str(kf), *map(str, words), "--json"]
    return json.loads(subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True).stdout)


def tune(kf: Path, folder: Path, task: Path, evaluations: int) -> Any:
    flags = ["--lock=kf.lock", "--archive=archive.db", "--no-certify", f"--evaluations={evaluations}"]
    return run_kf(kf, folder, "optimize", task, *flags)


def write_task(folder: Path, name: str, maps: list[str]) -> Path:
    directives = [
        "tune WASTE = 1000, 0",
        *(f"tensormap {each} = x shape(N // 64, 64) box(8, 64)" for each in maps),
        f"launch {name}({', '.join(['x', 'y', 'N', 'factor', *maps])}) grid(cdiv(N, 256)) block(256)",
    ]
    arguments = [
        {"name": "x", "type": "f32", "shape": ["N"]},
        {"name": "y", "type": "f32", "shape": ["N"], "access": "out"},
        {"name": "factor", "type": "f32", "value": 1.5, "range": [0, 2]},
    ]
    task = {
        "kernel": str(HERE / "scale.cu"),
        "shapes": [{"N": 4096}],
        "args": arguments,
        "directives": directives,
    }
    (folder / f"{name}.json").write_text(json.dumps(task))
    return folder / f"{name}.json"


def measure_overhead(kf: Path, folder: Path) -> None:
    libraries = kf.parents[1] / "lib"
    link = [f"-L{libraries}", "-lkf", "-lcuda", f"-Xlinker=-rpath={libraries}"]
    compiles = [
        subprocess.Popen(["nvcc", *words], cwd=folder)
        for words in (
            ["-cubin", "-arch=sm_90", str(HERE / "scale.cu")],
            [
                "-O2",
                "-std=c++20",
                f"-I{PROJECT}/include",
                str(HERE / "overhead.cpp"),
                "-o",
                "overhead",
                *link,
            ],
        )
    ]
    tasks = [write_task(folder, "plain", []), write_task(folder, "mapped", ["A", "B", "C"])]
    for task in tasks:
        print("tuned", task.stem, "on", tune(kf, folder, task, 2)["device"], flush=True)
    for process in compiles:
        process.wait()
    options = json.dumps({"lock": "kf.lock", "archive": "archive.db", "on_miss": "record"})
    subprocess.run(["./overhead", "scale.cubin", *map(str, tasks), options], cwd=folder, check=True)


def measure_export(kf: Path, folder: Path, task: Path, evaluations: int) -> None:
    from exported import compare

    result = tune(kf, folder, task, evaluations)
    exported = run_kf(kf, folder, "export", "kf.lock", "--check", "--out=.", f"--task={task}")
    compare(kf, task, result, exported["launchers"][0], folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kf", type=Path, required=True)
    parser.add_argument("--only", choices=["overhead", "export"])
    parser.add_argument("--task", type=Path, action="append", help="to export, in place of two examples")
    parser.add_argument("--evaluations", type=int, default=24)
    parser.add_argument("--keep", type=Path, help="a folder to work in, which is then kept")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.keep or Path(temporary)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        if options.only != "export":
            measure_overhead(options.kf.resolve(), folder)
        for task in (options.task or TASKS) if options.only != "overhead" else []:
            measure_export(options.kf.resolve(), folder, task.resolve(), options.evaluations)


if __name__ == "__main__":
    main()
