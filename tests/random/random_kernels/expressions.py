"""Random expressions that are defined for all inputs and stay of modest size.

In the templates here, ~ is the suffix of a float function or literal.
"""

import math
from dataclasses import replace

from .scope import Array, Real, Scope
from .tree import BOOL, FLOAT, INT, PLACE, Expr

_BOUNDED = (
    "sin~($0)", "cos~($0)", "tanh~($0)", "atan~($0)", "erf~($0)", "erfc~($0)", "normcdf~($0)", "exp~(-$0 * $0)",
    "exp~(sin~($0))", "exp2~(cos~($0))", "expm1~(tanh~($0))", "1.0~ / (1.0~ + exp~(-$0))", "rsqrt~(1.0~ + $0 * $0)",
    "asin~(0.7~ * sin~($0))", "acos~(0.6~ * tanh~($0))", "tan~(0.7~ * cos~($0))", "sinh~(sin~($0))",
    "cosh~(tanh~($0))", "sinpi~(0.3~ * $0)", "log~(2.0~ + sin~($0))", "atan2~($0, 1.5~ + cos~($1))",
    "pow~(1.5~ + 0.5~ * sin~($0), cos~($1))",
)  # fmt: skip
_LINEAR = (
    "-$0", "$0 / (1.0~ + $1 * $1)", "$0 / (2.0~ + cos~($1))", "sqrt~(0.5~ + $0 * $0)", "log1p~($0 * $0)",
    "asinh~($0)", "cbrt~(1.0~ + $0 * $0)", "hypot~($0, 0.5~ + $1 * $1)", "log2~(1.5~ + $0 * $0)",
    "pow~(1.0~ + $0 * $0, 0.4~)", "$0 / 2",
)  # fmt: skip
_KINKED = (
    "fabs~($0)", "fmax~($0, $1)", "fmin~($0, $1)", "max($0, $1)", "min($0, $1)", "fmax~($0, 0.0~)",
    "fmin~(fmax~($0, -0.613~), 0.587~)", "copysign~($0, 0.013~ + $1)", "fdim~($0, $1)",
    "$0 - floor~($0 + 0.317~)", "fmod~($0, 0.773~)",
)  # fmt: skip
_SUMS = ("$0 + $1", "$0 - $1")
_PRODUCTS = ("$0 * $1", "$0 * $1", "$0 * $0", "fma~($0, $1, $2)")


def typed(type: str, template: str) -> str:
    return template.replace("~", "f" if type == FLOAT else "")


def number(type: str, value: float) -> str:
    return typed(type, f"{float(f'{value:.3g}')}~")


def literal(scope: Scope, type: str) -> Expr:
    return Expr(type, number(type, scope.pick(1, 1, -1) * scope.random.randrange(20, 130) / 100))


def fit(value: Expr, size: float) -> Expr:
    if value.size <= size:
        return value
    return Expr(value.kind, f"{number(value.kind, size / value.size)} * $0", (value,), size, value.degree)


def squash(scope: Scope, value: Expr) -> Expr:
    return Expr(value.kind, typed(value.kind, scope.pick("tanh~($0)", "sin~($0)")), (value,), value.size)


def read(scope: Scope, source: Real, type: str) -> Expr:
    value = replace(source.spell(scope), kind=source.type, degree=1)
    return value if type == source.type else Expr(type, f"({type})$0", (value,), degree=1)


def _leaf(scope: Scope, type: str) -> Expr:
    if not scope.reals or scope.chance(0.08):
        return literal(scope, type)
    if scope.chance(0.03):
        count = integer(scope, 1)
        return fit(Expr(type, f"({type})$0", (count,), max(count.size, 1)), 1)
    return read(scope, scope.recent(scope.reals), type)


def real(scope: Scope, type: str, depth: int = 2) -> Expr:
    if depth == 0 or scope.chance(0.12):
        return _leaf(scope, type)

    def operands(count: int) -> tuple[Expr, ...]:
        return tuple(fit(real(scope, type, depth - 1), 3) for _ in range(count))

    helpers = [helper for helper in scope.draft.helpers if helper.type == type and helper.trips <= scope.room()]
    if helpers and scope.chance(0.15):
        helper = scope.recent(helpers)
        holes = ", ".join(f"${position}" for position in range(helper.arity))
        return Expr(type, f"{helper.name}({holes})", operands(helper.arity), 3, 2)
    if scope.chance(0.07):
        a, b = operands(2)
        return Expr(type, "$0 ? $1 : $2", (condition(scope, 0), a, b), max(a.size, b.size), max(a.degree, b.degree))

    table = scope.pick(_BOUNDED, _BOUNDED, _LINEAR, _KINKED, _SUMS, _SUMS, _PRODUCTS, _PRODUCTS, _PRODUCTS)
    template = typed(type, scope.pick(*table))
    args = operands(sum(f"${position}" in template for position in range(3)))
    sizes, degree = [arg.size for arg in args], max(arg.degree for arg in args)
    if table is _PRODUCTS:
        return Expr(type, template, args, math.prod(sizes) + 0.5, 2 * degree)
    return Expr(type, template, args, sum(sizes) if table is _SUMS else max(sizes), 0 if table is _BOUNDED else degree)


