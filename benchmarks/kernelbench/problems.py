"""Finds and builds the problems of a KernelBench or robust-kbench checkout."""

import importlib.util
import inspect
import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

SEED = 42  # KernelBench's.


class SelectionError(Exception):
    pass


@dataclass(frozen=True)
class Problem:
    group: str  # Such as level1, or robust.
    name: str
    path: Path
    settings: Path | None = None  # A robust-kbench task's sizes.

    @property
    def key(self) -> str:
        return f"{self.group}-{self.name}"

    @property
    def is_backward(self) -> bool:
        return self.settings is not None and self.path.stem.endswith("backward")

    def build(self, device: str) -> tuple[torch.nn.Module, list[Any]]:
        """Right on the device: a CPU takes seconds to draw each of the larger inputs."""
        torch.manual_seed(SEED)
        module = self._load()
        with torch.device(device):
            if self.settings is None:
                model = module.Model(*module.get_init_inputs())
            else:
                # Some of robust-kbench's settings name what their model does not take.
                taken = inspect.signature(module.Model).parameters
                model = module.Model(**{k: v for k, v in self._keywords("init").items() if k in taken})
        return model, self.draw_inputs(device, SEED)

    def draw_inputs(self, device: str, seed: int) -> list[Any]:
        torch.manual_seed(seed)
        with torch.device(device):
            inputs = self._load().get_inputs(**self._keywords("input"))
        return [each.to(device) if isinstance(each, torch.Tensor) else each for each in inputs]

    def _keywords(self, kind: str) -> dict[str, Any]:
        if self.settings is None:
            return {}
        listed = json.loads(self.settings.read_text())
        return {**listed[f"single_{kind}_configs"][0], **listed["single_shared_configs"][0]}

    def _load(self) -> Any:
        name = "problem_" + re.sub(r"\W", "_", self.key)
        if name not in sys.modules:
            specification = importlib.util.spec_from_file_location(name, self.path)
            assert specification is not None and specification.loader is not None
            module = importlib.util.module_from_spec(specification)
            specification.loader.exec_module(module)
            sys.modules[name] = module
        return sys.modules[name]


def _kernelbench(checkout: Path, selection: str) -> list[Problem]:
    match = re.fullmatch(r"([123])(?:/([1-9]\d*)|:(\d+(?:,\d+)*))?", selection)
    if not match:
        raise SelectionError(f"{selection!r} is none of 1, 2/5, 3:10,11, robust and robust:NAME,NAME")
    folder = checkout / "KernelBench" / f"level{match[1]}"
    found = {int(path.name.partition("_")[0]): path for path in folder.glob("[0-9]*_*.py")}
    wanted = (
        map(int, match[3].split(","))
        if match[3]
        else [n for n in sorted(found) if n % int(match[2] or 1) == 0]
    )
    try:
        return [Problem(folder.name, found[number].stem, found[number]) for number in wanted]
    except KeyError as error:
        raise SelectionError(f"{folder} has no problem {error}") from error


def _robust(checkout: Path, names: str) -> list[Problem]:
    tasks = checkout / "tasks"
    problems = []
    for folder in [tasks / name for name in names.split(",")] if names else sorted(tasks.glob("*/")):
        paths = sorted(folder.glob("func_*ward.py"), reverse=True)
        if names and not paths:
            raise SelectionError(f"{folder} is not a task")
        for path in paths:
            direction = path.stem.removeprefix("func_")
            name = "-".join((*folder.relative_to(tasks).parts, direction))
            problems.append(Problem("robust", name, path, folder / f"config_{direction}.json"))
    return problems


def select(selections: list[str], kernelbench: Path | None, robust: Path | None) -> list[Problem]:
    problems = []
    for selection in selections:
        is_robust = selection.partition(":")[0] == "robust"
        checkout = robust if is_robust else kernelbench
        if checkout is None:
            raise SelectionError(
                f"{selection} needs --{'robust-kbench' if is_robust else 'kernelbench'} PATH"
            )
        found = (
            _robust(checkout, selection.partition(":")[2]) if is_robust else _kernelbench(checkout, selection)
        )
        if not found:
            raise SelectionError(f"{checkout} holds no problem for {selection}")
        problems += found
    return list(dict.fromkeys(problems))
