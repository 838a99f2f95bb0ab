"""Structured bindings and range-for."""

from ..expressions import elements, tame
from ..scope import Array, Real, Scope
from ..statements import block, construct
from ..tree import PLACE, Expr, Stmt
from .aggregates import holes
from .helpers import formula


def _loop_over(scope: Scope, name: str, length: int) -> Scope:
    inner = scope.repeated(length)
    inner.jumps = (f"break;`{name}`", f"continue;`{name}`")
    return inner


@construct("ranges", 1.5)
def bound_members(scope: Scope) -> Stmt:
    """Names for the parts of an array or a vector, or for those of its copy."""
    type, whole, first, second = scope.real_type(), *(scope.draft.name(stem) for stem in "rvv")
    declarator, parts = scope.pick((f"{type} {whole}[2]", ("[0]", "[1]")), (f"{type}2 {whole}", (".x", ".y")))
    args, binding = (tame(scope, type), tame(scope, type)), scope.pick("auto&", "auto&", "auto", "const auto&")
    for part in parts:
        scope.add(type, whole + part, writable=True)
    inner = scope.nested()
    inner.capturable = False
    for name in (first, second):
        inner.add(type, name, writable="const" not in binding)
    template = f"{declarator} = {{$0, $1}};\n{binding} [{first}, {second}] = {whole};\n@0"
    return Stmt(template, args, (block(inner, fresh=2),), declares=(whole,), binds=(first, second))


@construct("ranges", 1)
def bound_result(scope: Scope) -> Stmt:
    type, inner = scope.real_type(), scope.nested()
    function, first, second = (scope.draft.name(stem) for stem in ("split", "v", "v"))
    definition = f"""
        struct {function}_result {{ {type} first, second; }};
        __device__ {function}_result {function}({type} a, {type} b) {{ return {{$0, $1}}; }}"""
    scope.draft.define(function, definition, formula(scope, type, "a", "b"), formula(scope, type, "a", "b"))
    inner.capturable = False
    for name in (first, second):
        inner.add(type, name, writable=True)
    template = f"{scope.pick('auto', 'auto&&')} [{first}, {second}] = {function}($0, $1);\n@0"
    return Stmt(template, (tame(scope, type), tame(scope, type)), (block(inner, fresh=2),), binds=(first, second))


@construct("ranges", 1.5)
def range_of_values(scope: Scope) -> Stmt | None:
    """Loops over a new array or a braced list."""
    if scope.room() < 3:
        return None
    type, array, name, length = scope.real_type(), scope.draft.name("a"), scope.draft.name("v"), scope.pick(2, 3)
    values = tuple(tame(scope, type) for _ in range(length))
    if scope.chance(0.3):
        inner = _loop_over(scope, name, length)
        inner.add(type, name, writable=True)
        template = f"for ({type} {name} : {{{holes(length)}}}) {{\n@0\n}}"
        return Stmt(template, values, (block(inner, fresh=1),), binds=(name,))
    scope.arrays.append(Array(type, array, length, writable=True))
    scope.reals.append(elements(scope.arrays[-1], scope.trips))
    inner, binding = _loop_over(scope, name, length), scope.pick("auto&", "auto&", type, "const auto&")
    inner.add(type, name, writable="const" not in binding)
    template = f"{type} {array}[] = {{{holes(length)}}};\nfor ({binding} {name} : {array}) {{\n@0\n}}"
    return Stmt(template, values, (block(inner, fresh=1),), declares=(array,), binds=(name,))


@construct("ranges", 1)
def range_of_class(scope: Scope) -> Stmt | None:
    """Loops over an array that is in scope, through `begin` and `end`."""
    if not scope.arrays or scope.room() < 2:
        return None
    array, span, name = scope.recent(scope.arrays), scope.draft.name("Span"), scope.draft.name("v")
    element, length = f"{'' if array.writable else 'const '}{array.type}", min(array.length, scope.room(), 4)
    definition = f"""
        struct {span} {{
        {element}* data;
        int count;
        __device__ {element}* begin() const {{ return data; }}
        __device__ {element}* end() const {{ return data + count; }}
        }};"""
    scope.draft.define(span, definition)
    inner = _loop_over(scope, name, length)
    inner.reals.append(Real(array.type, lambda _: Expr(PLACE, name), array.writable))
    template = f"for (auto& {name} : {span}{{{array.start}, {length}}}) {{\n@0\n}}"
    return Stmt(template, bodies=(block(inner, fresh=1),), binds=(name,))
