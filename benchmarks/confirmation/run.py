"""How often a confirmation crowns a kernel that is no faster, and one that does 5% less work."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

# Each kernel takes `steps` dependent steps. The time follows them, but they converge, so the result does not.
KERNELS = {
    "cuda": (
        "settle.cu",
        "__global__ void settle(const float* x, float* y, int steps) {\n"
        "  const int i = blockIdx.x * 256 + threadIdx.x;\n",
    ),
    "opencl": (
        "settle.cl",
        "__kernel void settle(__global const float* x, __global float* y, int steps) {\n"
        "  const int i = get_global_id(0);\n",
    ),
}
BODY = """\
  float value = 0;
  const float target = x[i];
  for (int step = 0; step < steps; ++step) value = 0.5f * value + target;
  y[i] = value;
}
//kf launch settle(x, y, STEPS) grid(N // 256) block(256)
"""
ELEMENTS = {"cuda": 1 << 22, "opencl": 1 << 13}


def write_task(folder: Path, backend: str, steps: str) -> Path:
    name, opening = KERNELS[backend]
    (folder / name).write_text(f"//kf tune STEPS = {steps}\n{opening}{BODY}")
    arguments = [
        {"name": "x", "type": "f32", "shape": ["N"]},
        {"name": "y", "type": "f32", "shape": ["N"], "access": "out"},
    ]
    task = folder / "task.json"
    task.write_text(json.dumps({"kernel": name, "shapes": [{"N": ELEMENTS[backend]}], "args": arguments}))
    return task


def report(label: str, program: Path, task: Path, repeats: int) -> None:
    environment = {**os.environ, "KF_ARCHIVE": str(task.parent / "archive.db")}
    command = [str(program), str(task), str(repeats)]
    output = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout
    runs = [json.loads(line) for line in output.splitlines()]
    speedups = [run["speedup"] for run in runs]
    print(
        f"{label}: crowned {sum(run['crowned'] for run in runs)} of {len(runs)} on {runs[0]['device']}; "
        f"{statistics.median(run['time_us'] for run in runs):.1f} us; "
        f"speedup {statistics.median(speedups):.4f} ({min(speedups):.4f} to {max(speedups):.4f})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--kf", type=Path, required=True, help="the kf command; kf_confirm_pairs lies beside it"
    )
    parser.add_argument("--backend", choices=list(KERNELS), default="cuda")
    parser.add_argument("--repeats", type=int, default=100)
    options = parser.parse_args()
    program = options.kf.parent / "kf_confirm_pairs"
    with tempfile.TemporaryDirectory() as folder:
        # With few steps the kernel is short and bound by memory, where times are noisiest.
        for label, steps in (("against itself", "32"), ("5% less work", "640, 672")):
            report(label, program, write_task(Path(folder), options.backend, steps), options.repeats)


if __name__ == "__main__":
    main()
