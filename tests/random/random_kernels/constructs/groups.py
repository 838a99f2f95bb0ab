"""Cooperative groups, which need every thread of the block."""

from ..expressions import fit, integer, tame, typed
from ..scope import Scope
from ..statements import construct
from ..tree import Stmt
from .shared import borrow, cooperative, others


@construct("groups", 1.5)
def block_group(scope: Scope) -> Stmt | None:
    if not (team := scope.team) or team.live != team.threads:
        return None
    type, group, inner = scope.real_type(), scope.draft.name("block"), scope.nested()
    sync = scope.pick(f"{group}.sync();", f"cg::sync({group});")
    with borrow(scope, team, type) as s:
        inner.reals.append(others(type, f"{s}`{group}`", team.live))
        template = f"""
            cg::thread_block {group} = cg::this_thread_block();
            {s}[{group}.thread_rank()] = $0;
            {sync}
            @0
            {sync}"""
        return cooperative(team, template, (tame(scope, type),), inner, group)


@construct("groups", 4)
def tile_group(scope: Scope) -> Stmt | None:
    if not (team := scope.team) or team.live != team.threads:
        return None
    type, tile, value, inner = scope.real_type(), scope.draft.name("tile"), scope.draft.name("v"), scope.nested()
    width = scope.pick(*(width for width in (2, 4, 8, 16, 32, 32) if team.threads % width == 0))
    delta, term = scope.random.randrange(1, width), tame(scope, type)
    collective = scope.pick("reduce", "reduce", "inclusive_scan", "exclusive_scan")
    operation = "plus" if collective == "exclusive_scan" else scope.pick("plus", "plus", "greater", "less")
    if scope.chance(0.5):
        way = scope.pick("", "_up", "_down", "_xor")
        call = f"{tile}.shfl{way}($0, {delta if way else f'$1 % {width}'})"
    elif operation == "plus":
        call, term = f"cg::{collective}({tile}, $0, cg::plus<{type}>())", fit(term, 4 / width)
    else:
        call = f"cg::{collective}({tile}, $0 + 0.0013~ * tid, cg::{operation}<{type}>())"
    inner.add(type, value)
    spelling = scope.pick("auto", f"cg::thread_block_tile<{width}>")
    template = f"""
        {spelling} {tile} = cg::tiled_partition<{width}>(cg::this_thread_block());
        const {type} {value} = {call};
        {scope.pick("", "", f"{tile}.sync();")}
        @0"""
    return cooperative(team, typed(type, template), (term, integer(scope)), inner, tile, value)
