#!/usr/bin/env python3
"""Prints the figures that the benchmark's `run` recorded as Markdown tables, and can plot them as SVG."""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from statistics import geometric_mean

VARIANT = "_variant"

# The values of each kernel by their keys. The entry "run" describes the run itself.
Results = dict[str, dict[str, str]]
# Gives a figure of the named kernel, or raises KeyError if that wasn't measured.
Figure = Callable[[str], float]


@dataclass(frozen=True)
class Column:
    title: str
    figure: Figure
    style: str
    has_mean: bool = False

    def cell(self, kernel: str) -> str:
        return "".join(format(value, self.style) for value in measured(self.figure, [kernel]).values())

    def mean(self, kernels: Sequence[str]) -> str:
        values = measured(self.figure, kernels).values()
        return format(geometric_mean(values), self.style) if self.has_mean and values else ""


def read_results(paths: Sequence[Path]) -> Results:
    results: Results = {}
    for path in paths:
        for line in path.read_text().splitlines():
            fields = line.split("\t", 2)
            if len(fields) == 3:  # a kernel that traps prints its own lines
                results.setdefault(fields[0], {})[fields[1]] = fields[2]
    return results


def measured(figure: Figure, kernels: Sequence[str]) -> dict[str, float]:
    values = {}
    for kernel in kernels:
        try:
            values[kernel] = figure(kernel)
        except KeyError:
            continue
    return values


def recorded(results: Results, key: str) -> Figure:
    return lambda kernel: float(results[kernel][key])


def ratio(top: Figure, bottom: Figure) -> Figure:
    return lambda kernel: top(kernel) / bottom(kernel)


def table(title: str, kernels: Sequence[str], leading: Figure, columns: Sequence[Column]) -> str:
    """Has a row for each kernel with the leading figure, and is empty if there is none."""
    kernels = list(measured(leading, kernels))
    if not kernels:
        return ""
    columns = [column for column in columns if measured(column.figure, kernels)]
    rows = [["Kernel", *(column.title for column in columns)], ["---"] * (len(columns) + 1)]
    rows += [[kernel, *(column.cell(kernel) for column in columns)] for kernel in kernels]
    if len(kernels) > 1 and any(column.has_mean for column in columns):
        rows.append([f"geometric mean of {len(kernels)}", *(column.mean(kernels) for column in columns)])
    return "\n".join([f"### {title}", "", *("| " + " | ".join(row) + " |" for row in rows)])


def tables(results: Results) -> list[str]:
    def at(key: str) -> Figure:
        return recorded(results, key)

    def times(part: str) -> list[Column]:
        baseline, adgen = at(f"{part}.baseline_ms"), at(f"{part}.adgen_ms")
        return [
            Column("Forward (ms)", at(f"{part}.forward_ms"), ".3f"),
            Column("Baseline (ms)", baseline, ".3f"),
            Column("adgen (ms)", adgen, ".3f"),
            Column("adgen / baseline", ratio(adgen, baseline), ".2f", has_mean=True),
        ]

    def checks(part: str) -> list[Column]:
        return [
            Column("Workspace (bytes)", at(f"{part}.workspace_bytes"), ",.0f"),
            Column("Error", at(f"{part}.error"), ".0e"),
        ]

    kernels = sorted(results.keys() - {"run"})
    variants = [kernel for kernel in kernels if kernel.endswith(VARIANT)]
    originals = [kernel for kernel in kernels if kernel not in variants]
    full, tenth, overwriting = at("full.adgen_ms"), at("tenth.adgen_ms"), at("overwrite.adgen_ms")
    cost = ratio(full, at("full.forward_ms"))
    against_originals = [
        Column("Forward (ms)", at("full.forward_ms"), ".3f"),
        Column("adgen (ms)", full, ".3f"),
        Column("adgen / forward", cost, ".2f"),
        Column("Over the original's", ratio(cost, lambda kernel: cost(kernel.removesuffix(VARIANT))), ".2f"),
    ]
    share = Column("adgen / its full size", ratio(tenth, full), ".2f")
    host = [
        Column("Given a workspace (µs)", at("host.given_us"), ".1f"),
        Column("Default pool (µs)", at("host.pool_us"), ".1f"),
        Column("Default pool, after a synchronisation (µs)", at("host.pool_after_sync_us"), ".1f"),
    ]
    short = Column("Workspace at 1,000 steps (bytes)", at("full.workspace_bytes"), ",.0f")
    against_torch = [
        Column("adgen (ms)", overwriting, ".3f"),
        Column("torch.compile (ms)", at("torch.compile_ms"), ".3f"),
        Column("cuBLAS (ms)", at("torch.cublas_ms"), ".3f"),
        Column("adgen / torch.compile", ratio(overwriting, at("torch.compile_ms")), ".2f"),
        Column("adgen / cuBLAS", ratio(overwriting, at("torch.cublas_ms")), ".2f"),
        Column("Error", at("overwrite.error"), ".0e"),
    ]
    return [
        table("Against the baselines", originals, full, [*times("full"), *checks("full")]),
        table("Variants", variants, full, [*against_originals, *checks("full")]),
        table("A tenth of the size", originals, tenth, [*times("tenth"), share, *checks("tenth")]),
        table("Variants at a tenth of the size", variants, tenth, [*times("tenth")[:3], share, *checks("tenth")]),
        table("The launcher on the host", kernels, at("host.given_us"), host),
        table("100,000 steps", kernels, at("long.adgen_ms"), [*times("long"), short, *checks("long")]),
        table("With `overwrite` and `saved`", kernels, overwriting, against_torch),
        tangent_table(results),
        reproducible_table(results),
        loop_table(results),
    ]


