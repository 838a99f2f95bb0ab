"""A function's C interface, as `adgen --binding` describes it."""

import json
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal


@dataclass(frozen=True, eq=False)
class Parameter:
    name: str
    kind: Literal["value", "array", "adjoint", "seed"]
    dtype: str
    path: str  # as C++ spells it
    argument: str | None = None  # the name in the clauses, which an array or value shares with its adjoint
    role: Literal["constant", "in", "out", "inout", "scratch"] = "constant"
    offset: int = 0  # of a value in its adjoint, in bytes
    width: int = 1  # scalars in an element
    alignment: int = 1
    size: str | None = None
    read: bool = True
    written: bool = False
    saved: bool = False
    overwrite: bool = False
    on_host: bool = False
    is_result: bool = False
    is_scalar: bool = False  # a number that C++ passes by reference
    variable_length: int | None = None  # of a device variable, in elements
    initialized: bool = False

    @cached_property
    def has_gradient(self) -> bool:
        return self.role in ("in", "inout")

    @cached_property
    def has_seed(self) -> bool:
        return self.role in ("out", "inout")

    @cached_property
    def is_fixed(self) -> bool:
        """A device variable that keeps the value of its declaration."""
        return self.initialized and self.role == "constant" and not self.written

    @cached_property
    def is_input(self) -> bool:
        if self.kind == "value" or self.has_gradient:
            return self.kind in ("value", "array")
        if self.variable_length is not None:
            return self.role == "constant" and not self.written and not self.initialized
        return self.kind == "array" and self.role == "constant" and (self.read or not self.written)

    @cached_property
    def is_output(self) -> bool:
        is_written = self.has_seed or (self.written and self.role == "constant")
        return self.kind == "array" and is_written and self.variable_length is None


@dataclass(frozen=True)
class Description:
    name: str
    stem: str
    is_kernel: bool
    doubt: str  # why a second call might not do the same
    parameters: list[Parameter]
    inputs: list[Path]  # the files that adgen read
    toolkit: Path

    @staticmethod
    def read(path: Path) -> "Description":
        whole = json.loads(path.read_bytes())
        toolkit, *inputs = (Path(os.fsdecode(bytes.fromhex(own))) for own in whole["paths"])
        parameters = [Parameter(**own) for own in whole["parameters"]]
        return Description(
            whole["name"], whole["stem"], whole["is_kernel"], whole["doubt"], parameters, inputs, toolkit
        )
