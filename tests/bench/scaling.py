#!/usr/bin/env python3
"""Times adgen on kernels that grow in one way each, and prints how time, memory and output grow with them."""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

MEMORY_CAP = 4 << 30


def kernel(body: list[str], helpers: list[str] | None = None) -> list[str]:
    return [
        *(helpers or []),
        "#pragma adgen MODE in(x) out(y) size(x: 64 * n, y: n)",
        "#pragma adgen check grid(1) block(4) let(n = 4)",
        "__global__ void grown(const float* x, float* y, int n) {",
        "const int i = blockIdx.x * blockDim.x + threadIdx.x;",
        "float v = x[i], w = x[n + i];",
        *body,
        "y[i] = v * w;",
        "}",
    ]


def load(k: int) -> str:
    return f"x[{k % 64} * n + i]"


def statements(count: int) -> list[str]:
    steps = [f"const float t{k + 1} = sinf(t{k}) * {load(k)} + t{k // 2};" for k in range(count)]
    return kernel(["const float t0 = v;", *steps, f"v = t{count};"])


def updates(count: int) -> list[str]:
    return kernel([f"v = sinf(v) * w + {load(k)};" if k % 2 else "w = cosf(w + v);" for k in range(count)])


def terms(count: int) -> list[str]:
    return kernel(["v = v", *(f"+ sinf(w * {k + 1}) * {load(k)}" for k in range(count)), ";"])


def factors(count: int) -> list[str]:
    return kernel(["v = v", *(f"* (1 + {load(k)} / {count + k})" for k in range(count)), ";"])


def branches(count: int) -> list[str]:
    return kernel([f"if ((i + {k}) % 3 == 0) v = sinf(v) * w; else w = cosf(w) + {load(k)};" for k in range(count)])


def cases(count: int) -> list[str]:
    arms = [f"case {k}: v = sinf(v + {k}) * {load(k)}; break;" for k in range(count)]
    return kernel(["switch (i) {", *arms, "}"])


def returns(count: int) -> list[str]:
    return kernel([f"v = sinf(v) * w; if (i == {k + 2}) {{ y[i] = v; return; }}" for k in range(count)])


def loops(count: int) -> list[str]:
    return kernel([f"for (int j = 0; j < n; ++j) v = sinf(v) * w + x[{k % 64} * n + j];" for k in range(count)])


def barriers(count: int) -> list[str]:
    phase = "s[threadIdx.x] = v; __syncthreads(); v = sinf(s[(threadIdx.x + {}) % blockDim.x]) * w; __syncthreads();"
    return kernel(["__shared__ float s[1024];", *(phase.format(k + 1) for k in range(count))])


def nested_branches(count: int) -> list[str]:
    return kernel([*(f"if (i != {k + 2}) {{ v = sinf(v) * w;" for k in range(count)), "}" * count])


def nested_loops(count: int) -> list[str]:
    heads = [f"for (int j{k} = 0; j{k} < n - 3; ++j{k}) {{ v = sinf(v) * w;" for k in range(count)]
    return kernel([*heads, "}" * count])


def calls(count: int) -> list[str]:
    helpers = [f"__device__ float f{k + 1}(float a, float b) {{ return sinf(f{k}(a, b)) * b; }}" for k in range(count)]
    return kernel([f"v = f{count}(v, w);"], ["__device__ float f0(float a, float b) { return a * b; }", *helpers])


def inlined_calls(count: int) -> list[str]:
    head = "__device__ void f{}(float& a, const float* b)"
    helpers = [f"{head.format(k + 1)} {{ f{k}(a, b); a = sinf(a) * b[{k % 64}]; }}" for k in range(count)]
    return kernel([f"f{count}(v, x);"], [head.format(0) + " { a *= b[0]; }", *helpers])


# With the smaller of the two counts. The larger is ten times that.
SHAPES: dict[Callable[[int], list[str]], int] = {
    statements: 500,
    updates: 500,
    terms: 50,
    factors: 50,
    branches: 100,
    cases: 20,
    returns: 20,
    loops: 20,
    barriers: 20,
    nested_branches: 10,
    nested_loops: 1,
    calls: 20,
    inlined_calls: 20,
}


@dataclass
class Cost:
    seconds: float
    megabytes: float
    kilobytes_written: float


def measure(adgen: str, lines: list[str], mode: str, folder: Path) -> Cost:
    source, output = folder / "grown.cu", folder / "grown.grad.cu"
    source.write_text("\n".join(lines).replace("MODE", mode) + "\n")
    process = subprocess.Popen([adgen, source, "-o", output])
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"adgen failed with status {os.waitstatus_to_exitcode(status)}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output.stat().st_size / 1024)


def main() -> None:
    shapes = {shape.__name__: shape for shape in SHAPES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("adgen", help="the program")
    parser.add_argument("--shapes", nargs="+", choices=shapes, default=list(shapes))
    parser.add_argument("--mode", choices=["reverse", "forward"], default="reverse")
    parser.add_argument("--print", type=int, metavar="COUNT", help="print the first shape's source instead")
    options = parser.parse_args()
    if options.print is not None:
        print("\n".join(shapes[options.shapes[0]](options.print)).replace("MODE", options.mode))
        return

    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    print("| Shape | Counts | CPU time (s) | Output (KB) | Peak memory (MB) |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for name in options.shapes:
            shape, count = shapes[name], SHAPES[shapes[name]]
            small, large = (measure(options.adgen, shape(n), options.mode, Path(folder)) for n in (count, 10 * count))
            print(
                f"| {name.replace('_', ' ')} | {count}, {10 * count} | {small.seconds:.1f}, {large.seconds:.1f} "
                f"| {small.kilobytes_written:.0f}, {large.kilobytes_written:.0f} | {large.megabytes:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
