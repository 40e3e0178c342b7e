"""A task's winners as an XLA FFI call."""

import functools
import importlib.util
import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from kf.errors import BadInputError, MissingError

if importlib.util.find_spec("jax") is None:
    raise MissingError("kf.jax needs JAX: pip install 'kf[jax]'")

import jax
import numpy

from kf import xla
from kf.arrays import numpy_type
from kf.kernel import Kernel, Scalars
from kf.result import Result
from kf.task import Sizes

__all__ = ["function"]

_TARGET = "kf_launch"


class _Call:
    """A kernel at given sizes and scalar values. XLA may run it for as long as the process lives."""

    def __init__(self, kernel: Kernel, sizes: Sizes, scalars: Mapping[str, object]) -> None:
        self._kernel, self._sizes = kernel, sizes
        self._scalars = Scalars(kernel.task, scalars)
        buffers = [each for each in kernel.task.arguments if not each.is_scalar]
        self._read = [each.name for each in buffers if each.access != "out"]
        self._written = [each.name for each in buffers if each.access != "in"]
        self._is_gpu = jax.default_backend() == "gpu"
        # Compiled here, so that an error is raised while tracing, and the scratch memory's size is known.
        first = kernel.prepare(sizes, "cuda:0" if self._is_gpu else "cpu")
        self._launchers = {"cuda:0" if self._is_gpu else "cpu": first}
        self._scratch_bytes = first.scratch_bytes if self._is_gpu else 0
        shapes = kernel.task.argument_shapes(sizes)
        results = [
            jax.ShapeDtypeStruct(shapes[each.name], numpy_type(each.type))
            for each in buffers
            if each.access != "in"
        ]
        self._ffi = jax.ffi.ffi_call(
            _TARGET,
            [*results, jax.ShapeDtypeStruct((self._scratch_bytes,), numpy.uint8)],
            input_output_aliases={
                self._read.index(name): self._written.index(name) for name in {*self._read} & {*self._written}
            },
            vmap_method="sequential",
        )
        self._number = next(_numbers)
        _calls[self._number] = self

    def __call__(self, *arrays: Any) -> Any:
        results = self._ffi(*arrays, call=numpy.int64(self._number))[:-1]
        return results[0] if len(results) == 1 else tuple(results)

    def execute(self, invocation: xla.Invocation, is_gpu: bool) -> None:
        device = f"cuda:{invocation.device_ordinal()}" if is_gpu else "cpu"
        if device not in self._launchers:
            self._launchers[device] = self._kernel.prepare(self._sizes, device)
        launcher = self._launchers[device]
        if is_gpu and launcher.scratch_bytes > self._scratch_bytes:
            raise BadInputError(
                f"the winner for {device} needs more scratch memory than that for the default device"
            )
        places = dict(zip(self._read, invocation.arguments, strict=True))
        places |= zip(self._written, invocation.results, strict=False)
        addresses = [
            self._scalars.address(each.name) if each.is_scalar else places[each.name]
            for each in self._kernel.task.arguments
        ]
        scratch = invocation.results[-1] if self._scratch_bytes else None
        launcher.launch(addresses, scratch, invocation.stream() if is_gpu else None)


_calls: dict[int, _Call] = {}
_numbers = itertools.count()


@functools.cache
def _register(platform: str) -> object:
    handler = xla.make_handler(lambda each: _calls[each.attribute].execute(each, platform == "CUDA"))
    jax.ffi.register_ffi_target(_TARGET, jax.ffi.pycapsule(handler), platform=platform)
    return handler


def _with_gradient(call: _Call, function: Callable[..., Any]) -> Any:
    differentiable = jax.custom_vjp(lambda *arrays: call(*arrays))
    differentiable.defvjp(
        lambda *arrays: (call(*arrays), arrays),
        lambda arrays, cotangents: jax.vjp(function, *arrays)[1](cotangents),
    )
    return differentiable


def function(
    kernel: Kernel | Result,
    *,
    gradient: Callable[..., Any] | None = None,
    sizes: Mapping[str, int] | None = None,
) -> Callable[..., Any]:
    """Takes the task's inputs in order, and returns its `out` and `inout` buffers.

    Scalars are Python numbers. `gradient` computes the same in JAX, and is what jax.grad differentiates.
    `sizes` gives those that the inputs' shapes do not show.
    """
    loaded = kernel.kernel() if isinstance(kernel, Result) else kernel
    task = loaded.task
    inputs = [each for each in task.arguments if each.access != "out"]
    calls: dict[tuple[object, ...], _Call] = {}
    for platform in ("cpu", "CUDA"):
        _register(platform)

    def split(values: Sequence[Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        if len(values) > len(inputs) or not all(each.is_scalar for each in inputs[len(values) :]):
            raise BadInputError(
                f"{task.name} takes ({', '.join(each.name for each in inputs)}), not {len(values)} values"
            )
        arrays, scalars = {}, {}
        for argument, value in zip(inputs, values, strict=False):
            if argument.is_scalar and isinstance(value, jax.Array):
                raise BadInputError(f"{argument.name} must be a Python number; under jit, make it static")
            if argument.is_scalar:
                scalars[argument.name] = value
                continue
            arrays[argument.name] = array = jax.numpy.asarray(value)
            if array.dtype != numpy_type(argument.type):
                raise BadInputError(
                    f"{argument.name} must hold {numpy_type(argument.type)}, not {array.dtype}"
                )
        return arrays, scalars

    def call(*values: Any) -> Any:
        arrays, scalars = split(values)
        found = task.find_sizes({name: array.shape for name, array in arrays.items()}, sizes)
        key = (found, *scalars.items())
        if key not in calls:
            calls[key] = _Call(loaded, found, scalars)
        if gradient is None:
            return calls[key](*arrays.values())

        def of_arrays(*changed: Any) -> Any:
            named = scalars | dict(zip(arrays, changed, strict=True))
            return gradient(*(named[each.name] for each in inputs[: len(values)]))

        return _with_gradient(calls[key], of_arrays)(*arrays.values())

    for each in task.arguments:
        if not each.is_scalar and jax.dtypes.canonicalize_dtype(numpy_type(each.type)) != numpy_type(
            each.type
        ):
            raise BadInputError(f"{each.name} is {each.type}, which JAX has only with jax_enable_x64")
    return call
