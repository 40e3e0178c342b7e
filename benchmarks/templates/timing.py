"""Times any GPU work in one way: by CUPTI, from its first start to its last end, on a cold L2."""

import json
import random
import statistics
import tempfile
import time
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import torch
from cases import BenchmarkError

Key = TypeVar("Key")

GATE_CYCLES = 600_000  # Several times what a host usually needs to enqueue a sample.
GATE_KERNEL = "spin_kernel"  # What torch.cuda._sleep launches.
ATTEMPTS = 4
TRACE_MARGIN_S = 0.01  # The profiler drops work that seems to lie outside its window, and clocks differ.


def sample_spans_us(trace: list[dict[str, Any]], count: int) -> list[float] | None:
    """The extent of the work between each pair of gate kernels; None if the trace has lost some."""
    work = [event for event in trace if event.get("cat") in ("kernel", "gpu_memcpy", "gpu_memset")]
    work.sort(key=lambda event: event["ts"])
    gates = [index for index, event in enumerate(work) if GATE_KERNEL in event["name"]]
    samples = [work[opening + 1 : closing] for opening, closing in zip(gates[::2], gates[1::2], strict=False)]
    if len(gates) != 2 * count or not all(samples):
        return None
    return [max(event["ts"] - sample[0]["ts"] + event["dur"] for event in sample) for sample in samples]


class Timer:
    def __init__(self) -> None:
        cache_bytes = torch.cuda.get_device_properties(torch.cuda.current_device()).L2_cache_size
        self._eviction = torch.rand(2 * cache_bytes // 4, device="cuda")
        self._eviction.sum()
        warnings.filterwarnings("ignore", ".*Profiler clears events")  # Each profile has only one cycle.

    def medians_us(self, runs: Mapping[Key, Callable[[], object]], samples: int) -> dict[Key, float]:
        """Each round takes one sample of every run, in a fresh random order. The runs must be warm."""
        order = [key for _ in range(samples) for key in random.sample(list(runs), len(runs))]
        for _ in range(ATTEMPTS):
            with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profiler:
                time.sleep(TRACE_MARGIN_S)
                attempts = [self._sample(runs[key]) for key in order]
                time.sleep(TRACE_MARGIN_S)
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder) / "trace.json"
                profiler.export_chrome_trace(str(path))
                spans = sample_spans_us(json.loads(path.read_text())["traceEvents"], sum(attempts))
            if spans is not None:
                times: dict[Key, list[float]] = {key: [] for key in runs}
                for key, count in zip(order, attempts, strict=True):
                    times[key].append(spans[count - 1])
                    del spans[:count]
                return {key: statistics.median(values) for key, values in times.items()}
        raise BenchmarkError("PyTorch's profiler keeps losing GPU work; is another profiler attached?")

    def _sample(self, run: Callable[[], object]) -> int:
        """Enqueues the run behind a spinning kernel. Returns how many tries it took to beat that kernel."""
        for attempt in range(ATTEMPTS):
            self._eviction.sum()  # Reading leaves no dirty line for the run to write back.
            torch.cuda._sleep(GATE_CYCLES * 8**attempt)
            gate_opened = torch.cuda.Event()
            gate_opened.record()
            run()
            in_time = not gate_opened.query()
            torch.cuda._sleep(1)
            torch.cuda.synchronize()
            if in_time:
                return attempt + 1
        raise BenchmarkError("a run waits for the GPU on the host, so its launch gaps cannot be hidden")
