"""Compares kf's templates with cuBLAS, cuBLASLt, torch.compile, cuDNN, FlashAttention-2 and a copy."""

import argparse
import json
import shlex
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

from cases import BASELINE_NAMES, BenchmarkError, Case, parse_case, read_cases
from results import KF, Result, format_report, report_json
from tuning import Tuner

HERE = Path(__file__).parent


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--kf", default="build/bin/kf", help="the kf command")
    add(
        "--cases",
        type=Path,
        nargs="*",
        default=sorted(HERE.glob("*.txt")),
        metavar="FILE",
        help="lists of cases",
    )
    add("--case", action="append", default=[], metavar="TEXT", help="one more, as in 'gelu f16 M=100 N=3000'")
    add(
        "--only",
        nargs="+",
        metavar="WORDS",
        help="keep the cases that match one of these, as in 'memory bf16'",
    )
    add(
        "--skip", nargs="+", default=[], choices=[name for names in BASELINE_NAMES.values() for name in names]
    )
    add("--baselines-only", action="store_true", help="do not run kf")
    add("--time", type=float, default=10, metavar="SECONDS", help="of tuning for each case (default: 10)")
    add("--archive", type=Path, help="kf's archive (default: an empty one)")
    add("--kf-options", type=shlex.split, default=[], metavar="TEXT", help="for kf optimize: ='--seed 3'")
    add("--samples", type=int, default=21, help="for each median (default: 21)")
    add("--json", type=Path, metavar="FILE", help="where to write the results too")
    arguments = parser.parse_args()
    if arguments.samples < 1 or not arguments.time > 0:
        parser.error("--samples and --time must be above 0")
    return arguments


def select_cases(arguments: argparse.Namespace) -> list[Case]:
    cases = [case for path in arguments.cases for case in read_cases(path)]
    cases += [parse_case(text, "extra", "--case") for text in arguments.case]

    def is_wanted(case: Case) -> bool:
        words = {case.group, case.family, *case.label.split()}
        return not arguments.only or any(words.issuperset(choice.split()) for choice in arguments.only)

    if selected := list(filter(is_wanted, cases)):
        return selected
    raise BenchmarkError("no case is selected")


def check_tools(arguments: argparse.Namespace) -> None:
    if find_spec("torch") is None or find_spec("cuda") is None:
        raise BenchmarkError("this needs a CUDA build of PyTorch: pip install torch cuda-bindings")
    if not arguments.baselines_only and shutil.which(arguments.kf) is None:
        raise BenchmarkError(f"{arguments.kf} is not a program; run ./dev build, or give --kf")


def run_cases(cases: list[Case], arguments: argparse.Namespace) -> list[Result]:
    tuner = Tuner(arguments.kf, arguments.time, arguments.archive, arguments.kf_options)
    with ThreadPoolExecutor() as pool:
        tuning = pool.submit(tuner.tune, [] if arguments.baselines_only else cases)
        # Importing PyTorch and compiling take long and leave the GPU alone, so they overlap the tuning.
        from contest import Contest, describe_device

        contest = Contest(arguments.skip, arguments.samples)
        for case in cases:
            contest.compile_ahead(case)
        winners = tuning.result()

    device = describe_device()
    results = []
    for case in cases:
        result = contest.measure(case, winners.get(case))
        results.append(result)
        times = ", ".join(f"{name} {time_us:.2f} us" for name, time_us in result.times_us.items())
        print(f"{case.label}: {times}", file=sys.stderr)
        if arguments.json:
            arguments.json.write_text(json.dumps(report_json(device, results), indent=1))
    print(format_report(device, results))
    return results


def main() -> int:
    arguments = parse_arguments()
    try:
        cases = select_cases(arguments)
        check_tools(arguments)
        results = run_cases(cases, arguments)
    except (BenchmarkError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 1 if any(KF in result.failures for result in results) else 0


if __name__ == "__main__":
    sys.exit(main())
