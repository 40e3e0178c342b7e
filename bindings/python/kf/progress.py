"""One line of progress, in a terminal or a notebook."""

import sys
import time
from typing import Any

from kf.library import Json


def count_trials(count: int) -> str:
    return f"{count} trial{'' if count == 1 else 's'}"


def describe(name: str, progress: Json) -> str:
    parts = [f"{name}: {progress['phase']}, {progress['elapsed_s']:.0f} s"]
    if "evaluations" in progress:
        parts.append(count_trials(progress["evaluations"]))
    if progress.get("best_us") and progress.get("baseline_us"):
        parts.append(
            f"best {progress['best_us']:.4g} us ({progress['baseline_us'] / progress['best_us']:.2f}x)"
        )
    return ", ".join(parts)


def _notebook_display() -> Any:
    """IPython's display(), if this is a notebook's kernel."""
    ipython = sys.modules.get("IPython")
    if ipython is None or not hasattr(ipython.get_ipython(), "kernel"):
        return None
    return sys.modules["IPython.display"].display if "IPython.display" in sys.modules else None


def has_audience() -> bool:
    return _notebook_display() is not None or (sys.stderr is not None and sys.stderr.isatty())


class ProgressLine:
    """Rewrites its line where it can. Elsewhere it prints one for each phase."""

    INTERVAL_S = 0.25

    def __init__(self, name: str) -> None:
        self._name = name
        self._phase = ""
        self._shown_at = 0.0
        self._cell: Any = None

    def __call__(self, progress: Json) -> None:
        is_new_phase = progress["phase"] != self._phase
        if not is_new_phase and time.monotonic() - self._shown_at < self.INTERVAL_S:
            return
        self._phase, self._shown_at = progress["phase"], time.monotonic()
        line = describe(self._name, progress)
        if display := _notebook_display():
            self._cell = self._cell or display({"text/plain": ""}, raw=True, display_id=True)
            self._cell.update({"text/plain": line}, raw=True)
        elif sys.stderr.isatty():
            print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
        elif is_new_phase:
            print(line, file=sys.stderr, flush=True)

    def close(self) -> None:
        if self._cell is not None:
            self._cell.update({"text/plain": ""}, raw=True)
        elif self._phase and sys.stderr.isatty():
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
