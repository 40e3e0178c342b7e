"""PyTorch's pointwise operators as formulas."""

import string
from typing import Any

import torch
from torch.fx import Node

from kf.torch.steps import FLOAT_TYPES, Term, arguments_of, name_of, value_of

_SAME_NAME = (
    "abs sign neg floor ceil trunc sqrt rsqrt exp exp2 expm1 log log2 log10 log1p sin cos tan atan tanh erf "
    "relu sigmoid silu mish hardsigmoid hardswish"
)
_COPIES = "clone detach alias contiguous to _to_copy type_as lift_fresh_copy"

# A name in braces is an argument of the operator's schema; x is the first.
_ARITHMETIC = {
    **{name: f"{name}({{x}})" for name in _SAME_NAME.split()},
    **dict.fromkeys(_COPIES.split(), "{x}"),
    "add": "{x} + {alpha} * {other}",
    "sub": "{x} - {alpha} * {other}",
    "subtract": "{x} - {alpha} * {other}",
    "rsub": "{other} - {alpha} * {x}",
    "mul": "{x} * {other}",
    "multiply": "{x} * {other}",
    "div": "{x} / {other}",
    "divide": "{x} / {other}",
    "true_divide": "{x} / {other}",
    "reciprocal": "1 / {x}",
    "square": "{x} * {x}",
    "pow": "pow({x}, {exponent})",
    "atan2": "atan2({x}, {other})",
    "maximum": "max({x}, {other})",
    "minimum": "min({x}, {other})",
    "max": "max({x}, {other})",
    "min": "min({x}, {other})",
    "clamp_min": "max({x}, {min})",
    "clamp_max": "min({x}, {max})",
    "hardtanh": "clamp({x}, {min_val}, {max_val})",
    "relu6": "clamp({x}, 0, 6)",
    "leaky_relu": "leaky_relu({x}, {negative_slope})",
    "elu": "{scale} * where({x} > 0, {x}, {alpha} * expm1({x} * {input_scale}))",
    "celu": "where({x} > 0, {x}, {alpha} * expm1({x} / {alpha}))",
    "selu": "1.0507009873554805 * elu({x}, 1.6732632423543772)",
    "softplus": "where({x} * {beta} > {threshold}, {x}, softplus({x} * {beta}) / {beta})",
    "log_sigmoid": "-softplus(-{x})",
    "threshold": "where({x} <= {threshold}, {value}, {x})",
    "where": "where({condition}, {self}, {other})",
    "masked_fill": "where({mask}, {value}, {x})",
    "addcmul": "{x} + {value} * {tensor1} * {tensor2}",
    "addcdiv": "{x} + {value} * {tensor1} / {tensor2}",
    "threshold_backward": "where({self} <= {threshold}, 0, {x})",
    "sigmoid_backward": "{x} * {output} * (1 - {output})",
    "tanh_backward": "{x} * (1 - {output} * {output})",
    "silu_backward": "{x} * sigmoid({self}) * (1 + {self} * (1 - sigmoid({self})))",
}
_COMPARISONS = {
    name: f"{{x}} {symbol} {{other}}"
    for name, symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items()
}
_LOGIC = {
    **dict.fromkeys(("logical_and", "bitwise_and", "__and__"), "{x} and {other}"),
    **dict.fromkeys(("logical_or", "bitwise_or", "__or__"), "{x} or {other}"),
    **dict.fromkeys(("logical_not", "bitwise_not"), "not {x}"),
}
_GELUS = {"none": "gelu({x})", "tanh": "gelu_tanh({x})"}
_CLAMPS = {
    (True, True): "clamp({x}, {min}, {max})",
    (True, False): "max({x}, {min})",
    (False, True): "min({x}, {max})",
}

NAMES = frozenset({*_ARITHMETIC, "gelu", "clamp", "clip", "dropout"})


def bind(formula: str, named: dict[str, Any]) -> Term | None:
    """None if this overload lacks an argument that the formula names."""
    names = list(dict.fromkeys(name for _, name, _, _ in string.Formatter().parse(formula) if name))
    if not all(isinstance(named.get(name), Node | int | float) for name in names):
        return None
    numbered = formula.format(**{name: f"{{{index}}}" for index, name in enumerate(names)})
    return Term(numbered, *(named[name] for name in names))


def _arithmetic(name: str, named: dict[str, Any]) -> str | None:
    if name == "gelu":
        return _GELUS[named["approximate"]]
    if name in ("clamp", "clip"):
        return _CLAMPS.get((named["min"] is not None, named["max"] is not None))
    if name == "dropout":
        return None if named["train"] and named["p"] > 0 else "{x}"
    if named.get("rounding_mode") is not None or "out" in named or name not in _ARITHMETIC:
        return None
    return _ARITHMETIC[name].replace("{alpha} * {", "{") if named.get("alpha") == 1 else _ARITHMETIC[name]


def pointwise_term(node: Node) -> Term | None:
    """Formulas compute in f32, so they stand only for arithmetic that gives floats, and for logic."""
    name, named, result = name_of(node), arguments_of(node), value_of(node)
    inputs = [value_of(each) for each in node.all_input_nodes]
    if not all(isinstance(each, torch.Tensor) for each in (result, *inputs)):
        return None
    formula = None
    if result.dtype in FLOAT_TYPES and all(each.dtype != torch.float64 for each in inputs):
        formula = _arithmetic(name, named)
    elif result.dtype == torch.bool and all(each.dtype == torch.bool for each in inputs):
        formula = _LOGIC.get(name)
    elif result.dtype == torch.bool and all(each.dtype == torch.float32 for each in inputs):
        formula = _COMPARISONS.get(name)
    return bind(formula, named) if formula else None
