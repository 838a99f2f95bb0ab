"""What PyTorch's dispatcher calls for an operator and its gradient: tensors in, the C functions, tensors out."""

from collections.abc import Sequence
from typing import Any

import torch

from adgen._binding import Binding, Fact, Layout
from adgen._description import Parameter
from adgen._library import Launch, Library

CPU = torch.device("cpu")
_VECTOR_BYTES = 16
_NUMBERS = ("value", "seed")

# By parameter. What is missing is passed as null.
Values = dict[Parameter, Any]


def architecture_of(device: torch.device) -> str:
    if device.type == "cuda" and torch.version.cuda:
        return "sm_{}{}".format(*torch.cuda.get_device_capability(device))
    if device.type != "cpu":
        raise ValueError(f"adgen's operators don't run on {device}; move the tensors to the CPU or an NVIDIA GPU")
    return "cpu"


def _one_or_all(tensors: Sequence[torch.Tensor | None]) -> Any:
    return tensors[0] if len(tensors) == 1 else tuple(tensors)


def _in_c(parameters: Sequence[Parameter], values: Values) -> list[Any]:
    return [
        value if (value := values.get(own)) is None or own.kind in _NUMBERS else value.data_ptr() for own in parameters
    ]


class Kernels:
    def __init__(self, binding: Binding) -> None:
        self._binding = binding
        self._libraries: dict[torch.device, Library] = {}
        self._dtypes = {own: getattr(torch, own.dtype) for own in binding.parameters}
        self._adjoints = {own: binding.adjoint_of(own) for own in (*binding.differentiable, *binding.seeded)}
        self._arrays = [(at, own) for at, own in enumerate(binding.inputs) if own.kind == "array"]
        self._active_values = [
            (at, own) for at, own in enumerate(binding.inputs) if own.kind == "value" and own.has_gradient
        ]
        # The first tensor in this order says where the call runs.
        self._deciders = [at for at, _ in sorted(self._arrays, key=lambda pair: pair[1].on_host) + self._active_values]

    def forward(self, *inputs: Any) -> Any:
        binding = self._binding
        device = self._device_of(inputs)
        values, layout = self._accept(inputs, device, binding.outputs)
        for own, shape in layout.shapes.items():
            values[own] = torch.zeros(shape, dtype=self._dtypes[own], device=CPU if own.on_host else device)
        library = self._libraries.get(device) or self._load(device)
        self._run(library, library.forward, layout, _in_c(binding.primals, values), device)
        return _one_or_all([values[own].to(device) if own.on_host else values[own] for own in binding.outputs])

    def backward(self, *arguments: Any) -> Any:
        binding = self._binding
        inputs, (*tensors, wanted) = arguments[: len(binding.inputs)], arguments[len(binding.inputs) :]
        device = self._device_of(inputs)
        values, layout = self._accept(inputs, device, binding.copied_for_gradient)
        results = dict(zip(binding.saved, tensors, strict=False))
        for own, start in binding.starts.items():
            if start == "results":
                values[own] = results[own].contiguous()
            else:
                make = torch.zeros if start == "zeros" else torch.empty
                values[own] = make(layout.shapes[own], dtype=self._dtypes[own], device=CPU if own.on_host else device)
        for own, seed in zip(binding.seeded, tensors[len(binding.saved) :], strict=True):
            values[self._adjoints[own]] = self._as_seed(own, seed, device)
        for own, is_wanted in zip(binding.differentiable, wanted, strict=True):
            if is_wanted and self._adjoints[own] not in values:
                values[self._adjoints[own]] = self._new_adjoint(own, values.get(own), device)

        library = self._libraries.get(device) or self._load(device)
        self._run(
            library, library.grad, layout, _in_c(binding.gradient_parameters, values), device, takes_workspace=True
        )
        given = dict(zip(binding.inputs, inputs, strict=True))
        return _one_or_all([
            self._gradient_of(own, given[own], values) if is_wanted else None
            for own, is_wanted in zip(binding.differentiable, wanted, strict=True)
        ])  # fmt: skip

    def fake_forward(self, *inputs: Any) -> Any:
        binding = self._binding
        facts = [self._fact_about(own, value) for own, value in zip(binding.inputs, inputs, strict=True)]
        known = dict(zip(binding.inputs, facts, strict=True))
        shapes = [known[own] if own.is_input else binding.shape_of(own, facts) for own in binding.outputs]
        device = self._device_of(inputs)
        made = zip(binding.outputs, shapes, strict=True)
        return _one_or_all([torch.empty(shape, dtype=self._dtypes[own], device=device) for own, shape in made])

    def fake_backward(self, *arguments: Any) -> Any:
        given = dict(zip(self._binding.inputs, arguments, strict=False))
        return _one_or_all([
            given[own].new_empty(given[own].shape) if is_wanted else None
            for own, is_wanted in zip(self._binding.differentiable, arguments[-1], strict=True)
        ])  # fmt: skip

    def _device_of(self, inputs: Sequence[Any]) -> torch.device:
        for at in self._deciders:
            if inputs[at] is not None:
                return inputs[at].device
        return CPU

    def _load(self, device: torch.device) -> Library:
        library = self._libraries[device] = self._binding.library(architecture_of(device))
        return library

    @staticmethod
    def _fact_about(parameter: Parameter, value: Any) -> Fact:
        if parameter.kind == "array":
            return None if value is None else value.shape
        return None if parameter.role == "in" else value

    def _accept(
        self, inputs: Sequence[Any], device: torch.device, copied: Sequence[Parameter]
    ) -> tuple[Values, Layout]:
        values: Values = dict(zip(self._binding.inputs, inputs))  # noqa: B905, as `strict` takes time
        facts = [*inputs]
        for at, own in self._arrays:
            if (tensor := inputs[at]) is not None:
                facts[at] = tensor.shape
                self._check(own, tensor, device)
                # A kernel may load vectors, as it can from what cudaMalloc gives.
                is_copied = own in copied or tensor.data_ptr() % _VECTOR_BYTES != 0
                if is_copied or own.on_host:
                    values[own] = tensor.to(CPU if own.on_host else device, copy=is_copied)
        for at, own in self._active_values:
            if inputs[at] is None or inputs[at].numel() != 1:
                raise ValueError(f"{self._binding.name}: {own.name} must be a single number")
            facts[at], values[own] = None, inputs[at].item()
        return values, self._binding.layout(tuple(facts))

    def _check(self, array: Parameter, tensor: torch.Tensor, device: torch.device) -> None:
        name = self._binding.name
        if tensor.dtype != self._dtypes[array]:
            raise TypeError(f"{name}: {array.name} is {tensor.dtype}, but must be {self._dtypes[array]}")
        if tensor.device != device and not array.on_host:
            raise ValueError(
                f"{name}: {array.name} is on {tensor.device}, but the arrays before it are on {device}; move it"
            )
        if not tensor.is_contiguous():
            raise ValueError(f"{name}: {array.name} has strides {tensor.stride()}; pass {array.name}.contiguous()")

    def _as_seed(self, output: Parameter, seed: torch.Tensor, device: torch.device) -> Any:
        if output.is_result:
            return seed.item()
        if output.on_host or seed.device != device:
            seed = seed.to(CPU if output.on_host else device)
        if output in self._binding.changed_seeds or not seed.is_contiguous() or seed.data_ptr() % _VECTOR_BYTES != 0:
            return seed.clone(memory_format=torch.contiguous_format)
        return seed

    def _new_adjoint(self, primal: Parameter, value: Any, device: torch.device) -> torch.Tensor:
        adjoint = self._adjoints[primal]
        if primal.kind == "value":
            return torch.zeros(adjoint.width, dtype=self._dtypes[adjoint], device=device)
        return (torch.empty_like if primal.overwrite else torch.zeros_like)(
            value, memory_format=torch.contiguous_format
        )

    def _gradient_of(self, primal: Parameter, given: torch.Tensor, values: Values) -> torch.Tensor:
        adjoint = values[self._adjoints[primal]]
        if primal.kind == "array":
            return adjoint.to(given.device) if primal.on_host else adjoint
        return adjoint[primal.offset // adjoint.element_size()].reshape(given.shape).to(given, copy=True)

    def _run(
        self,
        library: Library,
        function: Any,
        layout: Layout,
        arguments: Sequence[Any],
        device: torch.device,
        takes_workspace: bool = False,
    ) -> None:
        launch = Launch.from_buffer_copy(layout.launch)
        # The public forms of these two queries take microseconds.
        if library.is_for_gpu:
            if device.index != torch._C._cuda_getDevice():
                with torch.cuda.device(device):
                    return self._run(library, function, layout, arguments, device, takes_workspace)
            launch.stream = torch._C._cuda_getCurrentRawStream(device.index)
        if takes_workspace and library.is_for_gpu and not self._binding.is_kernel and not launch.workspace_bytes:
            cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
            launch.workspace_bytes = (torch.cuda.mem_get_info(device)[0] + cached) // 2
        if takes_workspace and (needed := library.workspace(launch, *arguments)):
            # A host function's budget that is too small stays so, and the call then says what would do.
            size = min(needed, launch.workspace_bytes or needed)
            workspace = torch.empty(size, dtype=torch.uint8, device=device)
            launch.workspace, launch.workspace_bytes = workspace.data_ptr(), size
        if function(launch, *arguments) != 0:
            raise library.last_error()
        return None
