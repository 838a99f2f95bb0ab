"""Each output is a sum of products of two arrays' elements."""

from collections.abc import Callable
from dataclasses import dataclass

from .frames import Axis, blocks_for, for_each, loop
from .sketch import Size, Sketch, lines

_TERMS = {
    "nonlinear term": "sum += sin~({a} * {b});",
    "squared factor": "sum += {a} * {a} * {b};",
    "distance": "sum += ({a} - {b}) * ({a} - {b});",
    "decaying sum": "sum = 0.9~ * sum + {a} * {b};",
    "sum feeds back": "sum += {a} * {b} * cos~(sum);",
    "guard on data": "if ({a} > -0.27~) sum += {a} * {b};",
    "maximum": "sum = fmax~(sum, {a} * {b});",
    "alternating signs": "sum = {a} * {b} - sum;",
    "weight by position": "sum += {a} * {b} * (row + {p} > col ? 1.0~ : 0.5~);",
}
_OPERANDS = ("one array twice", "gathered rows", "sliding window", "factor in the epilogue", "triangular output")
_LOOPS = ("triangular sum", "short sum", "every other term", "early exit", "split sum")
_TILES = ("padded with ones", "stale tile", "tile read across", "short inner loop", "last tile dropped", "tile changed")


@dataclass(frozen=True)
class _Product:
    batch: list[Axis]  # none or one
    m: Size
    n: Size
    k: Size
    left: Callable[[str, str], str]
    right: Callable[[str, str], str]
    epilogue: str  # stores `sum`


def _epilogue(s: Sketch, batch: list[Axis], m: Size, n: Size, left: Callable[[str, str], str]) -> str:
    sizes, place = [*(axis.size for axis in batch), m, n], [*(axis.name for axis in batch), "row", "col"]
    value = f"{s.scalar('alpha')} * sum" if s.chance(0.3) else "sum"
    if s.chance(0.25):
        value += f" + {s.weights('bias', n)('col')}"
    if s.miss == "factor in the epilogue":
        value += f" + {left('row', '0')}"
    if s.chance(0.25):
        value = s.activation(value)
    if s.chance(0.12):
        value += f" {s.pick('+', '*')} {s.weights('residual', *sizes)(*place)}"
    store = s.output("C", *sizes, shared=s.miss == "split sum").store(value, *place)
    return "if (col <= row) " * (s.miss == "triangular output") + store


def _product(s: Sketch) -> _Product:
    batch = [Axis("batch", s.length("batches", 3))] if s.miss != "split sum" and s.chance(0.3) else []
    m, n, k = (s.length(name, 20 if batch else 41) for name in "mnk")
    constant = s.pick("A", "B") if s.miss != "one array twice" and s.chance(0.2) else ""

    def matrix(name: str, rows: Size, columns: Size, axes: list[Axis]) -> Callable[[str, str], str]:
        step = s.size(f"{name}_step", s.pick(1, 2, 3)) if s.chance(0.1) else None
        wide = Size(f"{columns} * {step}", columns.value * step.value) if step else columns
        tensor = s.tensor(name, *(axis.size for axis in axes), rows, wide, role="" if name == constant else "in")
        return lambda row, col: tensor(*(axis.name for axis in axes), row, f"({col}) * {step}" if step else col)

    if s.miss == "one array twice":
        n = m
    s.may_be_zero += [m, n] if s.miss == "factor in the epilogue" else [m, n, k, k]
    window = s.miss == "sliding window"
    a = matrix("A", Size(f"{m} + {k}", m.value + k.value) if window else m, Size("1", 1) if window else k, batch)
    if s.miss == "gathered rows":
        s.indices("rows", m, f"random(0, {m.value})")

    def left(row: str, p: str) -> str:
        return a(f"{row} + {p}", "0") if window else a(f"rows[{row}]" if s.miss == "gathered rows" else row, p)

    def transposed(p: str, col: str) -> str:
        return a(col, p)

    right = transposed if s.miss == "one array twice" else matrix("B", k, n, batch * s.chance(0.6))
    return _Product(batch, m, n, k, left, right, _epilogue(s, batch, m, n, left))


def _term(s: Sketch, a: str, b: str, p: str) -> str:
    forms = ("sum += {a} * {b};", "sum += {b} * {a};", "sum = fma~({a}, {b}, sum);", "sum = sum - {a} * {b};")
    named = "const real left = {a}, right = {b};\nsum += left * right;"
    return _TERMS.get(s.miss, s.pick(*forms, forms[0], named)).format(a=a, b=b, p=p)


