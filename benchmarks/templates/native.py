"""Calls into NVIDIA's C libraries."""

import ctypes

import torch
from cases import BenchmarkError


class Library:
    """A shared library whose functions return 0 on success. A plain int passes as a C int."""

    def __init__(self, name: str) -> None:
        self._library = ctypes.CDLL(name)

    def attempt(self, function: str, *arguments: object) -> int:
        return int(getattr(self._library, function)(*arguments))

    def call(self, function: str, *arguments: object) -> None:
        if status := self.attempt(function, *arguments):
            raise BenchmarkError(f"{function} returned status {status}")

    def create(self, function: str, *arguments: object) -> ctypes.c_void_p:
        """For functions whose first parameter receives a handle."""
        handle = ctypes.c_void_p()
        self.call(function, ctypes.byref(handle), *arguments)
        return handle


def address(tensor: torch.Tensor) -> ctypes.c_void_p:
    return ctypes.c_void_p(tensor.data_ptr())


def current_stream() -> ctypes.c_void_p:
    return ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
