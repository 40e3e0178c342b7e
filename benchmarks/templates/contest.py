"""One case: kf and its baselines on the same data, checked and then timed together."""

import math

import baselines
import torch
from baselines import Baselines, Run
from cases import BASELINE_NAMES, BenchmarkError, Case
from results import KF, Result
from timing import Timer
from tuning import Winner
from winner import LoadedWinner

# A few roundings to the type. kf's own checks are stricter; this one shows that the same function was timed.
ERROR_LIMITS = {"f32": 1e-4, "f16": 2e-3, "bf16": 1e-2}


def describe_device() -> str:
    return f"{torch.cuda.get_device_name()}, CUDA {torch.version.cuda}, PyTorch {torch.__version__}"


def prepare_winner(case: Case, winner: Winner | str, inputs: list[torch.Tensor]) -> Run:
    if isinstance(winner, str):
        raise BenchmarkError(winner)
    output = inputs[0].new_full(list(case.shapes.values())[-1], math.nan)
    launch = LoadedWinner(winner, dict(zip(case.shapes, [*inputs, output], strict=True)))

    def run() -> torch.Tensor:
        launch()
        return output

    return run


def relative_error(output: torch.Tensor, expected: torch.Tensor) -> float:
    return float(torch.dist(output.float(), expected) / expected.norm())


class Contest:
    def __init__(self, skipped: list[str], samples: int) -> None:
        if not torch.cuda.is_available():
            raise BenchmarkError("PyTorch sees no CUDA device")
        self._skipped = skipped
        self._samples = samples
        self._baselines = Baselines()
        self._timer: Timer | None = None  # Making one runs kernels, which must wait until kf has finished.

    def compile_ahead(self, case: Case) -> None:
        if "torch.compile" in self._rivals(case):
            self._baselines.compile_ahead(case)

    def measure(self, case: Case, winner: Winner | str | None) -> Result:
        """Without a winner, or the reason for lacking one, only the baselines run."""
        self._timer = self._timer or Timer()
        result = Result(case)
        inputs = [tensor.normal_() for tensor in baselines.empty_inputs(case)]
        expected = baselines.expected_output(case, inputs)
        runs: dict[str, Run] = {}
        for name in ([] if winner is None else [KF]) + self._rivals(case):
            try:
                if name == KF and winner is not None:
                    run = prepare_winner(case, winner, inputs)
                else:
                    run = self._baselines.prepare(name, case, inputs, self._timer)
                output = run()
            except (BenchmarkError, RuntimeError) as error:
                result.failures[name] = str(error)
                continue
            if name != "copy":
                result.errors[name] = relative_error(output, expected)
            if name == KF and not result.errors[KF] <= ERROR_LIMITS[case.type]:
                result.failures[KF] = f"its output differs from PyTorch's by {result.errors[KF]:.3g}"
            else:
                runs[name] = run
        result.times_us = self._timer.medians_us(runs, self._samples)
        if isinstance(winner, dict):
            result.winner = {key: winner.get(key) for key in ("candidate", "knobs", "best_us")}
        return result

    def _rivals(self, case: Case) -> list[str]:
        return [name for name in BASELINE_NAMES[case.family] if name not in self._skipped]
