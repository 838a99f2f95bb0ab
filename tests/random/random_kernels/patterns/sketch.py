"""A whole kernel in the making: its parameters, its launches and the random expressions in its text.

In the templates of this package, `real` is the kernel's floating-point type and ~ the suffix that goes with it.
"""

import itertools
import math
import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ..expressions import fit, number, real, typed
from ..scope import Draft, Scope
from ..statements import blend
from ..tree import DOUBLE, FLOAT, Expr, Kernel, Parameter, Stmt, walk

_KINK = re.compile(r"\?|abs|max|min|copysign|fdim|floor|fmod|\(int\)")


@dataclass(frozen=True)
class Size:
    text: str
    value: int

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Tensor:
    name: str
    index: Callable[[Sequence[str]], str]

    def __call__(self, *coordinates: str) -> str:
        return f"{self.name}[{self.index(coordinates)}]"


@dataclass(frozen=True)
class Output:
    tensor: Tensor
    template: str  # of a store, with {place} and {value}

    def store(self, value: str, *coordinates: str) -> str:
        return self.template.format(place=self.tensor(*coordinates), value=value)


def operand(text: object) -> str:
    return f"({text})" if " " in str(text) else str(text)


def product(sizes: Sequence[Size]) -> Size:
    return Size(" * ".join(map(operand, sizes)) or "1", math.prod(size.value for size in sizes))


def lines(*parts: str) -> str:
    return "\n".join(parts)


def _contents(array: Parameter) -> tuple[str, str]:
    return array.type.partition("*")[0], array.value


