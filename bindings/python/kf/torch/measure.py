"""Compares the results and the times of two ways to compute something."""

import math
import statistics
import time
from collections.abc import Callable, Iterator, Sequence

import torch
from torch.utils._pytree import tree_leaves

# With 11 pairs, one that goes the other way still leaves the sign test at 99%.
ROUNDS = 11
_CHUNK_ELEMENTS = 1 << 26


def time_us(
    runs: Sequence[Callable[[], object]], device: torch.device, rounds: int = ROUNDS
) -> list[list[float]]:
    """Samples of each run, taken in turns. On a GPU the cache is cold, and waiting for the host counts."""
    samples: list[list[float]] = [[] for _ in runs]
    order = [(first + index) % len(runs) for first in range(rounds) for index in range(len(runs))]
    if device.type != "cuda":
        for index in order:
            start = time.perf_counter()
            runs[index]()
            samples[index].append((time.perf_counter() - start) * 1e6)
        return samples
    with torch.cuda.device(device):
        cache_bytes = torch.cuda.get_device_properties(device).L2_cache_size
        flush = torch.empty(4 * cache_bytes, dtype=torch.uint8, device=device)
        begin, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        for index in order:
            flush.zero_()
            begin.record()
            runs[index]()
            end.record()
            end.synchronize()
            samples[index].append(begin.elapsed_time(end) * 1e3)
    return samples


def is_faster(samples: Sequence[float], baseline: Sequence[float], least_speedup: float) -> bool:
    return sum(own * least_speedup >= other for own, other in zip(samples, baseline, strict=True)) <= 1


def median(samples: Sequence[float]) -> float:
    return statistics.median(samples)


def chunks(*tensors: torch.Tensor) -> Iterator[tuple[torch.Tensor, ...]]:
    """Matching parts of tensors of one shape, small enough to make copies of."""
    shape = tensors[0].shape
    if shape.numel() <= _CHUNK_ELEMENTS:
        yield tensors
        return
    axis = next(axis for axis, extent in enumerate(shape) if extent > 1)
    size = max(1, _CHUNK_ELEMENTS * shape[axis] // shape.numel())
    for parts in zip(*(each.split(size, axis) for each in tensors), strict=True):
        yield from chunks(*parts)


def _tensor_error(actual: torch.Tensor, expected: torch.Tensor) -> float:
    if (actual.shape, actual.dtype) != (expected.shape, expected.dtype):
        return math.inf
    if not expected.is_floating_point() or expected.numel() == 0:
        return 0.0 if torch.equal(actual, expected) else math.inf
    magnitudes = (
        part.float().nan_to_num(0, 0, 0).abs_().sum(dtype=torch.float64) for (part,) in chunks(expected)
    )
    typical = float(sum(magnitudes)) / expected.numel() + torch.finfo(expected.dtype).tiny
    worst = []
    for own, other in chunks(actual, expected):
        own, other = own.float(), other.float()
        errors = (own - other).abs_().div_(other.abs().add_(typical)).nan_to_num_(math.inf, math.inf)
        worst.append(errors.masked_fill_((own == other) | (own.isnan() & other.isnan()), 0).max())
    return float(torch.stack(worst).max())


def error(actual: object, expected: object) -> float:
    """The largest |actual - expected| / (|expected| + its tensor's mean magnitude), as kf's checks have it.

    Infinite if integers differ, or NaNs or infinities lie in other places.
    """
    pairs = zip(tree_leaves(actual), tree_leaves(expected), strict=True)
    return max(
        (_tensor_error(own, other) for own, other in pairs if isinstance(other, torch.Tensor)), default=0.0
    )


def rounding_allowance(tensors: object) -> float:
    """For the narrowest floats among them: PyTorch rounds after each operator, and a kernel once."""
    dtypes = {each.dtype for each in tree_leaves(tensors) if isinstance(each, torch.Tensor)}
    return 0.1 if torch.bfloat16 in dtypes else 0.02 if torch.float16 in dtypes else 0.0
