"""Helpers that come with a correct adjoint."""

from ..expressions import elements, fit, index, tame, typed
from ..scope import Array, Helper, Scope
from ..statements import construct, writable
from ..tree import Stmt

# Bounded functions of #, each with its derivative.
_CURVES = (
    ("sin~(#)", "cos~(#)"),
    ("cos~(#)", "(-sin~(#))"),
    ("tanh~(#)", "(1 - tanh~(#) * tanh~(#))"),
    ("atan~(#)", "(1 / (1 + # * #))"),
    ("exp~(-# * #)", "(-2 * # * exp~(-# * #))"),
)


def _curve(scope: Scope, argument: str) -> tuple[str, str]:
    value, slope = scope.pick(*_CURVES)
    return value.replace("#", argument), slope.replace("#", argument)


@construct("adjoints", 1.5)
def supplied_scalar(scope: Scope) -> Stmt:
    """Any later expression may call it. With a `goto`, only the supplied adjoint can differentiate it."""
    type, function, name = scope.real_type(), scope.draft.name("supplied"), scope.draft.name("v")
    (f, df), (g, dg) = _curve(scope, "a"), _curve(scope, "b")
    detour = scope.pick("", "if (a < 100) goto done;\nb = 0;\ndone:")
    definition = f"""
        __device__ {type} {function}({type} a, {type} b) {{
        {detour}
        return {f} * {g};
        }}
        #pragma adgen adjoint of({function}) in(a, b)
        __device__ void {function}_adjoint({type} a, {type}& d_a, {type} b, {type}& d_b, {type} d_result) {{
        d_a += d_result * {df} * {g};
        d_b += d_result * {f} * {dg};
        }}"""
    scope.draft.define(function, typed(type, definition))
    args = (tame(scope, type), tame(scope, type))
    scope.draft.helpers.append(Helper(function, type, 2, 1))
    scope.add(type, name, writable=True)
    return Stmt(f"{type} {name} = {function}($0, $1);", args, declares=(name,))


@construct("adjoints", 1.5)
def supplied_update(scope: Scope) -> Stmt:
    """Updates or overwrites any place through a reference."""
    target, function = writable(scope), scope.draft.name("supplied")
    type, (f, df) = target.type, _curve(scope, "a")
    role, statement, seed, reverse = scope.pick(
        (
            "inout",
            f"value = value * cos~(a) + a * {f} / 4;",
            f"{type}&",
            f"d_a += d_value * (({f} + a * {df}) / 4 - value * sin~(a));\nd_value *= cos~(a);",
        ),
        ("out", f"value = {f};", f"const {type}&", f"d_a += d_value * {df};"),
    )
    definition = f"""
        __device__ void {function}({type}& value, {type} a) {{ {statement} }}
        #pragma adgen adjoint of({function}) {role}(value) in(a)
        __device__ void {function}_adjoint({type}& value, {seed} d_value, {type} a, {type}& d_a) {{
        {reverse}
        }}"""
    scope.draft.define(function, typed(type, definition))
    amount = fit(tame(scope, type), min(1.5, 4 * target.trips / scope.trips))
    return Stmt(f"{function}($0, $1);", (target.spell(scope), amount))


@construct("adjoints", 1.5)
def supplied_arrays(scope: Scope) -> Stmt | None:
    """A template that reads any array with a stride, fills a new one and returns a value."""
    if not scope.arrays:
        return None
    array, draft = scope.recent(scope.arrays), scope.draft
    type, function, filled, name = array.type, draft.name("supplied"), draft.name("a"), draft.name("v")
    (f, df), length = _curve(scope, "v[at * stride]"), scope.pick(2, 3)
    definition = f"""
        template <class T, int kCount>
        __device__ T {function}(const T* v, int stride, T* curved) {{
        for (int at = 0; at < kCount; ++at) curved[at] = {f};
        return curved[0] * v[stride];
        }}
        #pragma adgen adjoint of({function}) in(v) out(curved) size(curved: kCount) instantiate(<{type}, {length}>)
        template <class T, int kCount>
        __device__ void {function}_adjoint(const T* v, T* d_v, int stride, T* curved, const T* d_curved, T d_result) {{
        {function}<T, kCount>(v, stride, curved);
        d_v[stride] += d_result * curved[0];
        for (int at = 0; at < kCount; ++at) {{
        d_v[at * stride] += (d_curved[at] + (at == 0 ? d_result * v[stride] : 0)) * {df};
        }}
        }}"""
    draft.define(function, typed(type, definition))
    stride = index(scope, (array.length - 1) // (length - 1) + 1)
    scope.arrays.append(Array(type, filled, length, writable=True))
    scope.reals.append(elements(scope.arrays[-1], scope.trips))
    scope.add(type, name, writable=True)
    template = f"{type} {filled}[{length}];\n{type} {name} = {function}<{type}, {length}>({array.start}, $0, {filled});"
    return Stmt(template, (stride,), declares=(filled, name))
