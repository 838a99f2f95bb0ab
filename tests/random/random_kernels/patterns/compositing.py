"""Each thread blends samples front to back, under a running product that may end the loop."""

from .frames import Axis, blocks_for, for_each, global_index, loop
from .sketch import Size, Sketch, lines

_UPDATES = {
    "floor under the product": "T = fmax~(T * (1.0~ - alpha), 0.21~);",
    "product restarts": "T = k % 5 == 3 ? 1.0~ : T * (1.0~ - alpha);",
    "product with an offset": "T = T * (1.0~ - alpha) + 0.05~ * alpha;",
    "product feeds back": "T *= 1.0~ - alpha * T;",
    "conditional factor": "if (k % 3 != 1) T *= 1.0~ - alpha;",
    "negative factors": "T *= 0.4~ - 1.3~ * alpha;",
}


def _blend(s: Sketch, density: str, colours: list[str], stop: str, store: str) -> str:
    """One sample. `stop` is the statement that ends the loop."""
    alpha = s.pick(f"1.0~ - exp~(-{density})", f"fmin~(0.93~, {density})", f"{density} / (1.0~ + {density})")
    # Dividing the product by its factors on the way back fails for these two.
    alpha = {"a factor of zero": f"fmin~(1.0~, 2.0~ * {density})", "underflow": f"0.9999~ - 0.01~ * {density}"}.get(
        s.miss, alpha
    )
    update = _UPDATES.get(s.miss) or s.pick("T *= 1.0~ - alpha;", "T = T * (1.0~ - alpha);", "T -= alpha * T;")
    limit, early = s.pick("0.013~", "0.11~", "0.0001~"), s.chance(0.4)
    if s.miss in ("a factor of zero", "underflow") and s.chance(0.7):
        stop = ""
    return lines(
        f"const real alpha = {alpha};",
        "if (alpha < 0.037~) continue;" * s.chance(0.4),
        f"if (T * (1.0~ - alpha) < {limit}) {{\n{stop}\n}}" * (bool(stop) and early),
        update * (s.miss == "product updated first"),
        "const real w = alpha * T;",
        *(f"c{at} += {s.pick('w', 'alpha * T')} * {colour};" for at, colour in enumerate(colours)),
        store,
        update * (s.miss != "product updated first"),
        f"if (T < {limit}) {{\n{stop}\n}}" * (bool(stop) and not early),
    )


def _samples(s: Sketch, count: Size, body: str) -> str:
    if "done" in body:
        return f"bool done = false;\nfor (int k = 0; k < {count} && !done; ++k) {{\n{body}\n}}"
    return loop(s, "k", count, body, any_order=True)


def _stop(s: Sketch) -> str:
    return s.pick("", "break;", "break;", "done = true;\ncontinue;")


def _may_store_product(s: Sketch) -> bool:
    """`adgen check` fails a right gradient if a step moves a vanishing output and is lost in the image's rounding."""
    return s.miss != "underflow"


def _rays(s: Sketch, n: Size, count: Size, channels: Size) -> str:
    """Each thread has samples of its own."""
    sigma, colour = s.tensor("sigma", count, n, fill="random(0, 0.7)"), s.weights("colour", count, n, channels)
    density = sigma("k", "i") + (f" * {s.scalar('delta', 0.4, 1)}" if s.chance(0.5) else "")
    store = s.output("weights", count, n).store("w", "k", "i") if _may_store_product(s) and s.chance(0.4) else ""
    colours = [colour("k", "i", str(at)) for at in range(channels.value)]
    return _samples(s, count, f"const real density = {density};\n{_blend(s, 'density', colours, _stop(s), store)}")


def _blobs(s: Sketch, n: Size, count: Size, channels: Size, staged: bool) -> str:
    """All threads blend the same samples, perhaps from a list that names some twice."""
    blobs, blob = count, "{}"
    if s.chance(0.6):
        blobs = s.length("blobs", 30)
        blob = s.indices("list", count, f"random(0, {blobs.value})") + "[{}]"
    centre, opacity = s.weights("centre", blobs), s.tensor("opacity", blobs, fill="random(0.05, 0.9)")
    colour = s.weights("colour", blobs, channels)
    values = [centre("g"), opacity("g"), *(colour("g", str(at)) for at in range(channels.value))]

    def sample(parts: list[str], stop: str) -> str:
        return f"""const real d = {parts[0]} - (2.0~ * i / {n} - 1.0~);
            const real density = {parts[1]} * exp~(-{s.pick(1, 6)}.0~ * d * d);
            {_blend(s, "density", parts[2:], stop, "")}"""

    if not staged:
        return _samples(s, count, f"const int g = {blob.format('k')};\n{sample(values, _stop(s))}")
    batch = s.constant("BATCH", s.pick(8, 20, 32, 64))
    s.block[0], s.grid[0], s.fixed_block = batch.value, blocks_for(n.value, batch.value), True
    barrier = s.pick("if (__syncthreads_and(done)) break;", "if (__syncthreads_count(done) == BATCH) break;", "")
    stop = lines("done = true;", s.pick("continue;", "break;"))
    return f"""
        __shared__ real staged[{len(values)}][BATCH];
        bool done = i >= {n};
        for (int start = 0; start < {count}; start += BATCH) {{
        {barrier or "__syncthreads();"}
        if (start + threadIdx.x < {count}) {{
        const int g = {blob.format("start + threadIdx.x")};
        {lines(*(f"staged[{at}][threadIdx.x] = {value};" for at, value in enumerate(values)))}
        }}
        __syncthreads();
        for (int k = 0; !done && k < min(BATCH, {count} - start); ++k) {{
        {sample([f"staged[{at}][k]" for at in range(len(values))], stop)}
        }}
        }}"""


def compositing(s: Sketch) -> str:
    s.near_miss(*_UPDATES, "a factor of zero", "a factor of zero", "underflow", "product updated first")
    form, width = s.pick("rays", "rays", "blobs", "staged", "staged"), s.pick(1, 1, 2, 3)
    n, channels = s.length("n", 36 if form == "rays" else 70), Size(str(width), width)
    count = s.length("samples", 40 if form == "rays" else 75, 30 if s.miss == "underflow" else 1)
    s.may_be_zero += [n, count]
    middle = _rays(s, n, count, channels) if form == "rays" else _blobs(s, n, count, channels, form == "staged")
    start = f"real T = 1.0~, {', '.join(f'c{at} = 0' for at in range(width))};"
    image, behind = s.output("image", n, channels), f" + T * {s.scalar('background')}" * s.chance(0.4)
    end = lines(*(image.store(f"c{at}{behind}", "i", str(at)) for at in range(width)))
    if _may_store_product(s) and s.chance(0.3):
        end += "\n" + s.output("remaining", n).store("T", "i")
    if form == "staged":
        return lines(f"const int i = {global_index(s)};", start, middle, f"if (i < {n}) {{\n{end}\n}}")
    return for_each(s, [Axis("i", n)], lines(start, middle, end))
