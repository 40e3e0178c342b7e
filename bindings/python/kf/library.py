"""kf.h through ctypes."""

import ctypes
import functools
import json
import os
from collections.abc import Mapping
from ctypes import CFUNCTYPE, POINTER, byref, c_char_p, c_int32, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

from kf.errors import BY_STATUS, BadInputError, Error, MissingError

Json = dict[str, Any]


class ReferenceCall(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("size_count", c_size_t),
        ("sizes", POINTER(c_int64)),
        ("argument_count", c_size_t),
        ("arguments", POINTER(c_void_p)),
        ("argument_bytes", POINTER(c_size_t)),
    )


ProgressCallback = CFUNCTYPE(c_int32, c_void_p, c_char_p)
ReferenceCallback = CFUNCTYPE(c_int32, c_void_p, POINTER(ReferenceCall))


class Callbacks(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("user_data", c_void_p),
        ("progress", ProgressCallback),
        ("reference", ReferenceCallback),
    )


class Call(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("size_count", c_size_t),
        ("sizes", POINTER(c_int64)),
        ("argument_count", c_size_t),
        ("arguments", POINTER(c_void_p)),
        ("scratch", c_void_p),
        ("scratch_bytes", c_size_t),
        ("stream", c_void_p),
    )


def library_path() -> Path:
    """The wheel's library, unless KF_LIBRARY names that of a build folder."""
    return Path(os.environ.get("KF_LIBRARY") or Path(__file__).parent / "native/lib/libkf.so.0").absolute()


@functools.cache
def library() -> ctypes.CDLL:
    try:
        loaded = ctypes.CDLL(str(library_path()))
    except OSError as error:
        remedy = "install kf's wheel, or set KF_LIBRARY to build/lib/libkf.so"
        raise MissingError(f"cannot load libkf: {error}; {remedy}") from error
    for name in ("kf_version", "kf_result_json", "kf_error_message"):
        getattr(loaded, name).restype = c_char_p
    return loaded


def version() -> str:
    return str(library().kf_version().decode())


def call(name: str, *arguments: object) -> None:
    """Calls a function whose last parameter receives the error. Numbers must be of ctypes' types."""
    error = c_void_p()
    status = getattr(library(), name)(*arguments, byref(error))
    if status != 0:
        message = library().kf_error_message(error).decode(errors="replace")
        library().kf_error_destroy(error)
        raise BY_STATUS.get(status, Error)(message)


class Handle:
    """Owns what a function of kf.h made. ctypes passes it as the pointer."""

    _destroy: Any = None

    def __init__(self, kind: str, function: str, *arguments: object) -> None:
        self._as_parameter_ = c_void_p()
        self._destroy = getattr(library(), f"kf_{kind}_destroy")
        call(function, *arguments, byref(self._as_parameter_))

    def __del__(self) -> None:
        if self._destroy is not None:
            self._destroy(self)


def new_context() -> Handle:
    return Handle("context", "kf_context_create", None)


def call_for_json(name: str, *arguments: object) -> Json:
    result = Handle("result", name, *arguments)
    document: Json = json.loads(library().kf_result_json(result))
    return document


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} cannot be written as JSON")


def encode(document: Mapping[str, object]) -> bytes:
    """JSON, which may hold paths and NumPy's numbers."""
    try:
        return json.dumps(document, default=_plain, allow_nan=False).encode()
    except (TypeError, ValueError) as error:
        raise BadInputError(str(error)) from error


def encode_path(path: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise BadInputError(f"{path!r} is not a path")
    return encoded


def size_array(sizes: tuple[int, ...]) -> ctypes.Array[c_int64]:
    return (c_int64 * len(sizes))(*sizes)
