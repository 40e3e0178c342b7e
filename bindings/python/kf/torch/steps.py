"""What one PyTorch operator computes, in the terms of kf's operations: after(core(before(inputs)))."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.fx import Node

from kf.task import Shape

FLOAT_TYPES = {torch.float32: "f32", torch.float16: "f16", torch.bfloat16: "bf16"}


class UnfitError(Exception):
    """Why no operation of kf's stands for some operators."""


class Term:
    """A formula in which {0}, {1}... stand for nodes, numbers, other terms, PerChannel or RESULT."""

    def __init__(self, formula: str, *operands: Any) -> None:
        self.formula = formula
        self.operands = operands


@dataclass(frozen=True)
class PerChannel:
    """A vector that runs along axis 1, where broadcasting would put it on the last."""

    node: Node


RESULT = object()  # The core's.


@dataclass(frozen=True)
class RunningStatistics:
    """The buffers that a batch norm updates while it trains."""

    mean: Node
    variance: Node
    momentum: float


@dataclass(frozen=True)
class Core:
    operation: dict[str, Any]  # Without the keys that depend on the layout.
    shape: Shape  # Of what it reads.
    axes: tuple[int, ...]
    groups: int = 0  # If set, axis 1 is cut into this many lines.
    weight: Node | None = None  # A depthwise filter.
    target: Node | None = None  # The classes of a cross entropy.
    running: RunningStatistics | None = None


@dataclass(frozen=True)
class Step:
    before: Term
    core: Core | None = None
    after: Term = field(default_factory=lambda: Term("{0}", RESULT))
    parts: tuple[Node, ...] = ()  # Earlier nodes that the step stands for too.

    @property
    def is_copy(self) -> bool:
        return self.core is None and self.before.formula == "{0}"


def value_of(node: Node) -> Any:
    return node.meta.get("val")


def shape_of(node: Node) -> Shape:
    return tuple(value_of(node).shape)


def bytes_of(node: Node) -> int:
    return int(value_of(node).numel() * value_of(node).element_size())


def name_of(node: Node) -> str:
    """Such as `add` for every overload of aten.add. Operators from other libraries keep their prefix."""
    if node.op != "call_function":
        return ""
    schema = getattr(node.target, "_schema", None)
    return str(schema.name.removeprefix("aten::") if schema else node.target.__name__)


def _bound(node: Node) -> Iterator[tuple[Any, Any]]:
    schema = getattr(node.target, "_schema", None)
    for index, declared in enumerate(schema.arguments if schema else ()):
        given = node.args[index] if index < len(node.args) else declared.default_value
        yield declared, node.kwargs.get(declared.name, given)


def arguments_of(node: Node) -> dict[str, Any]:
    """By the names in the operator's schema, with defaults. The first is also called `x`."""
    named = {declared.name: value for declared, value in _bound(node)}
    return named | {"x": next(iter(named.values()), None)}


def written_by(node: Node) -> list[Node]:
    """The tensors that a node changes in place."""
    written: list[Node] = []
    for declared, value in _bound(node):
        # The norms' schemas do not say that they update these.
        is_running = declared.name in ("running_mean", "running_var") and _uses_batch_statistics(node)
        if is_running or (declared.alias_info is not None and declared.alias_info.is_write):
            torch.fx.map_arg(value, written.append)
    return written


def _uses_batch_statistics(node: Node) -> bool:
    named = arguments_of(node)
    return bool(named.get("training") or named.get("use_input_stats"))
