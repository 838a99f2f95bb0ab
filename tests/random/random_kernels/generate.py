"""Makes the kernel for a seed: its launch, its parameters, and the frame around its random statements."""

import random
from collections.abc import Collection
from dataclasses import replace

from . import constructs  # noqa: F401 (registers them)
from .constructs.memory import add_input
from .expressions import fit
from .patterns import PATTERNS, generate_pattern
from .scope import Draft, Integer, Scope, Team
from .sequences import SEQUENCES, generate_sequence
from .statements import COOPERATIVE, LANGUAGE, PLAIN, SOLO, blend, declaration, statement
from .tree import DOUBLE, FLOAT, Block, Kernel, Parameter, Stmt

_GLOBAL_INDEX = "blockIdx.x * blockDim.x + threadIdx.x"
_SEEDS_PER_PATTERN = 4  # when other families are asked for too
_SEEDS_PER_SEQUENCE = 8  # likewise


def _begin(scope: Scope) -> Block:
    draft, steps = scope.draft, scope.pick(2, 3, 5)
    draft.parameters += [Parameter("int", "n", value=str(scope.elements)), Parameter("int", "steps", value=str(steps))]
    scope.integers += [Integer("steps", steps, uniform=True), Integer("i", scope.elements - 1)]
    for name, role in (("gain", "in"), ("bias", scope.pick("in", ""))):
        if scope.chance(0.4):
            type = scope.real_type()
            draft.parameters.append(Parameter(type, name, role, value=str(scope.random.randrange(30, 120) / 100)))
            scalar = scope.add(type, name, uniform=True, writable=not scope.team and scope.chance(0.3))
            scope.reals[-1] = replace(scalar, trips=1)  # it outlives the trips of a grid-stride loop
    for _ in range(scope.pick(1, 2)):
        add_input(scope)
    return tuple(declaration(scope, mutable=True) for _ in range(scope.pick(1, 2)))


def _middle(scope: Scope, until: int = 0) -> Block:
    body = []
    while scope.draft.budget > until:
        body.append(statement(scope))
    return tuple(body)


def _end(scope: Scope) -> Block:
    """Stores a result that depends on everything in scope."""
    type = scope.real_type()
    name = scope.draft.array("y", type, "out", "n")
    return (Stmt(f"{name}[i] = $0;", (fit(blend(scope, scope.reals[::-1], type), 8),)),)


def _solo(scope: Scope) -> tuple[str, Block]:
    scope.elements = n = scope.pick(5, 7, 9, 11, 12)
    scope.leave = lambda _: Stmt("return;")
    width = scope.pick(4, 4, 8, 16)
    launch = f"grid({-(-n // width)}) block({width})"
    frame = scope.pick("return", "return", "if", "stride", "2-D")
    if frame == "return":
        template = f"const int i = {_GLOBAL_INDEX};\nif (i >= n) return;\n@0"
    elif frame == "if":
        template = f"int i = {_GLOBAL_INDEX};\nif (i < n) {{\n@0\n}}"
    elif frame == "stride":
        launch, scope.jumps = f"grid({scope.pick(1, 2)}) block({scope.pick(2, 3)})", ("continue;",)
        scope.trips, scope.max_trips = 6, 6 * scope.max_trips
        template = f"for (int i = {_GLOBAL_INDEX}; i < n; i += gridDim.x * blockDim.x) {{\n@0\n}}"
    else:
        scope.elements, launch = 9, "grid(2, 2) block(2, 2)"
        scope.integers += [Integer("column", 2), Integer("row", 2)]
        template = f"""
            const int column = {_GLOBAL_INDEX}, row = blockIdx.y * blockDim.y + threadIdx.y;
            if (column >= 3 || row >= n / 3) return;
            const int i = row * 3 + column;
            @0"""
    body = _begin(scope) + _middle(scope) + _end(scope)
    return launch, (Stmt(template, bodies=(body,)),)


def _cooperative(scope: Scope) -> tuple[str, Block]:
    shapes = [(8, 1), (8, 1), (12, 1), (16, 1), (4, 2), (4, 4), (32, 1), (40, 1)]
    if scope.draft.families & {"warps", "groups"}:
        shapes += [(32, 1), (48, 1), (64, 1), (8, 4), (6, 6)]
    width, height = scope.pick(*shapes)
    scope.team = team = Team((width, height), width * height)
    blocks = scope.pick(1, 2) if team.threads <= 32 else 1
    scope.elements = blocks * team.threads
    scope.max_trips = 160 if scope.elements <= 16 else scope.pick(12, 12, 80)
    scope.integers += [Integer("(int)blockIdx.x", blocks - 1, uniform=True), Integer("tid", team.threads - 1)]
    body = _begin(scope) + _middle(scope, scope.draft.budget - scope.pick(0, 1))
    body += (statement(scope, scope.draft.families.intersection(COOPERATIVE)),)
    if "barriers" in scope.draft.families and scope.chance(0.35):
        body += _middle(scope, scope.draft.budget * 2 // 3)
        live, token = scope.random.randrange(team.threads // 2, team.threads), scope.draft.name("survivors")
        scope.team = replace(team, live=live, mark=f"`{token}`")
        rest = _middle(scope) + _end(scope)
        body += (Stmt(f"if (tid >= {live}) return;\n@0", bodies=(rest,), binds=(token,)),)
    else:
        body += _middle(scope) + _end(scope)
    tid = "threadIdx.x" if height == 1 else "threadIdx.y * blockDim.x + threadIdx.x"
    threads = "blockDim.x" if height == 1 else "blockDim.x * blockDim.y"
    template = f"const int tid = {tid};\nconst int i = blockIdx.x * {threads} + tid;\n@0"
    launch = f"grid({blocks}) block({width}, {height}) shared({scope.draft.shared_bytes})"
    return launch, (Stmt(template, bodies=((*scope.draft.prologue, *body),)),)


def generate(seed: int, families: Collection[str]) -> Kernel:
    """Each kernel uses a random subset of the families, which brings rare combinations together more often."""
    others = set(families) - {SEQUENCES}
    if SEQUENCES in families and (not others or seed % _SEEDS_PER_SEQUENCE == 1):
        return generate_sequence(seed)
    if patterns := [family for family in PATTERNS if family in families]:
        turn, rest = divmod(seed, 1 if others <= set(PATTERNS) else _SEEDS_PER_PATTERN)
        if rest == 0:
            return generate_pattern(seed, patterns[turn % len(patterns)])
    source = random.Random(seed)
    chosen = [family for family in PLAIN if family in families and source.random() < 0.7]
    if language := [family for family in LANGUAGE if family in families]:
        chosen += source.sample(language, source.randint(0 if chosen else 1, min(len(language), 4)))
    offered = [family for family in COOPERATIVE if family in families]
    together = bool(offered) and (source.random() < 0.5 or not set(SOLO) & set(families))
    if together:
        chosen = [family for family in chosen if source.random() < 0.6]
        chosen += source.sample(offered, source.randint(1, min(len(offered), 3)))
    types = source.choice([[FLOAT]] * 4 + [[DOUBLE]] * 4 + [[FLOAT, DOUBLE]])
    draft = Draft(source, frozenset(chosen), types, budget=source.randint(3, 9 if together else 14))
    launch, body = (_cooperative if together else _solo)(Scope(draft))
    parameters, definitions = tuple(draft.parameters), tuple(draft.definitions)
    return Kernel(seed, launch, parameters, definitions, body, frozenset(draft.names), tuple(draft.template))
