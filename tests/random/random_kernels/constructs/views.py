"""Objects that hold the data pointers: struct parameters, accessor parameters and local views."""

from ..expressions import elements, index, tame
from ..scope import Array, Real, Scope
from ..statements import block, construct
from ..tree import PLACE, Expr, Parameter, Stmt


@construct("views", 2)
def struct_parameter(scope: Scope) -> Stmt | None:
    """An input, an updated array, an output and a scalar, behind typed or void pointers."""
    if not scope.elements:
        return None
    type, draft, inner = scope.real_type(), scope.draft, scope.nested()
    struct, source, state, result = (draft.name(stem) for stem in ("Arguments", "p", "p", "p"))
    name, pointee = f"args_{len(draft.parameters)}", scope.pick(type, "void")
    fields = [f"const {pointee}* x;", f"{pointee} *z, *y;", f"{type} scale;", "int shift;"]
    draft.define(struct, f"struct {struct} {{ {' '.join(scope.random.sample(fields, 4))} }};")
    members = (
        Parameter("", f"{name}.x", "in", f"6 + {name}.shift"),
        Parameter("", f"{name}.z", "inout", "n"),
        Parameter("", f"{name}.y", "out", "n"),
        Parameter("", f"{name}.scale", scope.pick("in", ""), value="0.8"),
        Parameter("", f"{name}.shift", value=str(scope.pick(0, 2))),
    )
    draft.parameters.append(Parameter(scope.pick("", "const ") + struct, name, members=members))
    inner.add(type, f"{name}.scale", uniform=True)
    inner.arrays.append(Array(type, source, 6))
    inner.reals += [Real(type, lambda _: Expr(PLACE, f"{state}[i]"), writable=True), elements(inner.arrays[-1])]
    template = f"""
        const {type}* {source} = static_cast<const {type}*>({name}.x) + {name}.shift;
        {type} *{state} = ({type}*){name}.z, *{result} = static_cast<{type}*>({name}.y);
        {result}[i] = $0;
        @0"""
    return Stmt(template, (tame(inner, type),), (block(inner, fresh=3),), binds=(source, state, result))


@construct("views", 2)
def accessor_parameter(scope: Scope) -> Stmt | None:
    """A matrix with a row for each thread, whose pointer and strides are hidden in a base."""
    if not scope.elements:
        return None
    type, draft, inner = scope.real_type(), scope.draft, scope.nested()
    accessor, name, updated = draft.name("Accessor"), f"matrix_{len(draft.parameters)}", scope.chance(0.5)
    definition = f"""
        template <class T>
        class {accessor}Base {{
        protected:
        T* data_;
        {scope.pick("int", "long long")} row_stride_, column_stride_;
        }};
        template <class T>
        class {accessor} : public {accessor}Base<T> {{
        struct Row {{
        T* start;
        long long stride;
        __device__ T& operator[](int column) const {{ return start[column * stride]; }}
        }};
        public:
        __device__ Row operator[](int row) const {{
        return {{this->data_ + row * this->row_stride_, this->column_stride_}};
        }}
        __device__ T& operator()(int row, int column) const {{ return (*this)[row][column]; }}
        }};"""
    draft.define(accessor, definition)
    strides = scope.pick((2, 1), (1, scope.elements))
    members = (
        Parameter("", name, "inout" if updated else "in", "2 * n"),
        Parameter("", f"{name}.row_stride_", value=str(strides[0])),
        Parameter("", f"{name}.column_stride_", value=str(strides[1])),
    )
    draft.parameters.append(Parameter(f"{accessor}<{'' if updated else 'const '}{type}>", name, members=members))
    rows = scope.elements

    def spell(user: Scope) -> Expr:
        row, args = ("i", ()) if updated else ("$1", (index(user, rows, "n"),))
        return Expr(PLACE, user.pick(f"{name}[{row}][$0]", f"{name}({row}, $0)"), (index(user, 2), *args))

    inner.reals += [Real(type, spell, updated)] * 2
    return Stmt("@0", bodies=(block(inner, fresh=1),))


@construct("views", 1.5)
def local_view(scope: Scope) -> Stmt | None:
    """Walks an array that is in scope forwards, backwards or in steps of two."""
    if not scope.arrays:
        return None
    array, view, name = scope.recent(scope.arrays), scope.draft.name("View"), scope.draft.name("r")
    const, pointee = "" if array.writable else "const ", scope.pick(array.type, "void")
    element = const + array.type
    definition = f"""
        class {view} {{
        public:
        __device__ {view}({element}* data, int stride) : data_(data), stride_(stride) {{}}
        __device__ {element}& operator[](int at) const {{ return static_cast<{element}*>(data_)[at * stride_]; }}
        __device__ {view} from(int at) const {{ return {view}(&(*this)[at], stride_); }}
        private:
        {const}{pointee}* data_;
        int stride_;
        }};"""
    scope.draft.define(view, definition)
    stride = scope.pick(1, 2, -1)
    length, first = -(-array.length // abs(stride)), array.length - 1 if stride < 0 else 0

    def spell(user: Scope) -> Expr:
        return Expr(PLACE, user.pick(f"{name}[$0]", f"{name}.from($0)[0]"), (index(user, length),))

    scope.reals += [Real(array.type, spell, array.writable)] * 2
    return Stmt(f"const {view} {name}({array.start} + {first}, {stride});", declares=(name,))
