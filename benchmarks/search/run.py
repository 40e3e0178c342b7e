"""Scores the search strategies on measured spaces. It needs no GPU; docs/search.md explains the scores."""

import argparse
import csv
import json
import random
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

STRATEGIES = ["hybrid", "bayes", "rl", "evolution", "local", "lhs", "random", "exhaustive"]
DEFAULT_KF = Path(__file__).resolve().parents[2] / "build/bin/kf"


@dataclass(frozen=True)
class Score:
    fraction: float
    proposal_ms: float


@dataclass(frozen=True)
class Replayer:
    kf: Path
    seeds: int
    parallel: int

    def score(self, space: Path, strategy: str, evaluations: int, priors: Sequence[Path] = ()) -> Score:
        command = [str(self.kf), "replay", str(space), "--json", "--strategy", strategy]
        command += ["--evaluations", str(evaluations), "--seeds", str(self.seeds)]
        command += ["--parallel", str(self.parallel)]
        for prior in priors:
            command += ["--prior", str(prior)]
        finished = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
        if finished.returncode != 0:
            raise SystemExit(f"kf replay ended with status {finished.returncode} on {space}")
        result = json.loads(finished.stdout)
        return Score(result["fraction_of_optimum"], result["proposal_ms"])


def print_row(cells: Iterable[str | float]) -> None:
    print(
        "|", " | ".join(cell if isinstance(cell, str) else f"{cell:.4f}" for cell in cells), "|", flush=True
    )


def print_header(cells: list[str]) -> None:
    print()
    print_row(cells)
    print("|---" * len(cells) + "|")


def report_strategy(replayer: Replayer, spaces: list[Path], strategy: str, budgets: list[int]) -> None:
    print_header([strategy, *map(str, budgets), f"ms a proposal at {budgets[-1]}"])
    rows = []
    for space in spaces:
        scores = [replayer.score(space, strategy, budget) for budget in budgets]
        rows.append([*(score.fraction for score in scores), scores[-1].proposal_ms])
        print_row([space.stem, *rows[-1]])
    print_row(["mean", *map(fmean, zip(*rows, strict=True))])


def write_shuffled(prior: Path, folder: Path) -> Path:
    """The same points with their times, which are the last column, dealt out at random."""
    with prior.open(newline="") as file:
        header, *rows = csv.reader(file)
    times = [row[-1] for row in rows]
    random.Random(0).shuffle(times)
    path = folder / prior.name
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(
            [header, *([*row[:-1], time] for row, time in zip(rows, times, strict=True))]
        )
    return path


def report_transfer(replayer: Replayer, spaces: list[Path], priors: list[Path]) -> None:
    """A prior serves the spaces of its kernel, which is the part of a file's name before the first `_`."""
    print_header(["hybrid", "25 with priors", "50 without", "100 with shuffled priors", "100 without"])
    for space in spaces:
        related = [prior for prior in priors if prior.stem.split("_")[0] == space.stem.split("_")[0]]
        if not related:
            continue
        with tempfile.TemporaryDirectory() as folder:
            shuffled = [write_shuffled(prior, Path(folder)) for prior in related]
            runs = [(25, related), (50, []), (100, shuffled), (100, [])]
            print_row([space.stem, *(replayer.score(space, "hybrid", *run).fraction for run in runs)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the spaces as CSV files, and perhaps priors/")
    parser.add_argument("--kf", type=Path, default=DEFAULT_KF)
    parser.add_argument("--strategies", nargs="*", default=STRATEGIES)
    parser.add_argument("--evaluations", nargs="+", type=int, default=[50, 100, 200])
    parser.add_argument("--seeds", type=int, default=50)
    parser.add_argument("--parallel", type=int, default=1, help="trials in flight")
    parser.add_argument("--no-priors", action="store_true")
    arguments = parser.parse_args()

    spaces = sorted(arguments.folder.glob("*.csv"))
    if not spaces:
        parser.error(f"{arguments.folder} holds no CSV file")
    replayer = Replayer(arguments.kf, arguments.seeds, arguments.parallel)
    for strategy in arguments.strategies:
        report_strategy(replayer, spaces, strategy, arguments.evaluations)
    priors = sorted(arguments.folder.glob("priors/*.csv"))
    if priors and not arguments.no_priors:
        report_transfer(replayer, spaces, priors)


if __name__ == "__main__":
    main()
