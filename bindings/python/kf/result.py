"""What `optimize` returns."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from kf.kernel import Kernel
from kf.library import Json
from kf.progress import count_trials
from kf.task import Task

# Those options of a search that also say where its winners are, and whether they count.
_KERNEL_OPTIONS = ("archive", "device", "lock", "no_certify", "worker_path")


@dataclass(frozen=True)
class Winner:
    """The main keys of an entry of the result's `shapes`."""

    shape: dict[str, int]
    improved: bool
    baseline_us: float | None
    best_us: float | None
    speedup: float
    speedup_low: float
    knobs: dict[str, Any]
    certified: bool
    source: str | None = field(repr=False)


class Result:
    def __init__(self, task: Task, document: Json, options: Mapping[str, object]) -> None:
        self.task = task
        self.speedup: float = document["speedup"]
        self.stopped: str = document["stopped"]
        self.warnings: list[str] = document["warnings"]
        self.winners = [Winner(*(shape[key.name] for key in fields(Winner))) for shape in document["shapes"]]
        self._document = document
        self._options = {key: options[key] for key in _KERNEL_OPTIONS if key in options}

    def json(self) -> Json:
        """The document that `kf optimize --json` prints."""
        return copy.deepcopy(self._document)

    def kernel(self, **options: object) -> Kernel:
        """The winners, for launching in this process."""
        return Kernel(self.task, **self._options | options)

    def __repr__(self) -> str:
        device, trials = self._document["device"], self._document["evaluations"]["total"]
        return f"<kf.Result {self.task.name}: {self.speedup:.2f}x on {device}, {count_trials(trials)}>"
