"""An annotated kernel or host function as a JAX function with a custom VJP."""

import ctypes
import enum
import functools
import operator
import os
from collections.abc import Sequence
from typing import Any, Unpack

import jax
import jax.numpy as jnp
import numpy as np

from adgen._binding import Binding, Fact, Layout, Options
from adgen._build import build_xla_handler
from adgen._description import Parameter
from adgen._library import c_type_of

__all__ = ["Operator", "load"]

_TARGET = "adgen"

Values = dict[Parameter, Any]


def load(source: str | os.PathLike[str], function: str, **options: Unpack[Options]) -> "Operator":
    """Builds `function` of the CUDA file `source` for JAX's default backend, or finds it in the cache."""
    device = jax.local_devices()[0]
    is_cpu = device.platform == "cpu"
    capability = getattr(device, "compute_capability", "").replace(".", "")
    if not is_cpu and not capability.isdigit():
        raise ValueError(f"adgen's operators don't run on {device.device_kind}; set JAX_PLATFORMS to cpu or cuda")
    binding = Binding(source, function, "cpu" if is_cpu else f"sm_{capability}", options)
    _handler(is_cpu).adgen_register(binding.primary.key.encode(), ctypes.c_void_p(binding.primary.entries))
    return Operator(binding)


@functools.cache
def _handler(is_cpu: bool) -> ctypes.CDLL:
    handler = ctypes.CDLL(str(build_xla_handler(jax.ffi.include_dir(), jax.lib.__version__)))
    function = handler.adgen_handler_cpu if is_cpu else handler.adgen_handler_gpu
    jax.ffi.register_ffi_target(_TARGET, jax.ffi.pycapsule(function), platform="cpu" if is_cpu else "CUDA")
    return handler


class _Source(enum.IntEnum):
    """Where the handler finds an argument. xla_handler.cpp has the same."""

    BITS = 0
    OPERAND = 1
    RESULT = 2
    OPERAND_VALUE = 3
    OPERAND_ON_HOST = 4
    RESULT_ON_HOST = 5


class _Call:
    """One call of a C function. A parameter that is given nothing gets null."""

    def __init__(self) -> None:
        self._sources: dict[Parameter, tuple[_Source, int]] = {}
        self._operands: list[Any] = []
        self._results: Values = {}
        self._aliases: dict[int, int] = {}

    def reads(self, parameter: Parameter, value: Any) -> None:
        if isinstance(value, jax.Array):
            is_value = parameter.kind in ("value", "seed")
            source = _Source.OPERAND_ON_HOST if parameter.on_host else _Source.OPERAND
            self._sources[parameter] = (_Source.OPERAND_VALUE if is_value else source, len(self._operands))
            self._operands.append(value.astype(parameter.dtype))
        elif value is not None:
            bits = bytes(c_type_of(parameter)(value)).ljust(8, b"\0")
            self._sources[parameter] = (_Source.BITS, int.from_bytes(bits, "little", signed=True))

    def writes(self, parameter: Parameter, shape: Sequence[int]) -> None:
        self._sources[parameter] = (_Source.RESULT_ON_HOST if parameter.on_host else _Source.RESULT, len(self._results))
        self._results[parameter] = jax.ShapeDtypeStruct(shape, jnp.dtype(parameter.dtype))

    def updates(self, parameter: Parameter, start: Any) -> None:
        """The function gets a copy of `start` to change."""
        self._aliases[len(self._operands)] = len(self._results)
        self._operands.append(start)
        self.writes(parameter, start.shape)

    def run(self, binding: Binding, layout: Layout, is_gradient: bool) -> Values:
        parameters = binding.gradient_parameters if is_gradient else binding.primals
        launch = layout.launch
        call = jax.ffi.ffi_call(
            _TARGET, list(self._results.values()), vmap_method="sequential", input_output_aliases=self._aliases
        )
        results = call(
            *self._operands,
            library=binding.primary.key,
            is_gradient=is_gradient,
            configuration=np.array(
                [*launch.grid, *launch.block, launch.shared_bytes, launch.workspace_bytes], np.int64
            ),
            sources=np.array([self._sources.get(own, (_Source.BITS, 0)) for own in parameters], np.int64).ravel(),
        )
        return dict(zip(self._results, results, strict=True))


