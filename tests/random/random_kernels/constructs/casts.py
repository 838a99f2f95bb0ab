"""The same reals seen as scalars, as wide vectors and as integers. Every cast keeps the alignment of its target."""

from ..expressions import elements, index, tame
from ..scope import Array, Scope
from ..statements import block, construct, writable
from ..tree import FLOAT, Stmt
from .aggregates import holes


def carrier(type: str, width: int) -> str:
    """The integer vector with the layout of `width` reals."""
    return f"{'int' if type == FLOAT else 'longlong'}{width}"


def _wide(scope: Scope, type: str) -> tuple[str, int]:
    """A vector of reals or of integers, and its width."""
    width = scope.pick(2, 4) if type == FLOAT else 2
    return scope.pick(f"{type}{width}", carrier(type, width)), width


def _lanes(scope: Scope, type: str, name: str, width: int) -> str:
    """Brings an aligned array into scope, and gives its declarator."""
    scope.arrays.append(Array(type, name, width, writable=True))
    scope.reals += [elements(scope.arrays[-1], scope.trips)] * 2
    return f"alignas({width} * sizeof({type})) {type} {name}[{width}]"


@construct("casts", 2)
def wide_load(scope: Scope) -> Stmt | None:
    if not scope.elements:
        return None
    type, name = scope.real_type(), scope.draft.name("a")
    wide, width = _wide(scope, type)
    source, position = scope.draft.array("x", type, "in", str(3 * width)), index(scope, 3)
    vectors = f"reinterpret_cast<const {wide}*>({source})"
    loaded = scope.pick(f"{vectors}[$0]", f"__ldg({vectors} + $0)", f"*(const {wide}*)&{source}[{width} * $0]")
    if width == 4 and "__ldg" in loaded:  # widened, it would have no overload
        loaded = f"*({vectors} + $0)"
    template = f"{_lanes(scope, type, name, width)};\n*reinterpret_cast<{wide}*>({name}) = {loaded};"
    return Stmt(template, (position,), declares=(name,))


@construct("casts", 1.5)
def wide_store(scope: Scope) -> Stmt | None:
    """Stores a thread's own elements at once. It may have loaded them in the same way."""
    if not 0 < scope.elements <= 16:
        return None
    type, name, inner = scope.real_type(), scope.draft.name("a"), scope.nested()
    (wide, width), updated = _wide(scope, type), scope.trips == 1 and scope.chance(0.5)
    target = scope.draft.array("z" if updated else "y", type, "inout" if updated else "out", f"{width} * n")
    own, local = f"reinterpret_cast<{wide}*>({target})[i]", f"*reinterpret_cast<{wide}*>({name})"
    start = f";\n{local} = {own};" if updated else " = {$0, $1};"
    store = scope.pick(f"{own} = {local};", f"memcpy({target} + {width} * i, {name}, sizeof {name});")
    args = (tame(scope, type), tame(scope, type))
    template = f"{_lanes(inner, type, name, width)}{start}\n@0\n{store}"
    return Stmt(template, args, (block(inner, fresh=1),), binds=(name,))


@construct("casts", 1.5)
def flattened_vector(scope: Scope) -> Stmt:
    """A local vector, or an input array of them, read as scalars."""
    type, vector, name = scope.real_type(), scope.draft.name("r"), scope.draft.name("p")
    _, width = _wide(scope, type)
    if scope.elements and scope.chance(0.4):
        source = scope.draft.array("x", f"{type}{width}", "in", "3")
        scope.arrays.append(Array(type, name, 3 * width))
        scope.reals.append(elements(scope.arrays[-1]))
        return Stmt(f"const {type}* {name} = reinterpret_cast<const {type}*>({source});", declares=(name,))
    values = tuple(tame(scope, type) for _ in range(width))
    scope.add(type, f"{vector}.y", writable=True)
    scope.arrays.append(Array(type, name, width, writable=True))
    scope.reals.append(elements(scope.arrays[-1], scope.trips))
    start = scope.pick(f"&{vector}.x", f"reinterpret_cast<{type}*>(&{vector})")
    template = f"{type}{width} {vector} = {{{holes(width)}}};\n{type}* {name} = {start};"
    return Stmt(template, values, declares=(vector, name))


@construct("casts", 1.5)
def copied_bytes(scope: Scope) -> Stmt | None:
    """Copies a fixed or varying number of an array's elements into a cleared one."""
    if not scope.arrays:
        return None
    array, name = scope.recent(scope.arrays), scope.draft.name("a")
    length = scope.random.randint(1, min(array.length, 4))
    args = (index(scope, array.length - length + 1), index(scope, length + 1))
    template = f"""
        {_lanes(scope, array.type, name, 4)};
        memset({name}, 0, sizeof {name});
        memcpy({name}, {array.start} + $0, {scope.pick(str(length), "$1")} * sizeof({array.type}));"""
    return Stmt(template, args, declares=(name,))


@construct("casts", 1)
def carried_bits(scope: Scope) -> Stmt:
    """Moves a real through an integer."""
    source, bits, name = writable(scope), scope.draft.name("bits"), scope.draft.name("v")
    type, place = source.type, source.spell(scope)
    word = "int" if type == FLOAT else "longlong"
    there, back = f"auto {bits} = __{type}_as_{word}($0);", f"{type} {name} = __{word}_as_{type}({bits});"
    scope.add(type, name, writable=True)
    back = scope.pick(back, f"{type} {name};\nmemcpy(&{name}, &{bits}, sizeof {name});")
    return Stmt(f"{there}\n{back}", (place,), declares=(name,), binds=(bits,))
