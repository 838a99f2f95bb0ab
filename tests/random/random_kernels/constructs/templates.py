"""Templates on types and integers: functions, traits, folds, and the kernel itself."""

from dataclasses import replace

from ..expressions import elements, tame, typed
from ..scope import Array, Integer, Scope
from ..statements import block, construct
from ..tree import Parameter, Stmt
from .aggregates import holes
from .helpers import bounded, callee, formula


def _result(scope: Scope, type: str, value: str, count: int) -> Stmt:
    """Declares a variable from an expression with `count` holes."""
    name, args = scope.draft.name("v"), tuple(tame(scope, type) for _ in range(count))
    scope.add(type, name, writable=True)
    return Stmt(f"{type} {name} = {value};", args, declares=(name,))


@construct("templates", 2)
def function_template(scope: Scope) -> Stmt:
    """Two instances of a random function, which take different arms of its `if constexpr`."""
    type, draft, inner = scope.real_type(), scope.draft, callee(scope)
    function, count, first, lanes = (draft.name(stem) for stem in ("generic", "kCount", "u", "a"))
    inner.integers.append(Integer(count, 4, uniform=True))
    inner.add(type, first, writable=True)
    inner.arrays.append(Array(type, lanes, 2, writable=True))
    inner.reals.append(elements(inner.arrays[-1], scope.trips))
    inner.leave = lambda at: Stmt("return $0;", (tame(at, type),))
    definition = f"""
        template <int {count}, class T>
        __device__ T {function}(T given, T other = T(0.5)) {{
        {type} {first} = given, {lanes}[{count}];
        #pragma unroll
        for (int at = 0; at < {count}; ++at) {lanes}[at] = other / (at + 1);
        if constexpr ({count} % 2 == 0) {{
        @0
        }} else {{
        @1
        }}
        return $0;
        }}"""
    arms = (block(inner.nested(), length=1), block(inner.nested(), length=1))
    draft.definitions.append(Stmt(definition, (bounded(inner, type),), arms, (function,), (count, first, lanes)))
    calls = f"{function}<{scope.pick(2, 4)}, {type}>($0, $1) - {function}<3, {scope.real_type()}>($2)"
    return _result(scope, type, calls, 3)


@construct("templates", 1)
def traits(scope: Scope) -> Stmt:
    """A specialized class gives a recursive template its type, its depth and its step."""
    type, name = scope.real_type(), scope.draft.name("Traits")
    definition = f"""
        template <class T, bool kDeep>
        struct {name} {{
        using Real = T;
        static constexpr int kDepth = 1;
        __device__ static Real step(Real a, Real b) {{ return $0; }}
        }};
        template <class T>
        struct {name}<T, true> : {name}<T, false> {{
        static constexpr int kDepth = {scope.pick(2, 3)};
        __device__ static T step(T a, T b) {{ return $1; }}
        }};
        template <class Chosen, int kLeft = Chosen::kDepth>
        __device__ auto apply{name}(typename Chosen::Real a, typename Chosen::Real b) {{
        if constexpr (kLeft == 0) return a;
        else return apply{name}<Chosen, kLeft - 1>(Chosen::step(a, b), a);
        }}"""
    scope.draft.define(name, definition, formula(scope, type, "a", "b"), formula(scope, type, "a", "b"))
    return _result(scope, type, f"apply{name}<{name}<{type}, {scope.pick('true', 'true', 'false')}>>($0, $1)", 2)


@construct("templates", 0.6)
def fold(scope: Scope) -> Stmt:
    type, name, count = scope.real_type(), scope.draft.name("fold"), scope.pick(1, 2, 3)
    folded = scope.pick(
        "((0.3~ * rest) + ... + first)", "(first * ... * cos~(rest))", "((first = sin~(first + rest)), ...)"
    )
    definition = f"""
        template <class... Rest>
        __device__ {type} {name}({type} first, const Rest&... rest) {{
        return {folded};
        }}"""
    scope.draft.define(name, typed(type, definition))
    return _result(scope, type, f"{name}({holes(count + 1)})", count + 1)


@construct("templates", 1)
def kernel_template(scope: Scope) -> Stmt | None:
    """Gives the kernel a type parameter and an integer one."""
    if not scope.elements:
        return None
    type, template, value = scope.real_type(), scope.draft.template, scope.pick(2, 3, 4)
    real, count = f"Real_{len(template)}", f"kCount_{len(template)}"
    template += [Parameter("class", real, value=type), Parameter("int", count, value=str(value))]
    scope.integers.append(Integer(count, value, uniform=True))
    made = _result(scope, type, f"{real}($0) / {count}", 1)
    return replace(made, template=made.template.replace(type, real, 1))
