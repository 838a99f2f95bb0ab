"""What the frameworks' operators share: which arguments a call takes, and the launch and shapes that follow."""

import ctypes
import functools
import inspect
import math
import operator
import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any, Literal, TypedDict

from adgen._build import Recipe, digest
from adgen._description import Parameter
from adgen._library import Launch, Library, c_type_of

Shape = tuple[int, ...]
Setting = int | Sequence[int] | Callable[..., int | Sequence[int]]
# What is known of an input before it has data: an array's shape, a constant's value, or None.
Fact = Any


class Options(TypedDict, total=False):
    """The keyword arguments of `load`. docs/python.md explains them."""

    grid: Setting
    block: Setting
    shared: Setting
    budget: int
    repeatable: bool
    shapes: Mapping[str, Setting]
    nullable: Collection[str]
    clauses: str
    options: Sequence[str]
    nvcc_options: Sequence[str]


@dataclass(frozen=True)
class Array:
    """What the function of a setting gets for an array."""

    shape: Shape

    @property
    def size(self) -> int:
        return math.prod(self.shape)


@dataclass(frozen=True)
class Layout:
    launch: Launch  # with no stream
    shapes: dict[Parameter, Shape]  # of the arrays that the operator makes


def _text_of(setting: Setting) -> str:
    code = getattr(setting, "__code__", None)
    if code is None:
        return repr(setting)
    # It may use numbers from around it.
    around = [cell.cell_contents for cell in getattr(setting, "__closure__", None) or ()]
    around += [setting.__globals__.get(name) for name in code.co_names]  # type: ignore[union-attr]
    numbers = [own for own in around if isinstance(own, int | tuple)]
    return repr((code.co_code, code.co_consts, code.co_varnames, getattr(setting, "__defaults__", None), numbers))


