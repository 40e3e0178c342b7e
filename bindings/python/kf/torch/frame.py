"""Sees a region's tensors as kf does: dense, row-major, and with as few axes as can be."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from kf.task import Shape
from kf.torch.formulas import Operand
from kf.torch.steps import Core, value_of


@dataclass(frozen=True)
class Axis:
    extent: int
    sources: tuple[int, ...]  # The PyTorch axes that it covers, outermost first.
    is_core: bool


def memory_order(operand: Operand) -> list[int]:
    """The region's axes along which a tensor varies, outermost first."""
    strides = zip(value_of(operand.node).stride(), operand.axes, strict=True)
    # An expanded axis has no place in memory, and may as well be outermost.
    varying = [(-(stride or math.inf), axis) for stride, axis in strides if axis is not None]
    return [axis for _, axis in sorted(varying)]


def dense_strides(shape: Shape, axes: Sequence[int | None], order: Sequence[int]) -> Shape:
    """Those of a tensor whose axes lie in memory in the given order."""
    strides, step = [1] * len(shape), 1
    for axis in reversed(order):
        if axis in axes:
            strides[axes.index(axis)] = step
            step *= shape[axes.index(axis)]
    return tuple(strides)


def _split(shape: Shape, order: Sequence[int], core: Core | None) -> list[Axis]:
    axes = []
    for axis in order:
        if core and core.groups and axis == 1:
            axes += [Axis(core.groups, (1,), False), Axis(shape[1] // core.groups, (1,), True)]
        else:
            axes.append(Axis(shape[axis], (axis,), core is not None and axis in core.axes))
    return [axis for axis in axes if axis.extent > 1]


def merge_axes(
    shape: Shape, order: Sequence[int], core: Core | None, layouts: Sequence[Sequence[int]]
) -> list[Axis]:
    """Joins neighbours that every tensor has side by side or not at all. `layouts` are memory orders."""

    def may_join(outer: Axis, inner: Axis) -> bool:
        first, second = outer.sources[-1], inner.sources[0]
        is_window = core is not None and "window" in core.operation and outer.is_core
        if outer.is_core != inner.is_core or is_window:
            return False
        return all(
            (first in each) == (second in each)
            and (first not in each or each.index(first) + 1 == each.index(second))
            for each in layouts
        )

    merged: list[Axis] = []
    for axis in _split(shape, order, core):
        if merged and may_join(merged[-1], axis):
            last = merged.pop()
            axis = replace(last, extent=last.extent * axis.extent, sources=last.sources + axis.sources)
        merged.append(axis)
    return merged or [Axis(1, (0,), False)]
