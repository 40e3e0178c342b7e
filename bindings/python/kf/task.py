"""A task, and what it says of its arguments."""

import functools
import os
from collections.abc import Mapping, Sequence
from ctypes import c_size_t
from dataclasses import dataclass
from typing import Any, TypeAlias

from kf.errors import BadInputError
from kf.library import Handle, call_for_json, encode, encode_path, new_context, size_array

Shape: TypeAlias = tuple[int, ...]
Sizes: TypeAlias = tuple[int, ...]  # In the order of Task.size_names.
TaskLike: TypeAlias = "Task | Mapping[str, Any] | str | os.PathLike[str]"

# What NumPy, PyTorch and JAX all call each of kf's types.
TYPE_NAMES = {
    "f64": "float64",
    "f32": "float32",
    "f16": "float16",
    "bf16": "bfloat16",
    "e4m3": "float8_e4m3fn",
    "e5m2": "float8_e5m2",
    "bool": "bool",
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
}


@dataclass(frozen=True)
class Argument:
    name: str
    type: str
    access: str  # in, out or inout
    extents: tuple[str, ...]  # Expressions over the sizes; none for a scalar.

    @property
    def is_scalar(self) -> bool:
        return not self.extents


class Task:
    """Takes a task file's path, or its contents as a dict whose paths are relative to the working folder."""

    def __init__(self, task: Mapping[str, Any] | str | os.PathLike[str]) -> None:
        if isinstance(task, Mapping):
            self.handle = Handle("task", "kf_task_parse", new_context(), encode(task))
        elif isinstance(task, str | os.PathLike):
            self.handle = Handle("task", "kf_task_load", new_context(), encode_path(task))
        else:
            raise BadInputError(f"a task is a dict or a path, not a {type(task).__name__}")
        described = call_for_json("kf_task_describe", self.handle, None, c_size_t(0))
        self.name: str = described["name"]
        self.size_names: tuple[str, ...] = tuple(described["sizes"])
        self.shapes: list[dict[str, int]] = described["shapes"]
        self.arguments = tuple(
            Argument(each["name"], each["type"], each["access"], tuple(each["extents"]))
            for each in described["args"]
        )
        self._shapes_at = functools.lru_cache(1024)(functools.partial(_argument_shapes, self.handle))

    def argument_shapes(self, sizes: Sizes) -> dict[str, Shape]:
        return self._shapes_at(sizes)

    def find_sizes(
        self, shapes: Mapping[str, Sequence[int]], given: Mapping[str, int] | None = None
    ) -> Sizes:
        """The sizes at which the named arguments have these shapes.

        A size that is no argument's extent by itself comes from `given`, or from a shape that fits.
        """
        known = dict(given or {})
        for name in known.keys() - set(self.size_names):
            raise BadInputError(f"{self.name} has no size {name}; it has {', '.join(self.size_names)}")
        for argument in self.arguments:
            for extent, value in zip(argument.extents, shapes.get(argument.name, ()), strict=False):
                if extent in self.size_names:
                    known.setdefault(extent, int(value))
        guesses = dict.fromkeys(
            tuple(known.get(name, shape[name]) for name in self.size_names) for shape in self.shapes
        )
        mismatches = {sizes: self._mismatch(shapes, sizes) for sizes in guesses}
        fitting = [sizes for sizes, mismatch in mismatches.items() if not mismatch]
        if not fitting:
            raise BadInputError(f"{self.name}: {next(iter(mismatches.values()))}")
        if len(fitting) > 1:
            unknown = ", ".join(name for name in self.size_names if name not in known)
            raise BadInputError(f"{self.name}: the tensors fit several shapes; give {unknown} in `sizes`")
        return fitting[0]

    def _mismatch(self, shapes: Mapping[str, Sequence[int]], sizes: Sizes) -> str:
        expected = self.argument_shapes(sizes)
        for name, shape in shapes.items():
            if tuple(shape) != expected[name]:
                at = " ".join(f"{size}={value}" for size, value in zip(self.size_names, sizes, strict=True))
                return f"{name} has the shape {list(shape)}, but must have {list(expected[name])} at {at}"
        return ""


def _argument_shapes(task: Handle, sizes: Sizes) -> dict[str, Shape]:
    described = call_for_json("kf_task_describe", task, size_array(sizes), c_size_t(len(sizes)))
    return {each["name"]: tuple(each["shape"]) for each in described["args"]}


def as_task(task: TaskLike) -> Task:
    return task if isinstance(task, Task) else Task(task)
