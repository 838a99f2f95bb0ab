"""Host functions that launch a few small kernels over a few buffers.

Every buffer has n elements and is filled by the template that creates it, and no two buffers in a scope overlap. So any
statement may use any buffer, and the shrinker may remove any statement.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from .expressions import condition, elements, fit, index, literal, number, real, squash, tame, typed
from .scope import Array, Draft, Integer, Scope
from .statements import assignment, blend, declaration
from .tree import DOUBLE, FLOAT, Block, Expr, Kernel, Parameter, Stmt

SEQUENCES = "sequences"
_MAX_DEPTH = 3
_USING = "using std::max, std::min;"  # Clang has the plain ones only on the device
_GLOBAL_INDEX = "blockIdx.x * blockDim.x + threadIdx.x"
# The first five keep to element i, and so may run in place. $0 is a function of the inputs.
_STORES = {
    "accumulate": "y[i] += 0.4~ * $0;",
    "map": "y[i] = $0;",
    "update": "y[i] = 0.8~ * sin~(y[i]) + 0.5~ * $0;",
    "some": "if (i % 3 != 1) y[i] = $0;",
    "threshold": "if (a[i] > 0.0137~) y[i] = $0;",
    "stencil": "if (i > 0 && i < n - 1) y[i] = $0;",
    "ring": "y[i] = $0;",
    "reduce": "atomicAdd(y, 0.1~ * $0);",
    "bins": "atomicAdd(&y[i / 2], 0.2~ * $0);",
}
_IN_PLACE = tuple(_STORES)[:5]
_NEIGHBOURS = {"stencil": ("a[i - 1]", "a[i + 1]"), "ring": ("a[(i + 1) % n]",)}


@dataclass(frozen=True)
class Memory:
    name: str
    writable: bool = True
    host: bool = False
    group: str = ""  # pointers of one group live equally long, so they may be exchanged
    owned: bool = False  # whatever it points to at the end goes to cudaFree


@dataclass(frozen=True)
class Step:
    """A kernel with the parameters (a, [b,] y, [s,] n)."""

    name: str
    kind: str
    inputs: int
    scalar: bool


@dataclass
class Host(Scope):
    buffers: tuple[Memory, ...] = ()
    steps: tuple[Step, ...] = ()  # the first one accumulates
    symbol: str = ""  # a __constant__ array of three reals

    @property
    def type(self) -> str:
        return self.draft.types[0]

    def bytes(self, count: str = "n") -> str:
        return f"{f'({count})' if ' ' in count else count} * sizeof({self.type})"

    def device(self) -> list[Memory]:
        return [buffer for buffer in self.buffers if not buffer.host]

    def targets(self) -> list[Memory]:
        return [buffer for buffer in self.device() if buffer.writable]

    def hold(self, buffer: Memory) -> None:
        self.buffers += (buffer,)
        if buffer.host:
            self.reals.append(elements(Array(self.type, buffer.name, self.elements, buffer.writable), self.trips))


def _define_step(s: Host, kind: str) -> Step:
    step = Step(s.draft.name(kind), kind, s.pick(1, 1, 2), kind == "accumulate" or s.chance(0.5))
    inputs, scope = "ab"[: step.inputs], Scope(s.draft)
    operands = [*(f"{name}[i]" for name in inputs), *_NEIGHBOURS.get(kind, ()), *["s"] * step.scalar]
    for text in operands + [f"{s.symbol}[i % 3]"] * (bool(s.symbol) and s.chance(0.7)):
        scope.add(s.type, text)
    value = blend(scope, scope.reals, s.type)
    if s.chance(0.25):  # often linear, so that the adjoint needs no old values
        value = fit(value, 1)
    else:
        value = Expr(s.type, "$0 + $1", (value, fit(real(scope, s.type), 1)), value.size + 0.5)
        value = squash(scope, fit(value, 1.8))
    frame = s.pick(
        f"const int i = {_GLOBAL_INDEX};\nif (i >= n) return;\n#",
        f"for (int i = {_GLOBAL_INDEX}; i < n; i += gridDim.x * blockDim.x) {{\n#\n}}",
    )
    signature = [*(f"const {s.type}* {name}" for name in inputs), f"{s.type}* y", *[f"{s.type} s"] * step.scalar]
    body = frame.replace("#", typed(s.type, _STORES[kind]))
    s.draft.define(step.name, f"__global__ void {step.name}({', '.join(signature)}, int n) {{\n{body}\n}}", value)
    return step


def _call(s: Host, step: Step, inputs: Sequence[str], target: str, scalar: str, count: str = "n") -> str:
    width = s.pick(4, 8, 32)
    arguments = ", ".join((*inputs, target, *[scalar] * step.scalar, count))
    return f"{step.name}<<<({count} + {width - 1}) / {width}, {width}>>>({arguments});"


def _copy(s: Host, target: Memory, source: Memory, to: str = "", start: str = "", count: str = "n") -> str:
    arguments = f"{target.name}{to}, {source.name}{start}, {s.bytes(count)}"
    if source.host and target.host and s.chance(0.5):
        return f"memcpy({arguments});"
    kind = s.pick(*["To".join("Host" if each.host else "Device" for each in (source, target))] * 3, "Default")
    later = "Async" * (not source.host and not target.host and s.chance(0.2))
    return f"cudaMemcpy{later}({arguments}, cudaMemcpy{kind});"


def _clear(s: Host, target: Memory, start: str = "", count: str = "n") -> str:
    function = "memset" if target.host else s.pick("cudaMemset", "cudaMemset", "cudaMemsetAsync")
    return f"{function}({target.name}{start}, 0, {s.bytes(count)});"


def _fill(s: Host, target: Memory, source: Memory | None = None) -> str:
    """Writes all of a buffer that is not yet in scope."""
    if not source and s.chance(0.2):
        return _clear(s, target)
    source = source or s.recent(s.buffers)
    whole = [step for step in s.steps if step.kind in ("map", "ring")]
    if not whole or source.host or target.host or s.chance(0.3):
        return _copy(s, target, source)
    step = s.pick(*whole)
    inputs = [source.name, s.pick(*s.device()).name][: step.inputs]
    return _call(s, step, inputs, target.name, literal(s, s.type).template)


def _gather(s: Host, sources: Sequence[Memory], target: Memory) -> Block:
    """Makes the target depend on the sources, and on the scalars in scope."""
    step, gathered = s.steps[0], []
    for source in sources:
        inputs = [source.name, s.pick(*s.device()).name][: step.inputs]
        if source.host:
            gathered.append(Stmt(_copy(s, target, source, " + 1", "", "n / 2")))
        else:
            scalar = fit(blend(s, s.reals[:-4:-1], s.type), 1)
            gathered.append(Stmt(_call(s, step, inputs, target.name, "$0"), (scalar,)))
    return tuple(gathered)


def _parts(s: Host, target: Memory, source: Memory) -> tuple[str, str]:
    """Offsets for n / 2 elements of each, which do not overlap."""
    if target == source:
        return s.pick(("", " + n / 2"), (" + (n + 1) / 2", ""))
    offsets = ("", " + 1", " + n / 2", " + (n + 1) / 2")
    return s.pick(*offsets), s.pick(*offsets)


def _launch(s: Host) -> Stmt:
    step, target, scalar = s.pick(*s.steps), s.recent(s.targets()), (tame(s, s.type, 1.2),)
    sliced = s.chance(0.25)
    sources = [each for each in s.device() if sliced or each != target or step.kind in _IN_PLACE]
    first = s.recent(sources)
    to, start = _parts(s, target, first) if sliced else ("", "")
    second = s.pick(*(each for each in sources if not sliced or each != target))
    inputs = [first.name + start, second.name][: step.inputs]
    return Stmt(_call(s, step, inputs, target.name + to, "$0", "n / 2" if sliced else "n"), scalar[: step.scalar])


def _transfer(s: Host) -> Stmt:
    target, source = s.recent([each for each in s.buffers if each.writable]), s.pick(*s.buffers)
    if target != source and s.chance(0.4):
        return Stmt(_copy(s, target, source))
    return Stmt(_copy(s, target, source, *_parts(s, target, source), "n / 2"))


def _memset(s: Host) -> Stmt:
    target = s.pick(*(each for each in s.buffers if each.writable))
    return Stmt(_clear(s, target, *s.pick(("", "n"), ("", "1"), (" + 1", "n / 2"), (" + n - 2", "2"))))


def _to_symbol(s: Host) -> Stmt | None:
    if not s.symbol:
        return None
    if s.chance(0.5):
        name, values = s.draft.name("values"), tuple(tame(s, s.type, 1) for _ in range(3))
        copy = f"cudaMemcpyToSymbol({s.symbol}, {name}, sizeof {name});"
        return Stmt(f"const {s.type} {name}[3] = {{$0, $1, $2}};\n{copy}", values, binds=(name,))
    source, skipped = s.pick(*s.buffers), s.pick(0, 1, 2)
    extent = f"{s.bytes(str(3 - skipped))}, {s.bytes(str(skipped))}"
    kind = f"cudaMemcpy{'Host' if source.host else 'Device'}ToDevice"
    return Stmt(f"cudaMemcpyToSymbol({s.symbol}, {source.name} + 1, {extent}, {kind});")


def _fetch(s: Host, name: str) -> str:
    source = f"{s.recent(s.device()).name}{s.pick('', '', ' + 1', ' + n - 1')}"
    return f"cudaMemcpy(&{name}, {source}, sizeof {name}, cudaMemcpyDeviceToHost);"


def _read_back(s: Host) -> Stmt:
    name = s.draft.name("v")
    s.add(s.type, name, writable=True)
    return Stmt(f"{s.type} {name};\n{_fetch(s, name)}", declares=(name,))


def _upload(s: Host) -> Stmt:
    name, target = s.draft.name("v"), s.pick(*s.targets()).name
    template = (
        f"const {s.type} {name} = $0;\ncudaMemcpy({target} + $1, &{name}, sizeof {name}, cudaMemcpyHostToDevice);"
    )
    return Stmt(template, (tame(s, s.type, 1.2), index(s, s.elements)), binds=(name,))


def _rotate(s: Host) -> Stmt | None:
    group = s.recent(s.targets()).group
    names = [each.name for each in s.buffers if each.group == group]
    if len(names) < 2:
        return None
    names = s.random.sample(names, s.random.randint(2, len(names)))
    if len(names) == 2 and s.chance(0.6):
        return Stmt(f"std::swap({names[0]}, {names[1]});")
    old = s.draft.name("p")
    moves = (f"{to} = {source};" for to, source in zip(names, (*names[1:], old), strict=True))
    return Stmt("\n".join((f"{s.type}* {old} = {names[0]};", *moves)), binds=(old,))


def _renew(s: Host) -> Stmt | None:
    """In a loop, an allocation outlives the trip that made it."""
    if not (owned := [each for each in s.buffers if each.owned]):
        return None
    old, new = s.pick(*owned), s.draft.name("p")
    template = f"""
        {s.type}* {new};
        cudaMalloc(&{new}, {s.bytes()});
        {_fill(s, Memory(new), old)}
        cudaFree({old.name});
        {old.name} = {new};"""
    return Stmt(template, binds=(new,))


def _allocation(s: Host) -> Stmt:
    """Buffers of their own, on the device or the host, or slices of one allocation."""
    inner, form = s.nested(), s.pick("device", "device", "device", "slices", "host", "host")
    group, before, after = s.draft.name("pool"), [], []
    names = [s.draft.name("p") for _ in range(1 if form == "host" else s.pick(1, 2, 2, 3))]
    if form == "slices":
        before.append(f"{s.type}* {group};\ncudaMalloc(&{group}, {len(names)} * {s.bytes()});")
        after.append(f"cudaFree({group});")
    for at, name in enumerate(names):
        make, free = {
            "device": (f"{s.type}* {name};\ncudaMalloc(&{name}, {s.bytes()});", f"cudaFree({name});"),
            "slices": (f"{s.type}* {name} = {group} + {at} * n;", ""),
            "host": s.pick(
                (f"{s.type}* {name} = new {s.type}[n];", f"delete[] {name};"),
                (f"{s.type}* {name} = ({s.type}*)malloc({s.bytes()});", f"free({name});"),
                (f"{s.type}* {name};\ncudaMallocHost(&{name}, {s.bytes()});", f"cudaFreeHost({name});"),
                (f"std::vector<{s.type}> {group}(n);\n{s.type}* {name} = {group}.data();", ""),
                (f"{s.type} {name}[{s.elements}];", ""),
            ),
        }[form]
        buffer = Memory(name, host=form == "host", group=group, owned=form == "device")
        before += [make, _fill(inner, buffer)]
        after.append(free)
        inner.hold(buffer)
    body = _block(inner) + _gather(inner, inner.buffers[len(s.buffers) :], s.pick(*s.targets()))
    return Stmt("\n".join(("{", *before, "@0", *after, "}")), bodies=(body,), binds=(group, *names))


def _cursors(s: Host) -> Stmt | None:
    """Two pointers stand in for two buffers, in an order that is chosen at run time."""
    if len(s.targets()) < 2:
        return None
    (a, b), inner = s.random.sample(s.targets(), 2), s.nested()
    pair, turn, first, second = (s.draft.name(stem) for stem in ("pair", "turn", "p", "p"))
    # What is left of their groups may still be exchanged.
    inner.buffers = (*(x for x in s.buffers if x not in (a, b)), Memory(first, group=pair), Memory(second, group=pair))
    template = f"""
        {{
        {s.type}* const {pair}[2] = {{{a.name}, {b.name}}};
        const int {turn} = $0 ? 1 : 0;
        {s.type}* {first} = {pair}[{turn}];
        {s.type}* {second} = {s.pick(f"{pair}[1 - {turn}]", f"{turn} ? {a.name} : {b.name}")};
        @0
        }}"""
    return Stmt(template, (condition(s),), (_block(inner),), binds=(pair, turn, first, second))


def _loop(s: Host) -> Stmt | None:
    if s.room() < 3:
        return None
    trips, t, level = s.pick(2, 3, 3, min(s.room(), 5), s.room()), s.draft.name("t"), s.draft.name("v")
    inner = s.repeated(trips)
    inner.integers.append(Integer(t, trips - 1))
    limit, edge = s.pick(str(trips), f"{trips} * steps / 3"), number(s.type, s.random.randrange(-30, 60) / 100 + 0.003)
    up, steer = f"for (int {t} = 0; {t} < {limit}; ++{t}) {{", f"{s.type} {level} = -1;"
    template = s.pick(
        f"{up}\n@0\n}}",
        f"{up}\n@0\n}}",
        f"for (int {t} = {limit} - 1; {t} >= 0; --{t}) {{\n@0\n}}",
        f"{up}\n@0\n{steer}\n{_fetch(s, level)}\nif ({level} > {edge}) break;\n}}",
        f"int {t} = 0;\n{steer}\ndo {{\n@0\n{_fetch(s, level)}\n}} while (++{t} < {limit} && {level} < {edge});",
    )
    return Stmt(template, bodies=(_block(inner),), binds=(t, level))


def _history(s: Host) -> Stmt | None:
    """Each trip fills a slice of one allocation from the slice before it."""
    if s.room() < 3:
        return None
    inner, (whole, t, last, new) = s.repeated(3), (s.draft.name(stem) for stem in ("history", "t", "p", "p"))
    inner.integers.append(Integer(t, 2))
    inner.hold(Memory(last, group=last))
    advance = _fill(inner, Memory(new), inner.buffers[-1])
    inner.hold(Memory(new, group=new))
    template = f"""
        {s.type}* {whole};
        cudaMalloc(&{whole}, 4 * {s.bytes()});
        {_fill(s, Memory(whole))}
        for (int {t} = 0; {t} < 3; ++{t}) {{
        {s.type} *{last} = {whole} + {t} * n, *{new} = &{whole}[({t} + 1) * n];
        {advance}
        @0
        }}
        {_copy(s, s.pick(*s.targets()), Memory(whole), "", s.pick(" + 3 * n", " + 2 * n + 2"))}
        cudaFree({whole});"""
    return Stmt(template, bodies=(_block(inner),), binds=(whole, t, last, new))


def _branch(s: Host) -> Stmt:
    if s.chance(0.5):
        return Stmt("if ($0) {\n@0\n}", (condition(s),), (_block(s.nested()),))
    return Stmt("if ($0) {\n@0\n} else {\n@1\n}", (condition(s),), (_block(s.nested()), _block(s.nested())))


def _helper(s: Host) -> Stmt:
    """A host function of some buffers and a scalar, which returns a scalar. It is called once or twice."""
    name, result, scalar = s.draft.name("helper"), s.draft.name("v"), s.draft.name("v")
    calls, count = s.pick(1, 2) if s.room() > 1 else 1, s.random.randint(1, min(len(s.targets()), 3))
    inner = replace(s.repeated(calls), reals=[], integers=[Integer("steps", 3)])
    inner.add(s.type, scalar, writable=True)
    source, *names = (s.draft.name("p") for _ in range(1 + count))
    inner.buffers = (Memory(source, writable=False), *(Memory(each, group=name) for each in names))
    signature = ", ".join((f"const {s.type}* {source}", *(f"{s.type}* {each}" for each in names)))
    template = f"{s.type} {name}({signature}, {s.type} {scalar}, int n, int steps) {{\n{_USING}\n@0\nreturn $0;\n}}"
    body = _block(inner)
    returned = (tame(inner, s.type, 1.2),)
    s.draft.definitions.append(Stmt(template, returned, (body,), declares=(name,), binds=(source, *names, scalar)))
    terms = []
    for _ in range(calls):
        written = s.random.sample(s.targets(), count)
        read = s.pick(*(each for each in s.device() if each not in written))
        terms.append(f"{name}({', '.join(each.name for each in (read, *written))}, $0, n, steps);")
    argument = tame(s, s.type, 1.2)
    s.add(s.type, result, writable=True)
    return Stmt(f"{s.type} {result} = " + f"\n{result} *= ".join(terms), (argument,), declares=(result,))


_Makers = dict[Callable[[Host], Stmt | None], float]
_SIMPLE: _Makers = {
    _launch: 8, _transfer: 2, _memset: 0.7, _to_symbol: 2, _read_back: 1.5, _upload: 0.5, _rotate: 2.5, _renew: 2,
    assignment: 1.5, declaration: 0.5,
}  # fmt: skip
_NESTED: _Makers = {_loop: 4, _allocation: 3, _branch: 1.5, _helper: 1.5, _cursors: 1, _history: 0.7}


def _statement(s: Host) -> Stmt:
    s.draft.budget -= 1
    makers = _SIMPLE | _NESTED if s.draft.budget > 0 and s.depth < _MAX_DEPTH else _SIMPLE
    while True:
        (make,) = s.random.choices(list(makers), list(makers.values()))
        if made := make(s):
            return made


def _block(s: Host) -> Block:
    before = [_statement(s) for _ in range(s.pick(0, 1, 1, 2))]
    return (*before, _launch(s), *(_statement(s) for _ in range(s.pick(0, 1))))


def _arrays(s: Host) -> list[str]:
    """Adds the array parameters. Returns the statements that fill those whose contents are not given."""
    fills = []
    choices = [("x", "in", 1), ("w", s.pick("in", ""), 0.4), ("table", "in", 0.25), ("y", s.pick("out", "inout"), 1)]
    choices += [("z", s.pick("out", "inout"), 0.4), ("work", "scratch", 0.5), ("report", "out", 0.15)]
    for name, role, probability in choices:
        if not s.chance(probability):
            continue
        buffer = Memory(name, role not in ("in", ""), name in ("table", "report"))
        if buffer.writable and not buffer.host:
            buffer = replace(buffer, group="parameters")
        clause = "overwrite" if role == "in" and s.chance(0.2) else ""
        type = f"{'const ' * (not buffer.writable)}{s.type}*"
        s.draft.parameters.append(Parameter(type, name, role, "n", clause=clause))
        if role in ("out", "scratch"):
            fills.append(_fill(s, buffer))
        s.hold(buffer)
    return fills


def generate_sequence(seed: int) -> Kernel:
    source = random.Random(f"{SEQUENCES} {seed}")
    draft = Draft(source, frozenset(), [source.choice([FLOAT, DOUBLE])], budget=source.randint(3, 9))
    s = Host(draft, elements=source.choice([4, 5, 7, 9]), max_trips=source.choice([6, 9, 9, 20]))
    prologue = [_USING]
    if s.chance(0.35):
        s.symbol = draft.name("taps")
        draft.define(s.symbol, f"__constant__ {s.type} {s.symbol}[3];")
        prologue.append(f"cudaMemcpyToSymbol({s.symbol}, x, {s.bytes('3')}, 0, cudaMemcpyDeviceToDevice);")
    first, *others = _STORES
    kinds = source.sample([*others, "map", "map"], s.pick(1, 2, 3))
    s.steps = tuple(_define_step(s, kind) for kind in (first, *kinds))
    prologue += _arrays(s)
    for name, role in (("gain", "in"), ("bias", s.pick("in", ""))):
        draft.parameters.append(Parameter(s.type, name, role, value=str(source.randrange(30, 120) / 100)))
        s.add(s.type, name, writable=name == "gain")
    draft.parameters += [Parameter("int", "n", value=str(s.elements)), Parameter("int", "steps", value="3")]
    s.integers.append(Integer("steps", 3))

    body: Block = ()
    while draft.budget > 0:
        body += (_statement(s),)
    body += _gather(s, [each for each in s.targets() if each.name != "y"] or s.buffers[:1], Memory("y"))
    returned = (fit(blend(s, s.reals[::-1], s.type), 2),) if s.chance(0.25) else ()
    frame = Stmt("\n".join((*prologue, "@0", "return $0;" if returned else "")), returned, (body,))
    return Kernel(
        seed,
        "",
        tuple(draft.parameters),
        tuple(draft.definitions),
        (frame,),
        frozenset(draft.names),
        other_launches=("let(steps = 0)",) if s.chance(0.15) else (),
        head=f"{s.type if returned else 'void'} sequence",
    )
