"""The ways in which a graph could be run with kf's kernels. Nothing here touches a device."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from torch.fx import GraphModule

from kf.torch.aliases import storages_of, written_storages
from kf.torch.capture import copy_module, propagate
from kf.torch.regions import Region, find_regions
from kf.torch.rewrites import is_vendor_convolution, simplify, use_channels_last
from kf.torch.settings import Settings
from kf.torch.steps import bytes_of, name_of


@dataclass(frozen=True, eq=False)
class Plan:
    layout: str  # "as given" or "channels last"
    module: GraphModule
    regions: list[Region]  # Worth tuning.
    skipped: dict[Region, str]

    @property
    def unhandled(self) -> dict[str, int]:
        """The operators in no region, views apart."""
        covered = {node for region in (*self.regions, *self.skipped) for node in region.nodes}
        names = []
        for node in self.module.graph.nodes:
            read = {storage for each in node.all_input_nodes for storage in storages_of(each)}
            is_view = storages_of(node) <= read and not written_storages(node)
            if node.op == "call_function" and node not in covered and not is_view:
                names.append(name_of(node))
        return dict(Counter(names))

    @property
    def traffic_bytes(self) -> int:
        return sum(region.plan.bytes for region in self.regions)


def _plan(layout: str, module: GraphModule, settings: Settings) -> Plan:
    plan = Plan(layout, module, [], {})
    for region in find_regions(module.graph, settings.slab_bytes):
        if region.plan.bytes < settings.least_bytes:
            plan.skipped[region] = "too small to gain"
        elif not region.can_gain:
            plan.skipped[region] = "one pass at the memory's speed already"
        else:
            plan.regions.append(region)
    return plan


def plan_graph(captured: GraphModule, inputs: Sequence[object], settings: Settings) -> list[Plan]:
    """`inputs` are the graph's, without data. The first plan keeps every layout."""
    module = copy_module(captured)
    propagate(module, inputs)
    simplify(module, inputs, settings.least_bytes)
    plans = [_plan("as given", module, settings)]
    moved = copy_module(module)
    if settings.channels_last and plans[0].regions and use_channels_last(moved, inputs, settings.least_bytes):
        other = _plan("channels last", moved, settings)
        # Given row-major tensors, cuDNN mostly transposes each of them itself.
        convolutions = filter(is_vendor_convolution, module.graph.nodes)
        transposed = sum(2 * (bytes_of(node) + bytes_of(node.args[0])) for node in convolutions)
        if other.traffic_bytes < 0.9 * (plans[0].traffic_bytes + transposed):
            plans.append(other)
    return plans
