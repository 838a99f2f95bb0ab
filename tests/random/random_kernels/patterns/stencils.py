"""Each thread reads its neighbours in a box."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from .frames import PERIODIC, Axis, blocks_for, box, for_each, global_index, loop, neighbour, plus, within
from .sketch import Size, Sketch, Tensor, lines, operand, product

_BORDERS = ("zero", "zero", "clamp", "clamp by select", "mirror", *PERIODIC)


@dataclass(frozen=True)
class _Field:
    tensor: Tensor
    axes: list[Axis]
    rules: list[str]  # for each axis, what lies beyond its ends

    def tap(self, s: Sketch, steps: Sequence[object]) -> tuple[str, str]:
        """The neighbour, and the condition under which it exists."""
        names, sizes = [axis.name for axis in self.axes], [axis.size for axis in self.axes]
        if self.rules[0] == "flat" or s.miss == "rows run on":
            index = self.tensor.index(names)
            for at, step in enumerate(steps):
                if step != 0:
                    index = plus(index, step if at == len(steps) - 1 else f"{step} * {product(sizes[at + 1 :])}")
            return f"{self.tensor.name}[{index}]", "" if self.rules[0] == "flat" else within(s, index, product(sizes))
        moved, tests = [], []
        for name, size, rule, step in zip(names, sizes, self.rules, steps, strict=True):
            short = s.miss == "short period" and name == "x"
            moved.append(neighbour(s, rule, name, step, f"{size} - 1" if short else size))
            if rule == "zero" and step != 0:
                tests.append(within(s, moved[-1], f"{size} - 1" if short else size))
        return self.tensor(*moved), " && ".join(tests)


def _listed_taps(s: Sketch, field: _Field, radius: int) -> str:
    count = len(field.axes)
    taps = [[step * (at == axis) for at in range(count)] for axis in range(count) for step in (-radius, 1)]
    if s.chance(0.5):
        taps = [[s.random.randint(-radius, radius) for _ in range(count)] for _ in range(s.pick(1, 2, 3, 5))]
    text, names = [], [f"t{at}" for at in range(len(taps))]
    for name, steps in zip(names, taps, strict=True):
        place, test = field.tap(s, steps)
        forms = (f"real {name} = {test} ? {place} : 0.0~;", f"real {name} = centre;\nif ({test}) {name} = {place};")
        text.append(s.pick(*forms) if test else f"const real {name} = {place};")
    linear = " + ".join(f"{s.random.randrange(2, 12) / 10}~ * {name}" for name in names)
    return lines(*text, f"real sum = {linear if s.chance(0.6) else s.formula(*names)};")


def _window(s: Sketch, field: _Field, radius: int) -> str:
    """A convolution over the last one or two axes."""
    steps = [f"d{axis.name}" for axis in field.axes[-s.pick(1, 2) :]]
    place, test = field.tap(s, [0] * (len(field.axes) - len(steps)) + [*steps])
    reach = s.size("radius", radius) if s.chance(0.4) else Size(str(radius), radius)
    weight = s.weights("filter", *[Size(f"2 * {reach} + 1", 2 * radius + 1)] * len(steps))
    term = f"{weight(*(f'{step} + {reach}' for step in steps))} * {place}"
    body = f"sum += {s.pick(term, term, s.formula(term, 'centre', smooth=True))};"
    if test:
        body = s.pick(f"if ({test}) {body}", f"if (!({test})) continue;\n{body}")
    for step in steps[::-1]:
        body = f"for (int {step} = -{reach}; {step} <= {reach}; ++{step}) {{\n{body}\n}}"
    return f"real sum = 0;\n{body}"


def _staged(s: Sketch) -> str:
    """A line, through a shared tile with a halo."""
    radius, width = s.pick(1, 2, 3), s.constant("WIDTH", s.pick(8, 20, 32, 64))
    n, rule = s.length("n", 150, radius), s.pick("zero", "clamp", "double remainder")
    miss = s.near_miss("halo of zeros", "tile wraps", "tile changed")
    s.block[0], s.grid[0], s.fixed_block = width.value, blocks_for(n.value, width.value), True
    u, weight = s.tensor("u", n), s.weights("filter", Size(str(2 * radius + 1), 2 * radius + 1))
    load = u(neighbour(s, rule, "start", "slot", n))
    if rule == "zero":
        load = f"{within(s, 'start + slot', n)} ? {load} : 0.0~"
    if miss == "halo of zeros":
        load = f"slot < {radius} ? 0.0~ : {load}"
    slot = f"(threadIdx.x + k) % {width}" if miss == "tile wraps" else "threadIdx.x + k"
    return f"""
        __shared__ real tile[{width} + {2 * radius}];
        const int i = {global_index(s)}, start = (int)blockIdx.x * {width} - {radius};
        for (int slot = threadIdx.x; slot < {width} + {2 * radius}; slot += {width}) tile[slot] = {load};
        __syncthreads();
        {lines("tile[threadIdx.x] *= tile[threadIdx.x];", "__syncthreads();") * (miss == "tile changed")}
        if (i >= {n}) return;
        real sum = 0;
        {loop(s, "k", 2 * radius + 1, f"sum += {weight('k')} * tile[{slot}];", any_order=True)}
        {s.output("next", n).store("sum", "i")}"""


def _stray_read(s: Sketch, field: _Field) -> str:
    """For a near miss, an element that is at no fixed distance from the thread's own."""
    *outer, _ = names = [axis.name for axis in field.axes]
    first, n = field.axes[0], field.axes[-1].size
    if s.miss == "shift from data":
        return field.tensor(*outer, f"(x + {s.indices('shift', n, 'random(0, 3)')}[x]) % {n}")
    if s.miss == "shift from a parameter":
        return field.tensor(*outer, f"(x + {s.size('shift', s.pick(0, 2, n.value, 2 * n.value + 1))}) % {n}")
    return {
        "sheared": field.tensor(*outer, f"(x + {first.name}) % {n}"),
        "edge read by all": field.tensor(*outer, "0"),
        "halved index": field.tensor(*(f"{name} / 2" for name in names)),
        "upwind": field.tensor(*outer, f"centre > 0.11~ ? max(x - 1, 0) : min(x + 1, {n} - 1)"),
        "transposed": field.tensor(f"x % {first.size}", *outer[1:], *[f"{first.name} % {n}"] * bool(outer)),
    }.get(s.miss, "")


