"""Measures how many trials earlier GEMM shapes save on later ones. It needs a GPU.

Thirty shapes are tuned in turn into one archive. The last ten are tuned again, each into an empty archive.
A shape's goal is to come within 2% of the best time that any of its searches found.
The kernel is gemm.cu, which has knobs alone, or with --templates the built-in ones, which have a cost model.
"""

import argparse
import json
import random
import sqlite3
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from itertools import product
from math import inf
from pathlib import Path
from statistics import median

from run import DEFAULT_KF, print_header, print_row

Shape = dict[str, int]
Times = list[float]  # Of one shape's trials, in order; infinite where one failed.

SHAPE_COUNT = 30
SCORED_COUNT = 10
MARGIN = 1.02


def draw_shapes(seed: int) -> list[Shape]:
    """Token counts against the weight matrices of common language models."""
    tokens = [16, 64, 128, 256, 512, 1024, 2048, 4096]
    weights = [(768, 3072), (3072, 768), (2048, 2048), (4096, 1024), (1024, 4096), (4096, 4096), (6144, 4096)]
    shapes = [{"M": m, "N": n, "K": k} for m, (n, k) in product(tokens, weights)]
    return random.Random(seed).sample(shapes, SHAPE_COUNT)


def make_task(shape: Shape, uses_templates: bool) -> dict[str, object]:
    if uses_templates:
        return {"name": "gemm", "operation": {"name": "gemm"}, "shapes": [shape]}
    arguments = [
        {"name": "a", "type": "f16", "shape": ["M", "K"]},
        {"name": "b", "type": "f16", "shape": ["K", "N"]},
        {"name": "c", "type": "f16", "shape": ["M", "N"], "access": "out"},
    ]
    kernel = Path(__file__).resolve().with_name("gemm.cu")
    return {"name": "gemm", "kernel": str(kernel), "args": arguments, "shapes": [shape]}


def label(shape: Shape) -> str:
    return "x".join(map(str, shape.values()))


def copy_binaries(source: Path, target: Path) -> None:
    """Makes an archive with no trials. Compiled kernels save time, and change no search."""
    with closing(sqlite3.connect(source)) as original, closing(sqlite3.connect(target)) as copy:
        original.backup(copy)
        for table in ("searches", "checks", "timings", "memories"):
            copy.execute(f"DELETE FROM {table}")
        copy.commit()


@dataclass(frozen=True)
class Searcher:
    kf: Path
    folder: Path
    evaluations: int
    uses_templates: bool
    options: list[str]

    def tune(self, shape: Shape, strategy: str, archive_name: str) -> Times:
        task = self.folder / f"{archive_name}-{label(shape)}.json"
        archive = self.folder / f"{archive_name}.db"
        task.write_text(json.dumps(make_task(shape, self.uses_templates)))
        command = [str(self.kf), "optimize", str(task), "--json", "--no-certify", "--strategy", strategy]
        command += ["--evaluations", str(self.evaluations), "--archive", str(archive), *self.options]
        finished = subprocess.run(command, capture_output=True, text=True, check=False)
        if finished.returncode != 0:
            raise SystemExit(f"kf optimize ended with status {finished.returncode}:\n{finished.stderr}")
        with closing(sqlite3.connect(archive)) as database:
            rows = database.execute("SELECT shape, time_us FROM trial_results").fetchall()
        times = [time_us or inf for text, time_us in rows if json.loads(text) == shape]
        if min(times, default=inf) == inf:
            raise SystemExit(f"no trial of {shape} succeeded")
        return times


def trials_to_reach(times: Times, goal_us: float) -> int:
    """One more than all of them if none reached the goal."""
    return next((count for count, time_us in enumerate(times, 1) if time_us <= goal_us), len(times) + 1)


def report(searcher: Searcher, shapes: list[Shape], strategy: str, pool: ThreadPoolExecutor) -> None:
    list(pool.map(lambda shape: searcher.tune(shape, strategy, strategy), shapes[:-SCORED_COUNT]))
    scored = shapes[-SCORED_COUNT:]
    for index in range(SCORED_COUNT):
        copy_binaries(searcher.folder / f"{strategy}.db", searcher.folder / f"{strategy}-empty-{index}.db")
    pairs = [
        [
            pool.submit(searcher.tune, shape, strategy, name)
            for name in (strategy, f"{strategy}-empty-{index}")
        ]
        for index, shape in enumerate(scored)
    ]
    print_header([strategy, "trials after earlier shapes", "from empty", "best µs after", "from empty"])
    counts = []
    for shape, pair in zip(scored, pairs, strict=True):
        runs = [future.result() for future in pair]
        bests = [min(times) for times in runs]
        counts.append([trials_to_reach(times, MARGIN * min(bests)) for times in runs])
        print_row([label(shape), *map(str, counts[-1]), *bests])
    warm, cold = zip(*counts, strict=True)
    print(
        f"\n{strategy}: {sum(warm)} trials against {sum(cold)}, a ratio of {sum(warm) / sum(cold):.2f}",
        end="",
    )
    print(f" (medians {median(warm):g} and {median(cold):g})", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to kf optimize.")
    parser.add_argument("--kf", type=Path, default=DEFAULT_KF)
    parser.add_argument("--strategies", nargs="+", default=["hybrid", "rl"])
    parser.add_argument("--evaluations", type=int, default=50, help="for each shape")
    parser.add_argument("--templates", action="store_true")
    parser.add_argument("--shape-seed", type=int, default=0)
    parser.add_argument(
        "--at-once",
        type=int,
        default=1,
        help="searches that run together: quicker, but they cannot learn from each other",
    )
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the archives")
    parser.add_argument("--binaries", type=Path, help="an archive whose compiled kernels may be reused")
    arguments, options = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(arguments.at_once) as pool:
        if arguments.keep:
            arguments.keep.mkdir(parents=True)
        folder = arguments.keep or Path(scratch)
        searcher = Searcher(arguments.kf, folder, arguments.evaluations, arguments.templates, options)
        binaries = arguments.binaries
        for strategy in arguments.strategies:
            if binaries:
                copy_binaries(binaries, searcher.folder / f"{strategy}.db")
            binaries = searcher.folder / f"{strategy}.db"
            report(searcher, draw_shapes(arguments.shape_seed), strategy, pool)


if __name__ == "__main__":
    main()
