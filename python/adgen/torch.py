"""An annotated kernel or host function as a PyTorch operator."""

import itertools
import os
from collections.abc import Sequence
from typing import Any, Unpack

import torch
from torch.autograd import forward_ad

from adgen._binding import Binding, Options
from adgen._description import Parameter
from adgen._torch_kernels import Kernels, architecture_of

__all__ = ["Operator", "load"]

_registrations = torch.library.Library("adgen", "FRAGMENT")
_numbers = itertools.count()


def load(source: str | os.PathLike[str], function: str, **options: Unpack[Options]) -> "Operator":
    """Builds `function` of the CUDA file `source`, or finds it in the cache, and registers it as an operator."""
    usual = torch.device("cuda" if torch.cuda.is_available() and torch.version.cuda else "cpu")
    return Operator(Binding(source, function, architecture_of(usual), options))


def _declaration_of(parameter: Parameter) -> str:
    if parameter.kind == "array" or parameter.has_gradient:
        return "Tensor?"
    return "bool" if parameter.dtype == "bool" else "float" if "float" in parameter.dtype else "SymInt"


class Operator:
    """Takes the function's inputs, and returns the arrays that it writes. It changes none of its arguments."""

    def __init__(self, binding: Binding) -> None:
        self._binding = binding
        self._count = len(binding.inputs)
        self._active_values = [at for at, own in enumerate(binding.inputs) if own.kind == "value" and own.has_gradient]
        kernels = Kernels(binding)

        # The name changes with the code, since torch.compile keeps what it has compiled under that name.
        name = f"{binding.primary.description.stem.removeprefix('adgen_')}_{binding.primary.key[:8]}_{next(_numbers)}"
        inputs = [_declaration_of(own) for own in binding.inputs]
        self.overload = _define(name, inputs, len(binding.outputs), kernels.forward, kernels.fake_forward)
        extras = ["Tensor"] * (len(binding.saved) + len(binding.seeded)) + ["bool[]"]
        gradients = len(binding.differentiable)
        self._gradient = _define(f"{name}_grad", inputs + extras, gradients, kernels.backward, kernels.fake_backward)
        torch.library.register_autograd(self.overload, self._backward, setup_context=self._save, lib=_registrations)
        torch.library.register_autograd(self._gradient, self._refuse_second_order, lib=_registrations)

    def __call__(self, *positional: Any, **named: Any) -> Any:
        arguments = self._binding.bind(positional, named) if named or len(positional) != self._count else [*positional]
        for at in self._active_values:
            if not isinstance(arguments[at], torch.Tensor):
                arguments[at] = torch.scalar_tensor(arguments[at], dtype=torch.float64, device="cpu")
        # PyTorch would drop the tangents without a word.
        if forward_ad._current_level >= 0 and any(map(_has_tangent, arguments)):
            raise RuntimeError(f"{self._binding.name} has no forward-mode derivative in PyTorch; use reverse mode")
        return self.overload(*arguments)

    def _save(self, ctx: Any, inputs: Sequence[Any], output: Any) -> None:
        binding = self._binding
        for own, is_wanted in zip(binding.inputs, ctx.needs_input_grad, strict=False):
            if is_wanted and not own.has_gradient:
                binding.refuse_gradient(own, "detach it")
        outputs = dict(zip(binding.outputs, output if isinstance(output, tuple) else (output,), strict=True))
        if len(binding.seeded) < len(outputs):
            ctx.mark_non_differentiable(*(tensor for own, tensor in outputs.items() if not own.has_seed))
        tensors = [own for own in inputs if isinstance(own, torch.Tensor)]
        ctx.save_for_backward(*tensors, *(outputs[own] for own in binding.saved))
        ctx.constants = [... if isinstance(own, torch.Tensor) else own for own in inputs]

    def _backward(self, ctx: Any, *seeds: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        binding = self._binding
        tensors = iter(ctx.saved_tensors)
        inputs = [next(tensors) if own is ... else own for own in ctx.constants]
        is_wanted = dict(zip(binding.inputs, ctx.needs_input_grad, strict=True))
        used = [seed for own, seed in zip(binding.outputs, seeds, strict=True) if own.has_seed]
        found = self._gradient(*inputs, *tensors, *used, [is_wanted[own] for own in binding.differentiable])
        gradients = dict(zip(binding.differentiable, found if isinstance(found, tuple) else (found,), strict=True))
        return tuple(gradients[own] if is_wanted[own] else None for own in binding.inputs)

    def _refuse_second_order(self, *_: Any) -> None:
        raise RuntimeError(f"the gradient of {self._binding.name} can't be differentiated again")


def _has_tangent(argument: Any) -> bool:
    return isinstance(argument, torch.Tensor) and forward_ad.unpack_dual(argument).tangent is not None


def _define(name: str, inputs: Sequence[str], outputs: int, real: Any, fake: Any) -> Any:
    parameters = ", ".join(f"{declaration} a{at}" for at, declaration in enumerate(inputs))
    results = "Tensor" if outputs == 1 else f"({', '.join(['Tensor'] * outputs)})"
    _registrations.define(f"{name}({parameters}) -> {results}", tags=[torch.Tag.needs_exact_strides])
    _registrations.impl(name, real, "CompositeExplicitAutograd")
    torch.library.register_fake(f"adgen::{name}", fake, lib=_registrations)
    return getattr(torch.ops.adgen, name).default
