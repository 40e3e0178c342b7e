"""From a captured graph to a faster one: plan, tune, confirm."""

from collections.abc import Iterable, Sequence

import torch
from torch.fx import GraphModule

from kf.library import Json
from kf.torch.capture import without_data
from kf.torch.confirm import Choice, confirm, describe_plan
from kf.torch.planning import Plan, plan_graph
from kf.torch.settings import Settings
from kf.torch.tuning import Tuner


def tasks_of(plans: Iterable[Plan]) -> list[tuple[Json, int]]:
    """As Tuner.tune takes them."""
    kernels = [region.plan for plan in plans for region in plan.regions]
    return [(each.task, each.bytes // each.slabs) for each in kernels]


def optimize_graph(captured: GraphModule, inputs: Sequence[torch.Tensor], settings: Settings) -> Choice:
    plans = plan_graph(captured, without_data(inputs), settings)
    devices = {region.plan.device for plan in plans for region in plan.regions}
    if len(devices) != 1 or next(iter(devices)).type not in ("cuda", "cpu"):
        report = describe_plan(plans[0])[0]
        report.reason = (
            "its regions are not all on one CUDA device or CPU" if devices else "no region can gain"
        )
        return Choice(None, report)
    tuner = Tuner(settings, devices.pop())
    tuner.tune(tasks_of(plans))
    return confirm(captured, plans, inputs, tuner, settings)
