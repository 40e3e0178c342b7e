"""A host application in ctypes: it owns the context, buffers and streams, and launches through kf.h."""

import contextlib
import ctypes as c
import functools
import json
import subprocess

import numpy as np
from conftest import BUILD

Pointer = c.c_void_p


def typed(arguments):
    """Python's integers stand for handles and sizes, which are as wide as a pointer."""
    return [Pointer(each) if isinstance(each, int) else each for each in arguments]


def made_by(function, *arguments, last=()):
    """Calls a function whose last parameters, but for `last`, include the place for its result."""
    handle = Pointer()
    function(*arguments, c.byref(handle), *last)
    return handle.value


class OpenCl:
    language, suffix = "opencl", ".cl"

    def __init__(self):
        self.api = c.CDLL("libOpenCL.so.1")
        platform = made_by(self.call, "clGetPlatformIDs", 1, last=[None])
        self.device = Pointer(made_by(self.call, "clGetDeviceIDs", platform, 0xFFFFFFFF, 1, last=[None]))
        self.context = self.create("clCreateContext", None, 1, c.byref(self.device), None, None)
        self.stream = self.new_stream()

    def call(self, name, *arguments):
        assert (status := getattr(self.api, name)(*typed(arguments))) == 0, (name, status)

    def create(self, name, *arguments):
        function, status = getattr(self.api, name), c.c_int()
        function.restype = Pointer
        handle = function(*typed(arguments), c.byref(status))
        assert status.value == 0, (name, status.value)
        return handle

    def new_stream(self, out_of_order=False):
        return self.create("clCreateCommandQueue", self.context, self.device, int(out_of_order))

    def upload(self, array):
        return self.create("clCreateBuffer", self.context, 1 | 32, array.nbytes, array.ctypes.data)

    def view(self, buffer, offset, size):
        return self.create("clCreateSubBuffer", buffer, 0, 0x1220, (c.c_size_t * 2)(offset, size))

    def download(self, buffer, count, dtype, stream=None):
        array, queue = np.empty(count, dtype), stream or self.stream
        self.call("clFinish", queue)
        self.call("clEnqueueReadBuffer", queue, buffer, 1, 0, array.nbytes, array.ctypes.data, 0, None, None)
        return array

    def build(self, folder, launcher):
        flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-fPIC", "-shared"]
        command = ["cc", *flags, launcher["sources"][0]["file"], "-o", "built.so", "-lOpenCL", "-lm"]
        subprocess.run(command, cwd=folder, check=True)
        return folder / "built.so"


class Cuda:
    language, suffix = "cuda", ".cu"

    def __init__(self):
        self.api = c.CDLL("libcuda.so.1")
        self.call("cuInit", 0)
        self.context = Pointer()
        self.call("cuDevicePrimaryCtxRetain", c.byref(self.context), 0)
        self.stream = self.new_stream()

    def call(self, name, *arguments):
        assert (status := getattr(self.api, name)(*typed(arguments))) == 0, (name, status)

    def new_stream(self, out_of_order=False):
        self.call("cuCtxSetCurrent", self.context)
        return made_by(self.call, "cuStreamCreate", last=[1])

    def upload(self, array):
        buffer = made_by(self.call, "cuMemAlloc_v2", last=[array.nbytes])
        self.call("cuMemcpyHtoDAsync_v2", buffer, array.ctypes.data, array.nbytes, self.stream)
        self.call("cuStreamSynchronize", self.stream)
        return buffer

    def view(self, buffer, offset, size):
        return buffer + offset

    def download(self, buffer, count, dtype, stream=None):
        array = np.empty(count, dtype)
        self.call("cuMemcpyDtoHAsync_v2", array.ctypes.data, buffer, array.nbytes, stream or self.stream)
        self.call("cuStreamSynchronize", stream or self.stream)
        return array

    @contextlib.contextmanager
    def capture(self):
        """Yields a function that replays what was captured, in the mode that forbids the most."""
        executable = Pointer()
        self.call("cuStreamBeginCapture_v2", self.stream, 0)
        try:
            yield lambda: self.call("cuGraphLaunch", executable, self.stream)
        finally:
            graph = made_by(self.call, "cuStreamEndCapture", self.stream)
        self.call("cuGraphInstantiateWithFlags", c.byref(executable), graph, 0)

    @staticmethod
    def build(folder, launcher):
        files = [source["file"] for source in launcher["sources"]]
        compiles = [
            subprocess.Popen(["nvcc", "-c", "-Xcompiler=-fPIC", *source["flags"], source["file"]], cwd=folder)
            for source in launcher["sources"]
        ]
        assert not any([process.wait() for process in compiles])  # noqa: C419
        objects = [file.replace(".cu", ".o") for file in files]
        subprocess.run(["nvcc", "-shared", *objects, "-o", "built.so"], cwd=folder, check=True)
        return folder / "built.so"


