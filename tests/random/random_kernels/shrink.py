"""Makes a failing kernel smaller for as long as it fails in the same way."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from .expressions import number
from .printer import print_kernel
from .tree import BOOL, INT, PLACE, Block, Expr, Kernel, Stmt, used_definitions, walk, words

_CANDIDATES_PER_RUN = 8


@dataclass(frozen=True)
class Edit:
    """Replaces a node by its body or argument at `part`; with None, removes it or makes it a constant."""

    identity: int
    part: int | None


def _constant(expr: Expr) -> Expr:
    text = {INT: "0", BOOL: "true"}.get(expr.kind) or number(expr.kind, 0.7)
    return Expr(expr.kind, text, size=0, identity=expr.identity)


class _Rewriter:
    """Applies edits, and then takes out whatever has lost a name that it needs."""

    def __init__(self, kernel: Kernel, edits: Sequence[Edit]) -> None:
        self.names = kernel.names
        self.parts: Mapping[int, int | None] = {edit.identity: edit.part for edit in edits}

    def _resolves(self, node: Expr | Stmt, known: set[str]) -> bool:
        return words(node.template) & self.names <= known

    def _args(self, node: Expr | Stmt, known: set[str]) -> tuple[Expr, ...] | None:
        args = tuple(filter(None, (self.expr(arg, known) for arg in node.args)))
        return args if len(args) == len(node.args) and self._resolves(node, known) else None

    def expr(self, expr: Expr, known: set[str]) -> Expr | None:
        if expr.identity in self.parts:
            part = self.parts[expr.identity]
            return _constant(expr) if part is None else self.expr(expr.args[part], known)
        args = self._args(expr, known)
        if args is None:
            return None if expr.kind == PLACE else _constant(expr)
        return replace(expr, args=args)

    def block(self, block: Block, known: set[str]) -> Block:
        """Adds the block's declarations to `known`."""
        kept: list[Stmt] = []
        for stmt in block:
            if stmt.identity in self.parts:
                if (part := self.parts[stmt.identity]) is not None:
                    kept += self.block(stmt.bodies[part], known)
                continue
            inside = known.union(stmt.declares, stmt.binds)
            bodies = []
            for body in stmt.bodies:
                bodies.append(self.block(body, inside if len(stmt.bodies) == 1 else set(inside)))
            if (args := self._args(stmt, inside)) is not None:
                kept.append(replace(stmt, args=args, bodies=tuple(bodies)))
                known.update(stmt.declares)
        return tuple(kept)


def apply(kernel: Kernel, edits: Sequence[Edit]) -> Kernel:
    rewriter, known = _Rewriter(kernel, edits), set[str]()
    definitions = rewriter.block(kernel.definitions, known)
    return replace(kernel, definitions=definitions, body=rewriter.block(kernel.body, known))


def edits_of(kernel: Kernel) -> Iterator[Edit]:
    """All edits that keep the kernel valid: those of statements first, and of large nodes before small ones."""
    fixed = {stmt.identity for stmt in (*kernel.definitions, *kernel.body)}
    nodes = list(walk(*used_definitions(kernel.definitions, kernel.body, set()), *kernel.body))
    for node in sorted(nodes, key=lambda node: (isinstance(node, Expr), -len(list(walk(node))))):
        if node.identity in fixed or (isinstance(node, Expr) and node.kind == PLACE):
            continue
        yield Edit(node.identity, None)
        if isinstance(node, Stmt):
            yield from (Edit(node.identity, part) for part in range(len(node.bodies)))
            continue
        for part, arg in enumerate(node.args):
            if arg.kind == node.kind and (node.kind != INT or arg.size <= node.size):
                yield Edit(node.identity, part)


def length(kernel: Kernel) -> int:
    return len(print_kernel(kernel, "k"))


def shrink(kernel: Kernel, still_fail: Callable[[list[Kernel]], list[bool]], seconds: float) -> Kernel:
    """`still_fail` gets several candidates at a time, because starting adgen costs more than a small kernel does."""
    deadline = time.monotonic() + seconds
    tried: set[Edit] = set()
    progressed = False
    while time.monotonic() < deadline:
        candidates: dict[Edit, Kernel] = {}
        current = length(kernel)
        for edit in edits_of(kernel):
            if edit not in tried and len(candidates) < _CANDIDATES_PER_RUN:
                tried.add(edit)
                if length(candidate := apply(kernel, [edit])) < current:
                    candidates[edit] = candidate
        if not candidates:
            if not progressed:
                break
            tried, progressed = set(), False
            continue
        verdicts = still_fail(list(candidates.values()))
        good = [edit for edit, fails in zip(candidates, verdicts, strict=True) if fails]
        if not good:
            continue
        progressed = True
        good.sort(key=lambda edit: length(candidates[edit]))
        # Edits that work alone often work together. Those that are left over get another turn.
        merged = [apply(kernel, good[:count][::-1]) for count in range(len(good), 1, -1)]
        working = (candidate for candidate, fails in zip(merged, still_fail(merged), strict=True) if fails)
        kernel = next(working, candidates[good[0]])
        tried.difference_update(good)
    return kernel
