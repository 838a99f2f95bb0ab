"""Classes with constructors, operators, methods and bases; nested arrays; unions."""

from ..expressions import condition, elements, fit, index, tame, typed
from ..scope import Array, Real, Scope
from ..statements import block, construct, writable
from ..tree import PLACE, Expr, Stmt
from .casts import carrier
from .helpers import callee, formula


@construct("classes", 1.5)
def operators(scope: Scope) -> Stmt:
    type, pair, name = scope.real_type(), scope.draft.name("Pair"), scope.draft.name("r")
    definition = f"""
        struct {pair} {{
        {type} a, b;
        __device__ {pair}({type} first, {type} second = 0.4~) : a(first), b($0) {{}}
        __device__ {pair}() : {pair}(0.3~) {{}}
        {scope.pick("", f"__device__ {pair}(const {pair}& other) : a(other.a), b(other.b) {{}}")}
        __device__ {pair} operator-() const {{ return {{-b, -a}}; }}
        __device__ {pair}& operator+=(const {pair}& other) {{
        a = 0.5~ * (a + other.b);
        b = 0.5~ * (b + other.a);
        return *this;
        }}
        __device__ {type}& operator[](int at) {{ return at == 0 ? a : b; }}
        __device__ explicit operator {type}() const {{ return $1; }}
        friend __device__ {pair} operator+({pair} p, const {pair}& q) {{ return p += q; }}
        friend __device__ {pair} operator*(const {pair}& p, const {pair}& q) {{ return {pair}($2, $3); }}
        }};"""
    products = (formula(scope, type, "p.a", "p.b", "q.a", "q.b") for _ in range(2))
    parts = (formula(scope, type, "first", "a", "second"), formula(scope, type, "a", "b"), *products)
    scope.draft.define(pair, typed(type, definition), *parts)
    args = (tame(scope, type), tame(scope, type), tame(scope, type), condition(scope))
    uses = ("R = R * $2;", "R += R;", "R = -R + R * R;", "(R += $2) += P();", "R = $3 ? R * P($2) : -R;")
    use = "\n".join(scope.random.sample(uses, 2)).replace("R", name).replace("P(", f"{pair}(")
    scope.add(type, f"static_cast<{type}>({name})")
    scope.add(type, f"{name}.a", writable=True)
    scope.reals.append(Real(type, lambda at: Expr(PLACE, f"{name}[$0]", (index(at, 2),)), True, trips=scope.trips))
    start = scope.pick("($0, $1)", "{$0, $1}", " = $0")
    return Stmt(f"{pair} {name}{start};\n{use}", args, declares=(name,))


@construct("classes", 1.5)
def hierarchy(scope: Scope) -> Stmt:
    """A class of several bases whose method is random. The object is also reached through a base, and sliced."""
    type, draft = scope.real_type(), scope.draft
    derived, name, base, argument = (draft.name(stem) for stem in ("Derived", "r", "base", "u"))
    inner = callee(scope)
    inner.leave = lambda _: Stmt("return;")
    inner.add(type, argument)
    for member in ("weight", f"this->{derived}Base::value", scope.pick("value", "this->value")):
        inner.add(type, member, writable=True)
    inner.arrays.append(Array(type, "grid[1]", 2, writable=True))
    inner.reals.append(elements(inner.arrays[-1], scope.trips))
    bases = scope.random.sample([f"{derived}Tag", f"{derived}Base", f"{derived}Mixin<{derived}>"], 3)
    definition = f"""
        struct {derived}Tag {{ int count = 2; }};
        struct {derived}Base {{
        {type} weight, value;
        __device__ {derived}Base({type} w, {type} v) : weight(w), value(v) {{}}
        }};
        template <class Self>
        struct {derived}Mixin {{
        __device__ {type} mean() const {{ return static_cast<const Self*>(this)->total() / 4; }}
        }};
        struct {derived} : {", ".join(bases)} {{
        using {derived}Base::{derived}Base;
        {type} value = 0.25~ * weight;
        {type} grid[2][2] = {{{{0.5~, 0.1~}}, {{weight, {derived}Base::value}}}};
        __device__ {type} total() const {{ return count * value + grid[1][0] - grid[0][1]; }}
        __device__ void update({type} {argument}) {{
        @0
        }}
        }};"""
    method = block(inner, fresh=1)
    draft.definitions.append(Stmt(typed(type, definition), (), (method,), declares=(derived,), binds=(argument,)))
    args = tuple(tame(scope, type) for _ in range(3))
    scope.add(type, f"{name}.mean()")
    for place in (f"{name}.weight", f"{name}.grid[1][1]", f"{base}.value"):
        scope.add(type, place, writable=True)
    template = (
        f"{derived} {name}($0, $1);\n{name}.update($2);\n{derived}Base{scope.pick('&', '&', '')} {base} = {name};"
    )
    return Stmt(template, args, declares=(name, base))