def tangent_table(results: Results) -> str:
    def at(key: str) -> Figure:
        return recorded(results, f"tangent.{key}")

    columns = [
        Column("Forward (ms)", at("forward_ms"), ".3f"),
        Column("Tangent (ms)", at("adgen_ms"), ".3f"),
        Column("Tangent / forward", ratio(at("adgen_ms"), at("forward_ms")), ".2f", has_mean=True),
        Column("Workspace (bytes)", at("workspace_bytes"), ",.0f"),
        Column("Error of the dot products", at("error"), ".0e"),
        Column("Error of the outputs", at("outputs.error"), ".0e"),
    ]
    variants = sorted(kernel for kernel in results if kernel.endswith(VARIANT))
    groups = {"Tangents": sorted(results.keys() - variants), "Variants' tangents": variants}
    return "\n\n".join(filter(None, (table(title, group, at("adgen_ms"), columns) for title, group in groups.items())))


def reproducible_table(results: Results) -> str:
    def at(key: str) -> Figure:
        return recorded(results, f"reproducible.{key}")

    columns = [
        Column("Default (ms)", at("default_ms"), ".3f"),
        Column("Reproducible (ms)", at("adgen_ms"), ".3f"),
        Column("Reproducible / default", ratio(at("adgen_ms"), at("default_ms")), ".2f", has_mean=True),
        Column("Workspace (bytes)", at("workspace_bytes"), ",.0f"),
        Column("Error", at("error"), ".0e"),
        Column("Between two runs", at("spread"), ".0e"),
        Column("Between two of the default", at("default_spread"), ".0e"),
    ]
    return table("With `--reproducible`", sorted(results), at("adgen_ms"), columns)


def loop_table(results: Results) -> str:
    def at(key: str) -> Figure:
        return recorded(results, f"loop.{key}")

    forward = at("forward_ms")
    columns = [
        Column("Forward (ms)", forward, ".1f"),
        Column("Gradient (ms)", at("adgen_ms"), ".1f"),
        Column("Gradient / forward", ratio(at("adgen_ms"), forward), ".2f"),
        Column("With the default pool", ratio(at("pooled_ms"), forward), ".2f"),
        Column("With the other budget", ratio(at("other_budget.adgen_ms"), forward), ".2f"),
        Column("Tangent / forward", ratio(at("tangent_ms"), forward), ".2f"),
        Column("Budget (bytes)", at("budget_bytes"), ",.0f"),
        Column("Workspace (bytes)", at("workspace_bytes"), ",.0f"),
        Column("The pool's peak (bytes)", at("peak_bytes"), ",.0f"),
        Column("The other budget (bytes)", at("other_budget.bytes"), ",.0f"),
        Column("Error of the dot products", at("error"), ".0e"),
        Column("Error between the budgets", at("other_budget.error"), ".0e"),
    ]
    return table("A time loop", sorted(results), at("adgen_ms"), columns)


def failures(results: Results) -> list[str]:
    return [
        f"- FAILED: {kernel}, {key.removesuffix('.failure')}: {value}"
        for kernel, values in results.items()
        for key, value in values.items()
        if key.endswith(".failure")
    ]


def plot(ratios: dict[str, float], machine: str) -> str:
    """A bar for each kernel's time over its baseline's, on a white ground so that it reads on any page."""
    bars = sorted(ratios.items(), key=lambda item: item[1])
    bars.append(("geometric mean", geometric_mean(ratios.values())))
    width, left, top, pitch = 640, 120, 72, 24
    unit = (width - left - 56) / max(1, *ratios.values())
    bottom, one = top + pitch * len(bars), left + unit
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 12}" '
        f'viewBox="0 0 {width} {bottom + 12}" font-family="sans-serif" font-size="13" fill="#222">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        '<text x="12" y="22" font-weight="bold">adgen\'s time over the baseline\'s (shorter is faster)</text>',
        f'<text x="12" y="40" fill="#666">{escape(machine)}</text>',
        f'<text x="{one:.1f}" y="{top - 10}" text-anchor="middle" fill="#666">baseline</text>',
        f'<path d="M{one:.1f} {top - 6}V{bottom}" stroke="#999" stroke-dasharray="4 3"/>',
    ]
    for row, (name, value) in enumerate(bars):
        y, colour = top + pitch * row, "#3a76b5" if name in ratios else "#555"
        parts += [
            f'<text x="{left - 8}" y="{y + 13}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{left}" y="{y}" width="{unit * value:.1f}" height="17" fill="{colour}"/>',
            f'<text x="{width - 12}" y="{y + 13}" text-anchor="end">{value:.2f}</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+", help="what `run` wrote; a later file's figures win")
    parser.add_argument("--svg", type=Path, help="where to write the plot")
    options = parser.parse_args()
    try:
        results = read_results(options.results)
    except OSError as error:
        parser.error(str(error))
    run = results.get("run", {})
    sections = ["; ".join(run.values()), *tables(results), "\n".join(failures(results))]
    print("\n\n".join(filter(None, sections)))
    if options.svg:
        over_baseline = ratio(recorded(results, "full.adgen_ms"), recorded(results, "full.baseline_ms"))
        ratios = measured(over_baseline, list(results))
        if not ratios:
            parser.error("there is nothing to plot: run the part 'full' on a kernel with a baseline")
        options.svg.write_text(plot(ratios, run.get("gpu", "").split(",")[0]))


if __name__ == "__main__":
    main()
