"""What was measured, as tables and as JSON."""

import statistics
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from typing import Any

from cases import Case

KF = "kf"


@dataclass
class Result:
    """Each dictionary goes by contestant: kf or a baseline."""

    case: Case
    times_us: dict[str, float] = field(default_factory=dict)
    errors: dict[str, float] = field(default_factory=dict)  # |output - expected| / |expected|, in the 2-norm.
    failures: dict[str, str] = field(default_factory=dict)
    winner: dict[str, Any] = field(default_factory=dict)

    @property
    def speedups(self) -> dict[str, float]:
        if KF not in self.times_us:
            return {}
        return {name: time_us / self.times_us[KF] for name, time_us in self.times_us.items() if name != KF}


@dataclass(frozen=True)
class Summary:
    cases: str
    baseline: str
    measured: int
    total: int
    geometric_mean: float
    worst: float
    worst_case: str


def sections(results: list[Result]) -> dict[str, list[Result]]:
    grouped: dict[str, list[Result]] = defaultdict(list)
    for result in results:
        grouped[f"{result.case.group} {result.case.family}"].append(result)
    return grouped


def summarize(title: str, results: list[Result]) -> list[Summary]:
    """Libraries fall off a cliff on unaligned rows, so the means are also given without those cases."""
    summaries = []
    for baseline in dict.fromkeys(name for result in results for name in result.speedups):
        ratios = [
            (result.speedups[baseline], result.case.label)
            for result in results
            if baseline in result.speedups
        ]
        mean = statistics.geometric_mean(ratio for ratio, _ in ratios)
        summaries.append(Summary(title, baseline, len(ratios), len(results), mean, *min(ratios)))
    aligned = [result for result in results if result.case.is_aligned]
    return summaries + (summarize(f"{title}, aligned", aligned) if len(aligned) < len(results) else [])


def describe_time(result: Result, name: str) -> str:
    if name not in result.times_us:
        return "-"
    case, time_us = result.case, result.times_us[name]
    rate = case.traffic_bytes / time_us / 1e3 if case.family == "memory" else case.flops / time_us / 1e6
    speedup = f" {result.speedups[name]:5.2f}x" if name in result.speedups else ""
    return f"{time_us:.2f} {f'({rate:.0f})':>6}{speedup}"


def format_table(title: str, results: list[Result]) -> list[str]:
    names = list(dict.fromkeys(name for result in results for name in result.times_us))
    unit = "GB/s" if results[0].case.family == "memory" else "TFLOP/s"
    rows = [[f"{title}: us ({unit}), kf's speedup", *names]]
    rows += [[result.case.label, *(describe_time(result, name) for name in names)] for result in results]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["   ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows]


def format_report(device: str, results: list[Result]) -> str:
    lines = [device]
    for title, members in sections(results).items():
        lines += ["", *format_table(title, members)]
        lines += [
            f"  {item.cases} ({item.measured} of {item.total}) against {item.baseline}: "
            f"geometric mean {item.geometric_mean:.3f}x, worst {item.worst:.3f}x ({item.worst_case})"
            for item in summarize(title, members)
        ]
        for result in members:
            lines += [
                f"  FAILED: {name} on {result.case.label}: {why}" for name, why in result.failures.items()
            ]
    return "\n".join(lines)


def report_json(device: str, results: list[Result]) -> dict[str, Any]:
    summaries = [item for title, members in sections(results).items() for item in summarize(title, members)]
    return {
        "device": device,
        "cases": [
            {
                **asdict(result),
                "case": result.case.label,
                "group": result.case.group,
                "speedups": result.speedups,
            }
            for result in results
        ],
        "summaries": [asdict(summary) for summary in summaries],
    }
