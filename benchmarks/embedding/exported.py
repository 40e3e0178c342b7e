"""Times an exported kernel, and compares its output with that of kf_kernel_launch."""

import ctypes as c
import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

sys.path.append(str(Path(__file__).parents[1] / "templates"))
from timing import Timer  # type: ignore[import-not-found]

TYPES = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}


def build(folder: Path, launcher: Any) -> c.CDLL:
    sources = launcher["sources"]
    commands = [["nvcc", "-c", "-Xcompiler=-fPIC", *each["flags"], each["file"]] for each in sources]
    if any([process.wait() for process in [subprocess.Popen(each, cwd=folder) for each in commands]]):  # noqa: C419
        sys.exit("the exported source does not compile")
    objects = [each["file"].replace(".cu", ".o") for each in sources]
    subprocess.run(["nvcc", "-shared", *objects, "-o", f"{launcher['name']}.so"], cwd=folder, check=True)
    return c.CDLL(str(folder / f"{launcher['name']}.so"))


def check(status: int) -> None:
    if status != 0:
        sys.exit(f"a call failed with status {status}")


def open_kernel(library: c.CDLL, task: Path, lock: Path, archive: Path) -> c.c_void_p:
    context, loaded, kernel = c.c_void_p(), c.c_void_p(), c.c_void_p()
    options = json.dumps({"lock": str(lock), "archive": str(archive)}).encode()
    check(library.kf_context_create(None, c.byref(context), None))
    check(library.kf_task_load(context, bytes(task), c.byref(loaded), None))
    check(library.kf_kernel_create(context, loaded, options, c.byref(kernel), None))
    return kernel


def compare_shape(shape: Any, interface: Any, exported: Any, library: c.CDLL, kernel: c.c_void_p) -> str:
    """`exported` gives the launcher's function of a name."""
    sizes = (c.c_int64 * len(interface["sizes"]))(*(shape["shape"][name] for name in interface["sizes"]))
    tensors: dict[str, torch.Tensor] = {}
    by_value: list[Any] = []
    for argument in interface["args"]:
        if "shape" not in argument:
            by_value.append(c.c_float(eval(argument["value"], {"sqrt": lambda x: x**0.5}, shape["shape"])))
            continue
        extents = [eval(extent, {}, shape["shape"]) for extent in argument["shape"]]
        tensors[argument["name"]] = torch.randn(extents, device="cuda").to(TYPES[argument["type"]])
        by_value.append(c.c_void_p(tensors[argument["name"]].data_ptr()))
    outputs = [tensors[each["name"]] for each in interface["args"] if "access" in each]
    needed = c.c_size_t()
    check(library.kf_kernel_prepare(kernel, sizes, c.c_size_t(len(sizes)), c.byref(needed), None))
    scratch = torch.empty(needed.value + 1, dtype=torch.uint8, device="cuda")
    listed = (c.c_void_p * len(by_value))(
        *(each if isinstance(each, c.c_void_p) else None for each in by_value)
    )
    members = [
        64,
        len(sizes),
        c.addressof(sizes),
        len(listed),
        c.addressof(listed),
        scratch.data_ptr(),
        needed.value,
        0,
    ]
    call = (c.c_size_t * len(members))(*members)
    handle = c.c_void_p()
    check(exported("create")(c.byref(handle)))
    flat = [handle, *map(c.c_int64, sizes), *by_value, c.c_void_p(scratch.data_ptr()), needed, None]
    runs: dict[str, Callable[[], object]] = {
        "library": lambda: check(library.kf_kernel_launch(kernel, call, None)),
        "exported": lambda: check(exported("launch")(*flat)),
    }
    results = []
    for run in runs.values():
        for output in outputs:
            output.fill_(float("nan"))
        run()
        results.append([output.clone() for output in outputs])
    same = all(map(torch.equal, *results))
    times = Timer().medians_us(runs, 60)
    return (
        f"kf reported {shape['best_us']:.2f} us; exported {times['exported']:.2f} us "
        f"({times['exported'] / shape['best_us']:.3f}x), through kf_kernel_launch {times['library']:.2f} us; "
        f"outputs {'identical' if same else 'DIFFER'}"
    )


def compare(kf: Path, task: Path, result: Any, launcher: Any, folder: Path) -> None:
    built = build(folder, launcher)
    library = c.CDLL(str(kf.parents[1] / "lib/libkf.so"))
    torch.zeros(1, device="cuda")
    kernel = open_kernel(library, task, folder / "kf.lock", folder / "archive.db")
    interface = json.loads((folder / "kf.lock").read_text())["tasks"][result["task"]]["interface"]
    for shape in result["shapes"]:
        line = compare_shape(
            shape, interface, lambda name: getattr(built, f"{launcher['name']}_{name}"), library, kernel
        )
        print(f"{result['task']} {shape['shape']} ({shape['candidate']}): {line}", flush=True)
