"""kf's kernels in PyTorch."""

import importlib.util

from kf.errors import MissingError

if importlib.util.find_spec("torch") is None:
    raise MissingError("kf.torch needs PyTorch: pip install 'kf[torch]'")

from kf.torch.backend import Backend, default_backend
from kf.torch.module import optimize_module
from kf.torch.operators import operator
from kf.torch.report import RegionReport, Report
from kf.torch.settings import Settings

__all__ = ["Backend", "RegionReport", "Report", "Settings", "default_backend", "operator", "optimize_module"]
