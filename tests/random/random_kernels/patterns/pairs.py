"""Each thread sums a function of its own point and of every other."""

from collections.abc import Callable

from .frames import Axis, blocks_for, for_each, global_index, loop
from .sketch import Size, Sketch, lines

_Points = Callable[[str], list[str]]  # from an index to the coordinates, and then the mass

_GUARDS = {
    "lower triangle": "if (j >= i) continue;",
    "band": "if (abs(i - j) > 5) continue;",
    "cutoff": "if (r2 > 0.71~) continue;",
    "early exit": "if (acc0 * acc0 > 0.37~) break;",
}
_TILES = ("stale tile", "tile scaled by its loader", "weight by slot", "own tile only")


def _points(s: Sketch, name: str, count: Size, width: int) -> _Points:
    form, fill = s.pick("vectors", "struct", "tensor", "separate"), "random(0.1, 1.5)"
    if form == "tensor":
        tensor = s.tensor(name, count, Size(str(width), width), fill=fill)
        return lambda at: [tensor(at, str(part)) for part in range(width)]
    if form == "separate":
        arrays = [s.array(f"{name}{part}", "in", count, fill) for part in range(width)]
        return lambda at: [f"{array}[{at}]" for array in arrays]
    members, element = "xyzw"[:width], f"real{width}"
    if form == "struct" or (width == 4 and s.type == "double"):
        element = s.define("Body", f"struct Body {{\nreal {', '.join(members)};\n}};")
    s.array(name, "in", count, fill, element)
    return lambda at: [f"{name}[{at}].{member}" for member in members]


def _interaction(s: Sketch, other: list[str], sums: int) -> str:
    *place, mass = other
    soft = s.scalar("soft", 0.2, 0.6, active=0.4)
    strength = s.pick(
        f"rsqrt~(r2 + {soft}) / (r2 + {soft})", f"exp~(-r2 * {soft})", s.formula(f"1.0~ / (r2 + {soft})", smooth=True)
    )
    factor = {"sum feeds back": " * cos~(acc0)", "weight by slot": " * (1.0~ + 0.1~ * slot)"}.get(s.miss, "")
    update = "acc{0} = 0.9~ * acc{0} + " if s.miss == "decaying sum" else "acc{0} += "
    terms = [f"d{axis} * pull" for axis in range(sums)] if sums == len(place) else ["pull"]
    return lines(
        "if (j == i) continue;" * s.chance(0.3),
        *(f"const real d{axis} = {each} - own{axis};" for axis, each in enumerate(place)),
        f"const real r2 = {' + '.join(f'd{axis} * d{axis}' for axis in range(len(place)))};",
        _GUARDS.get(s.miss, ""),
        f"const real pull = 0.2~ * {mass} * {strength}{factor};",
        *(f"{update.format(axis)}{term};" for axis, term in enumerate(terms)),
        "total += pull * pull;",
        "own0 += 0.02~ * sin~(pull);" * (s.miss == "own point moves"),
    )


def _staged(s: Sketch, n: Size, m: Size, sources: _Points, width: int, sums: int) -> str:
    threads, dynamic = s.pick(8, 12, 32, 32, 48, 64), s.chance(0.3)
    s.block[0], s.grid[0], s.fixed_block = threads, blocks_for(n.value, threads), not dynamic
    if dynamic:
        tile, declaration = "(int)blockDim.x", "extern __shared__ real tile[];"
        s.clauses += f" shared({threads * width * (4 if s.type == 'float' else 8)})"
        s.repeatable = False
    else:
        tile, declaration = s.constant("TILE", threads).text, f"__shared__ real tile[TILE * {width}];"
    form = s.pick(f"tile[{{0}} * {width} + {{1}}]", f"tile[{{1}} * {tile} + {{0}}]")
    mine, theirs = ([form.format(slot, part) for part in range(width)] for slot in ("threadIdx.x", "slot"))
    scale = " * own0" * (s.miss == "tile scaled by its loader")
    loads = (f"{place} = {value}{scale};" for place, value in zip(mine, sources("start + threadIdx.x"), strict=True))
    clear = lines(*(f"{place} = 0;" for place in mine))
    padded = s.miss == "stale tile" or s.chance(0.3)  # with points of no mass
    inner = f"const int j = start + slot;\n{_interaction(s, theirs, sums)}"
    first, end = ("0", m.text)
    if s.miss == "own tile only":
        first, end = f"blockIdx.x * {tile}", f"min({m}, ((int)blockIdx.x + 1) * {tile})"
    return f"""
        {declaration}
        {clear * (s.miss == "stale tile")}
        for (int start = {first}; start < {end}; start += {tile}) {{
        {clear * (padded and s.miss != "stale tile")}
        if (start + threadIdx.x < {m}) {{
        {lines(*loads)}
        }}
        __syncthreads();
        {loop(s, "slot", tile if padded else f"min({tile}, {m} - start)", inner)}
        __syncthreads();
        }}"""


def pairs(s: Sketch) -> str:
    staged, axes = s.chance(0.5), s.pick(1, 2, 3, 3)
    others = _TILES * 2 if staged else ("neighbour list", "every other point")
    miss = s.near_miss(*_GUARDS, "sum feeds back", "decaying sum", "own point moves", *others)
    n = m = s.length("n", 70, 2)
    targets = sources = _points(s, "p", n, axes + 1)
    if s.chance(0.4):
        m = s.length("m", 70)
        sources = _points(s, "q", m, axes + 1)
    s.may_be_zero += [n] if miss == "neighbour list" else [n, m]
    sums, own = s.pick(1, axes, axes), targets("i")
    start = lines(
        *(f"real own{at} = {f'i < {n} ? {each} : 0.0~' if staged else each};" for at, each in enumerate(own)),
        f"real {', '.join(f'acc{axis} = 0' for axis in range(sums))}, total = 0;",
    )
    out, scale = s.output("force", n, Size(str(sums), sums)), s.pick("", f" * own{axes}", " / (1.0~ + total)")
    end = lines(*(out.store(f"acc{axis}{scale}", "i", str(axis)) for axis in range(sums)))
    if staged:
        middle = _staged(s, n, m, sources, axes + 1, sums)
        return lines(f"const int i = {global_index(s)};", start, middle, f"if (i < {n}) {{\n{end}\n}}")
    body = _interaction(s, sources("j"), sums)
    if miss == "neighbour list":
        s.indices("near", f"6 * {n}", f"random(0, {m.value})")
        middle = loop(s, "slot", 6, f"const int j = near[6 * i + slot];\n{body}")
    elif miss == "every other point":
        middle = f"for (int j = i % 2; j < {m}; j += 2) {{\n{body}\n}}"
    else:
        middle = loop(s, "j", m, body, any_order=True)
    return for_each(s, [Axis("i", n)], lines(start, middle, end))
