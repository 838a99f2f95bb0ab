#!/usr/bin/env python3
"""Times PyTorch's backward pass for each named kernel that has a tensor form, and prints lines for report.py.

Each kernel has a process of its own. All compile at once, and then they take the GPU in turn.
"""

import argparse
import math
import multiprocessing
import re
import sys
import time
import traceback
from ast import literal_eval
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from multiprocessing.connection import Connection
from pathlib import Path
from statistics import median
from typing import Any

import torch  # type: ignore[import-not-found, unused-ignore]
from torch import Tensor
from torch.nn import functional  # type: ignore[import-not-found, unused-ignore]
from torch.utils.checkpoint import checkpoint  # type: ignore[import-not-found, unused-ignore]

DEVICE = "cuda"
REPEATS = 15
HEAD_START_CYCLES = 4_000_000
COMPILING_SECONDS = 180
TIMING_SECONDS = 60
NBODY_CHUNKS = 8
OSCILLATOR_STEPS_IN_A_GRAPH = 20
D3Q19 = [
    (0, 0, 0), (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1),
    (1, 1, 0), (-1, -1, 0), (1, -1, 0), (-1, 1, 0), (1, 0, 1), (-1, 0, -1), (1, 0, -1), (-1, 0, 1),
    (0, 1, 1), (0, -1, -1), (0, 1, -1), (0, -1, 1),
]  # fmt: skip

Function = Callable[..., Any]


@dataclass(frozen=True)
class Form:
    """A kernel as tensor operations. Gradients are taken for the inputs that require them."""

    inputs: Sequence[Tensor]
    graph: Function
    # Calls the compiled graph on the inputs, for a kernel that is too large for one graph.
    drive: Function = lambda graph, *inputs: graph(*inputs)
    is_cublas: bool = False


def uniform(*shape: int, low: float = -1, high: float = 1) -> Tensor:
    return torch.empty(shape, device=DEVICE).uniform_(low, high)


def active(*shape: int, low: float = -1, high: float = 1) -> Tensor:
    return uniform(*shape, low=low, high=high).requires_grad_()


def active_scalar(value: float) -> Tensor:
    return torch.tensor(value, device=DEVICE, requires_grad=True)


def scale(n: int, b: float) -> Form:
    return Form([active(n), active_scalar(b)], lambda a, b: a * b)


def swiglu(n: int) -> Form:
    return Form([active(n, low=-4, high=4), active(n)], lambda gate, up: functional.silu(gate) * up)


def matmul(m: int, n: int, k: int) -> Form:
    return Form([active(m, k), active(k, n)], torch.mm, is_cublas=True)


def layernorm(rows: int, cols: int, eps: float) -> Form:
    inputs = [active(rows, cols, high=3), active(cols), active(cols)]
    return Form(inputs, lambda x, weight, bias: functional.layer_norm(x, (cols,), weight, bias, eps))


def composite(n_rays: int, n_samples: int) -> Form:
    def weights(sigma: Tensor, t: Tensor, direction: Tensor) -> Tensor:
        depth = sigma * (t[1:] - t[:-1]) * direction.norm(dim=1)
        return (1 - torch.exp(-depth)) * torch.exp(depth - depth.cumsum(0))

    edges = 0.03 * (torch.arange(n_samples + 1, device=DEVICE)[:, None] + uniform(n_samples + 1, n_rays, low=0))
    return Form([active(n_samples, n_rays, low=0, high=2), edges, uniform(n_rays, 3)], weights)


def wave3d(nx: int, ny: int, nz: int) -> Form:
    def inner(field: Tensor, x: int = 0, y: int = 0, z: int = 0) -> Tensor:
        return field[1 + z : nz - 1 + z, 1 + y : ny - 1 + y, 1 + x : nx - 1 + x]

    def step(prev: Tensor, cur: Tensor, coef: Tensor) -> Tensor:
        centre = inner(cur)
        neighbours = sum(inner(cur, *offset) for offset in D3Q19[1:7])
        return 2 * centre - inner(prev) + inner(coef) * (neighbours - 6 * centre)

    return Form([active(nz, ny, nx), active(nz, ny, nx), active(nz, ny, nx, low=0.05, high=0.3)], step)


