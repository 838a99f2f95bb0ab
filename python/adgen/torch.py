"""An annotated kernel or host function as a PyTorch operator."""

import itertools
import os
from collections.abc import Callable, Sequence
from typing import Any, Unpack

import torch

from adgen._binding import Binding, Options
from adgen._description import Parameter
from adgen._torch_dispatch import Definition, define
from adgen._torch_kernels import CPU, Kernels, architecture_of

__all__ = ["Operator", "load"]

_numbers = itertools.count()


def load(
    source: str | os.PathLike[str], function: str, *, device: Any = None, **options: Unpack[Options]
) -> "Operator":
    """Builds `function` of the CUDA file `source`, or finds it in the cache, and registers it as an operator."""
    if device is None:
        device = "cuda" if torch.cuda.is_available() and torch.version.cuda else "cpu"
    return Operator(Binding(source, function, architecture_of(torch.device(device)), options))


def _declaration_of(parameter: Parameter) -> str:
    if parameter.kind == "array" or parameter.has_gradient:
        return "Tensor?"
    return "bool" if parameter.dtype == "bool" else "float" if "float" in parameter.dtype else "SymInt"


class Operator:
    """Takes the function's inputs, and returns the arrays that it writes. It changes none of its arguments."""

    def __init__(self, binding: Binding) -> None:
        self._binding = binding
        self._count = len(binding.inputs)
        self._tensors = _positions(binding.inputs, lambda own: own.kind == "array" or own.has_gradient)
        self._active_values = _positions(binding.inputs, lambda own: own.kind == "value" and own.has_gradient)
        self._constant_arrays = _positions(binding.inputs, lambda own: own.kind == "array" and not own.has_gradient)
        self._constant_values = _positions(
            binding.inputs, lambda own: own.kind == "value" and "float" in own.dtype and not own.has_gradient
        )
        self._wide_integers = _positions(binding.inputs, lambda own: own.kind == "value" and own.dtype == "uint64")
        self._side_outputs = _positions(binding.outputs, lambda own: not own.has_seed)
        self._differentiable = _positions(binding.inputs, lambda own: own.has_gradient)
        self._seeded = _positions(binding.outputs, lambda own: own.has_seed)
        self._saved = _positions(binding.outputs, lambda own: own in binding.saved)
        kernels = Kernels(binding)

        # The name changes with the code, since torch.compile keeps what it has compiled under that name.
        name = f"{binding.primary.description.stem.removeprefix('adgen_')}_{binding.key}_{next(_numbers)}"
        inputs = [_declaration_of(own) for own in binding.inputs]
        self.overload = define(
            Definition(
                name,
                binding.name,
                inputs,
                ["Tensor"] * len(binding.outputs),
                kernels.forward,
                kernels.fake_forward,
                self._save,
                self._backward,
            )
        )
        inputs = [*inputs, *["Tensor"] * (len(binding.saved) + len(binding.seeded)), "bool[]"]
        gradients = ["Tensor?"] * len(binding.differentiable)
        self._gradient = define(
            Definition(
                f"{name}_grad",
                f"the gradient of {binding.name}",
                inputs,
                gradients,
                kernels.backward,
                kernels.fake_backward,
                lambda *_: None,
                self._refuse_second_order,
            )
        )

    def __call__(self, *positional: Any, **named: Any) -> Any:
        arguments = self._binding.bind(positional, named) if named or len(positional) != self._count else [*positional]
        for at in self._active_values:
            if not isinstance(arguments[at], torch.Tensor):
                arguments[at] = torch.scalar_tensor(arguments[at], dtype=torch.float64, device=CPU)
        for at in self._wide_integers:  # PyTorch's are signed
            arguments[at] -= 2**64 if 2**63 <= arguments[at] < 2**64 else 0
        for at in self._constant_values:  # PyTorch would take such a tensor for its number
            if getattr(arguments[at], "requires_grad", False) and torch.is_grad_enabled():
                self._binding.refuse_gradient(self._binding.inputs[at], "detach it")
        return self.overload(*arguments)

    def __deepcopy__(self, _: Any) -> "Operator":
        return self

    def __reduce__(self) -> Any:
        raise TypeError(f"the operator {self._binding.name} can't be pickled; keep it in a global, not in a module")

    def _save(self, ctx: Any, inputs: Sequence[Any], output: Any) -> None:
        outputs = output if isinstance(output, tuple) else (output,)
        binding, is_wanted = self._binding, ctx.needs_input_grad
        for at in self._constant_arrays:
            if is_wanted[1 + at]:
                binding.refuse_gradient(binding.inputs[at], "detach it")
        if self._side_outputs:
            ctx.mark_non_differentiable(*[outputs[at] for at in self._side_outputs])
        constants, kept = [*inputs], []
        for at in self._tensors:
            kept.append(inputs[at])
            constants[at] = None
        if self._saved:
            kept += [outputs[at] for at in self._saved]
        ctx.save_for_backward(*kept)
        ctx.constants = constants

    def _backward(self, ctx: Any, *seeds: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        tensors, inputs, is_wanted = iter(ctx.saved_tensors), [*ctx.constants], ctx.needs_input_grad
        for at in self._tensors:
            inputs[at] = next(tensors)
        used = [seeds[at] for at in self._seeded]
        found = self._gradient(*inputs, *tensors, *used, [is_wanted[1 + at] for at in self._differentiable])
        gradients: list[torch.Tensor | None] = [None] * len(is_wanted)
        for at, gradient in zip(self._differentiable, found if isinstance(found, tuple) else (found,), strict=True):
            gradients[1 + at] = gradient
        return tuple(gradients)

    def _refuse_second_order(self, *_: Any) -> None:
        raise RuntimeError(
            f"the gradient of {self._binding.name} can't be differentiated again; drop create_graph=True"
        )


def _positions(parameters: Sequence[Parameter], holds: Callable[[Parameter], bool]) -> list[int]:
    return [at for at, own in enumerate(parameters) if holds(own)]
