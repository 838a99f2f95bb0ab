"""The ways to spread coordinates over threads, to write a counted loop, and to move to a neighbour."""

from dataclasses import dataclass

from .sketch import Size, Sketch, lines, operand, product

PERIODIC = ("remainder", "double remainder", "select", "wrap helper")


@dataclass(frozen=True)
class Axis:
    name: str
    size: Size
    margin: int = 0  # elements left out at each end

    @property
    def end(self) -> str:
        return f"{self.size} - {self.margin}" if self.margin else self.size.text


def blocks_for(count: int, width: int) -> int:
    return max(1, -(-count // width))


def global_index(s: Sketch, axis: str = "x") -> str:
    forms = ("blockIdx.@ * blockDim.@ + threadIdx.@", "threadIdx.@ + blockDim.@ * blockIdx.@")
    return s.pick(*forms).replace("@", axis)


def guarded(s: Sketch, axes: list[Axis], body: str, leave: str = "return") -> str:
    if not axes:
        return body
    if s.chance(0.5):
        tests = (f"{a.name} < {a.margin} || " * bool(a.margin) + f"{a.name} >= {a.end}" for a in axes)
        return f"if ({' || '.join(tests)}) {leave};\n{body}"
    tests = (f"{a.name} > {a.margin - 1} && " * bool(a.margin) + f"{a.name} < {a.end}" for a in axes)
    return f"if ({' && '.join(tests)}) {{\n{body}\n}}"


def _flat(s: Sketch, axes: list[Axis], body: str, integer: str) -> str:
    total, name = product([axis.size for axis in axes]), axes[0].name if len(axes) == 1 else "id"
    body = guarded(s, [axis for axis in axes if axis.margin], body, "LEAVE")
    if len(axes) > 1:
        split = []
        for at, axis in enumerate(axes):
            inner = product([each.size for each in axes[at + 1 :]])
            quotient = "id" if axis is axes[-1] else f"id / {operand(inner)}"
            split.append(f"const int {axis.name} = {quotient}{f' % {operand(axis.size)}' * (at > 0)};")
        body = lines(*split, body)
    width, form = s.pick(32, 32, 64, 128, 7, 24, 48, 100), s.pick("one", "one", "one", "stride", "stride", "several")
    s.block[0], s.grid[0], whole = width, blocks_for(total.value, width), [Axis(name, total)]
    if form == "one":
        return f"{integer} {name} = {global_index(s)};\n{guarded(s, whole, body)}".replace("LEAVE", "return")
    body = body.replace("LEAVE", "continue")
    if form == "stride":
        s.grid[0], step = s.pick(1, 2, 3), "gridDim.x * blockDim.x"
        return f"for ({integer} {name} = {global_index(s)}; {name} < {total}; {name} += {step}) {{\n{body}\n}}"
    each = s.pick(2, 3, 4)
    s.grid[0] = blocks_for(total.value, width * each)
    start = s.pick(f"({global_index(s)}) * {each} + item", f"(blockIdx.x * {each} + item) * blockDim.x + threadIdx.x")
    body = f"{integer} {name} = {start};\n{guarded(s, whole, body, 'continue')}"
    return f"for (int item = 0; item < {each}; ++item) {{\n{body}\n}}"


def _boxed(s: Sketch, axes: list[Axis], body: str) -> str:
    order = axes[::-1] if s.chance(0.75) else s.random.sample(axes, len(axes))
    shape = s.pick((8, 4, 1), (8, 4, 2), (16, 4, 1), (32, 2, 1), (4, 4, 4), (5, 3, 2), (6, 7, 1), (32, 1, 1))
    strided, offset, heads = s.chance(0.2), s.chance(0.3), []
    for at, (axis, letter) in enumerate(zip(order, "xyz", strict=False)):
        s.block[at], s.grid[at] = shape[at], blocks_for(axis.size.value, shape[at])
        start = global_index(s, letter) + f" + {axis.margin}" * (axis.margin > 0 and (offset or strided))
        if strided:
            s.grid[at], step = min(s.grid[at], s.pick(1, 2)), f"gridDim.{letter} * blockDim.{letter}"
            body = f"for (int {axis.name} = {start}; {axis.name} < {axis.end}; {axis.name} += {step}) {{\n{body}\n}}"
        elif shape[at] == 1 and s.chance(0.6):
            heads.append(f"const int {axis.name} = blockIdx.{letter};")
        else:
            heads.append(f"const int {axis.name} = {start};")
    if strided:
        return body
    if offset and all(" + " in head for head in heads):
        axes = [Axis(axis.name, Size(axis.end, axis.size.value)) for axis in axes]
    return lines(*heads, guarded(s, axes, body))


def for_each(s: Sketch, axes: list[Axis], body: str, *, unsigned: bool = False) -> str:
    """Runs the body, which must not return, once for each point. The last axis is the innermost. Sets the launch."""
    if len(axes) > 1 and s.chance(0.65):
        return _boxed(s, axes, body)
    return _flat(s, axes, body, s.pick("int", "int", "unsigned", "size_t", "long long") if unsigned else "int")


def loop(s: Sketch, name: str, count: object, body: str, *, any_order: bool = False) -> str:
    """Counts from 0. The body may use `break` and `continue`."""
    form = s.pick("up", "up", "up", "up", "inclusive", "unequal", "unrolled", "while", "down")
    if form == "down" and any_order:
        return f"for (int {name} = {count} - 1; {name} >= 0; --{name}) {{\n{body}\n}}"
    if form == "while" and "continue" not in body:
        return f"{{\nint {name} = 0;\nwhile ({name} < {count}) {{\n{body}\n++{name};\n}}\n}}"
    test = {"inclusive": f"<= {count} - 1", "unequal": f"!= {count}"}.get(form, f"< {count}")
    return "#pragma unroll 4\n" * (form == "unrolled") + f"for (int {name} = 0; {name} {test}; ++{name}) {{\n{body}\n}}"


def plus(name: str, step: object) -> str:
    text = str(step)
    return name if text == "0" else f"{name} - {text[1:]}" if text.startswith("-") else f"{name} + {text}"


def neighbour(s: Sketch, rule: str, name: str, step: object, size: object) -> str:
    """The coordinate `step` further on, brought back into range by the rule. The step is at most the size."""
    moved, n = plus(name, step), operand(size)
    if moved == name:
        return name
    if rule == "wrap helper":
        body = s.pick("return (i + n) % n;", "if (i < 0) i += n;\nif (i >= n) i -= n;\nreturn i;")
        s.define("wrap", f"__device__ int wrap(int i, int n) {{\n{body}\n}}")
    if rule == "select" and step in (1, -1):
        return f"{name} == {n} - 1 ? 0 : {moved}" if step == 1 else f"{name} > 0 ? {moved} : {n} - 1"
    if rule == "remainder" and isinstance(step, int) and step > 0:
        return f"({moved}) % {n}"
    return {
        "remainder": f"({moved} + {n}) % {n}",
        "double remainder": f"(({moved}) % {n} + {n}) % {n}",
        "select": f"{moved} < 0 ? {moved} + {n} : {moved} >= {n} ? {moved} - {n} : {moved}",
        "wrap helper": f"wrap({moved}, {size})",
        "mask": f"({moved}) & ({n} - 1)",
        "clamp": f"min(max({moved}, 0), {n} - 1)",
        "clamp by select": f"{moved} < 0 ? 0 : {moved} < {n} ? {moved} : {n} - 1",
        "mirror": f"{moved} < 0 ? -1 - ({moved}) : {moved} >= {n} ? 2 * {n} - 1 - ({moved}) : {moved}",
    }.get(rule, moved)


def within(s: Sketch, coordinate: str, size: object) -> str:
    if s.chance(0.3):
        return f"(unsigned){operand(coordinate)} < (unsigned){operand(size)}"
    return f"{coordinate} >= 0 && {coordinate} < {size}"


def box(s: Sketch, smallest: int, largest: tuple[int, int, int], margin: int = 0) -> list[Axis]:
    """One to three axes. `largest` bounds their sizes, for each number of axes."""
    names = s.pick("x", "yx", "yx", "zyx")
    sizes = [s.length(f"n{name}", max(largest[len(names) - 1], smallest), smallest) for name in names]
    s.may_be_zero += sizes
    return [Axis(name, size, margin) for name, size in zip(names, sizes, strict=True)]
