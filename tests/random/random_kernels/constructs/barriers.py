"""Loops, branches and helpers that whole blocks pass through together, so that their bodies may cooperate."""

from dataclasses import replace

from ..expressions import condition, tame
from ..scope import Buffer, Integer, Scope
from ..statements import block, construct, writable
from ..tree import PLACE, Block, Expr, Stmt
from .helpers import callee, define
from .loops import loop
from .shared import borrow, cooperative, exchange, scan, tree_reduction


def _cooperating(scope: Scope) -> Block:
    """A block with at least one barrier."""
    first = scope.pick(exchange, exchange, tree_reduction, scan)(scope)
    assert first
    return (first, *block(scope, length=1))


@construct("barriers", 2)
def barrier_loop(scope: Scope) -> Stmt | None:
    return loop(scope, _cooperating, together=True) if scope.team and scope.room() >= 2 else None


@construct("barriers", 1.5)
def uniform_branch(scope: Scope) -> Stmt | None:
    if not scope.team:
        return None
    test, first = condition(scope.uniform()), _cooperating(scope.nested())
    if scope.chance(0.5):
        return Stmt("if ($0) {\n@0\n}", (test,), (first,))
    return Stmt("if ($0) {\n@0\n} else {\n@1\n}", (test,), (first, block(scope.nested())))


@construct("barriers", 1)
def counting_barrier(scope: Scope) -> Stmt | None:
    if not (team := scope.team):
        return None
    name, inner = scope.draft.name("j"), scope.nested()
    call = scope.pick("__syncthreads_count($0) % 4", "__syncthreads_or($0) != 0", "__syncthreads_and($0) != 0")
    inner.integers.append(Integer(name, 3, uniform=True))
    return cooperative(team, f"const int {name} = {call};\n@0", (condition(scope),), inner, name, fresh=0)


@construct("barriers", 1.5)
def cooperative_helper(scope: Scope) -> Stmt | None:
    if not (team := scope.team):
        return None
    target, inner = writable(scope), callee(scope)
    type, result, value, buffer = target.type, *(scope.draft.name("u") for _ in range(3))
    inner.team = replace(team, mark="", free=[Buffer(type, buffer)])
    inner.integers.append(Integer("tid", team.live - 1))
    inner.reals.append(replace(target, spell=lambda _: Expr(PLACE, result)))
    inner.add(type, value)
    parameters = [f"{type}& {result}", f"{type} {value}", f"{type}* {buffer}", "int tid"]
    helper = define(scope, "void", parameters, _cooperating(inner))
    with borrow(scope, team, type) as s:
        call = f"{helper}($0, $1, {s}, tid);{team.mark}\n"
    return Stmt(call * scope.pick(1, 1, 2), (target.spell(scope), tame(scope, type)))
