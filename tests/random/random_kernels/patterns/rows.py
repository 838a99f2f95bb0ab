"""A thread, a warp or a block reduces a row, and scales it with weights that all rows share."""

from collections.abc import Callable
from dataclasses import dataclass

from .frames import Axis, blocks_for, for_each
from .sketch import Size, Sketch, lines

_COMBINE = {"sum": "{} + {}", "max": "fmax~({}, {})"}


@dataclass(frozen=True)
class _Team:
    rank: str
    width: str
    reduce: Callable[[str, str], str]  # from an operation and a value to the result, for every member
    frame: Callable[[str], str]  # gives the body its `row`


def _shuffles(s: Sketch, operation: str) -> str:
    name, down = f"warp_{operation}", s.miss == "no broadcast" or s.chance(0.3)
    last = int(s.miss == "a step missing" and operation == "sum")
    other = f"__shfl_{'down' if down else 'xor'}_sync(0xffffffff, v, offset)"
    broadcast = down and (s.miss != "no broadcast" or operation == "max")
    return s.define(
        name,
        f"""__device__ real {name}(real v) {{
        for (int offset = 16; offset > {last}; offset /= 2) v = {_COMBINE[operation].format("v", other)};
        return {"__shfl_sync(0xffffffff, v, 0)" if broadcast else "v"};
        }}""",
    )


def _warp(s: Sketch, rows: Size) -> _Team:
    groups = s.miss not in ("no broadcast", "a step missing") and s.chance(0.25)
    warps, flat = s.pick(1, 2, 4), s.chance(0.6)
    s.block, s.grid[0] = [32 * warps, 1, 1] if flat else [32, warps, 1], blocks_for(rows.value, warps)
    s.fixed_block = True
    row = "(blockIdx.x * blockDim.x + threadIdx.x) / 32" if flat else "blockIdx.x * blockDim.y + threadIdx.y"
    head = "auto warp = cg::tiled_partition<32>(cg::this_thread_block());\n" * groups

    def reduce(operation: str, value: str) -> str:
        if groups:
            return f"cg::reduce(warp, {value}, cg::{'plus' if operation == 'sum' else 'greater'}<real>())"
        return f"{_shuffles(s, operation)}({value})"

    def frame(body: str) -> str:
        return f"{head}const int row = {row};\nif (row >= {rows}) return;\n{body}"

    return _Team("threadIdx.x % 32", "32", reduce, frame)


def _block(s: Sketch, rows: Size) -> _Team:
    form = "warps" if s.miss in ("no broadcast", "a step missing") else s.pick("warps", "warps", "tree", "serial")
    s.block[0] = s.pick(*{"warps": (32, 64, 96), "tree": (8, 32, 64), "serial": (5, 24, 40)}[form])
    s.fixed_block, strided = form != "serial", s.chance(0.25)
    s.grid[0] = min(2, rows.value) if strided else rows.value
    s.repeatable &= s.fixed_block

    def reduce(operation: str, value: str) -> str:
        combine, name = _COMBINE[operation].format, f"block_{operation}"
        if form == "tree":
            body = f"""part[threadIdx.x] = v;
                __syncthreads();
                for (int half = blockDim.x / 2; half > 0; half >>= 1) {{
                if (threadIdx.x < half) part[threadIdx.x] = {combine("part[threadIdx.x]", "part[threadIdx.x + half]")};
                __syncthreads();
                }}
                v = part[0];"""
        else:
            first, count = "part[threadIdx.x] = v;", "blockDim.x"
            if form == "warps":
                first = f"v = {_shuffles(s, operation)}(v);\nif (threadIdx.x % 32 == 0) part[threadIdx.x / 32] = v;"
                count += " / 32"
            body = f"""{first}
                __syncthreads();
                v = part[0];
                for (int at = 1; at < {count}; ++at) v = {combine("v", "part[at]")};"""
        body = lines("__shared__ real part[64];", body, "__syncthreads();", "return v;")
        s.define(name, f"__device__ real {name}(real v) {{\n{body}\n}}")
        return f"{name}({value})"

    def frame(body: str) -> str:
        if strided:
            return f"for (int row = blockIdx.x; row < {rows}; row += gridDim.x) {{\n{body}\n}}"
        return f"const int row = blockIdx.x;\nif (row >= {rows}) return;\n{body}"

    return _Team("threadIdx.x", "blockDim.x", reduce, frame)


