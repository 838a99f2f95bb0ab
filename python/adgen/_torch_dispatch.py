"""Registers an operator with PyTorch's dispatcher.

torch.library.register_autograd takes longer than all the rest of a call, so this has an autograd kernel of its own.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.autograd import forward_ad

_BACKENDS = (torch.DispatchKey.CPU, torch.DispatchKey.CUDA)
_registrations = torch.library.Library("adgen", "FRAGMENT")


@dataclass(frozen=True)
class Definition:
    name: str
    title: str  # for messages
    inputs: Sequence[str]  # as a schema spells their types
    results: Sequence[str]
    kernel: Callable[..., Any]
    fake: Callable[..., Any]
    # As in an autograd.Function whose first argument is one of its own.
    save: Callable[[Any, Sequence[Any], Any], None]
    backward: Callable[..., Any]


def define(operator: Definition) -> Any:
    parameters = ", ".join(f"{declaration} a{at}" for at, declaration in enumerate(operator.inputs))
    results = operator.results[0] if len(operator.results) == 1 else f"({', '.join(operator.results)})"
    _registrations.define(f"{operator.name}({parameters}) -> {results}", tags=[torch.Tag.needs_exact_strides])
    _registrations.impl(operator.name, operator.kernel, "CompositeExplicitAutograd")
    torch.library.register_fake(f"adgen::{operator.name}", operator.fake, lib=_registrations)
    overload = getattr(torch.ops.adgen, operator.name).default
    _registrations.impl(operator.name, _autograd_kernel(operator, overload), "Autograd", with_keyset=True)
    return overload


def _has_tangent(argument: Any) -> bool:
    return isinstance(argument, torch.Tensor) and forward_ad.unpack_dual(argument).tangent is not None


def _autograd_kernel(operator: Definition, overload: Any) -> Callable[..., Any]:
    is_plain: dict[int, bool] = {}

    def run(keys: Any, *inputs: Any) -> Any:
        if (bits := keys.raw_repr()) not in is_plain:
            is_plain[bits] = (keys & torch._C._after_autograd_keyset).highestPriorityTypeId() in _BACKENDS
        if is_plain[bits]:  # nothing but the kernel is left to dispatch to
            return operator.kernel(*inputs)
        with torch._C._AutoDispatchBelowAutograd():
            return overload.redispatch(keys & torch._C._after_autograd_keyset, *inputs)

    def forward(context: Any, keys: Any, *inputs: Any) -> Any:
        output = run(keys, *inputs)
        operator.save(context, inputs, output)
        return output

    methods = {"forward": staticmethod(forward), "backward": staticmethod(operator.backward)}
    function: Any = type(operator.name, (torch.autograd.Function,), methods)
    base: Any = super(torch.autograd.Function, function)
    record = base.apply  # without the preparations for torch.func

    def dispatch(keys: Any, *inputs: Any) -> Any:
        # PyTorch would drop the tangents without a word.
        if forward_ad._current_level >= 0 and any(map(_has_tangent, inputs)):
            raise RuntimeError(f"{operator.title} has no forward-mode derivative in PyTorch; use reverse mode")
        if torch.is_grad_enabled() and torch._C._any_requires_grad(*inputs):
            return (function.apply if torch._C._are_functorch_transforms_active() else record)(keys, *inputs)
        return run(keys, *inputs)

    return dispatch
