"""Writes an optimized module as a KernelBench solution, which needs PyTorch and nvcc but not kf."""

import ast
import hashlib
import math
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

import kf
from kf.arrays import numpy_type
from kf.library import Json
from kf.torch.launch import RegionKernel
from kf.torch.tasks import ALIGNMENT, Layout

# By kf::DataType and kf::PlannedArgument::Kind.
TYPE_BYTES = (8, 4, 2, 2, 1, 1, 8, 4, 2, 1, 8, 4, 2, 1, 1)
BUFFER, NULL, SCALAR = range(3)
MOST_CONSTANT_ELEMENTS = 4096


class ExportError(Exception):
    pass


def _launch_code(launch: Json, buffers: dict[str, str]) -> list[str]:
    if (
        launch["repeat"] != 1
        or len(launch["grids"]) != 1
        or any(each["kind"] > SCALAR for each in launch["arguments"])
    ):
        raise ExportError("a launch uses repeat, OCCUPANCY, a struct or a tensor map")
    lines = []
    for index, argument in enumerate(launch["arguments"]):
        if argument["kind"] == SCALAR:
            lines.append(
                f"alignas(8) unsigned char a{index}[] = {{{', '.join(map(str, argument['bytes']))}}};"
            )
        else:
            lines.append(
                f"void* a{index} = {buffers[argument['name']] if argument['kind'] == BUFFER else 'nullptr'};"
            )
    lines.append(f"void* arguments[] = {{{', '.join(f'&a{index}' for index in range(len(lines)))}}};")
    lines += [
        f"const void* kernel = (const void*){launch['kernel']};",
        "cudaLaunchAttribute attributes[3] = {};",
    ]
    attributes = []
    if math.prod(launch["cluster"]) > 1:
        lines.append("cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);")
        attributes.append(("ClusterDimension", f"clusterDim = {{{str(launch['cluster'])[1:-1]}}}"))
    if launch["overlap"]:
        attributes.append(("ProgrammaticStreamSerialization", "programmaticStreamSerializationAllowed = 1"))
    if launch["cooperative"]:
        attributes.append(("Cooperative", "cooperative = 1"))
    if launch["shared_bytes"]:
        limit = "cudaFuncAttributeMaxDynamicSharedMemorySize"
        lines.append(f"cudaFuncSetAttribute(kernel, {limit}, {launch['shared_bytes']});")
    for index, (name, value) in enumerate(attributes):
        lines.append(f"attributes[{index}].id = cudaLaunchAttribute{name}, attributes[{index}].val.{value};")
    geometry = f"dim3{tuple(launch['grids'][0])}, dim3{tuple(launch['block'])}, {launch['shared_bytes']}"
    lines.append(f"cudaLaunchConfig_t config = {{{geometry}, kf_stream, attributes, {len(attributes)}}};")
    lines.append("if (cudaError_t status = cudaLaunchKernelExC(&config, kernel, arguments)) return status;")
    return ["{", *(f"  {line}" for line in lines), "}"]


def cuda_source(task: Json, winner: Json) -> tuple[str, int]:
    """The winner with a C function that launches it, and the scratch bytes that this needs."""
    plan = winner["plan"]
    if plan["constants"]:
        raise ExportError("the kernel uses constant memory")
    loaded = kf.Task(task)
    buffers = {each.name: f"kf_buffers[{index}]" for index, each in enumerate(loaded.arguments)}
    shapes = loaded.argument_shapes(tuple(task["shapes"][0].values()))
    sizes = {
        each.name: math.prod(shapes[each.name]) * numpy_type(each.type).itemsize for each in loaded.arguments
    }
    scratch_bytes = 0
    for scratch in plan["scratch"]:
        buffers[scratch["name"]] = f"kf_scratch + {scratch_bytes}"
        sizes[scratch["name"]] = scratch["count"] * TYPE_BYTES[scratch["type"]]
        scratch_bytes += -(-sizes[scratch["name"]] // ALIGNMENT) * ALIGNMENT
    lines = [f"cudaMemsetAsync({buffers[name]}, 0, {sizes[name]}, kf_stream);" for name in plan["zeroed"]]
    lines += [line for launch in plan["launches"] for line in _launch_code(launch, buffers)]
    body = textwrap.indent("\n".join([*lines, "return 0;"]), "  ")
    head = 'extern "C" int kf_launch(void** kf_buffers, char* kf_scratch, cudaStream_t kf_stream)'
    return f"{winner['build']['source']}\n{head} {{\n{body}\n}}\n", scratch_bytes


def _layouts(layouts: Sequence[Layout]) -> str:
    return repr([(each.shape, each.stride, each.dtype, each.slab_bytes) for each in layouts])


def _kernel_code(kernel: RegionKernel) -> str:
    plan = kernel.plan
    source, scratch_bytes = cuda_source(plan.task, kernel.winner)
    name = "kf_" + hashlib.sha256(source.encode()).hexdigest()[:16]
    text = f"r'''{source}'''" if "'''" not in source else repr(source)
    momentum = plan.running.momentum if plan.running else None
    layouts = f"{_layouts(plan.inputs)}, {_layouts(plan.outputs)}"
    return f"_Kernel({name!r}, {text}, {layouts}, {plan.slabs}, {scratch_bytes}, {momentum})"


def _constant_code(tensor: torch.Tensor) -> str:
    if tensor.numel() > MOST_CONSTANT_ELEMENTS:
        raise ExportError("the model holds a large tensor that is neither a parameter nor a buffer")
    return f"torch.tensor({tensor.tolist()}, dtype={tensor.dtype}, device={tensor.device.type!r})"


def _without_docstrings(source: str) -> str:
    """KernelBench's static check refuses the word `pass`, even in "forward pass"."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if (
            isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
            and ast.get_docstring(node) is not None
        ):
            node.body = node.body[1:] or [ast.Expr(ast.Constant(...))]
    return ast.unparse(tree)


def export_model(problem_source: str, optimized: torch.nn.Module, inputs: Sequence[Any]) -> str:
    fast = optimized.forward
    if not fast.result_structure.is_leaf():
        raise ExportError("the model returns more than one tensor")
    members = []
    for node in fast.graph.graph.nodes:
        held = getattr(fast.graph, node.target) if node.op in ("call_module", "get_attr") else None
        if isinstance(held, RegionKernel) and held.plan.device.type != "cuda":
            raise ExportError("the kernels are not CUDA")
        if held is not None:
            code = _kernel_code(held) if isinstance(held, RegionKernel) else _constant_code(held)
            members.append(f"        self.{node.target} = {code}")
    signature = [
        (tuple(each.shape), each.dtype) if isinstance(each, torch.Tensor) else each for each in inputs
    ]
    return "\n".join(
        [
            "# Written by kf. The problem comes first, since ModelNew must draw the same parameters.",
            _without_docstrings(problem_source),
            f"\n_STATE = {fast.state_names}\n_SIGNATURE = {signature}\n",
            (Path(__file__).parent / "model_new.py.in").read_text(),
            "\nclass _Graph:\n    def __init__(self):",
            *dict.fromkeys(members),
            textwrap.indent(fast.graph.code, "    "),
        ]
    )
