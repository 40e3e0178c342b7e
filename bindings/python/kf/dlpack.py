"""Reads any framework's tensor through DLPack, without a copy."""

import ctypes
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p, py_object
from dataclasses import dataclass
from typing import Any

from kf.errors import BadInputError
from kf.task import Shape

_CPU, _CUDA, _CUDA_HOST = 1, 2, 3
_DEFAULT_STREAM = 1
_READ_ONLY = 1
_TYPES = {
    **{(0, bits): f"i{bits}" for bits in (8, 16, 32, 64)},
    **{(1, bits): f"u{bits}" for bits in (8, 16, 32, 64)},
    **{(2, bits): f"f{bits}" for bits in (16, 32, 64)},
    (4, 16): "bf16",
    (6, 8): "bool",
    (10, 8): "e4m3",
    (12, 8): "e5m2",
}


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("rank", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


class _VersionedTensor(ctypes.Structure):
    _fields_ = (
        ("version", c_int32 * 2),
        ("manager", c_void_p),
        ("deleter", c_void_p),
        ("flags", c_uint64),
        ("tensor", _Tensor),
    )


_capsule_name = ctypes.PYFUNCTYPE(c_char_p, py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


@dataclass(frozen=True)
class View:
    address: int
    type: str
    shape: Shape
    device: str  # cpu or cuda:N
    is_read_only: bool
    capsule: object  # Keeps the memory, and hands it back when it goes.


def _export(name: str, tensor: Any, stream: int) -> object:
    if not hasattr(tensor, "__dlpack__"):
        raise BadInputError(f"{name} must be a tensor that supports DLPack, not a {type(tensor).__name__}")
    kind = tensor.__dlpack_device__()[0]
    if kind not in (_CPU, _CUDA, _CUDA_HOST):
        raise BadInputError(f"{name} is neither in host memory nor on a CUDA device")
    # The owner makes our stream wait for its own work on the tensor.
    ordering = {"stream": stream or _DEFAULT_STREAM} if kind == _CUDA else {}
    try:
        return tensor.__dlpack__(max_version=(1, 0), **ordering)
    except TypeError:
        return tensor.__dlpack__(**ordering)


def view(name: str, tensor: object, stream: int) -> View:
    """`name` is for messages, and `stream` the CUDA stream on which the memory will be used."""
    capsule = _export(name, tensor, stream)
    kind = _capsule_name(capsule)
    address = _capsule_pointer(capsule, kind)
    versioned = _VersionedTensor.from_address(address) if kind == b"dltensor_versioned" else None
    raw = versioned.tensor if versioned is not None else _Tensor.from_address(address)
    shape = tuple(raw.shape[: raw.rank])
    step = 1
    for axis in reversed(range(raw.rank if raw.strides and all(shape) else 0)):
        if shape[axis] > 1 and raw.strides[axis] != step:
            raise BadInputError(f"{name} must be contiguous and row-major")
        step *= shape[axis]
    return View(
        (raw.data or 0) + raw.byte_offset,
        _TYPES.get((raw.code, raw.bits * raw.lanes), "another type"),
        shape,
        f"cuda:{raw.device_id}" if raw.device_type == _CUDA else "cpu",
        versioned is not None and bool(versioned.flags & _READ_ONLY),
        capsule,
    )
