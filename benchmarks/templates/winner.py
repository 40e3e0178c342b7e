"""Runs a kf winner on PyTorch's tensors, from the source and the launch plan that `kf optimize` prints."""

import ctypes
import math
import struct
from typing import Any

import torch
from cases import BenchmarkError
from cuda.bindings import nvrtc
from native import Library, address, current_stream
from tuning import Winner

# By kf::DataType and kf::PlannedArgument::Kind.
TYPE_BYTES = (8, 4, 2, 2, 1, 1, 8, 4, 2, 1, 8, 4, 2, 1, 1)
BUFFER, NULL, SCALAR, STRUCTURE, LOCAL, TENSOR_MAP = range(6)

# From cuda.h. A tensor map only moves bits, so any type of the right width will do.
MAP_TYPES = {1: 0, 2: 1, 4: 2, 8: 4}
MAP_SWIZZLES = {0: 0, 32: 1, 64: 2, 128: 3}
MAP_L2_PROMOTION_256B = 3
MAP_BYTES = 128
FUNCTION_MAX_DYNAMIC_SHARED, FUNCTION_LARGE_CLUSTERS = 8, 14
LAUNCH_CLUSTER = 4
LAUNCH_FLAGS = {"cooperative": 2, "overlap": 6}
MOST_PARAMETER_BYTES = 4096


class LaunchAttribute(ctypes.Structure):
    _fields_ = (("id", ctypes.c_uint64), ("value", ctypes.c_uint * 16))


class LaunchConfig(ctypes.Structure):
    _fields_ = (
        ("grid", ctypes.c_uint * 3),
        ("block", ctypes.c_uint * 3),
        ("shared_bytes", ctypes.c_uint),
        ("stream", ctypes.c_void_p),
        ("attributes", ctypes.POINTER(LaunchAttribute)),
        ("attribute_count", ctypes.c_uint),
    )


def compile_kernels(build: dict[str, Any], kernels: list[str]) -> tuple[bytes, dict[str, bytes]]:
    """The cubin, and each kernel's name in it."""
    major, minor = torch.cuda.get_device_capability()
    target = f"--gpu-architecture=sm_{major}{minor}{'a' if major >= 9 else ''}"
    flags = [flag.encode() for flag in (target, "-std=c++17", *build["flags"])]
    _, program = nvrtc.nvrtcCreateProgram(build["source"].encode(), b"winner.cu", 0, [], [])
    for kernel in kernels:
        nvrtc.nvrtcAddNameExpression(program, kernel.encode())
    if nvrtc.nvrtcCompileProgram(program, len(flags), flags)[0] != nvrtc.nvrtcResult.NVRTC_SUCCESS:
        log = bytes(nvrtc.nvrtcGetProgramLogSize(program)[1])
        nvrtc.nvrtcGetProgramLog(program, log)
        raise BenchmarkError(f"the winner does not compile: {log.decode(errors='replace')}")
    cubin = bytes(nvrtc.nvrtcGetCUBINSize(program)[1])
    nvrtc.nvrtcGetCUBIN(program, cubin)
    names = {kernel: nvrtc.nvrtcGetLoweredName(program, kernel.encode())[1] for kernel in kernels}
    nvrtc.nvrtcDestroyProgram(program)
    return cubin, names


