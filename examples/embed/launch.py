"""launch.c through ctypes alone: tunes a kernel, then launches the winner on an OpenCL queue.

python3 launch.py scale.json [PATH/TO/libkf.so]
"""

import ctypes as c
import json
import sys
from typing import Any

COUNT = 65536
CL_DEVICE_TYPE_ALL, CL_MEM_READ_WRITE, CL_MEM_COPY_HOST_PTR = 0xFFFFFFFF, 1, 32
Progress = c.CFUNCTYPE(c.c_int32, c.c_void_p, c.c_char_p)


class Callbacks(c.Structure):
    """The start of kf_callbacks. Members that a struct leaves out count as null."""

    _fields_ = [("struct_size", c.c_size_t), ("user_data", c.c_void_p), ("progress", Progress)]


class Call(c.Structure):
    _fields_ = [
        ("struct_size", c.c_size_t),
        ("size_count", c.c_size_t),
        ("sizes", c.POINTER(c.c_int64)),
        ("argument_count", c.c_size_t),
        ("arguments", c.POINTER(c.c_void_p)),
        ("scratch", c.c_void_p),
        ("scratch_bytes", c.c_size_t),
        ("stream", c.c_void_p),
    ]


kf = c.CDLL(sys.argv[2] if len(sys.argv) > 2 else "libkf.so.0")
kf.kf_error_message.restype = kf.kf_result_json.restype = c.c_char_p
cl = c.CDLL("libOpenCL.so.1")
cl.clCreateContext.restype = cl.clCreateCommandQueue.restype = cl.clCreateBuffer.restype = c.c_void_p


def call(function: Any, *arguments: object) -> None:
    error = c.c_void_p()
    if function(*arguments, c.byref(error)) != 0:
        message = kf.kf_error_message(error).decode()
        kf.kf_error_destroy(error)
        sys.exit(message)


def create(function: Any, *arguments: object) -> c.c_void_p:
    handle = c.c_void_p()
    call(function, *arguments, c.byref(handle))
    return handle


def take_json(result: c.c_void_p) -> Any:
    document = json.loads(kf.kf_result_json(result))
    kf.kf_result_destroy(result)
    return document


def open_queue() -> tuple[c.c_void_p, c.c_void_p]:
    platform, device = c.c_void_p(), c.c_void_p()
    if cl.clGetPlatformIDs(1, c.byref(platform), None) or cl.clGetDeviceIDs(
        platform, c.c_uint64(CL_DEVICE_TYPE_ALL), 1, c.byref(device), None
    ):
        sys.exit("there is no OpenCL device")
    opencl = c.c_void_p(cl.clCreateContext(None, 1, c.byref(device), None, None, None))
    return opencl, c.c_void_p(cl.clCreateCommandQueue(opencl, device, c.c_uint64(0), None))


def launch(kernel: c.c_void_p) -> None:
    opencl, queue = open_queue()
    values = (c.c_float * COUNT)(*range(COUNT))
    size = c.c_size_t(c.sizeof(values))
    x = c.c_void_p(cl.clCreateBuffer(opencl, c.c_uint64(CL_MEM_COPY_HOST_PTR), size, values, None))
    y = c.c_void_p(cl.clCreateBuffer(opencl, c.c_uint64(CL_MEM_READ_WRITE), size, None, None))
    a = c.c_float(3)
    sizes = (c.c_int64 * 1)(COUNT)
    request = Call(c.sizeof(Call), 1, sizes, 3, (c.c_void_p * 3)(x, y, c.addressof(a)), None, 0, queue)

    call(kf.kf_kernel_attach, kernel, queue)
    call(kf.kf_kernel_prepare, kernel, sizes, c.c_size_t(1), None)
    call(kf.kf_kernel_launch, kernel, c.byref(request))
    cl.clEnqueueReadBuffer(queue, y, True, c.c_size_t(0), size, values, 0, None, None)
    print(json.dumps(take_json(create(kf.kf_kernel_explain, kernel, c.byref(request)))))
    print(f"y[100] = {values[100]:g}")


def main() -> None:
    phases: dict[str, None] = {}

    def note_phase(_user_data: object, progress: bytes) -> int:
        phases[json.loads(progress)["phase"]] = None
        return 0

    context = create(kf.kf_context_create, b'{"device": "opencl:0"}')
    task = create(kf.kf_task_load, context, sys.argv[1].encode())
    callbacks = Callbacks(c.sizeof(Callbacks), None, Progress(note_phase))
    result = take_json(create(kf.kf_optimize, context, task, b'{"evaluations": 3}', c.byref(callbacks)))
    print(f"speedup {result['speedup']:.2f}, after {', '.join(phases)}")

    kernel = create(kf.kf_kernel_create, context, task, None)
    launch(kernel)
    kf.kf_kernel_destroy(kernel)
    kf.kf_task_destroy(task)
    kf.kf_context_destroy(context)


if __name__ == "__main__":
    main()
