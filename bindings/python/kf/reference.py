"""A Python function as a task's reference."""

import ctypes
import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy

from kf.arrays import EXTRA_FLOATS, numpy_type
from kf.errors import BadInputError
from kf.library import ReferenceCall
from kf.task import Task


class Reference:
    """Calls function(*inputs) with NumPy arrays and numbers, and stores the outputs that it returns.

    Keyword-only parameters that are named after sizes receive those.
    """

    def __init__(self, function: Callable[..., Any], task: Task) -> None:
        self._function = function
        self._task = task
        self._outputs = [each.name for each in task.arguments if each.access != "in"]
        try:
            parameters = list(inspect.signature(function).parameters.values())
        except ValueError:  # Some functions that are written in C have no signature.
            parameters = []
        self._wanted_sizes = {each.name for each in parameters if each.kind == each.KEYWORD_ONLY}

    def __call__(self, call: ReferenceCall) -> None:
        sizes = tuple(call.sizes[: call.size_count])
        shapes = self._task.argument_shapes(sizes)
        arrays, inputs = {}, []
        for index, argument in enumerate(self._task.arguments):
            memory = (ctypes.c_char * call.argument_bytes[index]).from_address(call.arguments[index])
            array = numpy.frombuffer(memory, numpy_type(argument.type)).reshape(shapes[argument.name])
            arrays[argument.name] = array
            if argument.access != "out":
                # A copy, because kf's memory is gone after the call.
                copy = array.astype(numpy.float32 if argument.type in EXTRA_FLOATS else array.dtype)
                inputs.append(copy.item() if argument.is_scalar else copy)
        named = zip(self._task.size_names, sizes, strict=True)
        returned = self._function(
            *inputs, **{name: size for name, size in named if name in self._wanted_sizes}
        )
        for name, value in self._by_name(returned).items():
            _store(name, value, arrays[name])

    def _by_name(self, returned: Any) -> Mapping[str, Any]:
        if not isinstance(returned, Mapping):
            values = returned if isinstance(returned, tuple) else (returned,)
            fits = returned is not None and len(values) == len(self._outputs)
            returned = dict(zip(self._outputs, values, strict=True)) if fits else {}
        if set(returned) != set(self._outputs):
            raise BadInputError(f"the reference must return {', '.join(self._outputs)}")
        return dict(returned)


def _store(name: str, value: Any, target: Any) -> None:
    array = numpy.asarray(value)
    if array.shape != target.shape and not array.size == target.size == 1:
        raise BadInputError(
            f"the reference returned the shape {list(array.shape)} for {name}, not {list(target.shape)}"
        )
    with numpy.errstate(over="ignore"):
        target[...] = array
