"""Values that the threads of a block pass through shared or global memory.

Each template holds all of its barriers, and leaves its buffer free for the next construct.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from ..expressions import elements, fit, index, number, tame, typed
from ..scope import Array, Buffer, Integer, Real, Scope, Team
from ..statements import block, construct
from ..tree import DOUBLE, INT, PLACE, Expr, Stmt


def _carve(scope: Scope, team: Team, type: str, name: str) -> str:
    """Declares the next piece of the dynamic shared memory. Blocks are even in size, so every piece is aligned."""
    draft = scope.draft
    if draft.carved:
        last = draft.carved[-1]
        end = scope.pick(f"{last.start} + {team.threads}", f"&{last.start}[blockDim.x * blockDim.y]")
        cast = scope.pick(f"({type}*)({end})", f"reinterpret_cast<{type}*>({end})")
        text = f"{type}* {name} = {end if last.type == type else cast};"
    elif scope.chance(0.6):
        text = f"extern __shared__ __align__(8) {type} {name}[];"
    else:
        arena = draft.name("arena")
        text = f"extern __shared__ __align__(8) unsigned char {arena}[];\n{type}* {name} = ({type}*){arena};"
    draft.carved.append(Buffer(type, name))
    draft.shared_bytes += team.threads * (8 if type == DOUBLE else 4)
    return text


def new_buffer(scope: Scope, team: Team, type: str) -> Buffer:
    name, kind = scope.draft.name("s"), scope.pick("static", "static", "extern", "extern", "global")
    if kind == "extern":
        text = _carve(scope, team, type, name)
    elif kind == "global" and type != INT:
        array = scope.draft.array("t", type, scope.pick("scratch", "scratch", "out", "inout"), "n")
        text = f"{type}* {name} = {array} + blockIdx.x * {team.threads};"
    else:
        text = f"__shared__ {type} {name}[{team.threads}];"
    scope.draft.prologue.append(Stmt(text, declares=(name,)))
    return Buffer(type, name)


@contextmanager
def borrow(scope: Scope, team: Team, type: str) -> Iterator[str]:
    """A buffer that nothing generated inside the `with` will be given."""
    fitting = [buffer for buffer in team.free if buffer.type == type]
    if fitting and (not scope.elements or scope.chance(0.7)):
        buffer = scope.pick(*fitting)
        team.free.remove(buffer)
    elif scope.elements:
        buffer = new_buffer(scope, team, type)
    else:  # a helper can't see the kernel's declarations
        buffer = Buffer(type, scope.draft.name("s"))
        scope.draft.definitions.append(
            Stmt(f"__shared__ {type} {buffer.start}[{team.threads}];", declares=(buffer.start,))
        )
    yield buffer.start
    team.free.append(buffer)


def cooperative(team: Team, template: str, args: tuple[Expr, ...], inner: Scope, *binds: str, fresh: int = 1) -> Stmt:
    """A statement whose body, @0, uses the last `fresh` reals of `inner`."""
    first, *rest = template.strip().splitlines()
    return Stmt("\n".join([first + team.mark, *rest]), args, (block(inner, fresh),), binds=binds)


def neighbour(scope: Scope, live: int) -> Expr:
    ways = (
        f"(tid + 1) % {live}",
        f"{live - 1} - tid",
        "max(tid - 1, 0)",
        f"tid + 2 < {live} ? tid + 2 : tid",
        "tid / 2",
    )
    return Expr(INT, scope.pick(*ways), size=live - 1) if scope.chance(0.65) else index(scope, live)


def others(type: str, buffer: str, live: int) -> Real:
    return Real(type, lambda at: Expr(PLACE, f"{buffer}[$0]", (neighbour(at, live),)))


@construct("shared", 3)
def exchange(scope: Scope) -> Stmt | None:
    if not (team := scope.team):
        return None
    type, token, inner = scope.real_type(), scope.draft.name("filled"), scope.nested()
    with borrow(scope, team, type) as s:
        inner.arrays.append(Array(type, f"{s}`{token}`", team.live))
        inner.reals += [elements(inner.arrays[-1]), others(type, f"{s}`{token}`", team.live)]
        fill = scope.pick(
            f"{s}[tid] = $0;",
            f"{s}[{team.live - 1} - tid] = $0;",
            f"{s}[tid] = $0;\n{s}[tid] *= cos~({s}[tid]);",
            f"for (int at = tid; at < {team.live}; at += {team.live // 2}) if (tid < {team.live // 2}) {s}[at] = $0;",
        )
        template = typed(type, f"{fill}\n__syncthreads();\n@0\n__syncthreads();")
        return cooperative(team, template, (tame(scope, type),), inner, token)


@construct("shared", 1.5)
def relaxation(scope: Scope) -> Stmt | None:
    """Carries shared state through a loop, which the data may end."""
    if not (team := scope.team) or scope.room() < 2:
        return None
    type, step, new = scope.real_type(), scope.draft.name("k"), scope.draft.name("v")
    trips = scope.pick(35, 67) if scope.room() >= 67 and scope.chance(0.15) else min(scope.room(), scope.pick(2, 3, 5))
    rate, token = min(0.4, 2 / trips), scope.draft.name("filled")
    with borrow(scope, team, type) as s:
        sweep, inner = scope.divergent(), scope.nested()
        sweep.trips *= trips
        sweep.integers.append(Integer(step, trips))
        for user in (sweep, inner):
            user.reals.append(others(type, f"{s}`{token}`", team.live))
        goes_on = f"{new} > {scope.pick('-0.213~', '0.117~', '0.409~')}"
        barrier = scope.pick(
            "__syncthreads();",
            "__syncthreads();",
            f"if (!__syncthreads_or({goes_on})) break;",
            f"if (__syncthreads_and({goes_on})) break;",
            f"if (__syncthreads_count({goes_on}) % 4 == 1) break;",
        )
        template = f"""
            {s}[tid] = $0;
            __syncthreads();
            for (int {step} = 0; {step} < {trips}; ++{step}) {{
            const {type} {new} = {number(type, 1 - rate)} * {s}[tid] + {number(type, rate)} * sin~({s}[$1] + $2);
            __syncthreads();
            {s}[tid] = {new};
            {barrier}
            }}
            @0
            __syncthreads();"""
        args = (tame(scope, type), neighbour(sweep, team.live), tame(sweep, type, 1))
        return cooperative(team, typed(type, template), args, inner, step, new, token)


def combiner(scope: Scope, type: str, count: int) -> tuple[str, str, Expr]:
    """For reducing `count` values: an update of {0} by {1}, a term in $0, and a $0 that keeps the result modest."""
    value = tame(scope, type)
    kind = scope.pick("sum", "sum", "product", "max")
    if kind == "sum":
        return scope.pick("{0} += {1};", "{0} = {0} + {1};"), "$0", fit(value, 4 / count)
    if kind == "product":
        return "{0} *= {1};", f"1.0~ + {number(type, 1 / count)} * sin~($0)", value
    return scope.pick("{0} = fmax~({0}, {1});", "if ({1} > {0}) {0} = {1};"), "$0 + 0.0013~ * tid", value


@construct("shared", 2)
def tree_reduction(scope: Scope) -> Stmt | None:
    if not (team := scope.team):
        return None
    type, stride, total, inner = scope.real_type(), scope.draft.name("k"), scope.draft.name("total"), scope.nested()
    live, half = team.live, 1 << ((team.live - 1).bit_length() - 1)
    update, term, value = combiner(scope, type, live)
    inside = "" if live == 2 * half else f" && tid + {stride} < {live}"
    head, test = scope.pick(
        (f"{stride} = {half}; {stride} > 0; {stride} >>= 1", f"tid < {stride}"),
        (f"{stride} = {half}; {stride} >= 1; {stride} /= 2", f"tid < {stride}"),
        (f"{stride} = 1; {stride} < {live}; {stride} *= 2", f"tid % (2 * {stride}) == 0"),
    )
    with borrow(scope, team, type) as s:
        template = f"""
            {s}[tid] = {term};
            __syncthreads();
            for (int {head}) {{
            if ({test}{inside}) {update.format(f"{s}[tid]", f"{s}[tid + {stride}]")}
            __syncthreads();
            }}
            const {type} {total} = {s}[0];
            __syncthreads();
            @0"""
    inner.add(type, total, uniform=True)
    return cooperative(team, typed(type, template), (value,), inner, stride, total)


@construct("shared", 1)
def scan(scope: Scope) -> Stmt | None:
    if not (team := scope.team):
        return None
    type, inner = scope.real_type(), scope.nested()
    stride, before = scope.draft.name("k"), scope.draft.name("v")
    update, term, value = combiner(scope, type, team.live)
    with borrow(scope, team, type) as s:
        template = f"""
            {s}[tid] = {term};
            __syncthreads();
            for (int {stride} = 1; {stride} < {team.live}; {stride} <<= 1) {{
            const {type} {before} = tid >= {stride} ? {s}[tid - {stride}] : 0.0~;
            __syncthreads();
            if (tid >= {stride}) {update.format(f"{s}[tid]", before)}
            __syncthreads();
            }}
            @0
            __syncthreads();"""
        inner.reals.append(others(type, f"{s}`{stride}`", team.live))
        return cooperative(team, typed(type, template), (value,), inner, stride, before)


@construct("shared", 1)
def broadcast(scope: Scope) -> Stmt | None:
    if not (team := scope.team):
        return None
    type, name, inner = scope.real_type(), scope.draft.name("s"), scope.nested()
    inner.add(type, name, uniform=True)
    template = f"""
        __shared__ {type} {name};
        if (tid == {scope.pick(0, 0, team.live - 1)}) {name} = $0;
        __syncthreads();
        @0
        {"__syncthreads();" if scope.trips > 1 or not scope.elements else ""}"""
    return cooperative(team, template, (tame(scope, type),), inner, name)


@construct("shared", 1)
def tile(scope: Scope) -> Stmt | None:
    if not (team := scope.team) or team.live != team.threads:
        return None
    type, name, inner = scope.real_type(), scope.draft.name("tile"), scope.nested()
    flat = team.shape[1] == 1
    columns, rows = (4, team.threads // 4) if flat else team.shape
    column, row = ("tid % 4", "tid / 4") if flat else ("threadIdx.x", "threadIdx.y")

    def spell(at: Scope) -> Expr:
        ways = [f"[{row}][$1]", f"[$0][{column}]", "[$0][$1]", *[f"[{column}][{row}]"] * (rows == columns)]
        return Expr(PLACE, name + at.pick(*ways), (index(at, rows), index(at, columns)))

    inner.reals.append(Real(type, spell))
    template = f"""
        __shared__ {type} {name}[{rows}][{columns + scope.pick(0, 1)}];
        {name}[{row}][{column}] = $0;
        __syncthreads();
        @0
        {"__syncthreads();" if scope.trips > 1 or not scope.elements else ""}"""
    return cooperative(team, template, (tame(scope, type),), inner, name)


@construct("shared", 1)
def histogram(scope: Scope) -> Stmt | None:
    if not (team := scope.team):
        return None
    type, token, inner = scope.real_type(), scope.draft.name("filled"), scope.nested()
    bins = min(team.live, scope.pick(1, 3, 4))
    with borrow(scope, team, type) as s:
        inner.reals.append(elements(Array(type, f"{s}`{token}`", bins)))
        template = f"""
            if (tid < {bins}) {s}[tid] = {scope.pick("0", "$2")};
            __syncthreads();
            atomicAdd(&{s}[$0], $1);
            __syncthreads();
            @0
            __syncthreads();"""
        args = (index(scope, bins), tame(scope, type, 4 / team.live), tame(scope, type, 1))
        return cooperative(team, template, args, inner, token)


@construct("shared", 0.7)
def shared_indices(scope: Scope) -> Stmt | None:
    if not (team := scope.team):
        return None
    token, inner = scope.draft.name("filled"), scope.nested()
    with borrow(scope, team, INT) as s:
        inner.integers.append(Integer(f"{s}`{token}`[(tid + 1) % {team.live}]", 3))
        template = f"{s}[tid] = $0;\n__syncthreads();\n@0\n__syncthreads();"
        return cooperative(team, template, (index(scope, 4),), inner, token, fresh=0)
