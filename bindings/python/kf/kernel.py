"""Launches a task's winners in this process."""

import ctypes
import numbers
from collections.abc import Mapping, Sequence
from ctypes import c_size_t, c_void_p
from typing import Any

from kf import dlpack
from kf.arrays import numpy_type
from kf.errors import BadInputError
from kf.library import Call, Handle, Json, call, call_for_json, encode, new_context, size_array
from kf.task import Argument, Sizes, Task, TaskLike, as_task


class Launcher:
    """A kernel, loaded for one device and one set of sizes. It trusts the addresses that it is given."""

    def __init__(self, handle: Handle, sizes: Sizes, argument_count: int) -> None:
        self._handle = handle
        self._sizes = size_array(sizes)
        self._addresses = c_void_p * argument_count
        needed = c_size_t()
        call("kf_kernel_prepare", self._handle, self._sizes, c_size_t(len(self._sizes)), ctypes.byref(needed))
        self.scratch_bytes = needed.value

    def launch(self, addresses: Sequence[int | None], scratch: int | None, stream: int | None) -> None:
        call("kf_kernel_launch", self._handle, self._call(self._addresses(*addresses), scratch, stream))

    def explain(self) -> Json:
        """Whether these sizes get a winner or the starting kernel, and why."""
        return call_for_json("kf_kernel_explain", self._handle, self._call(None, None, None))

    def _call(self, addresses: Any, scratch: int | None, stream: int | None) -> object:
        count = len(addresses) if addresses is not None else 0
        where = (scratch, self.scratch_bytes if scratch else 0, stream)
        return ctypes.byref(
            Call(ctypes.sizeof(Call), len(self._sizes), self._sizes, count, addresses, *where)
        )


class Kernel:
    """The winners in the archive or a lock file, and the starting kernel for every other call.

    The options are those of kf_kernel_create. Keep it for as long as a CUDA graph holds its launches.
    """

    def __init__(self, task: TaskLike, **options: object) -> None:
        self.task: Task = as_task(task)
        self._options = options
        self._handles: dict[str, Handle] = {}
        self._launchers: dict[tuple[str, Sizes], Launcher] = {}

    def prepare(self, sizes: Sizes | Mapping[str, int], device: str) -> Launcher:
        """Compiles and loads, the first time. `device` is where the tensors are: `cuda:N` or `cpu`."""
        if isinstance(sizes, Mapping):
            sizes = self.task.find_sizes({}, sizes)
        # A search in the background may have found a winner since the last time.
        if (device, sizes) not in self._launchers or self._options.get("on_miss") == "tune":
            self._launchers[device, sizes] = Launcher(self._handle(device), sizes, len(self.task.arguments))
        return self._launchers[device, sizes]

    def __call__(
        self,
        *arguments: object,
        sizes: Mapping[str, int] | None = None,
        stream: int = 0,
        scratch: object = None,
    ) -> None:
        """Takes the task's arguments in order, outputs included: DLPack tensors, and numbers for scalars.

        Scalars at the end may be left out. On CUDA the launch is queued on `stream`, and a kernel that needs
        work memory takes it from `scratch`, a u8 tensor.
        """
        declared = self.task.arguments
        missing = [each for each in declared[len(arguments) :] if not each.is_scalar]
        if missing or len(arguments) > len(declared):
            names = ", ".join(each.name for each in declared)
            raise BadInputError(f"{self.task.name} takes ({names}), but got {len(arguments)} arguments")
        given = {each.name: value for each, value in zip(declared, arguments, strict=False)}
        views = {each.name: _view(each, given[each.name], stream) for each in declared if not each.is_scalar}
        devices = {view.device for view in views.values()}
        if len(devices) != 1:
            raise BadInputError(f"{self.task.name}: the tensors are on {' and '.join(sorted(devices))}")
        device = devices.pop()
        shapes = {name: view.shape for name, view in views.items()}
        launcher = self.prepare(self.task.find_sizes(shapes, sizes), device)
        work = _scratch_view(scratch, launcher.scratch_bytes, device, stream)
        scalars = Scalars(self.task, given)
        addresses = [
            scalars.address(each.name) if each.is_scalar else views[each.name].address for each in declared
        ]
        launcher.launch(addresses, work.address if work else None, stream)

    def _handle(self, device: str) -> Handle:
        if device not in self._handles:
            # Host memory goes to an OpenCL device.
            options = (
                {"host_memory": True, "device": "opencl"} | self._options
                if device == "cpu"
                else self._options | {"device": device}
            )
            handle = Handle("kernel", "kf_kernel_create", new_context(), self.task.handle, encode(options))
            self._handles.setdefault(device, handle)
        return self._handles[device]


class Scalars:
    """Scalar arguments in host memory, each in its declared type. None stands for the task's value."""

    def __init__(self, task: Task, values: Mapping[str, object]) -> None:
        self._memory = {
            each.name: _scalar_memory(each, values[each.name])
            for each in task.arguments
            if each.is_scalar and values.get(each.name) is not None
        }

    def address(self, name: str) -> int | None:
        return ctypes.addressof(self._memory[name]) if name in self._memory else None


def _scalar_memory(argument: Argument, value: object) -> ctypes.Array[ctypes.c_char]:
    dtype = numpy_type(argument.type)
    is_whole = dtype.kind in "iub"
    if not isinstance(value, numbers.Integral if is_whole else numbers.Real):
        raise BadInputError(f"{argument.name} must be a {'whole ' * is_whole}number, not {value!r}")
    number = int(value) if isinstance(value, numbers.Integral) else value
    try:
        return ctypes.create_string_buffer(dtype.type(number).tobytes())
    except OverflowError as error:
        raise BadInputError(f"{argument.name}: {value} does not fit {argument.type}") from error


def _view(argument: Argument, tensor: object, stream: int) -> dlpack.View:
    view = dlpack.view(argument.name, tensor, stream)
    if view.type != argument.type:
        raise BadInputError(f"{argument.name} must hold {argument.type}, not {view.type}")
    if view.is_read_only and argument.access != "in":
        raise BadInputError(f"{argument.name} is an output, but the tensor is read-only")
    return view


def _scratch_view(scratch: object, needed: int, device: str, stream: int) -> dlpack.View | None:
    if device == "cpu" or needed == 0:
        return None
    view = None if scratch is None else dlpack.view("scratch", scratch, stream)
    if (
        view is None
        or (view.type, view.device, len(view.shape)) != ("u8", device, 1)
        or view.shape[0] < needed
    ):
        raise BadInputError(f"this kernel needs `scratch`: a flat u8 tensor of {needed} bytes on {device}")
    return view