def _thread(s: Sketch, rows: Size) -> _Team:
    return _Team("0", "1", lambda _, value: value, lambda body: for_each(s, [Axis("row", rows)], body))


def rows(s: Sketch) -> str:
    make = s.pick(_thread, _warp, _warp, _block, _block, _block)
    miss = s.near_miss(
        "weight for each row", "weights rotate", "first weight read by all", "causal", "statistic of the next row",
        "weights in the statistic", "ragged rows", *("no broadcast", "a step missing") * (make is not _thread),
    )  # fmt: skip
    count, cols = s.length("rows", 40 if make is _thread else 9), s.length("cols", 24 if make is _thread else 140, 3)
    s.may_be_zero.append(count)
    team, x = make(s, count), s.tensor("x", count, cols, fill="random(-1, 2)")
    w = s.weights("weight", count if miss == "weight for each row" else cols)
    weight = w({"weight for each row": "row", "weights rotate": f"(c + row) % {cols}"}.get(miss, "c"))
    own, end = x("row", "c"), f"min(row + 3, {cols})" if miss == "causal" else cols.text
    if miss == "ragged rows":
        end = f"{s.indices('lengths', count, f'random(3, {cols.value + 1})')}[row]"
    seen = {
        "statistic of the next row": x(f"(row + 1) % {count}", "c"),
        "weights in the statistic": f"({own} * {weight})",
    }.get(miss, own)

    def sweep(body: str) -> str:
        return f"for (int c = {team.rank}; c < {end}; c += {team.width}) {body}"

    def statistic(name: str, term: str, operation: str = "sum") -> str:
        step = f"{name} += {term};" if operation == "sum" else f"{name} = fmax~({name}, {term});"
        total = team.reduce(operation, name)
        start = f"real {name} = {'0' if operation == 'sum' else '-9.0~'};"
        return lines(start, sweep(step), f"{name} = {total};" * (total != name))

    eps, kind = s.scalar("eps", 0.05, 0.2, active=0.2), s.pick("layer", "layer", "moments", "rms", "softmax", "free")
    mean = lines(statistic("mean", seen), f"mean /= {end};")
    if kind == "layer":
        text = [mean, statistic("spread", f"({seen} - mean) * ({seen} - mean)")]
        scale, value = f"rsqrt~(spread / {end} + {eps})", f"({own} - mean) * scale"
    elif kind == "moments":
        text = [mean, statistic("squares", f"{seen} * {seen}")]
        scale, value = f"1.0~ / sqrt~(fabs~(squares / {end} - mean * mean) + {eps})", f"scale * ({own} - mean)"
    elif kind == "rms":
        text = [statistic("squares", f"{seen} * {seen}")]
        scale, value = f"rsqrt~(squares / {end} + {eps})", f"{own} * scale"
    elif kind == "softmax":
        text = [statistic("top", seen, "max"), statistic("total", f"exp~({seen} - top)")]
        scale = f"1.0~ / (total + {eps})" if miss else "1.0~ / total"
        value = s.pick(f"exp~({own} - top) * scale", f"({own} - top + log~(scale))")
    else:
        text = [statistic("total", s.formula(seen, smooth=True))]
        scale, value = f"total / {end}", s.formula(own, "scale", smooth=True)
    text.append(f"const real scale = {scale};")
    if s.chance(0.3):
        text.append(f"if ({team.rank} == 0) {s.output('scales', count).store('scale', 'row')}")
    if miss or s.chance(0.8):
        value += f" * {weight}" + f" * {w('0')}" * (miss == "first weight read by all")
    if s.chance(0.5):
        value += f" + {s.weights('bias', cols)('c')}"
    return team.frame(lines(*text, sweep(s.output("y", count, cols).store(value, "row", "c"))))
