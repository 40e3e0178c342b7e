"""A drop-in replacement for a module."""

import copy
import functools
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, TypeVar

import torch
from torch.fx import GraphModule
from torch.utils._pytree import TreeSpec, tree_flatten, tree_unflatten

from kf.errors import BadInputError
from kf.torch.capture import CaptureError, capture_module, state_of, without_data
from kf.torch.graphs import optimize_graph
from kf.torch.guards import needs_gradients, signature
from kf.torch.report import Report
from kf.torch.settings import Settings

Module = TypeVar("Module", bound=torch.nn.Module)


class FastForward:
    """Runs the graph for calls like the example's, and the module's own forward for any other."""

    def __init__(self, module: torch.nn.Module, graph: GraphModule, example: Any, result: TreeSpec) -> None:
        self.graph = graph
        self.state_names = list(state_of(module))
        self.result_structure = result
        self._has_one_result = result.is_leaf()
        self._original: Callable[..., Any] = vars(module).get("forward") or functools.partial(
            type(module).forward, module
        )
        self._modules = list(module.modules())
        # Where each tensor is kept, since to() and assignments put others in their place.
        self._slots = []
        for path, _, name in (each.rpartition(".") for each in self.state_names):
            owner = module.get_submodule(path)
            self._slots.append((owner._parameters if name in owner._parameters else owner._buffers, name))
        self._signature = self._sign(self._state(), *_flatten(*example))

    def __call__(self, *arguments: object, **keywords: object) -> Any:
        if torch.compiler.is_compiling():
            return self._original(*arguments, **keywords)
        state = self._state()
        leaves, structure = _flatten(arguments, keywords)
        if (
            needs_gradients(leaves + state)
            or _is_transformed()
            or self._sign(state, leaves, structure) != self._signature
        ):
            return self._original(*arguments, **keywords)
        results = self.graph.forward(*state, *(each for each in leaves if isinstance(each, torch.Tensor)))
        return results[0] if self._has_one_result else tree_unflatten(results, self.result_structure)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy or a pickle gets the module's own forward."""
        return functools.partial, (self._original,)

    def _state(self) -> list[object]:
        return [holder[name] for holder, name in self._slots]

    def _sign(self, state: list[object], leaves: list[object], structure: object) -> Hashable:
        modes = [
            (each.training, len(each._forward_hooks) + len(each._forward_pre_hooks)) for each in self._modules
        ]
        return signature(state + leaves), structure, tuple(modes)


def _flatten(arguments: Sequence[object], keywords: Mapping[str, object]) -> tuple[list[object], object]:
    """Most calls pass only tensors, and the device should not wait for a walk over a tree."""
    if not keywords and all(isinstance(each, torch.Tensor) for each in arguments):
        return list(arguments), None
    leaves, structure = tree_flatten((arguments, keywords))
    return leaves, structure


def _is_transformed() -> bool:
    """Under vmap, jvp or a tracer, which could not see into a kernel."""
    return bool(
        torch._C._are_functorch_transforms_active()
        or torch.autograd.forward_ad._current_level >= 0
        or torch.jit.is_tracing()
    )


def optimize_module(
    module: Module,
    example_inputs: torch.Tensor | Sequence[object],
    example_kwargs: Mapping[str, object] | None = None,
    **settings: Any,
) -> Module:
    """A module with the same parameters, buffers and children, which runs kf's kernels where they gain.

    Its `kf_report` says what was replaced. Keywords are Settings' fields or kf.optimize's options.
    """
    if not isinstance(module, torch.nn.Module):
        raise BadInputError(f"expected a torch.nn.Module, not a {type(module).__name__}")
    chosen = Settings.from_keywords(settings)
    arguments = tuple(example_inputs) if isinstance(example_inputs, list | tuple) else (example_inputs,)
    example = (arguments, dict(example_kwargs or {}))
    optimized = copy.copy(module)
    if isinstance(vars(optimized).get("forward"), FastForward):
        del optimized.forward
    leaves, structure = tree_flatten(example)
    state = state_of(optimized)
    inputs = [*state.values(), *leaves]
    try:
        if signature(inputs) != signature(inputs):
            raise CaptureError("an input is not a plain tensor, number, string or None")
        empty = without_data(inputs)
        graph, result = capture_module(
            optimized, dict(zip(state, empty, strict=False)), empty[len(state) :], structure
        )
    except CaptureError as error:
        optimized.kf_report = Report(reason=f"the forward cannot be captured: {error}")
        return optimized
    choice = optimize_graph(graph, [each for each in inputs if isinstance(each, torch.Tensor)], chosen)
    if choice.module is not None:
        optimized.forward = FastForward(optimized, choice.module, example, result)
    optimized.kf_report = choice.report
    return optimized
