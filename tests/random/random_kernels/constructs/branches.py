"""Branches, jumps and the integer variables that steer them."""

from ..expressions import condition, index, tame
from ..scope import Integer, Scope
from ..statements import block, construct
from ..tree import Stmt


@construct("branches", 2.5)
def branch(scope: Scope) -> Stmt:
    tests, arms = scope.pick((1, 1), (1, 1), (1, 2), (1, 2), (2, 2), (2, 3))
    heads = ["if ($0) {", "} else if ($1) {" if tests == 2 else "} else {", "} else {"]
    template = "".join(f"{heads[arm]}\n@{arm}\n" for arm in range(arms)) + "}"
    conditions = tuple(condition(scope) for _ in range(tests))
    return Stmt(template, conditions, tuple(block(scope.divergent()) for _ in range(arms)))


@construct("branches", 0.6)
def switch(scope: Scope) -> Stmt:
    labels = [f"case {value}:" for value in scope.random.sample(range(4), scope.pick(2, 3))]
    if scope.chance(0.6):
        labels.insert(scope.pick(len(labels), len(labels), 1), "default:")
    token = scope.draft.name("switch")
    template, bodies = "switch ($0) {\n", []
    for position, label in enumerate(labels):
        inner = scope.divergent()
        inner.jumps = (*(jump for jump in scope.jumps if jump.startswith("continue")), f"break;`{token}`")
        bodies.append(block(inner, length=1))
        template += f"{label} {{\n@{position}\n{'break;' if scope.chance(0.8) else ''}\n}}\n"
    return Stmt(template + "}", (index(scope, 4),), tuple(bodies), binds=(token,))


@construct("branches", 0.5)
def late_initialisation(scope: Scope) -> Stmt:
    type, name = scope.real_type(), scope.draft.name("v")
    args = (condition(scope), tame(scope, type), tame(scope, type))
    scope.add(type, name, writable=True)
    return Stmt(f"{type} {name};\nif ($0) {name} = $1;\nelse {name} = $2;", args, declares=(name,))


def _guarded(scope: Scope, jump: Stmt) -> Stmt:
    before = block(scope.divergent(), length=1) if scope.chance(0.4) else ()
    test = condition(scope)
    counters = [known for known in scope.integers if known.largest >= 30]
    rarely = f"{counters[-1].text} % 32 == 3 && " if counters else ""  # or a long loop would never get far
    return Stmt(f"if ({rarely}$0) {{\n@0\n}}", (test,), ((*before, jump),))


@construct("loops", 3)
def loop_exit(scope: Scope) -> Stmt | None:
    return _guarded(scope, Stmt(scope.pick(*scope.jumps))) if scope.jumps else None


@construct("branches", 0.7)
def early_return(scope: Scope) -> Stmt | None:
    return _guarded(scope, scope.leave(scope)) if scope.leave else None


@construct("branches", 0.8)
def integer_variable(scope: Scope) -> Stmt:
    name, length, mutable = scope.draft.name("j"), scope.pick(2, 3, 4, 7), scope.chance(0.7)
    value = index(scope, length)
    scope.integers.append(Integer(name, length - 1, mutable))
    return Stmt(f"{'' if mutable else 'const '}int {name} = $0;", (value,), declares=(name,))


@construct("branches", 2)
def integer_assignment(scope: Scope) -> Stmt | None:
    targets = [target for target in scope.integers if target.writable]
    if not targets:
        return None
    target = scope.recent(targets)
    if scope.chance(0.4):
        return Stmt(f"if (++{target.text} > {target.largest}) {target.text} = 0;")
    return Stmt(f"{target.text} = $0;", (index(scope, target.largest + 1),))
