"""Writes the steps of a region as the two formulas of one operation."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
from torch.fx import Node

from kf.torch.steps import RESULT, PerChannel, Step, Term, UnfitError, name_of, shape_of

# A formula's operand that only makes sense above zero.
_POSITIVE_OPERAND = re.compile(r"\b(?:log|log2|log10|log1p|sqrt|rsqrt)\(\{(\d+)\}")


@dataclass(frozen=True)
class Operand:
    """A tensor from outside the region, and the region's axis along which each of its own runs."""

    node: Node
    axes: tuple[int | None, ...]  # None for an extent of 1.


def _number(value: float) -> str:
    if math.isnan(value):
        return "(0 / 0)"
    if abs(value) > torch.finfo(torch.float32).max:
        return "inf" if value > 0 else "(-inf)"
    rounded = 0.0 if abs(value) < 2**-149 else float(value)
    return repr(rounded) if rounded >= 0 else f"({rounded!r})"


def _literal(node: Node) -> float | None:
    """The value of a torch.tensor(number) in the traced code."""
    while name_of(node) in ("detach", "to", "_to_copy") and node.meta["val"].dtype == torch.float32:
        node = node.args[0]
    if name_of(node) != "lift_fresh_copy" or node.args[0].op != "get_attr" or shape_of(node):
        return None
    return float(getattr(node.graph.owning_module, node.args[0].target))


class FormulaWriter:
    """Collects the operands of both formulas, each under one name."""

    def __init__(self, steps: Mapping[Node, Step]) -> None:
        self.names: dict[Operand, str] = {}
        self.positive: set[str] = set()
        self._steps = steps
        self._inside = {*steps, *(part for step in steps.values() for part in step.parts)}
        self._axes: Sequence[int] = ()
        self._has_result = False
        self._lines: list[str] = []
        self._written: dict[Node, str] = {}

    def write(self, value: Node | Term, axes: Sequence[int], *, has_result: bool) -> str:
        """Tensors broadcast against `axes`, which are the region's."""
        self._axes, self._has_result, self._lines, self._written = axes, has_result, [], {}
        last = self._value(value)
        return "; ".join([*self._lines, last])

    def _value(self, value: object) -> str:
        if value is RESULT:
            return "y"
        if isinstance(value, Term):
            return self._term(value)
        if isinstance(value, PerChannel):
            return self._operand(value.node, self._axes[1:2])
        if isinstance(value, Node):
            if value not in self._written:
                self._written[value] = self._node(value)
            return self._written[value]
        if isinstance(value, int | float):
            return _number(value)
        raise UnfitError(f"a formula cannot hold {value!r}")

    def _term(self, term: Term) -> str:
        operands = [self._value(each) for each in term.operands]
        self.positive.update(operands[int(index)] for index in _POSITIVE_OPERAND.findall(term.formula))
        if term.formula == "{0}":
            return operands[0]
        self._lines.append(f"t{len(self._lines)} = {term.formula.format(*operands)}")
        return f"t{len(self._lines) - 1}"

    def _node(self, node: Node) -> str:
        if (number := _literal(node)) is not None:
            return _number(number)
        step = self._steps.get(node)
        if step is None:
            return self._operand(node, self._axes[max(0, len(self._axes) - len(shape_of(node))) :])
        if step.core is not None and not self._has_result:
            raise UnfitError("the core's input depends on its result")
        return self._term(step.after if step.core else step.before)

    def _operand(self, node: Node, axes: Sequence[int]) -> str:
        if node in self._inside or len(axes) != len(shape_of(node)):
            raise UnfitError("an operand does not broadcast against the rest")
        varying = tuple(
            axis if extent > 1 else None for axis, extent in zip(axes, shape_of(node), strict=True)
        )
        return self.names.setdefault(Operand(node, varying), f"in{len(self.names)}")
