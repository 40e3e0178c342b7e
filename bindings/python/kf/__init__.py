"""kf makes a GPU kernel faster and checks that it is still right.

`kf.torch` and `kf.jax` load on first use, so neither framework is needed to import this.
"""

import importlib
from types import ModuleType

from kf.errors import BadInputError, CancelledError, Error, MissingError
from kf.jobs import check, devices, optimize, profile, space
from kf.kernel import Kernel
from kf.library import version
from kf.result import Result, Winner
from kf.task import Argument, Task

__all__ = [
    "Argument",
    "BadInputError",
    "CancelledError",
    "Error",
    "Kernel",
    "MissingError",
    "Result",
    "Task",
    "Winner",
    "check",
    "devices",
    "optimize",
    "profile",
    "space",
    "version",
]


def __getattr__(name: str) -> ModuleType:
    if name not in ("torch", "jax"):
        raise AttributeError(f"module 'kf' has no attribute {name!r}")
    return importlib.import_module(f"kf.{name}")
