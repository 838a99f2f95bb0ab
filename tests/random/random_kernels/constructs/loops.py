"""Loops whose templates guarantee that they end."""

from collections.abc import Callable
from dataclasses import replace

from ..expressions import condition, constant, index, integer, tame, typed
from ..scope import Integer, Scope
from ..statements import block, construct
from ..tree import INT, Block, Expr, Stmt

# K is the counter, which the body sees between 0 and the count $0.
_COUNTED = (
    "for (int K = 0; K < $0; ++K) {\n@0\n}",
    "for (int K = 0; K < $0; K++) {\n@0\n}",
    "#pragma unroll\nfor (int K = 0; K < $0; ++K) {\n@0\n}",
    "for (int K = 1; K <= $0; ++K) {\n@0\n}",
    "for (int K = 0; K != $0; ++K) {\n@0\n}",
    "for (int K = $0 - 1; K >= 0; --K) {\n@0\n}",
    "for (int K = $0; K-- > 0;) {\n@0\n}",
    "for (int K = $0; K > 0; K -= 2) {\n@0\n}",
    "for (int K = 1; K < $0; K += 3) {\n@0\n}",
    "for (int K = $0 / 2; K < $0; ++K) {\n@0\n}",
    "for (int K = $0; K > 0; K >>= 1) {\n@0\n}",
    "for (int K = $0; K >= 1; K /= 2) {\n@0\n}",
    "for (int K = 1; K <= $0; K *= 2) {\n@0\n}",
    "int K = 0;\nwhile (K < $0) {\n++K;\n@0\n}",
    "int K = $0;\nwhile (K--) {\n@0\n}",
)
# These also stop on the condition $1.
_CONDITIONAL = (
    "for (int K = 0; K < $0 && $1; ++K) {\n@0\n}",
    "int K = 0;\nwhile ($1 && K < $0) {\nK += 1;\n@0\n}",
    "int K = 0;\ndo {\n@0\n} while (++K < $0 && $1);",
    "int K = 0;\ndo {\n@0\n} while (++K < $0 && (K < $0 - 2 || $1));",
    "for (int K = 0;; ++K) {\n@0\nif (K >= $0 || $1) break;\n}",
)


def _count(scope: Scope, room: int) -> Expr:
    """A number of trips that the loop's body can't change."""
    fixed = replace(scope, reals=[], integers=[known for known in scope.integers if not known.writable])
    if room >= 75 and scope.chance(0.25):
        least = scope.pick(30, 33, 62, 65)
        return scope.pick(constant(least + 3), Expr(INT, f"{least} + $0", (index(fixed, 8),), least + 7))
    most = min(room, 8)
    count = integer(fixed, 1)
    if scope.chance(0.6) and 2 <= count.size <= most:
        return count
    if scope.chance(0.3):
        return Expr(INT, "1 + $0", (index(fixed, most),), most)
    return constant(scope.random.randint(2, min(most, 5)))


def loop(scope: Scope, fill: Callable[[Scope], Block] = block, *, together: bool = False) -> Stmt:
    """With `together`, all threads of the block make the same trips, and the body may cooperate."""
    name, control = scope.draft.name("k"), scope.uniform() if together else scope
    count = _count(control, min(scope.room(), 80 if not together or scope.chance(0.3) else 4))
    args: tuple[Expr, ...] = (count,)
    template = scope.pick(*_COUNTED)
    if scope.chance(0.25):
        template, args = scope.pick(*_CONDITIONAL), (count, condition(control))
    inner = scope.nested() if together else scope.divergent()
    inner.trips *= int(count.size)
    below = template.endswith(("K < $0; ++K) {\n@0\n}", "K < $0; K++) {\n@0\n}", "--K) {\n@0\n}"))
    inner.integers.append(Integer(name, int(count.size) - below, uniform=together))
    inner.jumps = () if together else (f"break;`{name}`", f"continue;`{name}`")
    if template.endswith("break;\n}"):
        inner.jumps = inner.jumps[:1]  # `continue` would skip the only test
    return Stmt(template.replace("K", name), args, (fill(inner),), binds=(name,))


@construct("loops", 3)
def solo_loop(scope: Scope) -> Stmt | None:
    return loop(scope) if scope.room() >= 2 else None


@construct("loops", 0.6)
def converging_loop(scope: Scope) -> Stmt | None:
    """Only the data decides how many trips it makes: up to 5, or up to 70."""
    if scope.room() < 5:
        return None
    trips, rate = (70, 0.98) if scope.room() >= 70 and scope.chance(0.4) else (5, 0.72)
    type, name = scope.real_type(), scope.draft.name("rest")
    start, inner = tame(scope, type), scope.divergent()
    inner.trips *= trips
    inner.jumps = (f"break;`{name}`", f"continue;`{name}`")
    inner.add(type, name)
    template = f"{type} {name} = 1.0~ + 0.5~ * sin~($0);\nwhile ({name} > 0.371~) {{\n{name} *= {rate}~;\n@0\n}}"
    return Stmt(typed(type, template), (start,), (block(inner, fresh=1),), binds=(name,))
