"""kf's types in NumPy, which is imported only by those who need it."""

import importlib
from typing import Any

from kf.task import TYPE_NAMES

# NumPy lacks these; ml_dtypes adds them.
EXTRA_FLOATS = ("bf16", "e4m3", "e5m2")


def numpy_type(name: str) -> Any:
    numpy = importlib.import_module("numpy")
    owner = importlib.import_module("ml_dtypes") if name in EXTRA_FLOATS else None
    return numpy.dtype(getattr(owner, TYPE_NAMES[name]) if owner else TYPE_NAMES[name])
