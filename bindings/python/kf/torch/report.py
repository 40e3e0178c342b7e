"""What was replaced, what was not, and why."""

from dataclasses import asdict, dataclass, field

from kf.library import Json


@dataclass
class RegionReport:
    operators: list[str]
    task: Json = field(repr=False)
    replaced: bool = False
    reason: str = ""  # Why not.
    original_us: float | None = None
    kernel_us: float | None = None

    def __str__(self) -> str:
        times = f" ({self.original_us:.1f} us, kf {self.kernel_us:.1f} us)" if self.kernel_us else ""
        return f"{', '.join(self.operators)}: {'replaced' if self.replaced else self.reason}{times}"


@dataclass
class Report:
    regions: list[RegionReport] = field(default_factory=list)
    unhandled: dict[str, int] = field(
        default_factory=dict
    )  # Operators in no region, and how often each runs.
    layout: str = "as given"
    reason: str = ""  # Why everything runs as before, if it does.
    original_us: float | None = None
    optimized_us: float | None = None
    rejected: dict[str, str] = field(default_factory=dict)  # The layouts that were not used, and why.

    @property
    def speedup(self) -> float:
        return self.original_us / self.optimized_us if self.original_us and self.optimized_us else 1.0

    def json(self) -> Json:
        return {"format": 1, "speedup": self.speedup, **asdict(self)}

    def __str__(self) -> str:
        lines = [f"unchanged: {self.reason}" if self.reason else f"{self.speedup:.2f}x, layout {self.layout}"]
        lines += [f"  {region}" for region in self.regions]
        if self.unhandled:
            lines.append(f"  left to PyTorch: {', '.join(self.unhandled)}")
        return "\n".join(lines)
