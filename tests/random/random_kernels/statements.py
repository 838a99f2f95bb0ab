"""The table of constructs, and the assignments and blocks that all of them are built from."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TypeVar

from .expressions import fit, number, read, tame, typed
from .scope import Real, Scope
from .tree import Block, Expr, Stmt

PLAIN = ("branches", "loops", "helpers", "arrays", "structs", "memory", "atomics")
LANGUAGE = ("classes", "views", "pointers", "casts", "templates", "lambdas", "ranges", "adjoints")
SOLO = PLAIN + LANGUAGE
COOPERATIVE = ("shared", "barriers", "warps", "groups")
ALWAYS = "arithmetic"
MAX_DEPTH = 4

Maker = Callable[[Scope], Stmt | None]
M = TypeVar("M", bound=Maker)


@dataclass(frozen=True)
class Construct:
    family: str
    weight: float
    make: Maker


CONSTRUCTS: list[Construct] = []


def construct(family: str, weight: float = 1) -> Callable[[M], M]:
    """Registers a function that makes a statement, or returns None, having changed nothing, where it does not fit."""

    def register(make: M) -> M:
        CONSTRUCTS.append(Construct(family, weight, make))
        return make

    return register


def statement(scope: Scope, among: Collection[str] = ()) -> Stmt:
    """A statement of the families `among`, or by default of any that the kernel uses and has room for."""
    draft = scope.draft
    draft.budget -= 1
    families = {ALWAYS, *draft.families} if draft.budget > 0 and scope.depth < MAX_DEPTH else {ALWAYS}
    choices = [choice for choice in CONSTRUCTS if choice.family in (among or families)]
    while True:
        (choice,) = scope.random.choices(choices, [choice.weight for choice in choices])
        if made := choice.make(scope):
            return made


def block(scope: Scope, fresh: int = 0, length: int = 0) -> Block:
    """Random statements. The last passes what they declare, and the scope's last `fresh` reals, on to an older one."""
    known = len(scope.reals) - fresh
    body = [statement(scope) for _ in range(length or scope.pick(1, 1, 2, 2, 3))]
    targets = [real for real in scope.reals[:known] if real.writable]
    if targets and scope.reals[known:]:
        target = scope.recent(targets)
        body.append(accumulate(scope, target, blend(scope, scope.reals[known:], target.type)))
    return tuple(body)


def blend(scope: Scope, sources: Sequence[Real], type: str) -> Expr:
    """A value that depends on all the sources."""
    value = read(scope, sources[0], type)
    for source in sources[1:]:
        template = typed(type, scope.pick("$0 + $1", "$0 - 0.7~ * $1", "$0 + sin~($1)", "$0 * cos~($1)"))
        value = Expr(type, template, (value, read(scope, source, type)), value.size + 0.5, 1)
    return value


def writable(scope: Scope) -> Real:
    return scope.recent([real for real in scope.reals if real.writable])


def _step(scope: Scope, target: Real) -> float:
    """The size of an update. It is small in a long loop, so that the result is not chaotic and every trip counts."""
    return min(1.5, 2 * target.trips / scope.trips)


def accumulate(scope: Scope, target: Real, value: Expr) -> Stmt:
    return Stmt(f"$0 {scope.pick('+=', '+=', '-=')} $1;", (target.spell(scope), fit(value, _step(scope, target))))


@construct(ALWAYS, 4)
def assignment(scope: Scope) -> Stmt:
    target, type = writable(scope), scope.real_type()
    step = _step(scope, target)
    form = scope.pick("add", "add", "add", "set", "set", "scale", "scale", "decay", "extreme")
    if form == "add":
        return accumulate(scope, target, tame(scope, type))
    if form == "set":
        return Stmt("$0 = $1;", (target.spell(scope), tame(scope, type, 2.5 if step > 1 else 0.9)))
    if form == "extreme":
        template = typed(target.type, scope.pick("$0 = fmax~($0, $1);", "$0 = fmin~($1, $0);"))
        return Stmt(template, (target.spell(scope), tame(scope, target.type, 1)))
    rate = number(type, step / 3)
    if form == "decay":
        return Stmt(f"$0 = {number(type, 1 - step / 3)} * $0 + {rate} * $1;", (target.spell(scope), tame(scope, type)))
    template = typed(type, f"$0 {scope.pick('*=', '*=', '/=')} 1.0~ + {rate} * sin~($1);")
    return Stmt(template, (target.spell(scope), tame(scope, type)))


@construct(ALWAYS, 2)
def declaration(scope: Scope, *, mutable: bool = False) -> Stmt:
    type, name = scope.real_type(), scope.draft.name("v")
    value, mutable = tame(scope, type), mutable or scope.chance(0.6)
    scope.add(type, name, writable=mutable)
    return Stmt(f"{'' if mutable else 'const '}{type} {name} = $0;", (value,), declares=(name,))


@construct(ALWAYS, 0.3)
def swap(scope: Scope) -> Stmt:
    """The places are bound first, because an index may depend on what the swap changes."""
    a, b = writable(scope), writable(scope)
    left, right, old = (scope.draft.name("v") for _ in range(3))
    template = f"""
        {a.type}& {left} = $0;
        {b.type}& {right} = $1;
        const {a.type} {old} = {left};
        {left} = {right};
        {right} = {old};"""
    return Stmt(template, (a.spell(scope), b.spell(scope)), binds=(left, right, old))