class LoadedWinner:
    """Calling it enqueues the whole plan on PyTorch's current stream."""

    def __init__(self, winner: Winner, arguments: dict[str, torch.Tensor]) -> None:
        self._plan = plan = winner["plan"]
        if plan["constants"] or any(launch["repeat"] != 1 for launch in plan["launches"]):
            raise BenchmarkError("the benchmark cannot run a plan with `constant` or `repeat`")
        self._driver = Library("libcuda.so.1")
        self._buffers = dict(arguments)
        for scratch in plan["scratch"]:
            size = scratch["count"] * TYPE_BYTES[scratch["type"]]
            self._buffers[scratch["name"]] = torch.full((size,), 0xFF, dtype=torch.uint8, device="cuda")
        self._maps = {recipe["name"]: self._encode_map(recipe) for recipe in plan["tensor_maps"]}
        cubin, names = compile_kernels(winner["build"], [launch["kernel"] for launch in plan["launches"]])
        module = self._driver.create("cuModuleLoadData", cubin)
        self._launches = []
        for launch in plan["launches"]:
            function = self._driver.create("cuModuleGetFunction", module, names[launch["kernel"]])
            values = [self._argument_bytes(argument) for argument in launch["arguments"]]
            parameters = (ctypes.c_char_p * len(values))(*values)
            self._launches.append((self._configure(function, launch), function, parameters))

    def __call__(self) -> None:
        for name in self._plan["zeroed"]:
            buffer = self._buffers[name]
            self._driver.call(
                "cuMemsetD8Async", address(buffer), 0, ctypes.c_size_t(buffer.nbytes), current_stream()
            )
        for config, function, parameters in self._launches:
            config.stream = current_stream()
            self._driver.call("cuLaunchKernelEx", ctypes.byref(config), function, parameters, None)

    def _encode_map(self, recipe: dict[str, Any]) -> bytes:
        width, rank = TYPE_BYTES[recipe["type"]], len(recipe["dims"])
        # The driver wants the innermost axis first, without its stride, and the map on an aligned address.
        dims = (ctypes.c_uint64 * rank)(*recipe["dims"][::-1])
        strides = (ctypes.c_uint64 * rank)(*(stride * width for stride in recipe["strides"][-2::-1]))
        box, steps = (ctypes.c_uint32 * rank)(*recipe["box"][::-1]), (ctypes.c_uint32 * rank)(*[1] * rank)
        space = ctypes.create_string_buffer(2 * MAP_BYTES)
        aligned = ctypes.c_void_p((ctypes.addressof(space) + MAP_BYTES - 1) & -MAP_BYTES)
        tensor = (MAP_TYPES[width], rank, address(self._buffers[recipe["buffer"]]), dims, strides)
        modes = (0, MAP_SWIZZLES[recipe["swizzle_bytes"]], MAP_L2_PROMOTION_256B, 0)
        self._driver.call("cuTensorMapEncodeTiled", aligned, *tensor, box, steps, *modes)
        return ctypes.string_at(aligned, MAP_BYTES)

    def _argument_bytes(self, argument: dict[str, Any]) -> bytes:
        if argument["kind"] == TENSOR_MAP:
            return self._maps[argument["name"]]
        if argument["kind"] == BUFFER:
            return struct.pack("P", self._buffers[argument["name"]].data_ptr())
        # `null` and `{}` come without bytes, and are zeros of any size.
        value = bytearray(argument["bytes"] or MOST_PARAMETER_BYTES)
        for pointer in argument["pointers"]:
            struct.pack_into("P", value, pointer["offset"], self._buffers[pointer["buffer"]].data_ptr())
        return bytes(value)

    def _configure(self, function: ctypes.c_void_p, launch: dict[str, Any]) -> LaunchConfig:
        shared_bytes, grids = launch["shared_bytes"], launch["grids"]
        self._driver.call("cuFuncSetAttribute", function, FUNCTION_MAX_DYNAMIC_SHARED, shared_bytes)
        attributes = [LaunchAttribute(number, (1,)) for flag, number in LAUNCH_FLAGS.items() if launch[flag]]
        if math.prod(launch["cluster"]) > 1:
            self._driver.call("cuFuncSetAttribute", function, FUNCTION_LARGE_CLUSTERS, 1)
            attributes.append(LaunchAttribute(LAUNCH_CLUSTER, tuple(launch["cluster"])))
        occupancy = ctypes.c_int(1)
        if len(grids) > 1:
            block = (function, math.prod(launch["block"]), ctypes.c_size_t(shared_bytes))
            self._driver.call("cuOccupancyMaxActiveBlocksPerMultiprocessor", ctypes.byref(occupancy), *block)
        grid = grids[min(max(occupancy.value, 1), len(grids)) - 1]
        listed = (LaunchAttribute * len(attributes))(*attributes)
        return LaunchConfig(tuple(grid), tuple(launch["block"]), shared_bytes, None, listed, len(listed))
