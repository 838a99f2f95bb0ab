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
_HEADERS = {
    "cuda_runtime.h": r"<<<|cudaMem",
    "algorithm": r"std::max",
    "cstdlib": r"malloc",
    "cstring": r"memcpy|memset",
    "initializer_list": r" : \{",
    "utility": r"std::swap",
    "vector": r"std::vector",
}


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


def _is_filled(parameter: Parameter) -> bool:
    return bool(parameter.count) and parameter.value not in ("", "nullptr")


def _pragmas(kernel: Kernel, signature: Sequence[Parameter], template: Sequence[Parameter]) -> list[str]:
    parameters = [member for p in signature for member in p.members or (p,)]
    roles = "".join(
        _clause(role, (p.name for p in parameters if p.role == role)) for role in ("in", "out", "inout", "scratch")
    )
    roles += _clause("optional", (p.name for p in parameters if p.optional))
    roles += "".join(_clause(name, (p.name for p in parameters if p.clause == name)) for name in ("overwrite", "saved"))
    sizes = _clause("size", (f"{p.name}: {p.count}" for p in parameters if p.count))
    values = [p for p in parameters if p.value and not _is_filled(p)]
    fills = _clause("fill", (f"{p.name}: {p.value}" for p in parameters if _is_filled(p)))
    instance = f" instantiate(<{', '.join(p.value for p in template)}>)" if template else ""
    lines = [f"#pragma adgen {mode}{roles}{sizes}{instance}" for mode in kernel.modes]
    for launch in (kernel.launch, *kernel.other_launches):
        named = words(" ".join(re.findall(r"\b(?:alias|let)\((.*?)\)", launch)))
        if named <= {p.name for p in parameters}:  # the body may have no use for a parameter
            lets = _clause("let", (f"{p.name} = {p.value}" for p in values if f"let({p.name} =" not in launch))
            lines.append(f"#pragma adgen check {launch}".rstrip() + lets + fills)
    if template:
        lines.append(f"template <{', '.join(f'{p.type} {p.name}' for p in template)}>")
    return lines


def _widen(text: str) -> str:
    text = re.sub(r"\b(?!erf\(|normcdf\(|sizeof\(|of\()(\w+)f\(", r"\1(", text.replace("float", "double"))
    text = re.sub(r"\b([\d.e-]*\d)f\b", r"\1", text)
    text = re.sub(r"\bint([24])\b", r"longlong\1", text)  # these only ever carry floats
    text = text.replace("__double_as_int", "__double_as_longlong").replace("__int_as_double", "__longlong_as_double")
    return text.replace(" shared(", " shared(2 * ")


def print_kernel(kernel: Kernel, namespace: str) -> str:
    body = list(_lines(kernel.body))
    used = words(re.sub(r"\.\w+", "", "\n".join(body)))
    used.update(*(words(part.count) for p in kernel.parameters if p.name in used for part in (p, *p.members)))
    parameters = [p for p in kernel.parameters if p.name in used]
    signature = ", ".join(f"{p.type} {p.name}" for p in parameters)
    lines = [
        *_lines(used_definitions(kernel.definitions, kernel.body, words(signature))),
        *_pragmas(kernel, parameters, [p for p in kernel.template if p.name in used]),
        f"{kernel.head}({signature}) {{",
        *body,
        "}",
    ]
    title = f"Seed {kernel.seed}: {kernel.pattern}" if kernel.pattern else f"Seed {kernel.seed}"
    text = f"// {title}\nnamespace {namespace} {{\n{_indent(lines)}}}\n"
    text = text.replace("adjoint of(", f"adjoint of({namespace}::")  # the file's other kernels use the same names
    return _widen(text) if kernel.widened else text


def print_file(kernels: Sequence[Kernel]) -> tuple[str, list[range]]:
    """The file's text, and the numbers of each kernel's lines."""
    parts = [print_kernel(kernel, f"k{position}") for position, kernel in enumerate(kernels)]
    text = _GROUPS_HEADER if any("cg::" in part for part in parts) else ""
    text += "".join(f"#include <{header}>\n" for header, use in _HEADERS.items() if re.search(use, "".join(parts)))
    spans = []
    for part in parts:
        first = text.count("\n") + 1
        spans.append(range(first, first + part.count("\n")))
        text += part
    return text, spans
