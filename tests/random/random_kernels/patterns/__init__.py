"""Whole kernels of the kinds that the fast paths aim at, in many spellings, and near misses of each kind."""

import random
from collections.abc import Callable

from ..tree import Kernel
from . import compositing, contractions, elementwise, pairs, recurrences, rows, scatters, stencils, streaming
from .sketch import Sketch

_BODIES: dict[str, Callable[[Sketch], str]] = {
    "elementwise": elementwise.elementwise,
    "stencils": stencils.stencil,
    "streaming": streaming.streaming,
    "contractions": contractions.contraction,
    "pairs": pairs.pairs,
    "rows": rows.rows,
    "recurrences": recurrences.recurrence,
    "compositing": compositing.compositing,
    "scatters": scatters.scatter,
}
PATTERNS = tuple(_BODIES)


def generate_pattern(seed: int, family: str) -> Kernel:
    sketch = Sketch(random.Random(f"{family} {seed}"))
    return sketch.finish(seed, family, _BODIES[family](sketch))
