"""Each thread carries a small state through a long loop."""

from .frames import Axis, for_each, loop
from .sketch import Size, Sketch, lines


def _state(s: Sketch, width: int) -> tuple[str, list[str]]:
    """A declaration, and the state's parts."""
    form = s.pick("scalars", "scalars", "array", "struct")
    if form == "array":
        return f"real state[{width}];", [f"state[{at}]" for at in range(width)]
    names = [f"s{at}" for at in range(width)]
    if form == "struct":
        s.define("State", f"struct State {{\nreal {', '.join(names)};\n}};")
        return "State state;", [f"state.{name}" for name in names]
    return f"real {', '.join(names)};", names


def _step(s: Sketch, state: list[str], drivers: list[str]) -> str:
    """The rates are bounded or linear and the steps short, so the result is not chaotic."""
    rates = []
    for at, part in enumerate(state):
        other, mine = state[(at + 1) % len(state)], drivers[at :: len(state)]
        linear = f"{s.pick('', '-')}{other}" + "".join(f" + {each} * (0.4~ - 0.3~ * {part})" for each in mine)
        free = f"sin~(0.5~ * {s.formula(other, *mine, smooth=True)}) - 0.3~ * {part}"
        rates.append(s.pick(linear, free, free))
    if s.chance(0.5):
        return lines(*(f"{part} += dt * ({rate});" for part, rate in zip(state, rates, strict=True)))
    return lines(
        *(f"const real rate{at} = {rate};" for at, rate in enumerate(rates)),
        *(f"{part} = {part} + dt * rate{at};" for at, part in enumerate(state)),
    )


def recurrence(s: Sketch) -> str:
    miss = s.near_miss(
        "input at each step", "shared input at each step", "output at each step", "sampled output", "early exit",
        "steps from data", "reset", "parameter changes", "delay line", "parts exchanged", "start used again", "clamp",
    )  # fmt: skip
    per_step = miss in ("input at each step", "output at each step")
    n, width = s.length("n", 12 if per_step else 40), s.pick(1, 2, 2, 3, 4, 6)
    steps = s.size("steps", s.pick(1, 7, 33, 64, 65, 100, 129) if per_step else s.pick(1, 16, 63, 100, 256, 257, 600))
    s.scalar("dt", 1 / max(steps.value, 5), 2 / max(steps.value, 5), active=0.3)
    s.may_be_zero += [n, steps, steps]
    parts = Size(str(width), width)
    declaration, state = _state(s, width)
    in_place = s.chance(0.2)
    s.repeatable &= not in_place
    initial = s.tensor("initial", n, parts, role="inout" if in_place else "in")
    before = [declaration, *(f"{part} = {initial('i', str(at))};" for at, part in enumerate(state))]
    drivers = [s.scalar(name) for name in ("damping", "drive", "coupling")[: s.pick(0, 1, 2, 3)]]
    if miss == "parameter changes" or s.chance(0.3):
        before.append(f"real own = {s.weights('stiffness', n)('i')};")
        drivers.append("own")
    if s.chance(0.3):
        drivers.append("cos~(t * dt)")
    if miss == "input at each step":
        drivers.append(s.tensor("forcing", steps, n)("t", "i"))
    elif miss == "shared input at each step":
        drivers.append(s.tensor("forcing", steps)("t"))
    elif miss == "delay line":
        before.append("real past[3] = {0, 0, 0};")
        drivers.append("past[t % 3]")

    first, last = state[0], state[-1]
    extra = {
        "early exit": f"if (fabs~({first} - {initial('i', '0')}) > 0.31~) break;",
        "reset": f"if (t == {steps} / 2) {first} = 0.3~;",
        "parameter changes": f"own *= 1.0~ - dt * sin~({first});",
        "delay line": f"past[t % 3] = {last};",
        "parts exchanged": f"if (t % 5 == 1) {{\nconst real old = {first};\n{first} = {last};\n{last} = -old;\n}}",
        "start used again": f"{last} += dt * {initial('i', '0')};",
        "clamp": f"{first} = fmin~({first}, 0.53~);",
    }.get(miss, "")
    if miss == "output at each step":
        extra = s.output("path", steps, n).store(first, "t", "i")
    elif miss == "sampled output":
        samples = Size(f"{steps} / 16 + 1", steps.value // 16 + 1)
        extra = f"if (t % 16 == 0) {s.output('path', samples, n).store(first, 't / 16', 'i')}"
    count = f"{s.indices('trips', n, f'random(0, {steps.value + 1})')}[i]" if miss == "steps from data" else steps
    hint = f"#pragma adgen loop trips({s.pick(4, 64, 1000)})" * s.chance(0.15)
    walk = loop(s, "t", count, lines(_step(s, state, drivers), extra), any_order=True)
    if in_place:
        after = [f"{initial('i', str(at))} = {part};" for at, part in enumerate(state)]
    elif s.chance(0.3):
        after = [s.output("result", n).store(s.formula(*state), "i")]
    else:
        result = s.output("result", n, parts)
        after = [result.store(part, "i", str(at)) for at, part in enumerate(state)]
    return for_each(s, [Axis("i", n)], lines(*before, hint * walk.startswith("for"), walk, *after))
