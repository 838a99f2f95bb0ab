"""Device functions. Each is written for the place of its first call."""

from dataclasses import replace

from ..expressions import elements, fit, integer, tame, typed
from ..scope import Array, Helper, Integer, Scope
from ..statements import blend, block, construct, writable
from ..tree import PLACE, Block, Expr, Stmt
from .aggregates import holes

_PURE_TRIPS = 10  # of the loops in a helper that expressions may call


def callee(scope: Scope) -> Scope:
    return Scope(scope.draft, trips=scope.trips, max_trips=scope.max_trips, depth=scope.depth + 1)


def formula(scope: Scope, type: str, *operands: str) -> Expr:
    """A value of the operands for a function's definition. It grows at most linearly, so that calls may nest."""
    inner = Scope(scope.draft, trips=3, max_trips=0)
    for operand in operands:
        inner.add(type, operand)
    return tame(inner, type, 1.2)


def bounded(scope: Scope, type: str) -> Expr:
    """A result for a function, which depends on all that is in its scope."""
    return Expr(type, typed(type, "tanh~($0)"), (fit(blend(scope, scope.reals, type), 2),))


def define(scope: Scope, result: str, parameters: list[str], body: Block, value: Expr | None = None) -> str:
    """Adds a helper whose body ends by returning `value`, and gives its name."""
    name = scope.draft.name("helper")
    qualifier = scope.pick("__device__", "__device__", "static __device__", "__device__ __forceinline__")
    ending = "return $0;\n" if value else ""
    template = f"{qualifier} {result} {name}({', '.join(parameters)}) {{\n@0\n{ending}}}"
    bound = tuple(parameter.split()[-1] for parameter in parameters)
    scope.draft.definitions.append(Stmt(template, (value,) if value else (), (body,), declares=(name,), binds=bound))
    return name


@construct("helpers", 1.5)
def scalar_helper(scope: Scope) -> Stmt:
    type, result = scope.real_type(), scope.draft.name("v")
    trips = min(scope.room(), scope.pick(1, _PURE_TRIPS))
    inner = Scope(scope.draft, max_trips=trips, depth=scope.depth + 1)
    inner.leave = lambda at: Stmt("return $0;", (tame(at, type),))
    names = [scope.draft.name("u") for _ in range(scope.pick(1, 2, 3))]
    for name in names:
        inner.add(type, name, writable=True)
    body = block(inner)
    value = bounded(inner, type)  # because calls nest
    helper = define(scope, type, [f"{type} {name}" for name in names], body, value)
    args = tuple(tame(scope, type) for _ in names)
    scope.draft.helpers.append(Helper(helper, type, len(names), trips))
    scope.add(type, result, writable=True)
    return Stmt(f"{type} {result} = {helper}({holes(len(args))});", args, declares=(result,))


@construct("helpers", 2)
def procedure(scope: Scope) -> Stmt:
    """Changes its caller's data through references and pointers, which may alias each other."""
    inner = callee(scope)
    inner.leave = lambda _: Stmt("return;")
    parameters: list[str] = []
    passed: list[str] = []
    args: list[Expr] = []
    for kind in (scope.pick("&", "*"), *scope.random.sample(["&", "*", "value", "int", "array", "array"], 3)):
        name, hole = scope.draft.name("u"), f"${len(args)}"
        if kind in ("&", "*"):
            target = writable(scope)
            inner.add(target.type, name if kind == "&" else f"*{name}", writable=True)
            inner.reals[-1] = replace(inner.reals[-1], trips=target.trips)
            parameters.append(f"{target.type}{kind} {name}")
            passed.append(hole if kind == "&" else f"&{hole}")
            args.append(target.spell(scope))
            continue
        if kind == "array" and scope.arrays:
            array = scope.recent(scope.arrays)
            inner.arrays.append(Array(array.type, name, array.length, array.writable))
            inner.reals.append(elements(inner.arrays[-1]))
            parameters.append(f"{'' if array.writable else 'const '}{array.type}* {name}")
            args.append(Expr(PLACE, array.start))
        elif kind == "int":
            args.append(integer(scope))
            inner.integers.append(Integer(name, int(args[-1].size)))
            parameters.append(f"int {name}")
        else:
            args.append(tame(scope, scope.real_type()))
            inner.add(args[-1].kind, name, writable=True)
            parameters.append(f"{args[-1].kind} {name}")
        passed.append(hole)
    helper = define(scope, "void", parameters, block(inner, fresh=len(inner.reals) - 1))
    return Stmt(f"{helper}({', '.join(passed)});\n" * scope.pick(1, 1, 2), tuple(args))