def stencil(s: Sketch) -> str:
    if s.chance(0.12):
        return _staged(s)
    miss = s.near_miss(
        "short period", "rows run on", "shift from data", "shift from a parameter", "sheared", "edge read by all",
        "halved index", "upwind", "transposed", "chequered", "guard on data", "shifted store",
    )  # fmt: skip
    radius = s.pick(1, 1, 1, 2)
    interior = miss not in ("short period", "rows run on") and s.chance(0.3)
    axes = box(
        s, 2 * radius + 1 if interior else radius + 2 * (miss == "short period"), (150, 19, 7), radius * interior
    )
    sizes, names, common = [axis.size for axis in axes], [axis.name for axis in axes], s.pick(*_BORDERS)
    rules = (
        [s.pick("flat", "none")] * len(axes) if interior else [s.pick(*[common] * 3, s.pick(*_BORDERS)) for _ in axes]
    )
    if not interior and sizes[-1].value.bit_count() == 1 and s.chance(0.4) and miss != "short period":
        rules[-1] = "mask"
    if not interior and s.chance(0.1):
        axes[0] = replace(axes[0], margin=int(sizes[0].value > 2))
    u = s.tensor("u", *sizes, plain=rules[0] == "flat" or miss == "rows run on")
    field = _Field(u, axes, rules)
    text = [f"const real centre = {u(*names)};", s.pick(_listed_taps, _listed_taps, _window)(s, field, radius)]
    if stray := _stray_read(s, field):
        text.append(f"sum += 0.7~ * {stray};")

    factor = s.weights("coef", *sizes)(*names) if s.chance(0.6) else s.scalar("rate")
    value = s.pick("sum", f"centre + {factor} * sum", f"centre + {factor} * sum", s.formula("sum", "centre", factor))
    if s.chance(0.3):
        value = f"{operand(value)} - {s.weights('previous', *sizes)(*names)}"
    if miss == "shifted store":
        names = [*names[:-1], f"(x + 1) % {sizes[-1]}"]
    guards = {"chequered": f"if (({' + '.join(names)}) % 2 == 0) ", "guard on data": "if (centre > -0.31~) "}
    text.append(guards.get(miss, "") + s.output("next", *sizes).store(value, *names))
    return for_each(s, axes, lines(*text))
