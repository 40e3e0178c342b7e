"""A task's winners as a torch.library operator."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch

from kf.errors import BadInputError
from kf.kernel import Kernel, Scalars
from kf.result import Result
from kf.task import TYPE_NAMES, Argument
from kf.torch.launch import is_aligned, launch


def _dtype(argument: Argument) -> torch.dtype:
    return getattr(torch, TYPE_NAMES[argument.type])


class _Operator:
    def __init__(self, kernel: Kernel, sizes: Mapping[str, int] | None) -> None:
        self._kernel, self._task, self._sizes = kernel, kernel.task, sizes
        self._inputs = [each for each in self._task.arguments if each.access != "out"]
        self._outputs = [each for each in self._task.arguments if each.access == "out"]
        self.changed = [each.name for each in self._inputs if each.access == "inout"]
        self._known_sizes: dict[tuple[object, ...], tuple[int, ...]] = {}

    def schema(self) -> str:
        def declare(index: int, argument: Argument) -> str:
            if argument.is_scalar:
                return f"{'float' if _dtype(argument).is_floating_point else 'int'}? {argument.name}"
            return f"Tensor{f'(a{index}!)' if argument.access == 'inout' else ''} {argument.name}"

        last_tensor = max(
            (index for index, each in enumerate(self._inputs) if not each.is_scalar), default=-1
        )
        if last_tensor < 0:
            raise BadInputError(
                f"{self._task.name} reads no tensor, so an operator could not tell its device"
            )
        parameters = [
            declare(index, each) + "=None" * (index > last_tensor) for index, each in enumerate(self._inputs)
        ]
        results = ", ".join("Tensor" for _ in self._outputs)
        return f"({', '.join(parameters)}) -> {results if len(self._outputs) == 1 else f'({results})'}"

    def _tensors(self, values: Sequence[Any]) -> dict[str, torch.Tensor]:
        tensors = {
            each.name: value for each, value in zip(self._inputs, values, strict=False) if not each.is_scalar
        }
        device = next(iter(tensors.values())).device
        for each in self._inputs:
            if not each.is_scalar and (tensors[each.name].dtype, tensors[each.name].device) != (
                _dtype(each),
                device,
            ):
                found = tensors[each.name]
                raise BadInputError(
                    f"{each.name} must be {_dtype(each)} on {device}, not {found.dtype} on {found.device}"
                )
        return tensors

    def _find_sizes(self, tensors: Mapping[str, torch.Tensor]) -> tuple[int, ...]:
        shapes = tuple(tuple(map(int, each.shape)) for each in tensors.values())
        if shapes not in self._known_sizes:
            self._known_sizes[shapes] = self._task.find_sizes(
                dict(zip(tensors, shapes, strict=True)), self._sizes
            )
        return self._known_sizes[shapes]

    def _allocate(self, like: torch.Tensor, shapes: Mapping[str, Sequence[Any]]) -> dict[str, torch.Tensor]:
        return {each.name: like.new_empty(shapes[each.name], dtype=_dtype(each)) for each in self._outputs}

    @staticmethod
    def _result(outputs: Mapping[str, torch.Tensor]) -> Any:
        return next(iter(outputs.values())) if len(outputs) == 1 else tuple(outputs.values()) or None

    def run(self, *values: Any) -> Any:
        given = self._tensors(values)
        sizes, first = self._find_sizes(given), next(iter(given.values()))
        tensors = {
            name: each
            if each.is_contiguous() and is_aligned(each)
            else each.clone(memory_format=torch.contiguous_format)
            for name, each in given.items()
        }
        outputs = self._allocate(first, self._task.argument_shapes(sizes))
        scalars = Scalars(
            self._task, {each.name: value for each, value in zip(self._inputs, values, strict=False)}
        )
        buffers = tensors | outputs
        addresses = [
            scalars.address(each.name) if each.is_scalar else buffers[each.name].data_ptr()
            for each in self._task.arguments
        ]
        if any(buffers[name].numel() for name in (*outputs, *self.changed)):
            launch(self._kernel.prepare(sizes, str(first.device)), first.device, [addresses])
        for name in self.changed:
            if tensors[name] is not given[name]:
                given[name].copy_(tensors[name])
        return self._result(outputs)

    def run_without_data(self, *values: Any) -> Any:
        """Extents that are plain sizes stay symbolic, so that torch.compile need not specialize on them."""
        tensors = self._tensors(values)
        known: dict[str, Any] = {}
        for argument in self._task.arguments:
            known |= {extent: int(extent) for extent in argument.extents if extent.isdigit()}
            if argument.name in tensors:
                known = dict(zip(argument.extents, tensors[argument.name].shape, strict=False)) | known
        shapes: Mapping[str, Sequence[Any]]
        if all(extent in known for each in self._outputs for extent in each.extents):
            shapes = {each.name: [known[extent] for extent in each.extents] for each in self._outputs}
        else:
            shapes = self._task.argument_shapes(self._find_sizes(tensors))
        return self._result(self._allocate(next(iter(tensors.values())), shapes))


def _differentiate_through(operator: Any, function: Callable[..., Any]) -> None:
    def remember(ctx: Any, inputs: Sequence[Any], output: object) -> None:
        ctx.scalars = {index: each for index, each in enumerate(inputs) if not isinstance(each, torch.Tensor)}
        ctx.save_for_backward(*(None if index in ctx.scalars else each for index, each in enumerate(inputs)))

    def backward(ctx: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        inputs = [ctx.scalars.get(index, each) for index, each in enumerate(ctx.saved_tensors)]
        wanted = [index for index, is_needed in enumerate(ctx.needs_input_grad) if is_needed]
        while inputs[-1] is None:  # The function's own defaults stand for scalars that were left out.
            inputs.pop()

        def of_wanted(*tensors: torch.Tensor) -> list[torch.Tensor]:
            changed = dict(zip(wanted, tensors, strict=True))
            results = function(*(changed.get(index, each) for index, each in enumerate(inputs)))
            return [
                each
                for each in (results if isinstance(results, tuple) else (results,))
                if each.is_floating_point()
            ]

        pull_back = torch.func.vjp(of_wanted, *(inputs[index] for index in wanted))[1]
        found = pull_back([each for each in gradients if each is not None and each.is_floating_point()])
        by_index = dict(zip(wanted, found, strict=True))
        return tuple(by_index.get(index) for index in range(len(ctx.needs_input_grad)))

    operator.register_autograd(backward, setup_context=remember)


def operator(
    kernel: Kernel | Result,
    name: str | None = None,
    *,
    gradient: Callable[..., Any] | None = None,
    sizes: Mapping[str, int] | None = None,
) -> Callable[..., Any]:
    """Registers `name`, by default kf::TASK. It takes the task's inputs in order, and returns its outputs.

    `gradient` computes the same from PyTorch's operators, and is what the backward pass differentiates.
    `sizes` gives those that the inputs' shapes do not show.
    """
    kernel = kernel.kernel() if isinstance(kernel, Result) else kernel
    described = _Operator(kernel, sizes)
    if gradient is not None and described.changed:
        raise BadInputError(
            f"{kernel.task.name} changes {described.changed[0]} in place, so it can have no gradient"
        )
    name = name or "kf::" + "".join(
        each if each.isascii() and each.isalnum() else "_" for each in kernel.task.name
    )
    defined: Any = torch.library.custom_op(
        name, described.run, mutates_args=described.changed, schema=described.schema()
    )
    defined.register_fake(described.run_without_data)
    if gradient is not None:
        _differentiate_through(defined, gradient)
    registered: Callable[..., Any] = defined
    return registered
