"""Data decides which elements a thread reads or adds to, so lanes often share an address."""

from .frames import Axis, for_each, loop, within
from .sketch import Size, Sketch, lines

_Access = tuple[str, list[tuple[str, str, str]]]  # statements, and then a slot, a weight and a guard for each access


def _by_index(s: Sketch, n: Size, slots: Size) -> _Access:
    top = slots.value
    fills = (f"random(0, {top})", f"random(0, {min(top, 2)})", str(top - 1), f"index() % {top}", f"index() / 5 % {top}")
    masked = s.chance(0.25)
    s.indices("ids", n, f"random(-1, {top})" if masked else s.pick(*fills))
    weight = s.weights("scale", n)("i") if s.chance(0.6) else "1.0~"
    return "int slot = ids[i];", [("slot", weight, "slot >= 0" * masked)]


def _by_position(s: Sketch, n: Size, slots: Size) -> _Access:
    """Linear interpolation along a line, or bilinear in rows of three."""
    axes, clamped = s.pick(1, 2) if slots.value >= 3 else 1, s.chance(0.4)
    fill = s.pick("random(-0.2, 1.2)", "random(0, 1)", "random(0.4, 0.5)")
    points = s.weights("points", n, Size(str(axes), axes), fill=fill)
    extents = [slots.text] if axes == 1 else [f"({slots} / 3)", "3"]
    text, accesses = [], [("", "", "")]
    for at, extent in enumerate(extents):
        text.append(f"const real g{at} = {points('i', str(at))} * {extent} - 0.5~;")
        text.append(f"const int low{at} = (int)floor~(g{at});\nconst real f{at} = g{at} - low{at};")
        corners = ((f"low{at}", f"(1.0~ - f{at})"), (f"low{at} + 1", f"f{at}"))
        accesses = [
            (
                f"({slot}) * 3 + " * bool(slot) + (f"min(max({corner}, 0), {extent} - 1)" if clamped else corner),
                f"{weight} * " * bool(weight) + share,
                "" if clamped else f"{guard} && " * bool(guard) + within(s, corner, extent),
            )
            for slot, weight, guard in accesses
            for corner, share in corners
        ]
    return lines(*text), accesses


def scatter(s: Sketch) -> str:
    miss = s.near_miss("lanes diverge", "trips from data", "two tables", "slot changes", "slot from a value")
    channels = s.length("channels", 40 if s.chance(0.2) else 8)
    n, slots = s.length("n", max(8, 200 // channels.value)), s.length("slots", 20)
    s.may_be_zero += [n, channels]
    head, accesses = s.pick(_by_index, _by_position)(s, n, slots)
    deposit = miss != "two tables" and s.chance(0.35)
    source = s.tensor("source", n if deposit else slots, channels)
    target = s.output("target", slots if deposit else n, channels, shared=deposit)
    other = s.tensor("other", slots, channels) if miss == "two tables" else source
    nonlinear = s.chance(0.4)

    def access(slot: str, weight: str, guard: str) -> str:
        if miss in ("trips from data", "slot changes"):
            slot = f"({slot} + k * {s.pick('k', 'i', '1')}) % {slots}"
        elif miss == "slot from a value":
            slot = f"{source('i' if deposit else slot, 'c')} > 0.17~ ? {slot} : 0"
        value = source("i" if deposit else slot, "c")
        if miss == "two tables":
            value = f"(i % 3 == 0 ? {other(slot, 'c')} : {value})"
        term = f"{weight} * {s.formula(value, smooth=True) if nonlinear else value}"
        text = target.store(term, slot, "c") if deposit else f"sum += {term};"
        if miss == "lanes diverge":
            odd = target.store(f"{value} * {value}", slot, "c") if deposit else f"sum -= {value} * {value};"
            text = f"if ((i + c) % 3 == 0) {odd}\nelse {text}"
        return f"if ({guard}) {{\n{text}\n}}" if guard else text

    body = lines(*(access(*each) for each in accesses))
    if miss == "trips from data":
        body = loop(s, "k", f"{s.indices('trips', n, 'random(0, 5)')}[i]", body, any_order=True)
    elif miss == "slot changes":
        body = loop(s, "k", 3, body, any_order=True)
    if not deposit:
        body = lines("real sum = 0;", body, target.store(s.activation("sum") if s.chance(0.2) else "sum", "i", "c"))
    if s.chance(0.3):
        return for_each(s, [Axis("i", n)], lines(head, loop(s, "c", channels, body, any_order=True)))
    return for_each(s, [Axis("i", n), Axis("c", channels)], lines(head, body))