class Sketch(Scope):
    def __init__(self, source: random.Random) -> None:
        self.type = source.choice([FLOAT, FLOAT, DOUBLE])
        super().__init__(Draft(source, frozenset(), [self.type], budget=0))
        self.args: list[Expr] = []
        self.constants: dict[str, int] = {}
        self.grid, self.block = [1, 1, 1], [1, 1, 1]
        self.clauses = ""  # of `check`, beside the grid and the block
        self.fixed_block = False  # the kernel is valid only with the block's own width and height
        self.repeatable = True  # two threads with the same coordinates do not race
        self.miss = ""
        self.may_be_zero: list[Size] = []  # the kernel stays valid, with the same launch

    def near_miss(self, *names: str) -> str:
        """Chooses one of the ways to depart from the pattern, or none."""
        self.miss = self.pick(*names) if self.chance(0.5) else ""
        return self.miss

    def spell(self, template: str) -> str:
        return typed(self.type, template.replace("real", self.type))

    def define(self, name: str, template: str, *args: Expr) -> str:
        if name not in self.draft.names:
            self.draft.names.add(name)
            self.draft.define(name, self.spell(template), *args)
        return name

    def constant(self, name: str, value: int) -> Size:
        self.constants[name] = value
        if self.chance(0.3):
            self.draft.template.append(Parameter("int", name, value=str(value)))
        else:
            self.define(name, f"constexpr int {name} = {value};")
        return Size(name, value)

    def size(self, name: str, value: int) -> Size:
        if self.chance(0.1):
            return self.constant(name.upper(), value)
        self.draft.parameters.append(Parameter("int", name, value=str(value)))
        return Size(name, value)

    def length(self, name: str, largest: int, smallest: int = 1) -> Size:
        """A size that is often at an edge: the smallest, or a power of two."""
        round_ones = [2**power for power in range(2, 12) if smallest <= 2**power <= largest] or [largest]
        others = (self.random.randint(smallest, largest) for _ in range(7))
        return self.size(name, self.pick(smallest, self.pick(*round_ones), round_ones[-1], *others))

    def scalar(self, name: str, low: float = 0.3, high: float = 1.2, active: float = 0.7) -> str:
        value = number(DOUBLE, self.random.uniform(low, high))
        self.draft.parameters.append(Parameter(self.type, name, "in" if self.chance(active) else "", value=value))
        return name

    def array(self, name: str, role: str, count: object, fill: str = "", element: str = "real") -> str:
        """Some arrays are longer than the kernel needs, so that `overwrite` has elements to clear."""
        size = re.sub(r"\w+", lambda word: str(self.constants.get(word[0], word[0])), str(count))
        type = f"{'const ' if role in ('in', '') else ''}{self.spell(element)}*{' __restrict__' * self.chance(0.25)}"
        clause = {"in": "overwrite", "out": "saved"}.get(role, "") if self.chance(0.35) else ""
        optional = role == "in" and self.chance(0.08)
        size += " + 3" * self.chance(0.15)
        self.draft.parameters.append(Parameter(type, name, role, size, fill, optional=optional, clause=clause))
        return name

    def indices(self, name: str, count: object, fill: str) -> str:
        return self.array(name, "", count, fill, "int")

    def revisit(self, name: str) -> None:
        """Says that the kernel reads an output back."""
        self.repeatable = False
        self.draft.parameters = [replace(p, clause="") if p.name == name else p for p in self.draft.parameters]

    def _layout(self, name: str, sizes: Sequence[Size]) -> tuple[Size, Callable[[Sequence[str]], str]]:
        order = [axis for axis, size in enumerate(sizes) if size.text != "1"] or [0]
        if self.chance(0.35):
            self.random.shuffle(order)
        extents = [sizes[axis] for axis in order]
        if len(order) > 1 and self.chance(0.2):
            extents[-1] = self.size(f"{name}_pitch", extents[-1].value + self.pick(0, 1, 3, 4))
        form = self.pick("nested", "nested", "strides", "backwards", "wide", "helper")

        def index(coordinates: Sequence[str]) -> str:
            ordered = [coordinates[axis] for axis in order]
            if len(ordered) == 1:
                return ordered[0]
            if form in ("strides", "backwards"):
                terms = [" * ".join(map(operand, (each, *extents[at + 1 :]))) for at, each in enumerate(ordered)]
                return " + ".join(terms if form == "strides" else terms[::-1])
            text = f"(size_t){operand(ordered[0])}" if form == "wide" else ordered[0]
            for each, extent in zip(ordered[1:], extents[1:], strict=True):
                if form == "helper":
                    self.define("flat", "__device__ int flat(int row, int at, int width) { return row * width + at; }")
                    text = f"flat({text}, {each}, {extent})"
                else:
                    text = f"{operand(text)} * {operand(extent)} + {operand(each)}"
            return text

        return product(extents), index

    def tensor(self, name: str, *sizes: Size, role: str = "in", fill: str = "", plain: bool = False) -> Tensor:
        """An array with its axes in any order, perhaps padded. A plain one is dense, with the last axis innermost."""

        def dense(coordinates: Sequence[str]) -> str:
            return " + ".join(" * ".join(map(operand, (c, *sizes[at + 1 :]))) for at, c in enumerate(coordinates))

        count, index = (product(sizes), dense) if plain else self._layout(name, sizes)
        if not plain and self.chance(0.08):  # the start is then misaligned, or partly overlaps an alias
            start = self.size(f"{name}_start", self.pick(0, 1, 2, 4))
            count = Size(f"{start} + {count}", start.value + count.value)
            return Tensor(self.array(name, role, count, fill), lambda place: f"{start} + {operand(index(place))}")
        return Tensor(self.array(name, role, count, fill), index)

    def weights(self, name: str, *sizes: Size, fill: str = "") -> Tensor:
        """A further input, which may be a constant."""
        return self.tensor(name, *sizes, role="in" if self.chance(0.8) else "", fill=fill)

    def output(self, name: str, *sizes: Size, shared: bool = False) -> Output:
        """Several threads may store to one element of a shared output."""
        atomic = "atomicAdd(&{place}, {value});"
        updates = ("{place} += {value};", "{place} = {value} + 0.6~ * {place};", "{place} *= {value};", atomic)
        template = atomic if shared else self.pick(*updates) if self.chance(0.25) else "{place} = {value};"
        role = "inout" if template in updates else "out"
        self.repeatable &= role == "out" or template == atomic
        return Output(self.tensor(name, *sizes, role=role), template)

    def formula(self, *operands: str, smooth: bool = False) -> str:
        """An expression of all the operands, which the shrinker may simplify. They must not hold formulas."""
        helper = self.chance(0.25)
        names = [f"a{at}" for at in range(len(operands))] if helper else operands
        scope = Scope(self.draft)
        for name in names:
            scope.add(self.type, self.spell(name))
        extra = real(scope, self.type, self.pick(1, 2))
        while smooth and any(_KINK.search(node.template) for node in walk(extra)):
            extra = real(scope, self.type, 1)
        parts = (blend(scope, scope.reals, self.type), fit(extra, 1.5))
        value = Expr(self.type, self.spell(self.pick("$0 + 0.8~ * $1", "$0 * (2.0~ + $1)")), parts)
        if helper:
            name, signature = f"mix{len(self.draft.definitions)}", ", ".join(f"real {name}" for name in names)
            self.define(name, f"__device__ real {name}({signature}) {{\nreturn $0;\n}}", value)
            return f"{name}({', '.join(operands)})"
        self.args.append(value)
        return f"${len(self.args) - 1}"

    def activation(self, value: str) -> str:
        """Most of these have a derivative that a `saved` output gives away."""
        forms = ("tanh~({0})", "exp~(0.3~ * {1})", "fmax~({0}, 0.013~)", "1.0~ / (1.0~ + exp~(-{1}))", "sin~({0})")
        return self.pick(*forms).format(value, operand(value))

    def _launch(self, grid: Sequence[int], block: Sequence[int]) -> str:
        shapes = (re.sub(r"(, 1)+$", "", ", ".join(map(str, shape))) for shape in (grid, block))
        return "grid({}) block({}){}".format(*shapes, self.clauses)

    def _odd_launch(self) -> str:
        """A launch that the kernel's author did not have in mind, but that is still free of races."""
        grid, block = [*self.grid], [*self.block]
        axis = self.random.choice([at for at in range(3) if grid[at] * block[at] > 1] or [0])
        changes = ["long grid"] + ["short grid"] * 3 * (max(grid) > 1)
        if not self.fixed_block:
            changes += ["narrow block"] * 2
        if self.repeatable:
            changes += ["deep grid"] + ["deep block"] * 2 * (not self.fixed_block and math.prod(block) <= 256)
        change = self.pick(*changes)
        if change == "long grid":
            grid[axis] += 2
        elif change == "short grid":
            grid[self.random.choice([at for at in range(3) if grid[at] > 1])] -= 1
        elif change == "narrow block":
            block[axis] = max(1, self.pick(block[axis] - 1, block[axis] - 3, block[axis] // 2, block[axis] // 8))
        else:
            (grid if change == "deep grid" else block)[2 if axis == 1 or grid[1] * block[1] > 1 else 1] *= 2
        return self._launch(grid, block)

    def _aliased_launch(self) -> str:
        """A launch in which two inputs are one array. They share an adjoint, so they get the same clauses."""
        parameters = self.draft.parameters
        inputs = [p for p in parameters if p.role == "in" and p.count]
        pairs = [(a, b) for a, b in itertools.combinations(inputs, 2) if _contents(a) == _contents(b)]
        if not pairs:
            return ""
        first, second = self.pick(*pairs)
        parameters[parameters.index(second)] = replace(second, clause=first.clause, optional=first.optional)
        return f"{self._launch(self.grid, self.block)} alias({first.name}, {second.name})"

    def _empty_launch(self) -> str:
        names = [size.text for size in self.may_be_zero if size.text not in self.constants]
        return f"{self._launch(self.grid, self.block)} let({self.pick(*names)} = 0)" if names else ""

    def finish(self, seed: int, family: str, text: str) -> Kernel:
        odds = {self._odd_launch: 0.7, self._aliased_launch: 0.4, self._empty_launch: 0.2}
        others = [launch() for launch, probability in odds.items() if self.chance(probability)]
        return Kernel(
            seed,
            self._launch(self.grid, self.block),
            tuple(sorted(self.draft.parameters, key=lambda parameter: not parameter.count)),
            tuple(self.draft.definitions),
            (Stmt(self.spell(text), tuple(self.args)),),
            frozenset(),
            tuple(self.draft.template),
            pattern=f"{family}, near miss: {self.miss}" if self.miss else family,
            other_launches=tuple(filter(None, others)),
        )
