"""Each thread mixes the values of a cell, and moves them to the neighbours that constant tables name."""

from .frames import PERIODIC, Axis, box, for_each, loop, neighbour, within
from .sketch import Size, Sketch, lines


def _table(s: Sketch, name: str, element: str, values: list[str], local: list[str]) -> str:
    declaration = f"{element} {name}[{len(values)}] = {{{', '.join(values)}}};"
    place = s.pick("__constant__", "__constant__", "__constant__ const", "__device__ const", "__device__", "")
    if place:
        s.define(name, f"{place} {declaration}")
    else:
        local.append(f"{s.pick('const', 'constexpr')} {declaration}")
    return f"{name}[q]"


def _steps(s: Sketch, axes: list[Axis], pairs: int, reach: int, local: list[str]) -> list[str]:
    """Direction 0 rests, and direction q + pairs is opposite to q."""
    steps = []
    for axis in axes:
        half, name = [s.random.randint(-reach, reach) for _ in range(pairs)], f"C{axis.name.upper()}"
        values = [str(step) for step in (0, *half, *(-step for step in half))]
        if s.miss == "table set by the host" and axis.name == "x":
            s.define(name, f"__constant__ int {name}[{len(values)}] = {{{', '.join(values)}}};")
            s.clauses += f" fill({name}: 1 - (int)index() % 3)"
            steps.append(f"{name}[q]")
        elif s.miss == "step from data" and axis.name == "x":
            steps.append(f"{s.indices('step', len(values), 'random(-1, 2)')}[q]")
        else:
            steps.append(_table(s, name, "int", values, local))
    if s.miss == "step depends on the cell":
        steps[-1] += f" * ({axes[0].name} % 2)"
    return steps


def streaming(s: Sketch) -> str:
    miss = s.near_miss(
        "clamped", "short period", "one plane", "bounce at walls", "bounce at solids", "open border",
        "planes exchanged", "table set by the host", "step from data", "step depends on the cell",
    )  # fmt: skip
    pairs, reach = s.pick(1, 2, 2, 4), s.pick(1, 1, 1, 2)
    axes = box(s, reach + 2 * (miss == "short period"), (70, 9, 5))
    sizes, here = [axis.size for axis in axes], [axis.name for axis in axes]
    count = s.constant("Q", 2 * pairs + 1) if s.chance(0.7) else Size(str(2 * pairs + 1), 2 * pairs + 1)
    local: list[str] = []
    steps = _steps(s, axes, pairs, reach, local)
    weight = _table(s, "W", "real", [f"0.{s.random.randrange(10, 40)}~" for _ in range(count.value)], local)
    opposite = f"q == 0 ? 0 : q > {pairs} ? q - {pairs} : q + {pairs}"
    if s.chance(0.6):
        order = [0, *range(pairs + 1, count.value), *range(1, pairs + 1)]
        opposite = _table(s, "OPPOSITE", "int", [str(q) for q in order], local)

    rule = {"clamped": "clamp", "bounce at walls": "none", "open border": "none"}.get(miss) or s.pick(*PERIODIC)
    there = [f"{name}n" for name in here]
    periods = [f"{size} - 1" if miss == "short period" else size for size in sizes]
    moves = lines(*(
        f"const int {name}n = {neighbour(s, rule, name, step, period)};"
        for name, step, period in zip(here, steps, periods, strict=True)
    ))  # fmt: skip
    inside = " && ".join(within(s, name, size) for name, size in zip(there, sizes, strict=True))
    pull = miss in ("", "clamped", "short period", "table set by the host") and s.chance(0.3)
    collide = miss in ("clamped", "short period", "one plane") or (
        miss == "step depends on the cell" and len(axes) == 1
    )
    source = s.tensor("f_in", count, *sizes, fill="random(0.2, 1)")
    target = s.output("f_out", count, *sizes, shared=collide and not pull)

    load = lines(moves * pull, f"f[q] = {source('q', *(there if pull else here))};", "rho += f[q];")
    omega = s.scalar("omega", 0.6, 1.6)
    balance = s.pick(f"rho * (1.0~ + 3.0~ * {steps[-1]} * speed)", s.formula("rho", "speed", smooth=True))
    relax = f"f[q] += {omega} * ({weight} * {balance} - f[q]);"
    plane = {"one plane": "0", "planes exchanged": opposite}.get(miss, "q")
    store, bounce = target.store("f[q]", plane, *(here if pull else there)), target.store("f[q]", opposite, *here)
    fluid = ""
    if miss == "bounce at solids":
        solid = s.tensor("solid", *sizes, role="")
        fluid, inside = f"{solid(*here)} < 0.5~", f"{solid(*there)} < 0.5~"
    if miss in ("bounce at walls", "bounce at solids", "open border"):
        store = f"if ({inside}) {store}" + f"\nelse {bounce}" * (miss != "open border")
    push = lines(moves * (not pull), store)
    passes = [lines(relax, push)] if s.chance(0.4) else [relax, push]
    body = lines(
        f"real f[{count}], rho = 0, speed = 0;",
        loop(s, "q", count, lines(load, f"speed += {steps[-1]} * f[q];")),
        "speed /= rho;",
        *(loop(s, "q", count, each, any_order=True) for each in passes),
    )
    return lines(*local, for_each(s, axes, f"if ({fluid}) {{\n{body}\n}}" if fluid else body))