class Operator:
    """Takes the function's inputs, and returns the arrays that it writes."""

    def __init__(self, binding: Binding) -> None:
        for own in binding.parameters:
            needs_array = own.kind != "value" or own.has_gradient
            if needs_array and jax.dtypes.canonicalize_dtype(own.dtype) != jnp.dtype(own.dtype):
                raise ValueError(f"{binding.name}: {own.name} is {own.dtype}, which needs jax_enable_x64")
        self._binding = binding

    def __call__(self, *positional: Any, **named: Any) -> Any:
        binding = self._binding
        arguments = binding.bind(positional, named)
        given = {own: self._accept(own, value) for own, value in zip(binding.inputs, arguments, strict=True)}
        layout = binding.layout(tuple(self._fact_about(own, value) for own, value in given.items()))
        traced = [own for own, value in given.items() if isinstance(value, jax.Array)]
        constants = {own: value for own, value in given.items() if own not in traced}

        def forward(*arrays: Any) -> tuple[Any, ...]:
            return self._forward(constants | dict(zip(traced, arrays, strict=True)), layout)

        def forward_and_save(*primals: Any) -> tuple[Any, Any]:
            for own, primal in zip(traced, primals, strict=True):
                if primal.perturbed and not own.has_gradient and "float" in own.dtype:
                    binding.refuse_gradient(own, "pass it through jax.lax.stop_gradient")
            arrays = [primal.value for primal in primals]
            outputs = forward(*arrays)
            saved = [output for own, output in zip(binding.outputs, outputs, strict=True) if own in binding.saved]
            wanted = [() if primal.perturbed else None for primal in primals]  # as structure, which isn't traced
            return outputs, (arrays, saved, wanted)

        def backward(residuals: Any, seeds: Sequence[Any]) -> tuple[Any, ...]:
            arrays, saved, marks = residuals
            inputs = constants | dict(zip(traced, arrays, strict=True))
            wanted = [own for own, mark in zip(traced, marks, strict=True) if mark is not None and own.has_gradient]
            gradients = self._backward(inputs, dict(zip(binding.saved, saved, strict=True)), seeds, wanted, layout)
            return tuple(gradients.get(own) for own in traced)

        function = jax.custom_vjp(forward)
        function.defvjp(forward_and_save, backward, symbolic_zeros=True)
        outputs = function(*(given[own] for own in traced))
        return outputs[0] if len(outputs) == 1 else outputs

    def _accept(self, parameter: Parameter, value: Any) -> Any:
        what = f"{self._binding.name}: {parameter.name}"
        if parameter.kind == "array":
            array = None if value is None else jnp.asarray(value)
            if array is not None and array.dtype != jnp.dtype(parameter.dtype):
                raise TypeError(f"{what} is {array.dtype}, but must be {parameter.dtype}")
            return array
        if jnp.size(value) != 1:
            raise ValueError(f"{what} must be a single number")
        is_real = "float" in parameter.dtype
        if not isinstance(value, jax.core.Tracer):
            number = np.asarray(value).item()
            return float(number) if is_real else operator.index(number)
        if not is_real or self._binding.decides_a_size(parameter):
            raise TypeError(f"{what} is traced, but must be known when the call is; make it a static argument of jit")
        return value

    @staticmethod
    def _fact_about(parameter: Parameter, value: Any) -> Fact:
        if parameter.kind == "array":
            return None if value is None else value.shape
        return None if parameter.has_gradient or isinstance(value, jax.Array) else value

    def _forward(self, inputs: Values, layout: Layout) -> tuple[Any, ...]:
        call = _Call()
        for own, value in inputs.items():
            (call.updates if own.is_output else call.reads)(own, value)
        for own, shape in layout.shapes.items():
            call.updates(own, jnp.zeros(shape, own.dtype))
        results = call.run(self._binding, layout, is_gradient=False)
        return tuple(results[own] for own in self._binding.outputs)

    def _backward(
        self, inputs: Values, saved: Values, seeds: Sequence[Any], wanted: Sequence[Parameter], layout: Layout
    ) -> Values:
        binding, call = self._binding, _Call()
        for own, value in inputs.items():
            (call.updates if own in binding.copied_for_gradient and value is not None else call.reads)(own, value)
        for own, start in binding.starts.items():
            if start == "results":
                call.reads(own, saved[own])
            elif start == "zeros":
                call.updates(own, jnp.zeros(layout.shapes[own], own.dtype))
            else:
                call.writes(own, layout.shapes[own])
        for own, seed in zip(binding.outputs, seeds, strict=True):
            if own.has_seed:
                is_zero = isinstance(seed, jax.custom_derivatives.SymbolicZero)
                whole = jnp.zeros(seed.shape, own.dtype) if is_zero else jnp.asarray(seed)
                (call.updates if own in binding.changed_seeds else call.reads)(binding.adjoint_of(own), whole)
        shapes = {
            binding.adjoint_of(own): inputs[own].shape if own.kind == "array" else (binding.adjoint_of(own).width,)
            for own in wanted
            if own.role == "in"
        }
        for adjoint, shape in shapes.items():
            call.updates(adjoint, jnp.zeros(shape, adjoint.dtype))
        results = call.run(binding, layout, is_gradient=True)
        return {own: self._gradient_of(own, inputs[own], results[binding.adjoint_of(own)]) for own in wanted}

    @staticmethod
    def _gradient_of(primal: Parameter, given: Any, adjoint: Any) -> Any:
        if primal.kind == "array":
            return adjoint
        return adjoint[primal.offset // adjoint.dtype.itemsize].astype(given.dtype).reshape(given.shape)