def lbm(nx: int, ny: int, nz: int, omega: float) -> Form:
    velocities = torch.tensor(D3Q19, dtype=torch.float32, device=DEVICE).T.reshape(3, -1, 1, 1, 1).unbind()
    weights = torch.tensor([1 / 3] + [1 / 18] * 6 + [1 / 36] * 12, device=DEVICE).view(-1, 1, 1, 1)

    def step(f: Tensor, omega: Tensor) -> Tensor:
        rho = f.sum(0)
        u = [(c * f).sum(0) / rho for c in velocities]
        cu = velocities[0] * u[0] + velocities[1] * u[1] + velocities[2] * u[2]
        u2 = u[0] * u[0] + u[1] * u[1] + u[2] * u[2]
        collided = f + omega * (weights * rho * (1 + 3 * cu + 4.5 * cu * cu - 1.5 * u2) - f)
        return torch.stack([part.roll(c, (2, 1, 0)) for part, c in zip(collided.unbind(), D3Q19, strict=True)])

    return Form([active(len(D3Q19), nz, ny, nx, low=0.02, high=0.08), active_scalar(omega)], step)


def grid_sample(n_points: int, nx: int, ny: int, nz: int, channels: int) -> Form:
    """By indexing, since torch.compile leaves the three-dimensional `grid_sample` to a library kernel."""

    def along(coordinate: Tensor, size: int, upper: Tensor) -> tuple[Tensor, Tensor]:
        position = coordinate[:, None] * (size - 1)
        lower = position.detach().floor()
        index = lower.long() + upper
        weight = torch.where(upper == 1, position - lower, 1 - (position - lower))
        return index.clamp(0, size - 1), weight * ((index >= 0) & (index < size))

    def sample(volume: Tensor, points: Tensor) -> Tensor:
        corner = torch.arange(8, device=DEVICE)
        px, py, pz = points.unbind(1)
        x, wx = along(px, nx, corner % 2)
        y, wy = along(py, ny, corner // 2 % 2)
        z, wz = along(pz, nz, corner // 4)
        return ((wx * wy * wz)[:, :, None] * volume[(z * ny + y) * nx + x]).sum(1)

    return Form([active(nz * ny * nx, channels), active(n_points, 3, low=0)], sample)


def nbody(n: int, eps2: float) -> Form:
    """In checkpointed chunks, since one value for every pair would take 17 GB."""

    def forces(targets: Tensor, bodies: Tensor) -> Tensor:
        *here, own_mass = targets.unbind(1)
        *there, mass = bodies.unbind(1)
        dx, dy, dz = [b - a[:, None] for a, b in zip(here, there, strict=True)]
        inv_r = torch.rsqrt(dx * dx + dy * dy + dz * dz + eps2)
        s = mass * inv_r * inv_r * inv_r
        return torch.stack([own_mass * (d * s).sum(1) for d in (dx, dy, dz)], 1)

    def in_chunks(graph: Function, bodies: Tensor) -> Tensor:
        return torch.cat([graph(chunk.clone(), bodies) for chunk in bodies.chunk(NBODY_CHUNKS)])

    bodies = active(n, 4, low=0.1, high=2)
    return Form([bodies], lambda *inputs: checkpoint(forces, *inputs, use_reentrant=False), in_chunks)


def oscillator(n: int, steps: int, dt: float, damping: float, drive: float, frequency: float) -> Form:
    """A few steps in a graph, since compiling all of them as one takes too long."""

    def advance(angle: Tensor, velocity: Tensor, damping: Tensor, drive: Tensor, forcing: Tensor) -> tuple[Tensor, ...]:
        for force in forcing.unbind():
            velocity = velocity + dt * (-damping * velocity - torch.sin(angle) + drive * force)
            angle = angle + dt * velocity
        return angle, velocity

    def integrate(graph: Function, angle: Tensor, velocity: Tensor, damping: Tensor, drive: Tensor) -> Tensor:
        forcing = torch.cos(frequency * dt * torch.arange(steps, device=DEVICE))
        for chunk in forcing.split(OSCILLATOR_STEPS_IN_A_GRAPH):
            angle, velocity = graph(angle, velocity, damping, drive, chunk)
        return torch.stack([angle, velocity], 1)

    return Form([active(n), active(n), active_scalar(damping), active_scalar(drive)], advance, integrate)


# Each takes the `let` values of its kernel's `// bench:` line. splat has no tensor form.
FORMS: dict[str, Callable[..., Form]] = {
    "composite": composite,
    "grid_sample": grid_sample,
    "layernorm": layernorm,
    "lbm": lbm,
    "matmul": matmul,
    "matmul_tiled": matmul,
    "nbody": nbody,
    "oscillator": oscillator,
    "scale": scale,
    "swiglu": swiglu,
    "wave3d": wave3d,
}


def bench_values(kernel: str) -> dict[str, float]:
    source = Path(__file__).with_name(f"{kernel}.cu")
    clause = re.search(r"^// bench:.* let\((.*?)\)", source.read_text(), re.MULTILINE)
    if not clause:
        raise ValueError(f"{source.name} has no '// bench:' line with a let clause")
    return {name: literal_eval(value.removesuffix("f")) for name, value in re.findall(r"(\w+) = ([^,]+)", clause[1])}


def compile_then(graph: Function, wait: Callable[[], None]) -> Function:
    """As torch.compile, but waits between compiling and the first run, in which Inductor tunes its kernels by time."""

    def inductor(module: Any, example_inputs: Any) -> Any:
        compiled = torch._dynamo.lookup_backend("inductor")(module, example_inputs)
        wait()
        return compiled

    compiled: Function = torch.compile(graph, backend=inductor, fullgraph=True, dynamic=False)
    torch._functorch.config.force_non_lazy_backward_lowering = True
    torch._inductor.config.compile_threads = 1  # the other kernels' processes have the other cores
    return compiled


def backward_milliseconds(form: Form, graph: Function) -> float:
    wanted = [tensor for tensor in form.inputs if tensor.requires_grad]
    seed = uniform(*form.drive(graph, *form.inputs).shape)
    spans = []
    for _ in range(1 + REPEATS):
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        output = form.drive(graph, *form.inputs)  # anew, since the backward pass may reuse what was saved for it
        torch.cuda._sleep(HEAD_START_CYCLES)  # lets the host run ahead, so that Python's time isn't counted
        start.record()
        gradients = torch.autograd.grad(output, wanted, seed)
        end.record()
        spans.append((start, end))
    torch.cuda.synchronize()
    if not all(0 < gradient.norm().item() < math.inf for gradient in gradients):
        raise ArithmeticError("a gradient is zero or not finite")
    return float(median(start.elapsed_time(end) for start, end in spans[1:]))


def measure(kernel: str, parent: Connection) -> None:
    """Sends None when it has compiled, waits to be answered, and sends a key and its value. A failure ends it early."""

    @cache
    def wait_for_turn() -> None:
        torch.cuda.synchronize()
        parent.send(None)
        parent.recv()

    try:
        torch.manual_seed(0)
        torch.set_float32_matmul_precision("highest")
        form = FORMS[kernel](**bench_values(kernel))
        if form.is_cublas:
            wait_for_turn()
            key, graph = "cublas_ms", form.graph
        else:
            key, graph = "compile_ms", compile_then(form.graph, wait_for_turn)
        parent.send((key, f"{backward_milliseconds(form, graph):.6g}"))
    except Exception as error:
        traceback.print_exc()
        parent.send(("failure", f"{type(error).__name__}: {error}".splitlines()[0]))


class Worker:
    def __init__(self, kernel: str) -> None:
        self.kernel = kernel
        self.result: tuple[str, str] | None = None
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=measure, args=(kernel, theirs), daemon=True)
        self.process.start()
        theirs.close()

    def listen(self, seconds: float, doing: str) -> None:
        try:
            self.result = self.pipe.recv() if self.pipe.poll(seconds) else ("failure", f"took too long {doing}")
        except (EOFError, ConnectionError):
            self.result = ("failure", f"crashed while {doing}")
        if self.result:
            print(f"{self.kernel}\ttorch.{self.result[0]}\t{self.result[1]}", flush=True)
            self.process.kill()
            self.process.join()

    def take_turn(self) -> None:
        with suppress(ConnectionError):  # `listen` reports it
            self.pipe.send(None)
        self.listen(TIMING_SECONDS, "running")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="+", help="their files must be beside this one, as adgen_bench leaves them")
    kernels = [kernel for kernel in parser.parse_args().kernels if kernel in FORMS]
    began = time.monotonic()
    workers = [Worker(kernel) for kernel in kernels]
    for worker in workers:
        worker.listen(max(0, began + COMPILING_SECONDS - time.monotonic()), "compiling")
    for worker in workers:
        if not worker.result:
            worker.take_turn()
    print(f"run\ttorch\tPyTorch {torch.__version__}, {time.monotonic() - began:.0f} s")
    return int(any(not worker.result or worker.result[0] == "failure" for worker in workers))


if __name__ == "__main__":
    sys.exit(main())
