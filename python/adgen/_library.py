"""A built library's C functions, through ctypes."""

import ctypes
from collections.abc import Iterable
from typing import Any

from adgen._build import Recipe, build_library
from adgen._description import Parameter

_FLOATS = {"bool": ctypes.c_bool, "float32": ctypes.c_float, "float64": ctypes.c_double}


class Launch(ctypes.Structure):
    _fields_ = (
        ("grid", ctypes.c_uint * 3),
        ("block", ctypes.c_uint * 3),
        ("shared_bytes", ctypes.c_size_t),
        ("stream", ctypes.c_void_p),
        ("workspace", ctypes.c_void_p),
        ("workspace_bytes", ctypes.c_size_t),
    )


def c_type_of(parameter: Parameter) -> Any:
    if parameter.kind in ("array", "adjoint"):
        return ctypes.c_void_p
    return _FLOATS.get(parameter.dtype) or getattr(ctypes, f"c_{parameter.dtype}")


class Library:
    def __init__(self, recipe: Recipe, device: str) -> None:
        generated, path = build_library(recipe, device)
        self.description, self.state = generated.description, generated.state
        self.is_for_gpu = device != "cpu"
        self.key = path.parent.name  # differs whenever the code does
        self._handle = ctypes.CDLL(str(path))
        self._handle.adgen_last_error.restype = ctypes.c_char_p
        self._handle.adgen_entries.restype = ctypes.c_void_p
        self.entries: int = self._handle.adgen_entries()

        primal = [own for own in self.description.parameters if own.kind in ("value", "array")]
        whole = [own for own in self.description.parameters if not own.is_result]
        launch = ctypes.POINTER(Launch)
        self.forward = self._function("forward", ctypes.c_int, launch, primal)
        self.grad = self._function("grad", ctypes.c_int, launch, whole)
        self.workspace = self._function("grad_workspace", ctypes.c_size_t, launch, whole)
        self.sizes = self._function("sizes", None, ctypes.POINTER(ctypes.c_longlong), primal)

    def _function(self, suffix: str, result: Any, first: Any, parameters: Iterable[Parameter]) -> Any:
        function = self._handle[f"{self.description.stem}_{suffix}"]
        function.restype = result
        function.argtypes = [first, *map(c_type_of, parameters)]
        return function

    def last_error(self) -> RuntimeError:
        return RuntimeError(self._handle.adgen_last_error().decode(errors="replace"))
