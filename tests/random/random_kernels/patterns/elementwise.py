"""Each thread reads and writes elements of its own."""

from .frames import Axis, for_each
from .sketch import Size, Sketch, lines


def _vectors(s: Sketch, n: Size) -> str:
    """Arrays of vectors, or of reals that are cast to vectors."""
    members = s.pick("xy", "xyzw") if s.type == "float" else "xy"
    vector, cast = f"real{len(members)}", s.chance(0.5)
    for name, role in (("a", "in"), ("b", "in"), ("y", "out")):
        s.array(name, role, f"{len(members)} * {n}" if cast else n, element="real" if cast else vector)
    a, b = (f"reinterpret_cast<const {vector}*>({name})" if cast else name for name in "ab")
    miss = s.near_miss("crossed members", "unused member")
    partners = {"crossed members": members[::-1], "unused member": "x" * len(members)}.get(miss, members)
    body = lines(
        f"const {vector} u = {a}[i], v = {b}[i];\n{vector} r;",
        *(f"r.{own} = {s.formula(f'u.{own}', f'v.{other}')};" for own, other in zip(members, partners, strict=True)),
        f"reinterpret_cast<{vector}*>(y)[i] = r;" if cast else "y[i] = r;",
    )
    return for_each(s, [Axis("i", n)], body, unsigned=True)


def elementwise(s: Sketch) -> str:
    n = s.length("n", 300)
    s.may_be_zero.append(n)
    if s.chance(0.15):
        return _vectors(s, n)
    reads = {
        "halved index": "a[i / 2]",
        "reversed index": f"a[{n} - 1 - i]",
        "first element": "a[0]",
        "offset": "a[i + 1]",
        "doubled index": "a[2 * i]",
        "swapped pairs": "a[i ^ 1]",
    }
    stores = ("conditional store", "every third skipped", "shared store", "stored twice", "read back", "offset store")
    miss = s.near_miss(*reads, *stores, "index changed")
    longer = Size(f"2 * {n}", 2 * n.value)
    a = s.tensor("a", longer if miss in ("offset", "doubled index", "swapped pairs") else n)
    operands = [a("i")] if miss not in reads else [reads[miss], a("i")][: s.pick(1, 2)]
    operands += [s.weights(name, n)("i") for name in "bc"[: s.pick(0, 1, 1, 2)]]
    if s.chance(0.4):
        operands.append(s.scalar("gain"))
    if s.chance(0.25):
        channels = s.length("channels", 40)
        operands.append(s.weights("bias", channels)(s.pick(f"i % {channels}", f"i / 4 % {channels}")))
    if s.chance(0.15):
        s.repeatable = False
        state = s.tensor("state", n, role="inout")("i")
        update = f"{state} = {s.formula(state, *operands)};"
        operands.append(state)
    else:
        update = ""

    body = lines(update, f"const real v = {s.formula(*operands)};")
    if miss == "index changed":
        body += f"\nint at = i;\nconst real before = a[at];\nif (v > 0.21~) at = {n} - 1 - at;"
    value = "v + before * a[at]" if miss == "index changed" else s.activation("v") if s.chance(0.5) else "v"
    y = s.output("y", longer if miss == "offset store" else n, shared=miss == "shared store")
    store = y.store(value, {"shared store": "i / 3", "offset store": "i + 1"}.get(miss, "i"))
    if miss == "stored twice":
        s.repeatable = False
        store += f"\nif (a[i] > 0.13~) {y.store('v * a[i]', 'i')}"
    elif miss == "read back":
        s.revisit("y")
        store += "\ny[i] = sin~(y[i]) * a[i];"
    guard = {"conditional store": "if (a[i] > -0.21~) ", "every third skipped": "if (i % 3 != 1) "}.get(miss, "")
    second = s.output("z", n).store(s.formula("v", operands[0]), "i") if s.chance(0.25) else ""
    return for_each(s, [Axis("i", n)], lines(body, guard + store, second), unsigned=True)
