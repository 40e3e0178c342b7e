"""Whether a call is one that an optimized graph can serve."""

from collections.abc import Hashable, Iterable
from typing import Any

import torch


def signature(inputs: Iterable[Any]) -> Hashable:
    """What a captured graph takes for granted."""
    described = tuple(
        (each.shape, each.stride(), each.dtype, each.device)
        if type(each) in (torch.Tensor, torch.nn.Parameter) and each.layout == torch.strided
        else (type(each), each if isinstance(each, int | float | str | None) else object())
        for each in inputs
    )
    autocast = [
        torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else None
        for kind in ("cuda", "cpu")
    ]
    return described, *autocast


def needs_gradients(inputs: Iterable[object]) -> bool:
    return torch.is_grad_enabled() and any(
        isinstance(each, torch.Tensor) and each.requires_grad for each in inputs
    )