def tame(scope: Scope, type: str, size: float = 2.5) -> Expr:
    """A real that is fit to be stored: no loop can feed it back into a blow-up."""
    value = real(scope, type, scope.pick(1, 2, 2, 3))
    if value.degree > (1 if scope.trips > 2 else 4):
        value = squash(scope, fit(value, 2))
    return fit(value, size)


def constant(value: int) -> Expr:
    return Expr(INT, str(value), size=value)


def integer(scope: Scope, depth: int = 2) -> Expr:
    if depth == 0 or scope.chance(0.3):
        if not scope.integers or scope.chance(0.1):
            return constant(scope.random.randrange(5))
        source = scope.recent(scope.integers)
        return Expr(INT, source.text, size=source.largest)
    if scope.reals and scope.chance(0.08):
        type = scope.real_type()
        return Expr(INT, typed(type, "(int)(2.93~ + 2.9~ * sin~($0))"), (real(scope, type, 0),), 5)
    a, b, c = integer(scope, depth - 1), integer(scope, depth - 1), scope.pick(2, 2, 3, 4)
    template, args, size = scope.pick(
        ("$0 + $1", (a, b), a.size + b.size),
        (f"$0 + {c - 1}", (a,), a.size + c - 1),
        (f"$0 * {c} + $1", (a, b), a.size * c + b.size),
        (f"$0 / {c}", (a,), a.size // c),
        (f"$0 % {c}", (a,), c - 1),
        (f"{int(a.size)} - $0", (a,), a.size),
        scope.pick(
            ("$0 >> 1", (a,), a.size // 2),
            ("$0 ^ 1", (a,), a.size + 1),
            (f"$0 & {c}", (a,), c),
            (f"max($0 - {c - 1}, 0)", (a,), a.size),
            ("abs($0 - $1)", (a, b), max(a.size, b.size)),
        ),
    )
    return Expr(INT, template, args, size)


def index(scope: Scope, length: int, spelt: str = "") -> Expr:
    """An integer below `length`. Preferably it has no remainder or clamp, so that adgen can reason about it."""
    for _ in range(3):
        value = integer(scope, scope.pick(0, 1, 1, 2))
        if value.size < length and not value.template.isdigit():
            return value
    template = scope.pick("$0 % {}", "$0 % {}", "min($0, {} - 1)").format(spelt or length)
    return Expr(INT, template, (integer(scope),), length - 1)


def elements(array: Array, trips: int = 1, member: str = "") -> Real:
    """Stands for any element of the array."""
    base = f"({array.start})" if " " in array.start else array.start

    def spell(scope: Scope) -> Expr:
        return Expr(PLACE, f"{base}[$0]{member}", (index(scope, array.length),))

    return Real(array.type, spell, array.writable, trips=trips)


def condition(scope: Scope, depth: int = 1) -> Expr:
    if depth > 0 and scope.chance(0.25):
        template = scope.pick("$0 && $1", "$0 || $1", "!$0 && $1")
        return Expr(BOOL, template, (condition(scope, depth - 1), condition(scope, depth - 1)))
    if scope.reals and scope.chance(0.55):
        # An odd threshold keeps constants and equal operands off the edge.
        type, relation = scope.real_type(), scope.pick("<", ">", "<=", ">=")
        threshold = typed(type, f"{scope.random.randrange(-40, 60) / 100 + 0.0037:.4f}~")
        if scope.chance(0.3):
            return Expr(BOOL, f"$0 {relation} $1 + {threshold}", (real(scope, type, 0), real(scope, type, 0)))
        return Expr(BOOL, f"$0 {relation} {threshold}", (real(scope, type, 1),))
    value = integer(scope, 1)
    middle = scope.random.randint(0, int(value.size))
    if scope.chance(0.15):
        return Expr(BOOL, scope.pick("$0 == $1", "$0 != $1", "$0 < $1"), (value, integer(scope, 0)))
    if scope.chance(0.15):  # a difference that wraps around
        return Expr(BOOL, f"(unsigned)($0 - $1) {scope.pick('<', '>=')} {middle}u", (value, integer(scope, 0)))
    return Expr(BOOL, scope.pick("$0 % 2 == 0", "$0 % 3 != 1", f"$0 > {middle}", f"$0 <= {middle}"), (value,))
