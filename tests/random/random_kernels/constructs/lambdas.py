"""Lambdas and functors, called directly or by a template."""

from dataclasses import replace

from ..expressions import tame
from ..scope import Integer, Scope
from ..statements import block, construct, writable
from ..tree import PLACE, Expr, Stmt
from .helpers import bounded, callee


def _repeater(scope: Scope) -> str:
    """Defines a function that calls its second argument with each number below its first."""
    name = scope.draft.name("repeat")
    definition = f"""
        template <class Visit>
        __device__ void {name}(int count, {scope.pick("Visit", "Visit&&")} visit) {{
        for (int at = 0; at < count; ++at) visit(at);
        }}"""
    scope.draft.define(name, definition)
    return name


@construct("lambdas", 2)
def reference_closure(scope: Scope) -> Stmt | None:
    """Random statements that see the whole scope. They may cooperate, if they run once and do not return."""
    if not scope.capturable:
        return None
    counter = scope.draft.name("k")
    if scope.room() < 3 or scope.chance(0.4):
        inner = replace(scope.nested(), jumps=(), leave=None)
        return Stmt("[&] {\n@0\n}();", bodies=(block(inner),))
    count = scope.pick(2, 3)
    inner = scope.repeated(count)
    inner.integers.append(Integer(counter, count - 1))
    inner.leave = lambda _: Stmt(f"return;`{counter}`")
    template = f"{_repeater(scope)}({count}, [&]({scope.pick('int', 'auto')} {counter}) {{\n@0\n}});"
    return Stmt(template, bodies=(block(inner),), binds=(counter,))


@construct("lambdas", 1.5)
def value_closure(scope: Scope) -> Stmt | None:
    """It copies the scope, which then changes, and keeps its copies from one call to the next."""
    if not scope.capturable or scope.room() < 2:
        return None
    type, inner = scope.real_type(), scope.repeated(2)
    closure, argument, name = (scope.draft.name(stem) for stem in ("closure", "u", "v"))
    inner.add(type, argument, writable=True)
    inner.leave = lambda at: Stmt(f"return $0;`{argument}`", (tame(at, type),))
    body = block(inner)
    template = f"""
        auto {closure} = [=]({type} {argument}) mutable -> {type} {{
        @0
        return {argument} + $0;
        }};
        $1 = $2;
        {type} {name} = {closure}($3);
        {name} = {closure}({name} / 2) / 2;"""
    args = (tame(scope, type, 1), writable(scope).spell(scope), tame(scope, type, 0.9), tame(scope, type))
    scope.add(type, name, writable=True)
    return Stmt(template, args, (body,), declares=(name,), binds=(closure, argument))


@construct("lambdas", 1.5)
def stateful_callable(scope: Scope) -> Stmt | None:
    """A value and a reference, held as the captures of a lambda or as the members of a functor."""
    if scope.room() < 2:
        return None
    type, draft, target, inner = scope.real_type(), scope.draft, writable(scope), callee(scope)
    instance, kept, shared, argument, name = (draft.name(stem) for stem in ("callable", "u", "u", "u", "v"))
    inner.trips *= 2
    inner.reals.append(replace(target, spell=lambda _: Expr(PLACE, shared), uniform=False))
    inner.add(type, kept, writable=True)
    inner.add(type, argument)
    body, result, own = block(inner, fresh=1), bounded(inner, type), (kept, shared, argument)
    args = (tame(scope, type), target.spell(scope), tame(scope, type))
    calls = f"{type} {name} = {instance}($2);\n{name} += {instance}({name});"
    scope.add(type, name, writable=True)
    if scope.chance(0.5):
        head = f"auto {instance} = [{kept} = {type}($0), &{shared} = $1](auto {argument}) mutable {{"
        return Stmt(f"{head}\n@0\nreturn $3;\n}};\n{calls}", (*args, result), (body,), (name,), (instance, *own))
    functor = draft.name("Functor")
    definition = f"""
        struct {functor} {{
        {type} {kept};
        {target.type}& {shared};
        __device__ {type} operator()({type} {argument}) {{
        @0
        return $0;
        }}
        }};"""
    draft.definitions.append(Stmt(definition, (result,), (body,), (functor,), own))
    return Stmt(f"{functor} {instance}{{$0, $1}};\n{calls}", args, declares=(name,), binds=(instance,))
