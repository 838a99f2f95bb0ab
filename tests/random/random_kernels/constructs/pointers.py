"""Pointers that move, that are chosen at run time, or that are null."""

from dataclasses import replace

from ..expressions import condition, elements, index, tame, typed
from ..scope import Array, Real, Scope
from ..statements import block, construct, writable
from ..tree import PLACE, Expr, Stmt

# <p> walks over the <length> elements from <start>, and stays within them or one past the end.
_WALKS = (
    "for (<type>* <p> = <start>; <p> != <start> + <length>; ++<p>) {\n@0\n}",
    "for (<type>* <p> = <start> + $0; <p> < <start> + <length>; <p>++) {\n@0\n}",
    "<type>* <p> = <start> + <length>;\nwhile (<p> > <start>) {\n--<p>;\n@0\n}",
    "<type>* <p> = <start>;\nfor (int <k> = 0; <k> < <length> / 2; ++<k>, <p> += 2) {\n@0\n}",
    "<type>* <p> = <start>;\nfor (int <k> = 1; <k> < <length>; ++<k>) {\nif ($1) ++<p>;\n@0\n}",
    "<type>* <p> = <start>;\ndo {\n@0\n} while (++<p> - (<start>) < <length> && $1);",
)


def _pointer_to(array: Array) -> str:
    return f"{'' if array.writable else 'const '}{array.type}"


def _through(pointer: str, *targets: Real) -> Real:
    """What a pointer to one of the targets points to."""
    trips = min(target.trips for target in targets)
    return Real(targets[0].type, lambda _: Expr(PLACE, f"*{pointer}"), writable=True, trips=trips)


@construct("pointers", 2)
def bumped_pointer(scope: Scope) -> Stmt | None:
    if not scope.arrays or scope.room() < 2:
        return None
    array, name, counter = scope.recent(scope.arrays), scope.draft.name("p"), scope.draft.name("k")
    length = min(array.length, scope.room(), 6)
    inner = scope.repeated(length)
    inner.jumps = (f"break;`{name}`", f"continue;`{name}`")
    inner.reals.append(Real(array.type, lambda _: Expr(PLACE, f"*{name}"), array.writable))
    template = scope.pick(*_WALKS)
    parts = {"type": _pointer_to(array), "p": name, "k": counter, "start": array.start, "length": str(length)}
    for key, text in parts.items():
        template = template.replace(f"<{key}>", text)
    return Stmt(template, (index(scope, length), condition(scope)), (block(inner, fresh=1),), binds=(name, counter))


@construct("pointers", 1.5)
def chosen_element(scope: Scope) -> Stmt:
    first, name = writable(scope), scope.draft.name("p")
    second = scope.pick(*(real for real in scope.reals if real.writable and real.type == first.type))
    args = (condition(scope), first.spell(scope), second.spell(scope))
    scope.reals += [_through(name, first, second)] * 2
    template = scope.pick(
        f"{first.type}* {name} = $0 ? &$1 : &$2;",
        f"{first.type}* {name} = &$1;\nif ($0) {name} = &$2;",
        f"{first.type}* {name} = &($0 ? $1 : $2);",
    )
    return Stmt(template, args, declares=(name,))


@construct("pointers", 1.5)
def chosen_array(scope: Scope) -> Stmt | None:
    if not scope.arrays:
        return None
    first, name = scope.recent(scope.arrays), scope.draft.name("p")
    second = scope.pick(*(array for array in scope.arrays if array.type == first.type))
    chosen = Array(first.type, name, min(first.length, second.length), first.writable and second.writable)
    type, args = _pointer_to(chosen), (condition(scope), index(scope, 2))
    scope.arrays.append(chosen)
    scope.reals.append(elements(chosen))
    template = scope.pick(
        f"{type}* {name} = $0 ? {first.start} : {second.start};",
        f"{type}* {name}s[] = {{{first.start}, {second.start}}};\n{type}* {name} = {name}s[$1];",
    )
    return Stmt(template, args, declares=(name,))


@construct("pointers", 1)
def swapped_pointers(scope: Scope) -> Stmt | None:
    """Two buffers that change places after each trip."""
    if scope.room() < 3:
        return None
    type, draft, inner = scope.real_type(), scope.draft, scope.repeated(3)
    storage, old, new, spare, counter = (draft.name(stem) for stem in "apppk")
    args = (tame(scope, type), tame(scope, type), index(scope.uniform(), 3))
    for pointer in (old, new):
        inner.arrays.append(Array(type, pointer, 2, writable=True))
        inner.reals.append(elements(inner.arrays[-1], scope.trips))
    template = f"""
        {type} {storage}[2][2] = {{{{$0, $1}}}};
        {type} *{old} = {storage}[0], *{new} = {storage}[1];
        for (int {counter} = $2; {counter} >= 0; --{counter}) {{
        {new}[0] = sin~({old}[1]);
        {new}[1] = {old}[0] * cos~({old}[1]);
        @0
        {type}* {spare} = {old};
        {old} = {new};
        {new} = {spare};
        }}"""
    body = block(inner, length=1)
    scope.reals.append(elements(Array(type, old, 2, writable=True), scope.trips))
    return Stmt(typed(type, template), args, (body,), declares=(storage, old), binds=(new, spare, counter))


@construct("pointers", 1)
def nullable_pointer(scope: Scope) -> Stmt:
    target, name, inner = writable(scope), scope.draft.name("p"), scope.divergent()
    inner.reals.append(_through(name, target))
    start = scope.pick("$0 ? &$1 : nullptr;", f"nullptr;\nif ($0) {name} = &$1;")
    test = scope.pick(name, f"{name} != nullptr")
    template = f"{target.type}* {name} = {start}\nif ({test}) {{\n@0\n}}"
    return Stmt(template, (condition(scope), target.spell(scope)), (block(inner, fresh=1),), binds=(name,))


@construct("pointers", 0.7)
def nullable_parameter(scope: Scope) -> Stmt | None:
    if not scope.elements:
        return None
    type, name, parameters = scope.real_type(), scope.draft.name("v"), scope.draft.parameters
    source = scope.draft.array("x", type, "in", "n", scope.pick("", "nullptr"))
    parameters[-1] = replace(parameters[-1], optional=scope.chance(0.5))
    fallback = tame(scope, type)
    scope.add(type, name, writable=True)
    return Stmt(f"{type} {name} = {source} ? {source}[i] : $0;", (fallback,), declares=(name,))