@construct("classes", 1)
def nested_arrays(scope: Scope) -> Stmt:
    """An array of structs in a struct, one of which is assigned to another that may be itself."""
    type, table, name = scope.real_type(), scope.draft.name("Table"), scope.draft.name("r")
    scope.draft.define(table, f"struct {table} {{\nstruct Row {{ int tag; {type} cell[2]; }} rows[3];\n}};")
    args = (*(tame(scope, type) for _ in range(3)), index(scope, 3), index(scope, 3))

    def spell(user: Scope) -> Expr:
        return Expr(PLACE, f"{name}.rows[$0].cell[$1]", (index(user, 3), index(user, 2)))

    scope.arrays.append(Array(type, f"{name}.rows[{scope.pick(0, 1, 2)}].cell", 2, writable=True))
    scope.reals += [Real(type, spell, writable=True, trips=scope.trips)] * 2
    template = f"{table} {name} = {{{{{{1, {{$0, $1}}}}, {{2, {{$2}}}}}}}};\n{name}.rows[$3] = {name}.rows[$4];"
    return Stmt(template, args, declares=(name,))


@construct("classes", 1)
def union(scope: Scope) -> Stmt:
    """All the members name the same two reals."""
    type, overlay, name, copy = scope.real_type(), *(scope.draft.name(stem) for stem in ("Overlay", "r", "r"))
    members = [f"{type}2 vector;", f"{type} lane[2];", f"struct {{ {type} low, high; }};", f"{carrier(type, 2)} words;"]
    scope.draft.define(overlay, "\n".join([f"union {overlay} {{", *scope.random.sample(members, 4), "};"]))
    args = (tame(scope, type), tame(scope, type))
    start = scope.pick(f"{name}.vector = make_{type}2($0, $1);", f"{name}.low = $0;\n{name}.lane[1] = $1;")
    whole = scope.pick("", ".words", ".vector")
    template = f"{overlay} {name}, {copy};\n{start}\n{copy}{whole} = {name}{whole};"
    scope.add(type, f"{name}.{scope.pick('high', 'vector.x')}", writable=True)
    scope.add(type, f"{copy}.{scope.pick('low', 'vector.y')}", writable=True)
    scope.arrays.append(Array(type, f"{copy}.lane", 2, writable=True))
    scope.reals.append(elements(scope.arrays[-1], scope.trips))
    return Stmt(template, args, declares=(name, copy))


@construct("classes", 0.7)
def reference_member(scope: Scope) -> Stmt:
    """A temporary that adds to its caller's data through chained operators."""
    target, sink = writable(scope), scope.draft.name("Sink")
    definition = f"""
        struct {sink} {{
        {target.type}& sum;
        __device__ {sink}& operator<<({target.type} term) {{
        sum += term;
        return *this;
        }}
        }};"""
    scope.draft.define(sink, definition)
    terms = (fit(tame(scope, target.type), min(0.7, target.trips / scope.trips)) for _ in range(2))
    return Stmt(f"{sink}{{$0}} << $1 << $2;", (target.spell(scope), *terms))
