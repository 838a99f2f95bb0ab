"""Global arrays. Any thread may read any input, but it writes only elements that belong to its `i`."""

from ..expressions import condition, elements, index, tame, typed
from ..scope import Array, Integer, Real, Scope
from ..statements import accumulate, blend, block, construct, writable
from ..tree import PLACE, Expr, Stmt
from .aggregates import record


def add_input(scope: Scope, role: str = "in") -> None:
    type, n = scope.real_type(), scope.elements
    shape = scope.pick("own", "stencil", "table", "any", "rows")
    if shape == "own":
        scope.add(type, f"{scope.draft.array('x', type, role, 'n')}[{scope.pick('i', 'i', 'n - 1 - i')}]")
    elif shape == "stencil":
        name = scope.draft.array("x", type, role, "n + 2")
        scope.reals.append(Real(type, lambda at: Expr(PLACE, f"{name}[i + $0]", (index(at, 3),))))
    elif shape == "rows" and n <= 16:
        name, where = scope.draft.array("x", type, role, "3 * n"), scope.pick("3 * i + $0", "$0 * n + i", "2 * i + $0")
        scope.reals.append(Real(type, lambda at: Expr(PLACE, f"{name}[{where}]", (index(at, 3),))))
    else:
        count, length = ("n", n) if shape == "any" else ("8", 8)
        scope.arrays.append(Array(type, scope.draft.array("x", type, role, count), length))
        scope.reals.append(elements(scope.arrays[-1]))


@construct("memory", 0.7)
def further_input(scope: Scope) -> Stmt | None:
    if not scope.elements:
        return None
    add_input(scope, scope.pick("in", "in", ""))
    target = writable(scope)
    return accumulate(scope, target, blend(scope, [scope.reals[-1], scope.pick(*scope.reals)], target.type))


@construct("memory", 1.5)
def updated_array(scope: Scope) -> Stmt | None:
    if not scope.elements:
        return None
    type, inner = scope.real_type(), scope.nested()
    if scope.chance(0.6):
        name = scope.draft.array("z", type, "inout", "n")
        text = f"{name}[{scope.pick('i', 'i', 'n - 1 - i')}]"
        inner.reals.append(Real(type, lambda _: Expr(PLACE, text), writable=True))
    else:
        name = scope.draft.array("z", type, "inout", "2 * n")
        where = scope.pick("2 * i + $0", "2 * i + $0", "i + n * $0")
        if where == "2 * i + $0":
            inner.arrays.append(Array(type, f"{name} + 2 * i", 2, writable=True))
        inner.reals.append(Real(type, lambda at: Expr(PLACE, f"{name}[{where}]", (index(at, 2),)), writable=True))
    target = inner.reals[-1]
    update = accumulate(inner, target, tame(inner, type))
    return Stmt("@0", bodies=((update, *block(inner, fresh=1)),))


@construct("memory", 1.5)
def read_back(scope: Scope) -> Stmt | None:
    """An output or scratch element, which may be read and overwritten once it has been written."""
    if not scope.elements:
        return None
    type, (stem, role) = scope.real_type(), scope.pick(("y", "out"), ("t", "scratch"))
    token, inner = scope.draft.name("written"), scope.nested()
    if scope.chance(0.7):
        name = scope.draft.array(stem, type, role, "n")
        stores = [f"{name}[i] = $0;"]
        inner.add(type, f"{name}[i]`{token}`", writable=True)
    else:
        name = scope.draft.array(stem, type, role, "2 * n")
        stores = [f"{name}[2 * i] = $0;", f"{name}[2 * i + 1] = $1;"]
        inner.arrays.append(Array(type, f"{name}`{token}` + 2 * i", 2, writable=True))
        inner.reals.append(elements(inner.arrays[-1], scope.trips))
    values = tuple(tame(scope, type) for _ in stores)
    return Stmt("\n".join([*stores, "@0"]), values, (block(inner, fresh=1),), binds=(token,))


@construct("memory", 1)
def guarded_reset(scope: Scope) -> Stmt | None:
    """A read that an earlier store covers in only some threads, or in none."""
    if not scope.elements:
        return None
    type, flag = scope.real_type(), scope.draft.name("reset")
    element = scope.draft.array("z", type, "inout", "n") + "[i]"
    template = f"bool {flag} = {scope.pick('$0', '$0', 'false')};\nif ({flag}) {element} = $1;\n"
    template += f"if ($2) {element} = sin~({element} + $3);"
    args = (condition(scope), tame(scope, type), condition(scope), tame(scope, type))
    return Stmt(typed(type, template), args, declares=(flag,))


@construct("memory", 0.7)
def store(scope: Scope) -> Stmt | None:
    """In a branch it leaves elements unwritten, and in a loop it overwrites them."""
    if not scope.elements:
        return None
    type = scope.real_type()
    name = scope.draft.array("y", type, scope.pick("out", "out", "inout"), "3 * n")
    return Stmt(f"{name}[{scope.pick('3 * i + $0', '$0 * n + i')}] = $1;", (index(scope, 3), tame(scope, type)))


@construct("structs", 1)
def record_array(scope: Scope) -> Stmt | None:
    """Loads a whole record, changes it, and may store it."""
    if not scope.elements:
        return None
    type, name, inner = scope.real_type(), scope.draft.name("r"), scope.nested()
    aggregate, members = record(scope, type)
    for member in members:
        inner.add(type, f"{name}.{member}", writable=True)
    args: tuple[Expr, ...] = ()
    if scope.trips == 1 and scope.elements <= 16 and scope.chance(0.4):
        source = target = scope.draft.array("z", aggregate, "inout", "n") + "[i]"
    else:
        source, args = scope.draft.array("x", aggregate, "in", "4") + "[$0]", (index(scope, 4),)
        target = scope.draft.array("y", aggregate, "out", "n") + "[i]" if scope.chance(0.5) else ""
    template = f"{aggregate} {name} = {source};\n@0\n" + (f"{target} = {name};" if target else "")
    return Stmt(template, args, (block(inner, fresh=len(members)),), binds=(name,))


@construct("memory", 0.7)
def gathered_index(scope: Scope) -> Stmt | None:
    if not scope.elements:
        return None
    name, length = scope.draft.name("j"), scope.pick(3, 8, scope.elements)
    source = scope.draft.array("bin", "int", "", "n", f"random(0, {length})")
    position = index(scope, scope.elements, "n")
    scope.integers.append(Integer(name, length - 1))
    return Stmt(f"const int {name} = {source}[$0];", (position,), declares=(name,))


@construct("atomics", 1)
def atomic_add(scope: Scope) -> Stmt | None:
    if not scope.elements:
        return None
    type, length = scope.real_type(), scope.pick(1, 3, 8)
    name = scope.draft.array("sum", type, "inout", str(length))
    template = scope.pick(f"atomicAdd(&{name}[$0], $1);", f"atomicAdd({name} + $0, $1);")
    return Stmt(template, (index(scope, length), tame(scope, type)))