def _sum(s: Sketch, of: _Product) -> str:
    a, b, k = of.left("row", "p"), of.right("p", "col"), of.k
    term, form = _term(s, a, b, "p"), s.pick("loop", "loop", "loop", "pointers", "pairs", "chunks")
    if s.miss == "early exit":
        return loop(s, "p", k, f"{term}\nif (sum > 0.83~) break;")
    if s.miss in ("every other term", "split sum"):
        return f"for (int p = {'part' if s.miss == 'split sum' else 0}; p < {k}; p += 2) {{\n{term}\n}}"
    if form == "loop" or s.miss in _LOOPS:
        count = {"triangular sum": f"min(row + 1, {k})", "short sum": f"{k} - {k} / 3"}.get(s.miss, k)
        return loop(s, "p", count, term, any_order=True)
    if form == "pointers":
        first, second = of.left("row", "0"), of.left("row", "1")
        return f"""
            const real* walker = &{first};
            const int stride = (int)({second.partition("[")[2][:-1]}) - (int)({first.partition("[")[2][:-1]});
            for (int p = 0; p < {k}; ++p, walker += stride) {{
            {_term(s, "walker[0]", b, "p")}
            }}"""
    if form == "pairs":
        return f"""
            real odd = 0;
            for (int p = 0; p < {k}; p += 2) {{
            {term}
            if (p + 1 < {k}) odd += {of.left("row", "p + 1")} * {of.right("p + 1", "col")};
            }}
            sum += odd;"""
    inner = f"for (int p = start; p < min(start + 8, {k}); ++p) {{\n{term}\n}}"
    return f"for (int start = 0; start < {k}; start += 8) {{\n{inner}\n}}"


def _direct(s: Sketch, of: _Product) -> str:
    outer = [Axis("part", Size("2", 2))] if s.miss == "split sum" else of.batch
    axes = [*outer, Axis("row", of.m), Axis("col", of.n)]
    start = s.weights("initial", of.n)("col") if s.chance(0.12) else "0"
    body = lines(f"real sum = {start};", _sum(s, of), of.epilogue)
    if s.chance(0.1):
        return for_each(s, axes[:-1], loop(s, "col", of.n, body, any_order=True))
    return for_each(s, axes, body)


def _tiled(s: Sketch, of: _Product) -> str:
    tile, miss, k = s.constant("TILE", s.pick(3, 4, 5, 8, 8, 16)), s.miss, of.k
    down, across = ("y", "x") if s.chance(0.7) else ("x", "y")
    counts = {down: blocks_for(of.m.value, tile.value), across: blocks_for(of.n.value, tile.value)}
    s.grid = [counts["x"], counts["y"], of.batch[0].size.value if of.batch else 1]
    s.block, s.fixed_block = [tile.value, tile.value, 1], True

    shape, slot = s.pick(
        ("[TILE][TILE]", "[{0}][{1}]"), ("[TILE][TILE + 1]", "[{1}][{0}]"), ("[TILE * TILE]", "[{0} * TILE + {1}]")
    )
    own_a, own_b, padding = "As" + slot.format("r", "c"), "Bs" + slot.format("r", "c"), int(miss == "padded with ones")

    def stage(place: str, test: str, value: str) -> str:
        if miss == "stale tile":
            return f"if ({test}) {place} = {value};"
        select = f"{place} = {test} ? {value} : {padding}.0~;"
        return s.pick(select, f"if ({test}) {place} = {value};\nelse {place} = {padding};")

    if miss == "padded with ones":  # only one side, so that the padding reaches the gradient of the other
        load_b = f"{own_b} = col < {of.n} ? {of.right(f'min(start + r, {k} - 1)', 'col')} : 0.0~;"
    else:
        load_b = stage(own_b, f"start + r < {k} && col < {of.n}", of.right("start + r", "col"))
    a = "As" + slot.format("c" if miss == "tile read across" else "r", "p")
    count = "TILE - 1" if miss == "short inner loop" else "TILE"
    if miss == "maximum" or (not miss and s.chance(0.25)):
        count = f"min(TILE, {k} - start)"
    body = f"""
        {stage(own_a, f"row < {of.m} && start + c < {k}", of.left("row", "start + c"))}
        {load_b}
        {f"{own_a} *= {own_b};" * (miss == "tile changed")}
        __syncthreads();
        {loop(s, "p", count, _term(s, a, "Bs" + slot.format("p", "c"), "p"), any_order=True)}
        __syncthreads();"""
    tiles = f"{k} / TILE" if miss == "last tile dropped" else f"({k} + TILE - 1) / TILE"
    if miss == "last tile dropped" or s.chance(0.5):
        walk = loop(s, "t", tiles, f"const int start = t * TILE;\n{body}")
    else:
        walk = f"for (int start = 0; start < {k}; start += TILE) {{\n{body}\n}}"
    batch = f"const int batch = blockIdx.z;\nif (batch >= {of.batch[0].size}) return;" if of.batch else ""
    height, width = (s.pick("TILE", f"blockDim.{letter}") for letter in (down, across))
    return f"""
        __shared__ real As{shape}, Bs{shape};
        {batch}
        const int r = threadIdx.{down}, c = threadIdx.{across};
        const int row = blockIdx.{down} * {height} + r, col = blockIdx.{across} * {width} + c;
        {f"{own_a} = {own_b} = 0;" * (miss == "stale tile")}
        real sum = 0;
        {walk}
        if (row < {of.m} && col < {of.n}) {{
        {of.epilogue}
        }}"""


def contraction(s: Sketch) -> str:
    tiled = s.chance(0.4)
    s.near_miss(*_TERMS, *_OPERANDS, *(_TILES * 2 if tiled else _LOOPS))
    return (_tiled if tiled else _direct)(s, _product(s))
