"""The part of XLA's FFI (xla/ffi/api/c_api.h) that a handler needs, through ctypes."""

import ctypes
from collections.abc import Callable
from ctypes import CFUNCTYPE, POINTER, byref, c_char_p, c_int32, c_int64, c_size_t, c_void_p, sizeof
from typing import Any

_METADATA_EXTENSION = 1
_INTERNAL_ERROR = 13


def _structure(*members: tuple[str, Any]) -> Any:
    """Every one of XLA's starts with its size and a list of extensions."""
    fields = [("struct_size", c_size_t), ("extension", c_void_p), *members]
    return type("Structure", (ctypes.Structure,), {"_fields_": fields})


class _Extension(ctypes.Structure):
    _fields_ = (("struct_size", c_size_t), ("type", c_int32), ("next", c_void_p), ("metadata", c_void_p))


_Version = _structure(("major", c_int32), ("minor", c_int32))


class _Metadata(ctypes.Structure):
    _fields_ = (("struct_size", c_size_t), ("version", _Version), ("traits", c_int32))


_ApiFunction = CFUNCTYPE(c_void_p, c_void_p)
_Api = _structure(("version", _Version), ("internal", c_void_p), ("functions", _ApiFunction * 18))
_ERROR_CREATE, _STREAM_GET, _DEVICE_ORDINAL_GET = 0, 4, 17
_Buffer = _structure(("type", c_int32), ("data", c_void_p))
_Buffers = _structure(("size", c_int64), ("kinds", c_void_p), ("buffers", POINTER(POINTER(_Buffer))))


class _Scalar(ctypes.Structure):
    _fields_ = (("type", c_int32), ("value", POINTER(c_int64)))


_Attributes = _structure(
    ("size", c_int64), ("kinds", c_void_p), ("names", c_void_p), ("values", POINTER(POINTER(_Scalar)))
)
_Frame = _structure(
    ("api", POINTER(_Api)),
    ("context", c_void_p),
    ("stage", c_int32),
    ("arguments", _Buffers),
    ("results", _Buffers),
    ("attributes", _Attributes),
)
_NewError = _structure(("message", c_char_p), ("code", c_int32))
_StreamQuery = _structure(("context", c_void_p), ("answer", c_void_p))
_DeviceQuery = _structure(("context", c_void_p), ("answer", c_int32))


class Invocation:
    """One execution of a custom call whose only attribute is an i64."""

    def __init__(self, frame: Any) -> None:
        self._frame = frame
        self.attribute: int = frame.attributes.values[0].contents.value[0]
        self.arguments, self.results = (
            [each.buffers[index].contents.data for index in range(each.size)]
            for each in (frame.arguments, frame.results)
        )

    def stream(self) -> int | None:
        return self._ask(_STREAM_GET, _StreamQuery)

    def device_ordinal(self) -> int:
        return self._ask(_DEVICE_ORDINAL_GET, _DeviceQuery) or 0

    def _ask(self, function: int, kind: Any) -> int | None:
        query = kind(sizeof(kind), None, self._frame.context)
        if self._frame.api.contents.functions[function](byref(query)):
            raise RuntimeError("XLA did not give the call's stream or device")
        answer: int | None = query.answer
        return answer


def make_handler(execute: Callable[[Invocation], None]) -> Any:
    """A C function for jax.ffi.pycapsule. It must be kept for as long as XLA may call it."""

    def handle(pointer: Any) -> int | None:
        frame = pointer.contents
        api = frame.api.contents
        if frame.extension and _Extension.from_address(frame.extension).type == _METADATA_EXTENSION:
            metadata = _Metadata.from_address(_Extension.from_address(frame.extension).metadata)
            metadata.version = _Version(sizeof(_Version), None, 0, api.version.minor)
            metadata.traits = 0
            return None
        try:
            execute(Invocation(frame))
        except (
            BaseException
        ) as error:  # ctypes would print it, and XLA go on with outputs that were never written.
            message = f"kf: {error!r}".encode(errors="replace")
            failure: int = api.functions[_ERROR_CREATE](
                byref(_NewError(sizeof(_NewError), None, message, _INTERNAL_ERROR))
            )
            return failure
        return None

    return CFUNCTYPE(c_void_p, POINTER(_Frame))(handle)
