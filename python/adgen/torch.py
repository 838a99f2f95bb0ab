"""An annotated kernel or host function as a PyTorch operator."""

import itertools
import os
from collections.abc import Callable, Sequence
from typing import Any, Unpack

import torch
from torch.autograd import forward_ad

from adgen._binding import Binding, Options
from adgen._description import Parameter
from adgen._torch_kernels import CPU, Kernels, architecture_of

__all__ = ["Operator", "load"]

_BACKENDS = (torch.DispatchKey.CPU, torch.DispatchKey.CUDA)
_registrations = torch.library.Library("adgen", "FRAGMENT")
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
        self._saved = _positions(binding.outputs, lambda own: own in binding.saved)
        kernels = Kernels(binding)

        # The name changes with the code, since torch.compile keeps what it has compiled under that name.
        name = f"{binding.primary.description.stem.removeprefix('adgen_')}_{binding.key}_{next(_numbers)}"
        inputs = [_declaration_of(own) for own in binding.inputs]
        self.overload = _define(name, inputs, len(binding.outputs), kernels.forward, kernels.fake_forward)
        extras = ["Tensor"] * (len(binding.saved) + len(binding.seeded)) + ["bool[]"]
        gradients = len(binding.differentiable)
        self._gradient = _define(f"{name}_grad", inputs + extras, gradients, kernels.backward, kernels.fake_backward)
        self._register_autograd(name, kernels)
        torch.library.register_autograd(self._gradient, self._refuse_second_order, lib=_registrations)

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

    def _register_autograd(self, name: str, kernels: Kernels) -> None:
        """As torch.library.register_autograd does, which takes longer than all the rest of a call."""
        is_plain: dict[int, bool] = {}

        def run(keys: Any, *inputs: Any) -> Any:
            if (bits := keys.raw_repr()) not in is_plain:
                is_plain[bits] = (keys & torch._C._after_autograd_keyset).highestPriorityTypeId() in _BACKENDS
            if is_plain[bits]:  # nothing but the kernel is left to dispatch to
                return kernels.forward(*inputs)
            with torch._C._AutoDispatchBelowAutograd():
                return self.overload.redispatch(keys & torch._C._after_autograd_keyset, *inputs)

        def forward(ctx: Any, keys: Any, *inputs: Any) -> Any:
            output = run(keys, *inputs)
            self._save(ctx, inputs, output if isinstance(output, tuple) else (output,))
            return output

        methods = {"forward": staticmethod(forward), "backward": staticmethod(self._backward)}
        function: Any = type(name, (torch.autograd.Function,), methods)
        base: Any = super(torch.autograd.Function, function)
        record = base.apply  # without the preparations for torch.func

        def dispatch(keys: Any, *inputs: Any) -> Any:
            # PyTorch would drop the tangents without a word.
            if forward_ad._current_level >= 0 and any(map(_has_tangent, inputs)):
                raise RuntimeError(f"{self._binding.name} has no forward-mode derivative in PyTorch; use reverse mode")
            if torch.is_grad_enabled() and torch._C._any_requires_grad(*inputs):
                return (function.apply if torch._C._are_functorch_transforms_active() else record)(keys, *inputs)
            return run(keys, *inputs)

        _registrations.impl(name, dispatch, "Autograd", with_keyset=True)

    def _save(self, ctx: Any, inputs: Sequence[Any], outputs: Sequence[torch.Tensor]) -> None:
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
        binding = self._binding
        tensors, inputs = iter(ctx.saved_tensors), [*ctx.constants]
        for at in self._tensors:
            inputs[at] = next(tensors)
        is_wanted = dict(zip(binding.inputs, ctx.needs_input_grad[1:], strict=True))
        used = [seed for own, seed in zip(binding.outputs, seeds, strict=True) if own.has_seed]
        found = self._gradient(*inputs, *tensors, *used, [is_wanted[own] for own in binding.differentiable])
        gradients = dict(zip(binding.differentiable, found if isinstance(found, tuple) else (found,), strict=True))
        return None, *(gradients[own] if is_wanted[own] else None for own in binding.inputs)

    def _refuse_second_order(self, *_: Any) -> None:
        raise RuntimeError(f"the gradient of {self._binding.name} can't be differentiated again")


def _positions(parameters: Sequence[Parameter], holds: Callable[[Parameter], bool]) -> list[int]:
    return [at for at, own in enumerate(parameters) if holds(own)]


def _has_tangent(argument: Any) -> bool:
    return isinstance(argument, torch.Tensor) and forward_ad.unpack_dual(argument).tangent is not None


def _define(name: str, inputs: Sequence[str], outputs: int, real: Any, fake: Any) -> Any:
    parameters = ", ".join(f"{declaration} a{at}" for at, declaration in enumerate(inputs))
    results = "Tensor" if outputs == 1 else f"({', '.join(['Tensor'] * outputs)})"
    _registrations.define(f"{name}({parameters}) -> {results}", tags=[torch.Tag.needs_exact_strides])
    _registrations.impl(name, real, "CompositeExplicitAutograd")
    torch.library.register_fake(f"adgen::{name}", fake, lib=_registrations)
    return getattr(torch.ops.adgen, name).default