@functools.cache
def open_host(language):
    return Cuda() if language == "cuda" else OpenCl()


class KfError(Exception):
    pass


class Call(c.Structure):
    _fields_ = [
        ("struct_size", c.c_size_t),
        ("size_count", c.c_size_t),
        ("sizes", c.POINTER(c.c_int64)),
        ("argument_count", c.c_size_t),
        ("arguments", c.POINTER(Pointer)),
        ("scratch", Pointer),
        ("scratch_bytes", c.c_size_t),
        ("stream", Pointer),
    ]


class Kernel:
    """A kf_kernel. An argument is a buffer's handle, a ctypes scalar, or None."""

    def __init__(self, host, task, **options):
        self.host = host
        self.library = c.CDLL(str(BUILD / "lib/libkf.so"))
        self.library.kf_error_message.restype = self.library.kf_result_json.restype = c.c_char_p
        context = made_by(self.call, "kf_context_create", None)
        loaded = made_by(self.call, "kf_task_load", context, str(task).encode())
        options = json.dumps({"archive": task.parent / "archive.db", **options}, default=str).encode()
        self.handle = made_by(self.call, "kf_kernel_create", context, loaded, options)
        self.library.kf_task_destroy(Pointer(loaded))
        self.library.kf_context_destroy(Pointer(context))
        if host:
            self.call("kf_kernel_attach", self.handle, host.stream)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.library.kf_kernel_destroy(Pointer(self.handle))

    def call(self, name, *arguments):
        error = Pointer()
        if status := getattr(self.library, name)(*typed(arguments), c.byref(error)):
            raise KfError(f"{status}: {self.library.kf_error_message(error).decode()}")

    def ask(self, name, *arguments):
        return json.loads(
            self.library.kf_result_json(Pointer(made_by(self.call, name, self.handle, *arguments)))
        )

    def describe(self, sizes, arguments, scratch=(None, 0), stream=None):
        handles = [c.addressof(each) if hasattr(each, "value") else each for each in arguments or []]
        listed = (Pointer * len(handles))(*handles) if arguments else None
        stream = stream or (self.host and self.host.stream)
        sizes = (c.c_int64 * len(sizes))(*sizes)
        return c.byref(Call(c.sizeof(Call), len(sizes), sizes, len(handles), listed, *scratch, stream))

    def prepare(self, *sizes):
        return (
            made_by(self.call, "kf_kernel_prepare", self.handle, (c.c_int64 * len(sizes))(*sizes), len(sizes))
            or 0
        )

    def launch(self, *call):
        self.call("kf_kernel_launch", self.handle, self.describe(*call))

    def explain(self, *call):
        return self.ask("kf_kernel_explain", self.describe(*call))

    def report(self):
        return self.ask("kf_kernel_report")

    def wait(self, seconds):
        self.call("kf_kernel_wait", self.handle, c.c_double(seconds))


class Exported:
    """What kf export wrote, compiled, behind the same calls as a Kernel."""

    def __init__(self, host, folder, launcher):
        self.host, self.name = host, launcher["name"]
        self.library = c.CDLL(str(host.build(folder, launcher)))
        self.handle = Pointer()
        queue = [host.stream] if host.language == "opencl" else []
        assert self.function("create", c.c_int)(c.byref(self.handle), *typed(queue)) == 0

    def function(self, name, result):
        function = getattr(self.library, f"{self.name}_{name}")
        function.restype = result
        return function

    def prepare(self, *sizes):
        return self.function("scratch_bytes", c.c_size_t)(self.handle, *map(c.c_int64, sizes))

    def launch(self, sizes, arguments, scratch=(None, 0), stream=None):
        rest = typed([*arguments, *scratch, stream or self.host.stream])
        if status := self.function("launch", c.c_int)(self.handle, *map(c.c_int64, sizes), *rest):
            raise KfError(f"status {status}")

    def explain(self, sizes, arguments, scratch=(None, 0)):
        rest = typed([*arguments, *scratch])
        text = self.function("explain", c.c_char_p)(self.handle, *map(c.c_int64, sizes), *rest)
        return {"kernel": text.decode().split()[0]}
