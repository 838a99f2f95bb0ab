"""Spells kernels as annotated CUDA."""

import re
from collections.abc import Iterable, Iterator, Sequence

from .tree import Block, Expr, Kernel, Parameter, used_definitions, words

_GROUPS_HEADER = """\
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
namespace cg = cooperative_groups;

"""


def _is_operand(text: str) -> bool:
    """Whether the text needs no parentheses: it has no prefix operator or space outside brackets."""
    depth = 0
    for character in text:
        depth += (character in "([") - (character in ")]")
        if depth == 0 and character == " ":
            return False
    return text[0] not in "-!*"


def _fill(template: str, args: Sequence[Expr]) -> str:
    template = re.sub(r"`\w+`", "", template)

    def spell(hole: re.Match[str]) -> str:
        arg = args[int(hole[1])]
        text = _fill(arg.template, arg.args)
        before, after = template[: hole.start()], template[hole.end() :]
        opens = re.search(r"(^|[(\[{]|, |[^=!<>]= |return )$", before)
        closes = re.match(r"$|[)\]},;]", after)
        return text if (opens and closes) or _is_operand(text) else f"({text})"

    return re.sub(r"\$(\d+)", spell, template)


def _lines(block: Block) -> Iterator[str]:
    for stmt in block:
        for line in filter(None, map(str.strip, stmt.template.splitlines())):
            if line.startswith("@"):
                yield from _lines(stmt.bodies[int(line[1:])])
            else:
                yield _fill(line, stmt.args)


def _indent(lines: Iterable[str]) -> str:
    depth, text = 0, ""
    for line in lines:
        text += "  " * (depth - line.startswith("}")) + line + "\n"
        depth += line.count("{") - line.count("}")
    return text


def _clause(name: str, items: Iterable[str]) -> str:
    listed = ", ".join(items)
    return f" {name}({listed})" if listed else ""


def _pragmas(launch: str, parameters: Sequence[Parameter]) -> list[str]:
    roles = "".join(
        _clause(role, (p.name for p in parameters if p.role == role)) for role in ("in", "out", "inout", "scratch")
    )
    sizes = _clause("size", (f"{p.name}: {p.count}" for p in parameters if p.count))
    lets = _clause("let", (f"{p.name} = {p.value}" for p in parameters if not p.count))
    fills = _clause("fill", (f"{p.name}: {p.value}" for p in parameters if p.count and p.value))
    return [f"#pragma adgen reverse{roles}{sizes}", f"#pragma adgen check {launch}{lets}{fills}"]


def _widen(text: str) -> str:
    text = re.sub(r"\b(?!erf\(|normcdf\()(\w+)f\(", r"\1(", text.replace("float", "double"))
    text = re.sub(r"\b([\d.e-]*\d)f\b", r"\1", text)
    return text.replace(" shared(", " shared(2 * ")


def print_kernel(kernel: Kernel, namespace: str) -> str:
    body = list(_lines(kernel.body))
    used = words(re.sub(r"\.\w+", "", "\n".join(body)))
    used.update(*(words(p.count) for p in kernel.parameters if p.name in used))
    parameters = [p for p in kernel.parameters if p.name in used]
    signature = ", ".join(f"{p.type} {p.name}" for p in parameters)
    lines = [
        *_lines(used_definitions(kernel.definitions, kernel.body, words(signature))),
        *_pragmas(kernel.launch, parameters),
        f"__global__ void kernel({signature}) {{",
        *body,
        "}",
    ]
    text = f"// Seed {kernel.seed}\nnamespace {namespace} {{\n{_indent(lines)}}}\n"
    return _widen(text) if kernel.widened else text


def print_file(kernels: Sequence[Kernel]) -> tuple[str, list[range]]:
    """The file's text, and the numbers of each kernel's lines."""
    parts = [print_kernel(kernel, f"k{position}") for position, kernel in enumerate(kernels)]
    text = _GROUPS_HEADER if any("cg::" in part for part in parts) else ""
    spans = []
    for part in parts:
        first = text.count("\n") + 1
        spans.append(range(first, first + part.count("\n")))
        text += part
    return text, spans