class Binding:
    def __init__(self, source: str | os.PathLike[str], function: str, device: str, options: Options) -> None:
        if unknown := options.keys() - Options.__optional_keys__:
            raise TypeError(f"load() has no argument {min(unknown)!r}; it takes {sorted(Options.__optional_keys__)}")
        flags, nvcc_flags = tuple(options.get("options", ())), tuple(options.get("nvcc_options", ()))
        self._recipe = Recipe(Path(source).absolute(), function, options.get("clauses"), flags, nvcc_flags, Path.cwd())
        self._options = options
        self.primary = Library(self._recipe, device)
        self._libraries = {device: self.primary}

        description = self.primary.description
        self.name, self.is_kernel, self.parameters = description.name, description.is_kernel, description.parameters
        self.primals = [own for own in self.parameters if own.kind in ("value", "array")]
        self.inputs = [own for own in self.primals if own.is_input]
        self.outputs = [own for own in self.primals if own.is_output]
        self.differentiable = [own for own in self.inputs if own.has_gradient]
        self.seeded = [own for own in self.outputs if own.has_seed]
        self.saved = [own for own in self.outputs if own.saved and not own.is_input]
        # A kernel's adjoint only reads the arrays, and the seeds of `out` ones, so any may be the same memory. A host
        # function's changes them for a while, and tells them apart by their addresses.
        self.copied_for_gradient = [] if self.is_kernel else [own for own in self.primals if own.kind == "array"]
        self.made = [own for own in self.primals if not own.is_input and not own.is_fixed]
        self.gradient_parameters = [own for own in self.parameters if not own.is_result]
        # What the gradient must find in each array that the operator makes, and the seeds that it changes.
        self.starts = {own: self._start_of(own) for own in self.made if not own.is_result}
        self.changed_seeds = {
            own for own in self.seeded if not own.is_result and (own.role == "inout" or own in self.copied_for_gradient)
        }
        self.nullable = frozenset(options.get("nullable", ()))
        self.layout = functools.lru_cache(maxsize=256)(self._layout)
        self._settings = {key: self._prepare(key, options.get(key, 0)) for key in ("grid", "block", "shared")}
        self._shapes = {
            key: self._prepare(f"the shape of {key}", own) for key, own in options.get("shapes", {}).items()
        }
        self._check_options()
        self._check_parameters()

    def library(self, device: str) -> Library:
        if device not in self._libraries:
            library = Library(self._recipe, device)
            is_same = list(map(astuple, library.description.parameters)) == list(map(astuple, self.parameters))
            if not is_same or library.state != self.primary.state:
                raise RuntimeError(f"the source of {self.name} has changed, or differs for {device}; load it again")
            self._libraries[device] = library
        return self._libraries[device]

    @property
    def key(self) -> str:
        """Changes with the code, and with the settings that give the results their shapes."""
        shapes = self._options.get("shapes", {}).items()
        return digest([self.primary.key, *((name, _text_of(setting)) for name, setting in shapes)])[:8]

    def adjoint_of(self, primal: Parameter) -> Parameter:
        derivatives = (own for own in self.parameters if own.kind in ("adjoint", "seed"))
        return next(own for own in derivatives if own.argument == primal.argument)

    def bind(self, positional: Sequence[Any], named: Mapping[str, Any]) -> list[Any]:
        names = [own.name for own in self.inputs]
        rest = names[len(positional) :]
        if len(positional) > len(names) or sorted(named) != sorted(rest):
            raise TypeError(f"{self.name} takes ({', '.join(names)})")
        return [*positional, *(named[name] for name in rest)]

    def refuse_gradient(self, constant: Parameter, remedy: str) -> None:
        raise RuntimeError(
            f"{self.name}: a gradient is wanted for {constant.name}, which has no role; "
            f"add it to in(...) or inout(...), or {remedy}"
        )

    def shape_of(self, array: Parameter, facts: Sequence[Fact]) -> Shape:
        """Of an array that the operator makes. The facts may be symbolic, and stay so unless the array is flat."""
        if array.name in self._shapes:
            return self._shapes[array.name](facts)
        if array.is_scalar:
            return ()
        for other, fact in zip(self.inputs, facts, strict=True):
            is_alike = array.size is not None and (other.size, other.width) == (array.size, array.width)
            if is_alike and fact is not None:
                return tuple(fact)
        count = self._counts(facts)[array]
        return (count,) if array.width == 1 else (count, array.width)

    def _prepare(self, what: str, setting: Any) -> Callable[[Sequence[Fact]], Shape]:
        def as_tuple(numbers: Any) -> Shape:
            return tuple(numbers) if isinstance(numbers, Sequence) else (numbers,)

        if not callable(setting):
            return lambda _: as_tuple(setting)
        usable = {own.name: at for at, own in enumerate(self.inputs) if own.kind == "array" or not own.has_gradient}
        wanted = [name for name, own in inspect.signature(setting).parameters.items() if own.default is own.empty]
        if unknown := set(wanted) - usable.keys():
            raise ValueError(f"{what} asks for {min(unknown)!r}; {self.name} offers {', '.join(usable)}")

        def given(name: str, facts: Sequence[Fact]) -> Any:
            fact = facts[usable[name]]
            return Array(tuple(fact)) if self.inputs[usable[name]].kind == "array" and fact is not None else fact

        return lambda facts: as_tuple(setting(**{name: given(name, facts) for name in wanted}))

    def _start_of(self, made: Parameter) -> Literal["zeros", "results", "anything"]:
        if not self.is_kernel or not made.is_output:
            return "zeros"
        return "results" if made in self.saved else "anything"

    def _check_options(self) -> None:
        given = self._options.keys()
        if self.is_kernel and not given >= {"grid", "block"}:
            raise TypeError(f"{self.name} is a kernel, so load() needs its grid and block")
        if misplaced := given & ({"budget", "repeatable"} if self.is_kernel else {"grid", "block", "shared"}):
            raise TypeError(
                f"{min(misplaced)} is not for a {'kernel' if self.is_kernel else 'host function'}; remove it"
            )
        if unknown := self._shapes.keys() - {own.name for own in self.made}:
            raise ValueError(
                f"shapes names {min(unknown)!r}, which is no array that {self.name} only writes; remove it"
            )
        arrays = (own for own in self.inputs if own.kind == "array" and own.variable_length is None)
        if unknown := set(self.nullable) - {own.name for own in arrays if not own.is_output and not own.is_scalar}:
            raise ValueError(
                f"nullable names {min(unknown)!r}, which is no array that {self.name} only reads; remove it"
            )

    def _check_parameters(self) -> None:
        if not self.seeded or not self.differentiable:
            raise ValueError(f"{self.name} needs an input and an output with roles; see its 'reverse' line")
        if (doubt := self.primary.description.doubt) and not self._options.get("repeatable"):
            raise ValueError(
                f"the gradient of {self.name} runs it again, which may give other results, since {doubt}; "
                "pass what varies as an argument, or say repeatable=True if nothing does"
            )
        for own in self.made:
            if own.size is None and own.name not in self._shapes:
                raise ValueError(f"{self.name} needs size({own.argument}: COUNT) on its 'reverse' line, to allocate it")
            if own.initialized and own.role != "scratch":
                raise ValueError(f"{self.name} changes the variable {own.name} from call to call; pass it instead")
        for own in self.parameters:
            if own.kind == "adjoint" and "float" not in own.dtype:
                raise ValueError(f"{own.argument} mixes floating-point types, which no array can hold; split it up")
            if own.kind == "value" and own.has_gradient and self.decides_a_size(own):
                raise ValueError(f"a size of {self.name} depends on {own.name}, which has a gradient; pass the count")

    def decides_a_size(self, value: Parameter) -> bool:
        sizes = (own.size.replace(" ", "") for own in self.primals if own.size)
        return any(re.search(rf"(?<![\w.]){re.escape(value.path)}(?!\w)", size) for size in sizes)

    def _counts(self, facts: Sequence[Fact]) -> dict[Parameter, int]:
        """In elements, as the `size` clauses give them. These can tell only whether a pointer is null."""
        known = dict(zip(self.inputs, facts, strict=True))
        arguments: list[float | None] = []
        for own in self.primals:
            fact = known.get(own, ())
            if own.kind == "array":
                arguments.append(None if fact is None else own.alignment)
            else:
                arguments.append((float if "float" in own.dtype else int)(0 if fact is None else fact))
        sized = [own for own in self.primals if own.size is not None]
        counts = (ctypes.c_longlong * len(sized))()
        self.primary.sizes(counts, *arguments)
        for own, count in zip(sized, counts, strict=True):
            if count < 0:
                raise ValueError(
                    f"{self.name}: the size of {own.name}, {own.size}, comes to {count}; check the arguments"
                )
        return dict(zip(sized, counts, strict=True))

    def _check_shape(self, array: Parameter, shape: Shape, counts: Mapping[Parameter, int]) -> None:
        count = counts.get(array, array.variable_length)
        if count is not None and math.prod(shape) != count * array.width:
            size = (array.size or str(count)) + ("" if array.width == 1 else f", with {array.width} numbers each")
            raise ValueError(
                f"{self.name}: {array.name} has shape {tuple(shape)}, but must have {count * array.width} numbers "
                f"(its size is {size})"
            )
        if math.prod(shape) % array.width != 0:
            raise ValueError(
                f"{self.name}: {array.name} has shape {tuple(shape)}, but {array.width} numbers an element; "
                "make that its last dimension"
            )

    def _extent(self, key: str, facts: Sequence[Fact]) -> list[int]:
        numbers = self._settings[key](facts)
        is_whole = all(hasattr(number, "__index__") and 0 <= number < 2**31 for number in numbers)
        if not is_whole or not 1 <= len(numbers) <= (1 if key == "shared" else 3):
            raise ValueError(f"{self.name}: {key} comes to {numbers}, which no launch can have; use whole numbers")
        if self.is_kernel and key == "block" and not 1 <= math.prod(numbers) <= 1024:
            raise ValueError(f"{self.name}: block comes to {numbers}, but must have 1 to 1024 threads")
        return [*map(operator.index, numbers), 1, 1][:3]

    def _layout(self, facts: tuple[Fact, ...]) -> Layout:
        for own, fact in zip(self.inputs, facts, strict=True):
            is_integer = own.kind == "value" and "int" in own.dtype
            if (
                is_integer
                and c_type_of(own)(fact).value != fact
                and not (own.dtype == "uint64" and -(2**63) <= fact < 0)
            ):
                raise ValueError(
                    f"{self.name}: {own.name} is {fact}, which doesn't fit in {own.dtype}; widen the parameter"
                )
            if own.kind == "array" and fact is None and own.name not in self.nullable:
                raise TypeError(f"{self.name}: {own.name} is None; if the code allows that, list it in nullable")
        counts = self._counts(facts)
        shapes = {own: self.shape_of(own, facts) for own in self.made}
        for own, shape in [*zip(self.inputs, facts, strict=True), *shapes.items()]:
            if own.kind == "array" and shape is not None:
                self._check_shape(own, shape, counts)
        grid, block, shared = (self._extent(key, facts) for key in ("grid", "block", "shared"))
        return Layout(Launch(tuple(grid), tuple(block), shared[0], None, None, self._options.get("budget", 0)), shapes)
