"""Gets each case's winner from the kf command."""

import json
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cases import Case

Winner = dict[str, Any]  # One entry of "shapes" in the output of `kf optimize --json`.


@dataclass(frozen=True)
class Tuner:
    kf: str
    seconds_per_case: float
    archive: Path | None  # Without one, tuning starts from nothing.
    options: list[str]

    def tune(self, cases: list[Case]) -> dict[Case, Winner | str]:
        """A winner for each case, or why there is none. Cases of one operation and type share a task."""
        tasks: dict[tuple[str, str], list[Case]] = defaultdict(list)
        for case in cases:
            tasks[case.name, case.type].append(case)
        winners: dict[Case, Winner | str] = {}
        with tempfile.TemporaryDirectory() as folder:
            for members in tasks.values():
                winners |= self._tune_task(members, Path(folder))
        return winners

    def _tune_task(self, cases: list[Case], folder: Path) -> dict[Case, Winner | str]:
        shapes = list({case.extents: case.sizes for case in cases}.values())
        task = folder / "task.json"
        task.write_text(
            json.dumps({"name": cases[0].name, "operation": cases[0].operation, "shapes": shapes})
        )
        command = [self.kf, "optimize", str(task), "--json", *self.options]
        command += ["--time", f"{self.seconds_per_case * len(shapes):g}s"]
        command += ["--archive", str(self.archive or folder / "archive.db")]
        finished = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
        if finished.returncode != 0:
            return dict.fromkeys(cases, f"kf optimize ended with status {finished.returncode}")
        entries = [entry for entry in json.loads(finished.stdout)["shapes"] if entry.get("plan")]
        return {
            case: next(
                (entry for entry in entries if entry["shape"] == case.sizes), "kf found no correct kernel"
            )
            for case in cases
        }
