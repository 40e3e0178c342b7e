"""How regions are chosen, tuned and confirmed."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from kf.errors import BadInputError


@dataclass(frozen=True)
class Settings:
    least_speedup: float = 1.02  # What a kernel must be confirmed to gain; with 0, every right one is used.
    least_bytes: int = 1 << 22  # A region that moves less takes as long as its launch.
    slab_bytes: int = 1 << 30  # A region that moves more is cut up, which makes it cheaper to tune and check.
    channels_last: bool = True
    winners: str | os.PathLike[str] | None = None  # A folder that keeps each task's outcome for other runs.
    options: Mapping[str, Any] = field(default_factory=dict)  # For kf.optimize.

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> "Settings":
        """Whatever is not a setting is an option of kf.optimize."""
        own: dict[str, Any] = {
            each.name: keywords[each.name] for each in fields(cls) if each.name in keywords
        }
        own.pop("options", None)
        options = {key: value for key, value in keywords.items() if key not in own}
        if not options.keys() & {"evaluations", "time", "model_calls", "model_tokens", "model_cost"}:
            options |= {"model_calls": 8} if options.get("model") else {"evaluations": 12}
        if not options.get("model"):
            options.setdefault("no_profile", True)
        settings = cls(**own, options=options)
        if settings.least_speedup < 0 or settings.least_bytes < 0 or settings.slab_bytes < 1:
            raise BadInputError(
                "least_speedup and least_bytes must not be negative, and slab_bytes must be positive"
            )
        return settings
