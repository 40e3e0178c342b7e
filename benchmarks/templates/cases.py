"""What is measured: cases as lines of text, such as `softmax bf16 M=32768 N=4096`."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ELEMENT_BYTES = {"f32": 4, "f16": 2, "bf16": 2}

SIZE_NAMES = {
    "memory": ("M", "N"),
    "gemm": ("M", "N", "K"),
    "attention": ("B", "H", "HKV", "NQ", "NK", "D"),
}

BASELINE_NAMES = {
    "memory": ("copy", "torch.compile", "eager"),
    "gemm": ("cuBLAS", "cuBLASLt"),
    "attention": ("cuDNN", "FlashAttention-2"),
}

# Each name's family, and the task's `operation` without its type.
OPERATIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "softmax": ("memory", {"name": "softmax"}),
    "layernorm": ("memory", {"name": "layernorm", "weight": True, "bias": True, "eps": 1e-5}),
    "rmsnorm": ("memory", {"name": "rmsnorm", "weight": True, "eps": 1e-5}),
    "row-sum": ("memory", {"name": "reduce", "fold": "sum", "axis": 1}),
    "column-sum": ("memory", {"name": "reduce", "fold": "sum", "axis": 0}),
    "cumsum": ("memory", {"name": "scan"}),
    "transpose": ("memory", {"name": "transpose"}),
    "gelu": ("memory", {"name": "pointwise", "formula": "gelu(x * 0.5 + 1) * 2"}),
    **{f"gemm-{layout}": ("gemm", {"name": "gemm", "layout": layout}) for layout in ("nt", "nn", "tn", "tt")},
    "attention": ("attention", {"name": "attention", "causal": False}),
    "causal-attention": ("attention", {"name": "attention", "causal": True}),
}


class BenchmarkError(Exception):
    """A failure whose message says it all."""


@dataclass(frozen=True)
class Case:
    group: str  # Means are taken within a group.
    name: str
    type: str
    extents: tuple[int, ...]  # In the order of SIZE_NAMES.

    @property
    def family(self) -> str:
        return OPERATIONS[self.name][0]

    @property
    def operation(self) -> dict[str, Any]:
        return {**OPERATIONS[self.name][1], "type": self.type}

    @property
    def sizes(self) -> dict[str, int]:
        return dict(zip(SIZE_NAMES[self.family], self.extents, strict=True))

    @property
    def label(self) -> str:
        return " ".join([self.name, self.type, *(f"{name}={size}" for name, size in self.sizes.items())])

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        """The task's arguments: the inputs in order, then the output."""
        if self.family == "attention":
            batch, heads, key_heads, queries, keys, width = self.extents
            q_shape, k_shape = (batch, heads, queries, width), (batch, key_heads, keys, width)
            return {"q": q_shape, "k": k_shape, "v": k_shape, "o": q_shape}
        if self.family == "gemm":
            m, n, k = self.extents
            a_form, b_form = self.operation["layout"]
            return {
                "a": (m, k) if a_form == "n" else (k, m),
                "b": (k, n) if b_form == "n" else (n, k),
                "c": (m, n),
            }
        m, n = self.extents
        vectors = {name: (n,) for name in ("weight", "bias") if self.operation.get(name)}
        outputs = {"row-sum": (m,), "column-sum": (n,), "transpose": (n, m)}
        return {"x": (m, n), **vectors, "y": outputs.get(self.name, (m, n))}

    @property
    def traffic_bytes(self) -> int:
        """With each input read once and the output written once."""
        return ELEMENT_BYTES[self.type] * sum(math.prod(shape) for shape in self.shapes.values())

    @property
    def flops(self) -> int:
        """Of the matrix products. A causal mask counts as half."""
        if self.family == "gemm":
            return 2 * math.prod(self.extents)
        return (2 if self.operation["causal"] else 4) * math.prod(self.shapes["q"]) * self.sizes["NK"]

    @property
    def is_aligned(self) -> bool:
        """Whether every row of every matrix starts on 16 bytes."""
        matrices = [shape for shape in self.shapes.values() if len(shape) > 1]
        return all(shape[-1] * ELEMENT_BYTES[self.type] % 16 == 0 for shape in matrices)


def parse_case(text: str, group: str, place: str) -> Case:
    words = text.split()
    if len(words) < 2 or words[0] not in OPERATIONS or words[1] not in ELEMENT_BYTES:
        raise BenchmarkError(
            f"{place}: '{text}' must start with an operation ({', '.join(OPERATIONS)}) "
            f"and a type ({', '.join(ELEMENT_BYTES)})"
        )
    names = SIZE_NAMES[OPERATIONS[words[0]][0]]
    given = dict(word.partition("=")[::2] for word in words[2:])
    if set(given) != set(names) or not all(size.isdecimal() and int(size) > 0 for size in given.values()):
        raise BenchmarkError(
            f"{place}: '{text}' needs the sizes {', '.join(names)}, each as in {names[0]}=64"
        )
    case = Case(group, words[0], words[1], tuple(int(given[name]) for name in names))
    if case.operation.get("causal") and case.sizes["NQ"] != case.sizes["NK"]:
        raise BenchmarkError(f"{place}: PyTorch's causal mask equals kf's only where NQ equals NK")
    return case


def read_cases(path: Path) -> list[Case]:
    """The file's name becomes the cases' group."""
    lines = (line.partition("#")[0].strip() for line in path.read_text().splitlines())
    return [parse_case(line, path.stem, f"{path}:{number}") for number, line in enumerate(lines, 1) if line]
