"""What a statement may use and do at the point where it is generated."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar

from .tree import PLACE, Expr, Parameter, Stmt

T = TypeVar("T")


@dataclass(frozen=True)
class Real:
    """A variable, a member, or an array from which `spell` picks an element each time."""

    type: str
    spell: Callable[[Scope], Expr]  # gives a PLACE
    writable: bool = False
    uniform: bool = False  # the same for all threads of a block
    trips: int = 1  # Scope.trips where its life begins


@dataclass(frozen=True)
class Integer:
    text: str
    largest: int
    writable: bool = False
    uniform: bool = False


@dataclass(frozen=True)
class Array:
    """Memory that a helper can be given a pointer to."""

    type: str
    start: str
    length: int
    writable: bool = False


@dataclass(frozen=True)
class Buffer:
    """Memory with an element for each thread of the block. It holds nothing until a construct fills it."""

    type: str
    start: str


@dataclass(frozen=True)
class Team:
    """The threads with tid < live, all of which reach the statement. The others have returned."""

    shape: tuple[int, int]
    live: int
    mark: str = ""  # for a template that depends on `live`: a name from the statement that set it, in backquotes
    free: list[Buffer] = field(default_factory=list)  # shared by all scopes of the function

    @property
    def threads(self) -> int:
        return self.shape[0] * self.shape[1]


@dataclass(frozen=True)
class Helper:
    """A function of reals without side effects."""

    name: str
    type: str
    arity: int
    trips: int


@dataclass
class Draft:
    """The parts of a kernel that all its scopes share."""

    random: random.Random
    families: frozenset[str]
    types: Sequence[str]
    budget: int  # statements still to be generated
    names: set[str] = field(default_factory=set)
    parameters: list[Parameter] = field(default_factory=list)
    template: list[Parameter] = field(default_factory=list)  # the kernel's own template parameters
    definitions: list[Stmt] = field(default_factory=list)
    helpers: list[Helper] = field(default_factory=list)
    prologue: list[Stmt] = field(default_factory=list)  # declarations at the top of the kernel
    carved: list[Buffer] = field(default_factory=list)  # from the dynamic shared memory, in order
    shared_bytes: int = 0

    def name(self, stem: str) -> str:
        name = f"{stem}{len(self.names)}"
        self.names.add(name)
        return name

    def define(self, name: str, template: str, *args: Expr) -> None:
        """Adds a type or function without random statements."""
        self.definitions.append(Stmt(template, args, declares=(name,)))

    def array(self, stem: str, element: str, role: str, count: str, fill: str = "") -> str:
        name = f"{stem}_{len(self.parameters)}"
        const = "const " if role in ("in", "") else ""
        restrict = " __restrict__" if self.random.random() < 0.15 else ""
        self.parameters.append(Parameter(f"{const}{element}*{restrict}", name, role, count, fill))
        return name


@dataclass
class Scope:
    draft: Draft
    reals: list[Real] = field(default_factory=list)
    integers: list[Integer] = field(default_factory=list)
    arrays: list[Array] = field(default_factory=list)
    jumps: tuple[str, ...] = ()  # the `break` and `continue` statements that are allowed
    leave: Callable[[Scope], Stmt] | None = None  # makes a `return`, if one is allowed
    team: Team | None = None  # None where threads may have diverged
    elements: int = 0  # the value of n, where the thread owns element i; 0 in a helper
    trips: int = 1  # of all the loops around the statement together
    max_trips: int = 160
    depth: int = 0
    capturable: bool = True  # False where a structured binding is visible: C++17 lets no lambda capture one

    @property
    def random(self) -> random.Random:
        return self.draft.random

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, *choices: T) -> T:
        return self.random.choice(choices)

    def recent(self, choices: Sequence[T]) -> T:
        """Favours the last, so that what a construct brings into scope gets used."""
        if self.chance(0.5):
            return choices[-1 - min(int(self.random.expovariate(0.6)), len(choices) - 1)]
        return self.random.choice(choices)

    def real_type(self) -> str:
        return self.random.choice(self.draft.types)

    def room(self) -> int:
        """The most trips that a new loop may make."""
        return self.max_trips // self.trips

    def nested(self) -> Self:
        """A scope that the same threads reach."""
        return replace(
            self, reals=[*self.reals], integers=[*self.integers], arrays=[*self.arrays], depth=self.depth + 1
        )

    def divergent(self) -> Self:
        return replace(self.nested(), team=None)

    def repeated(self, count: int) -> Self:
        """A scope for a body that runs up to `count` times, and that no `break` or `continue` may leave."""
        return replace(self.divergent(), trips=self.trips * count, jumps=())

    def uniform(self) -> Scope:
        """A scope for expressions on which all threads of the block agree."""
        reals = [real for real in self.reals if real.uniform]
        return replace(self, reals=reals, integers=[integer for integer in self.integers if integer.uniform], arrays=[])

    def add(self, type: str, text: str, *, writable: bool = False, uniform: bool = False) -> Real:
        self.reals.append(Real(type, lambda _: Expr(PLACE, text), writable, uniform, self.trips))
        return self.reals[-1]
