"""Local arrays, vectors and structs."""

from ..expressions import condition, elements, index, tame
from ..scope import Array, Integer, Real, Scope
from ..statements import block, construct
from ..tree import PLACE, Expr, Stmt


def holes(count: int, first: int = 0) -> str:
    return ", ".join(f"${first + position}" for position in range(count))


@construct("arrays", 2)
def local_array(scope: Scope) -> Stmt:
    type, name, length = scope.real_type(), scope.draft.name("a"), scope.pick(2, 3, 4, 6)
    if scope.chance(0.5):
        given = scope.random.randint(1, min(length, 3))
        values = tuple(tame(scope, type) for _ in range(given))
        made = Stmt(f"{type} {name}[{length}] = {{{holes(given)}}};", values, declares=(name,))
    else:
        k, inner = scope.draft.name("k"), scope.divergent()
        inner.integers.append(Integer(k, length - 1))
        template = f"{type} {name}[{length}];\nfor (int {k} = 0; {k} < {length}; ++{k}) {name}[{k}] = $0;"
        made = Stmt(template, (tame(inner, type),), declares=(name,), binds=(k,))
    scope.arrays.append(Array(type, name, length, writable=True))
    scope.reals += [elements(scope.arrays[-1], scope.trips)] * 2
    return made


@construct("arrays", 0.5)
def local_matrix(scope: Scope) -> Stmt:
    type, name = scope.real_type(), scope.draft.name("a")
    values = tuple(tame(scope, type) for _ in range(3))

    def spell(user: Scope) -> Expr:
        return Expr(PLACE, f"{name}[$0][$1]", (index(user, 2), index(user, 3)))

    scope.reals += [Real(type, spell, writable=True, trips=scope.trips)] * 2
    return Stmt(f"{type} {name}[2][3] = {{{{$0, $1}}, {{$2}}}};", values, declares=(name,))


@construct("arrays", 0.7)
def pointer_into_array(scope: Scope) -> Stmt | None:
    if not scope.arrays:
        return None
    array, name = scope.recent(scope.arrays), scope.draft.name("p")
    length = scope.random.randint(1, array.length)
    offset = index(scope, array.length - length + 1)
    scope.arrays.append(Array(array.type, name, length, array.writable))
    scope.reals.append(elements(scope.arrays[-1]))
    const = "" if array.writable else "const "
    return Stmt(f"{const}{array.type}* {name} = {array.start} + $0;", (offset,), declares=(name,))


def record(scope: Scope, type: str) -> tuple[str, list[str]]:
    """A vector type or a new struct, and its real members in order."""
    if scope.chance(0.6):
        width = scope.pick(2, 3, 4) if type == "float" else scope.pick(2, 3)  # CUDA 13 deprecates double4
        return f"{type}{width}", list("xyzw"[:width])
    name = scope.draft.name("Record")
    fields, members = scope.pick(
        (f"{type} a, b;", ["a", "b"]),
        (f"{type} a; {type} b[2]; int tag;", ["a", "b[0]", "b[1]"]),
        (f"{type}2 at; {type} mass;", ["at.x", "at.y", "mass"]),
    )
    scope.draft.definitions.append(Stmt(f"struct {name} {{ {fields} }};", declares=(name,)))
    return name, members


def _build(scope: Scope, aggregate: str, values: str) -> str:
    is_vector = aggregate not in scope.draft.names
    return f"make_{aggregate}({values})" if is_vector else f"{aggregate}{{{values}}}"


@construct("structs", 2)
def local_record(scope: Scope) -> Stmt:
    type, name = scope.real_type(), scope.draft.name("r")
    aggregate, members = record(scope, type)
    values = tuple(tame(scope, type) for _ in members)
    for member in members:
        scope.add(type, f"{name}.{member}", writable=True)
    return Stmt(f"{aggregate} {name} = {_build(scope, aggregate, holes(len(members)))};", values, declares=(name,))


@construct("structs", 1)
def copied_record(scope: Scope) -> Stmt:
    """Copies a whole record, changes both, and assigns to the first: the copy, or a permutation of itself."""
    type, first, second = scope.real_type(), scope.draft.name("r"), scope.draft.name("r")
    aggregate, members = record(scope, type)
    args = (condition(scope), *(tame(scope, type) for _ in members))
    for member in members:
        scope.add(type, f"{first}.{member}", writable=True)
    inner = scope.nested()
    for member in members:
        inner.add(type, f"{second}.{member}", writable=True)
    rotated = _build(scope, aggregate, ", ".join(f"{first}.{member}" for member in members[1:] + members[:1]))
    template = f"""
        {aggregate} {first} = {_build(scope, aggregate, holes(len(members), 1))};
        {aggregate} {second} = {first};
        @0
        {scope.pick(f"if ($0) {first} = {second};", f"{first} = $0 ? {second} : {rotated};")}"""
    return Stmt(template, args, (block(inner),), declares=(first,), binds=(second,))


@construct("structs", 0.7)
def record_function(scope: Scope) -> Stmt:
    """A function that takes records, by value and by reference, and returns one."""
    type, name, function = scope.real_type(), scope.draft.name("r"), scope.draft.name("combine")
    aggregate, members = record(scope, type)
    inner = Scope(scope.draft, max_trips=0)
    for member in members:
        inner.add(type, f"p.{member}")
        inner.add(type, f"q.{member}")
    built = _build(scope, aggregate, holes(len(members)))
    template = f"__device__ {aggregate} {function}({aggregate} p, const {aggregate}& q) {{\nreturn {built};\n}}"
    results = tuple(tame(inner, type) for _ in members)
    scope.draft.definitions.append(Stmt(template, results, declares=(function,)))
    values = tuple(tame(scope, type) for _ in members)
    for member in members:
        scope.add(type, f"{name}.{member}", writable=True)
    return Stmt(f"{aggregate} {name} = {built};\n{name} = {function}({name}, {name});", values, declares=(name,))
