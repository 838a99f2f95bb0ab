"""Shuffles, votes and __syncwarp. The last warp may be partial; a value from a lane that took no part is never used."""

from ..expressions import condition, index, integer, tame, typed
from ..scope import Integer, Scope, Team
from ..statements import construct
from ..tree import Stmt
from .shared import borrow, combiner, cooperative


def present(team: Team) -> str:
    """The mask of the warp's live lanes."""
    full, rest = divmod(team.live, 32)
    partial = f"{(1 << rest) - 1:#x}u"
    if full and rest:
        return f"(tid < {32 * full} ? 0xffffffffu : {partial})"
    return partial if rest else "0xffffffffu"


def _shuffle(scope: Scope, width: int) -> tuple[str, str, str]:
    """A shuffle's name, its lane argument, and the lane that it reads. $1 is a random integer."""
    lane, offset = "tid % 32", f"tid % {width}"
    delta = str(scope.random.randrange(1, width)) if scope.chance(0.75) else f"($1 % {width})"
    source = scope.pick("0", str(width - 1), "(tid + 1)", "($1)", "($1)")
    return scope.pick(
        ("__shfl_sync", source, f"{lane} - {offset} + {source} % {width}"),
        ("__shfl_up_sync", delta, f"{lane} - ({offset} >= {delta} ? {delta} : 0)"),
        ("__shfl_down_sync", delta, f"{lane} + ({offset} + {delta} < {width} ? {delta} : 0)"),
        ("__shfl_xor_sync", delta, f"({lane}) ^ {delta}"),
    )


@construct("warps", 4)
def shuffle(scope: Scope) -> Stmt | None:
    if not (team := scope.team):
        return None
    type, width = scope.real_type(), scope.pick(32, 32, 16, 8, 4, 2)
    mask, got, value = scope.draft.name("mask"), scope.draft.name("got"), scope.draft.name("v")
    function, argument, source = _shuffle(scope, width)
    call = f"{function}({mask}, $0, {argument}{'' if width == 32 else f', {width}'})"
    args = (tame(scope, type), integer(scope), condition(scope))
    checked = f"const {type} {got} = {call};\nconst {type} {value} = {mask} >> ({source}) & 1 ? {got} : 0.5~;"
    if scope.chance(0.65):
        inner = scope.nested()
        whole = team.live % width == 0
        received = f"const {type} {value} = {call};" if whole else checked
        template = f"const unsigned {mask} = {present(team)};\n{received}\n@0"
    else:
        inner = scope.divergent()
        pattern = scope.pick("0x0000ffffu", "0x55555555u", "0xfffffff6u", "0x0f0f0f3cu")
        chosen = scope.pick(f"{present(team)} & {pattern}", f"__ballot_sync({present(team)}, $2)")
        template = f"const unsigned {mask} = {chosen};\nif ({mask} >> tid % 32 & 1) {{\n{checked}\n@0\n}}"
    inner.add(type, value)
    return cooperative(team, typed(type, template), args, inner, mask, got, value)


@construct("warps", 2)
def warp_reduction(scope: Scope) -> Stmt | None:
    """The usual loops: down to lane 0, a butterfly, and a scan."""
    if not (team := scope.team):
        return None
    type, inner, width = scope.real_type(), scope.nested(), scope.pick(32, 32, 32, 16, 8)
    total, step, got = scope.draft.name("total"), scope.draft.name("k"), scope.draft.name("got")
    update, term, value = combiner(scope, type, min(width, team.live))
    halving, whole = f"{step} = {width // 2}; {step} > 0; {step} >>= 1", team.live % width == 0
    kind, head, guard = scope.pick(
        ("down", halving, "" if whole else f"if (tid + {step} < {team.live}) "),
        ("xor", halving, "" if whole else f"if ((tid ^ {step}) < {team.live}) "),
        ("up", f"{step} = 1; {step} < {width}; {step} *= 2", f"if (tid % {width} >= {step}) "),
    )
    mask, tail = present(team), "" if width == 32 else f", {width}"
    spread = f"{total} = __shfl_sync({mask}, {total}, 0{tail});" if kind == "down" and scope.chance(0.7) else ""
    template = f"""
        {type} {total} = {term};
        for (int {head}) {{
        const {type} {got} = __shfl_{kind}_sync({mask}, {total}, {step}{tail});
        {guard}{update.format(total, got)}
        }}
        {spread}
        @0"""
    inner.add(type, total)
    return cooperative(team, typed(type, template), (value,), inner, total, step, got)


@construct("warps", 1.5)
def vote(scope: Scope) -> Stmt | None:
    if not (team := scope.team):
        return None
    name, inner, mask = scope.draft.name("j"), scope.nested(), present(team)
    call = scope.pick(
        f"__any_sync({mask}, $0) != 0",
        f"__all_sync({mask}, $0) != 0",
        f"__popc(__ballot_sync({mask}, $0)) % 4",
        f"__ffs(__ballot_sync({mask}, $0)) % 4",
        f"__shfl_sync({mask}, $1, 0)",
    )
    inner.integers.append(Integer(name, 3))
    return cooperative(
        team, f"const int {name} = {call};\n@0", (condition(scope), index(scope, 4)), inner, name, fresh=0
    )


@construct("warps", 1.5)
def warp_exchange(scope: Scope) -> Stmt | None:
    if not (team := scope.team):
        return None
    type, value, inner = scope.real_type(), scope.draft.name("v"), scope.nested()
    partner = f"min(tid ^ {scope.pick(1, 2, 5, 16)}, {team.live - 1})"
    sync = f"__syncwarp({'' if team.live % 32 == 0 else present(team)});"
    inner.add(type, value)
    with borrow(scope, team, type) as s:
        # The last barrier frees the buffer for constructs in which other warps write these elements.
        template = f"""
            {s}[tid] = $0;
            {sync}
            {type} {value} = {s}[{partner}];
            {sync}
            {s}[tid] *= cos~({value});
            {sync}
            {value} += {s}[{partner}];
            {sync if team.live <= 32 else "__syncthreads();"}
            @0"""
    return cooperative(team, typed(type, template), (tame(scope, type, 1.5),), inner, value)
