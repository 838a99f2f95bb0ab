"""A kernel as a tree of text templates.

In a template, $0 stands for an expression and a line @0 for a list of statements. A name in backquotes is a dependency
that is not printed, such as the loop that a `break` belongs to.

The shrinker removes statements, unwraps bodies and simplifies expressions, but never edits a template. So whatever
keeps a kernel valid (a barrier, a loop's step, the guard on a logarithm) belongs in the template itself.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

INT, BOOL, PLACE = "int", "bool", "place"
FLOAT, DOUBLE = "float", "double"
REVERSE, FORWARD = "reverse", "forward"

_identities = itertools.count()


@dataclass(frozen=True)
class Expr:
    """An expression without side effects. Integers are never negative, and a PLACE is one that may be written."""

    kind: str
    template: str
    args: tuple[Expr, ...] = ()
    size: float = 1  # an integer's largest value; an estimate of a real's magnitude and slope
    degree: int = 0  # how a real grows with the variables that it reads: 0 bounded, 1 linearly, and so on
    identity: int = field(default_factory=_identities.__next__)


@dataclass(frozen=True)
class Stmt:
    template: str
    args: tuple[Expr, ...] = ()
    bodies: tuple[Block, ...] = ()
    declares: tuple[str, ...] = ()  # names for the statements after it
    binds: tuple[str, ...] = ()  # names for itself and its bodies only
    identity: int = field(default_factory=_identities.__next__)


Block = tuple[Stmt, ...]


@dataclass(frozen=True)
class Parameter:
    type: str
    name: str
    role: str = ""  # empty for a constant
    count: str = ""  # empty if passed by value
    value: str = ""  # for `let` or `fill`
    members: tuple[Parameter, ...] = ()  # of a struct: the pragmas list these in its place, under their full names
    optional: bool = False
    clause: str = ""  # `overwrite` or `saved`


@dataclass(frozen=True)
class Kernel:
    seed: int
    launch: str  # clauses of `check`
    parameters: tuple[Parameter, ...]  # those that the body does not use are not printed
    definitions: Block  # structs and helpers
    body: Block
    names: frozenset[str]  # all that a statement declares or binds
    template: tuple[Parameter, ...] = ()  # with the values to instantiate it for
    widened: bool = False  # printed with double for float
    pattern: str = ""  # the family and the near miss, if the kernel comes from `patterns`
    other_launches: tuple[str, ...] = ()  # each is a further `check` line, and may `let` one value of its own
    modes: tuple[str, ...] = (REVERSE,)  # each is a directive; they share the `check` lines
    head: str = "__global__ void kernel"  # what stands before the parameters


def words(text: str) -> set[str]:
    return set(re.findall(r"[A-Za-z_]\w*", text))


def walk(*nodes: Stmt | Expr) -> Iterator[Stmt | Expr]:
    for node in nodes:
        yield node
        yield from walk(*node.args)
        if isinstance(node, Stmt):
            yield from walk(*itertools.chain(*node.bodies))


def used_definitions(definitions: Block, body: Block, signature: set[str]) -> Block:
    """The definitions that a kernel's body and signature reach. Each comes after those that it uses."""
    used = signature.union(*(words(node.template) for node in walk(*body)))
    kept: list[Stmt] = []
    for definition in reversed(definitions):
        if used.intersection(definition.declares):
            kept.append(definition)
            used.update(*(words(node.template) for node in walk(definition)))
    return tuple(reversed(kept))
